"""An OpenAI-compatible judge that refuses what the real service refuses."""

import json
import re

from tests.fakes.server import FakeServer, Response

KEY = "sk-test-0123456789abcdefghij"
PARAMETERS = {"model", "messages", "temperature", "response_format", "tools", "tool_choice", "parallel_tool_calls"}
PARAMETERS |= {"top_p", "max_tokens", "max_completion_tokens", "stop", "seed", "reasoning_effort"}


def error(status, message, code=None, **headers):
    body = {"error": {"message": message, "type": "invalid_request_error", "code": code}}
    return Response(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


def completion(content, finish_reason="stop", model="judge-2026-01-01"):
    text = content if isinstance(content, str | None) else json.dumps(content)
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return Response(200, {"object": "chat.completion", "model": model, "choices": [choice], "usage": usage})


def calling(*calls, text=None):
    """A completion that calls tools. A call is a name and its arguments, as a mapping or as the model's own text."""
    response = completion(text, "tool_calls")
    response.body["choices"][0]["message"]["tool_calls"] = [
        {
            "id": f"call_{number}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for number, (name, given) in enumerate(calls)
    ]
    return response


def embedding(request):
    """A text's vector is the count of each letter in it."""
    text = request.get("input")
    if request.keys() != {"model", "input"} or not text or not isinstance(text, str):
        return error(400, "'$.input' is invalid.")
    if len(text) > 4 * 8192:
        return error(400, "This model's maximum context length is 8192 tokens.")
    data = [{"index": 0, "embedding": [float(text.count(letter)) for letter in "abcdefghijklmnopqrstuvwxyz"]}]
    return Response(200, {"data": data, "model": request["model"], "usage": {"prompt_tokens": 10, "total_tokens": 10}})


def prompt_of(request):
    content = request["messages"][-1]["content"]
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def by_keywords(prompt, request):
    """Passes, and scores 5, unless the prompt holds "rude" (fails, scores 1) or "score=N"."""
    wanted = re.search(r"score=(-?\d+(?:\.\d+)?)", prompt)
    score = float(wanted[1]) if wanted else 1 if "rude" in prompt else 5
    schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
    if schema is None:
        return {"explanation": f"It earns {score:g}.", "passed": score >= 3, "score": score}
    reply = _instance(schema, score, prompt)
    if "per_criterion" in reply:
        sections = re.findall(r"^## (.+)\n((?:- .+\n?)+)", prompt, re.MULTILINE)
        reply["per_criterion"] = [
            {"group": group, "criterion": line[2:], "rationale": "Seen.", "score": int(score)}
            for group, lines in sections
            for line in lines.splitlines()
        ]
    return reply


def _instance(schema, score, prompt):
    if "enum" in schema:
        return next((option for option in schema["enum"] if f"pick={option}" in prompt), schema["enum"][0])
    if schema["type"] == "object":
        return {name: _instance(item, score, prompt) for name, item in schema.get("properties", {}).items()}
    if schema.get("items", {}).get("type") == "object":
        return [_instance(schema["items"], score, prompt)]
    scalars = {"boolean": score >= 3, "number": score, "integer": int(score), "array": []}
    return scalars.get(str(schema["type"]), f"It earns {score:g}.")


class FakeJudge(FakeServer):
    """Set `judge` to a function of (prompt, request) that gives a reply's object, its text, or a Response."""

    def __init__(self):
        super().__init__()
        self.judge = by_keywords

    @property
    def requests(self):
        return [call.json for call in self.calls]


class FakeOpenAI(FakeJudge):
    def __init__(self):
        super().__init__()
        self.formats = {"json_schema", "json_object"}
        self.shutdowns = {}

    @property
    def requests(self):
        return [call.json for call in self.calls if call.method == "POST"]

    @property
    def prompts(self):
        return [prompt_of(request) for request in self.requests]

    @property
    def environment(self):
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": KEY}

    def respond(self, call):
        if call.method == "GET" and (model := call.path.removeprefix("/v1/models/")) != call.path:
            return Response(200, {"id": model, "object": "model", "shutdown_date": self.shutdowns.get(model)})
        if call.method != "POST" or call.path not in ("/v1/chat/completions", "/v1/embeddings"):
            return error(404, f"Unknown request URL: {call.method} {call.path}", "unknown_url")
        if (given := call.headers.get("authorization", "")) != f"Bearer {KEY}":
            return error(401, f"Incorrect API key provided: {given.removeprefix('Bearer ')}", "invalid_api_key")
        request = call.json
        if request["model"] == "no-such-model":
            return error(404, "The model `no-such-model` does not exist.", "model_not_found")
        if call.path == "/v1/embeddings":
            return embedding(request)
        if fault := self.fault(request):
            return error(400, fault)
        reply = self.judge(prompt_of(request), request)
        return reply if isinstance(reply, Response) or callable(reply) else completion(reply)

    def fault(self, request):
        if unknown := request.keys() - PARAMETERS:
            return f"Unrecognized request argument supplied: {unknown.pop()}"
        if fault := _tools_fault(request) or _calls_fault(request["messages"]):
            return fault
        for message in request["messages"]:
            if message["role"] not in ("system", "user", "assistant", "tool"):
                return f"Invalid role: {message['role']}"
            parts = message["content"] if isinstance(message["content"], list) else []
            if fault := next(filter(None, map(_part_fault, parts)), None):
                return fault
        wanted = request.get("response_format")
        if wanted and wanted["type"] not in self.formats:
            return f"Invalid parameter: 'response_format' of type '{wanted['type']}' is not supported."
        if wanted and wanted["type"] == "json_object" and "json" not in json.dumps(request["messages"]).lower():
            return "'messages' must contain the word 'json' to use 'response_format' of type 'json_object'."
        if wanted and wanted.get("json_schema", {}).get("strict"):
            return _strict_fault(wanted["json_schema"]["schema"])
        return None


def _tools_fault(request):
    if not 0 <= request.get("temperature", 0) <= 2:
        return "Invalid 'temperature': expected a value between 0 and 2."
    if not request.get("tools"):
        alone = request.keys() & {"tools", "tool_choice", "parallel_tool_calls"}
        return f"'{alone.pop()}' is only allowed when 'tools' are specified." if alone else None
    for tool in request["tools"]:
        function = tool.get("function", {})
        if tool.get("type") != "function" or not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", function.get("name", "")):
            return "Invalid 'tools': each needs a type, and a function whose name matches '^[a-zA-Z0-9_-]+$'."
        if function.get("parameters", {"type": "object"}).get("type") != "object":
            return f"Invalid schema for function '{function['name']}': it must be of 'type: \"object\"'."
        if function.get("strict") and (fault := _strict_fault(function.get("parameters", {}))):
            return fault
    return None


def _calls_fault(messages):
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'."
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        calls = message.get("tool_calls", ())
        if not isinstance(message["content"], str | list) and not calls:
            return "Invalid value for 'content': expected a string."
        if not all(call["id"] and isinstance(call["function"]["arguments"], str) for call in calls):
            return "Invalid 'tool_calls': each needs an id, and its arguments as a string."
        waiting |= {call["id"] for call in calls}
    return "An assistant message with 'tool_calls' must be followed by a tool message for each." if waiting else None


def _part_fault(part):
    if part["type"] == "image_url":
        valid = re.match(r"data:image/(png|jpeg|gif|webp);base64,", part["image_url"]["url"])
        return None if valid else "You uploaded an unsupported image."
    if part["type"] == "input_audio":
        return None if part["input_audio"]["format"] in ("wav", "mp3") else "Invalid audio format."
    return None if part["type"] == "text" else f"Invalid content type: {part['type']}"


def _strict_fault(schema):
    properties = schema.get("properties", {})
    closed = schema.get("additionalProperties") is False and set(schema.get("required", ())) == set(properties)
    if schema.get("type") == "object" and not closed:
        return "Invalid schema for response_format: objects must be closed and require every property."
    if any(re.search('["\n]', str(value)) for value in schema.get("enum", ())):
        return "Invalid schema for response_format: quotes and new lines are not allowed in string literals."
    children = [*properties.values(), *([schema["items"]] if "items" in schema else [])]
    return next(filter(None, map(_strict_fault, children)), None)
