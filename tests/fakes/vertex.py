"""Vertex AI, the Gemini API and Google's token exchange, refusing what the real ones refuse.

One port stands for every host, so the location in a path stands for the host that serves it.
To add a method, append a (verb, path pattern, handler) to `routes`.
"""

import json
import re
import time
from urllib.parse import parse_qs

from tests.fakes.openai import by_keywords
from tests.fakes.server import FakeServer, Response
from tests.fakes.vertex_discovery import camel, first_fault
from tests.fakes.vertex_rules import Refused, Seen, read_evaluation, read_generation, require

PROJECT = "test-project"
API_KEY = "AIza-test-0123456789abcdefghij"
OIDC_TOKEN = "oidc-test-0123456789abcdefghij"
PARENT = r"/v1beta1/projects/(?P<project>[^/]+)/locations/(?P<location>[^/:]+)"
RECIPES = ("general_quality_v1", "instruction_following_v1", "text_quality_v1")
CRITERIA = ("The response is in English.", "The response is short.")
STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND"}


def error(status, message, *details):
    name = STATUSES.get(status, "RESOURCE_EXHAUSTED" if status == 429 else "UNAVAILABLE")
    return Response(status, {"error": {"code": status, "message": message, "status": name, "details": details}})


class Calling:
    """A reply that calls tools. A call is a name and its arguments."""

    def __init__(self, *calls):
        self.parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in calls]
        self.parts[0]["thoughtSignature"] = "c2lnbmVk"


def generation(reply, finish_reason="STOP", model="gemini-3.5-flash"):
    """The body of a generateContent response."""
    if isinstance(reply, Calling):
        parts = reply.parts
    else:
        parts = [] if reply is None else [{"text": reply if isinstance(reply, str) else json.dumps(reply)}]
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "thoughtsTokenCount": 30, "totalTokenCount": 150}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": finish_reason}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": f"{model}-001"}


def rubric(description, importance="HIGH"):
    return {"content": {"property": {"description": description}}, "type": "FORMAT:STYLE", "importance": importance}


def like_a_model(seen):
    """The stand-in OpenAI judge's verdicts, in the shape of each method's result."""
    if seen.method == "generateInstanceRubrics":
        return list(map(rubric, CRITERIA))
    if seen.method == "generateContent":
        schema = seen.body.get("generationConfig", {}).get("responseJsonSchema")
        wanted = {"response_format": {"json_schema": {"schema": schema}}}
        return by_keywords(seen.prompt, wanted) if schema else f"An answer to: {seen.prompt}"
    verdict = by_keywords(seen.prompt, {})
    if any(key.startswith("pairwise") for key in seen.body):
        picked = re.search("pick=(BASELINE|CANDIDATE|TIE)", seen.prompt)
        return {"pairwiseChoice": picked[1] if picked else "BASELINE", "explanation": verdict["explanation"]}
    return {"score": verdict["score"], "explanation": verdict["explanation"]}


class FakeVertex(FakeServer):
    """Set `judge` to a function of a `Seen` that gives the method's result, or a Response."""

    def __init__(self, storage=None):
        super().__init__()
        self.storage = storage
        self.judge = like_a_model
        self.seen = []
        self.regional_models = {"gemini-3.1-flash-lite"}
        self.global_models = {"gemini-3.5-flash", "gemini-3.5-flash-lite", "gemini-9-future"}
        self.token_seconds = 3600
        self.tokens = {}
        """When each token that was issued expires."""
        self.routes = [
            ("POST", "/sts", self.exchange_token),
            ("POST", f"{PARENT}:evaluateInstances", self.evaluate),
            ("POST", f"{PARENT}:generateInstanceRubrics", self.generate_rubrics),
            ("POST", f"{PARENT}/publishers/google/models/(?P<model>[^/:]+):generateContent", self.generate),
            ("POST", "/v1beta/models/(?P<model>[^/:]+):generateContent", self.generate),
        ]

    def environment(self, folder):
        """Writes workload identity credentials into `folder`, as google-github-actions/auth would."""
        (folder / "oidc").write_text(OIDC_TOKEN)
        credentials = {
            "type": "external_account",
            "audience": "test",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": f"{self.url}/sts",
            "credential_source": {"file": str(folder / "oidc")},
        }
        (folder / "credentials.json").write_text(json.dumps(credentials))
        return {
            "GOOGLE_APPLICATION_CREDENTIALS": str(folder / "credentials.json"),
            "MIZAN_PROJECT_ID": PROJECT,
            "MIZAN_ALLOW_CUSTOM_ENDPOINT": "1",
            "MIZAN_API_ENDPOINT": self.url,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_API_KEY": API_KEY,
            # With no emulator, storage calls end here too, and are refused.
            "STORAGE_EMULATOR_HOST": self.url,
            **(self.storage.environment if self.storage else {}),
        }

    def respond(self, call):
        for verb, pattern, handler in self.routes:
            if verb == call.method and (found := re.fullmatch(pattern, call.path)):
                try:
                    names = found.groupdict()
                    self.authorise(call, names.pop("project", None))
                    return handler(call, **names)
                except Refused as refused:
                    return error(refused.status, str(refused))
        return error(404, f"The requested URL {call.path} was not found.")

    def authorise(self, call, project):
        if call.path.startswith("/v1beta/"):
            require((key := call.headers.get("x-goog-api-key")) == API_KEY, f"API key not valid: {key}.")
        if project is None:
            return
        token = call.headers.get("authorization", "").removeprefix("Bearer ")
        if self.tokens.get(token, 0) < time.time():
            raise Refused(f"Request had invalid authentication credentials: {token}.", 401)
        if project != PROJECT:
            raise Refused(f"Permission 'aiplatform.endpoints.predict' denied on project {project}.", 403)

    def exchange_token(self, call):
        if (given := parse_qs(call.body.decode())["subject_token"][0]) != OIDC_TOKEN:
            return Response(400, {"error": "invalid_grant", "error_description": f"Cannot verify {given}."})
        with self.lock:
            token = f"ya29.test-token-{len(self.tokens):04}"
            self.tokens[token] = time.time() + self.token_seconds
        return Response(200, {"access_token": token, "token_type": "Bearer", "expires_in": self.token_seconds})

    def receive(self, call, method, location, model=""):
        body = camel(call.json)
        fault = first_fault(f"{method[0].upper()}{method[1:]}Request", body)
        require(not fault, f"Invalid JSON payload received. {fault}")
        return Seen(method, location, body, model)

    def answer(self, seen, wrap):
        self.seen.append(seen)
        result = self.judge(seen)
        if isinstance(result, Response) or callable(result):
            return result
        body = wrap(result)
        assert not (fault := first_fault(f"{seen.method[0].upper()}{seen.method[1:]}Response", body)), fault
        return Response(200, body)

    def serves(self, seen):
        everywhere = seen.location in ("global", "us", "eu", "")
        return seen.model in self.regional_models or (everywhere and seen.model in self.global_models)

    def generate(self, call, model, location=""):
        seen = self.receive(call, "generateContent", location, model)
        if not self.serves(seen):
            raise Refused(f"Publisher Model `{model}` was not found or your project does not have access to it.", 404)
        read_generation(seen, self.storage)
        return self.answer(seen, lambda reply: generation(reply, model=model))

    def evaluate(self, call, location):
        seen = self.receive(call, "evaluateInstances", location)
        metric = read_evaluation(seen, self.storage)
        if seen.model and not self.serves(seen):
            raise Refused(f"Autorater model not found: {seen.model}.", 404)
        return self.answer(seen, lambda result: {f"{metric}Result": result})

    def generate_rubrics(self, call, location):
        seen = self.receive(call, "generateInstanceRubrics", location)
        recipe = seen.body.get("predefinedRubricGenerationSpec", {}).get("metricSpecName")
        require(recipe in RECIPES, f"Unsupported predefined metric: {recipe}.")
        seen.prompt = seen.body["contents"][0]["parts"][0]["text"]
        return self.answer(seen, lambda rubrics: {"generatedRubrics": rubrics})
