"""Bedrock's Converse. It checks requests against botocore's description of the service, and checks signatures."""

import base64
import json
import re
from functools import cache
from itertools import pairwise
from urllib.parse import unquote

import botocore.session
import filetype
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.validate import ParamValidator

from tests.fakes.anthropic import schema_fault, verdict_on
from tests.fakes.openai import FakeJudge
from tests.fakes.server import Response


@cache
def _converse():
    return botocore.session.Session().get_service_model("bedrock-runtime").operation_model("Converse")


def _type_fault(value, shape):
    return ParamValidator().validate(value, shape).generate_report()


def error(status, name, message):
    return Response(status, {"message": message}, {"x-amzn-errortype": f"{name}Exception"})


def message(reply, stop_reason="end_turn", calls=(), **usage):
    blocks = [{"reasoningContent": {"redactedContent": "AAEC"}}]
    blocks += [{"text": reply if isinstance(reply, str) else json.dumps(reply)}]
    blocks += [{"toolUse": {"toolUseId": "tooluse_1", "name": name, "input": given}} for name, given in calls]
    usage = {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120, **usage}
    output = {"message": {"role": "assistant", "content": blocks}}
    return Response(200, {"output": output, "stopReason": stop_reason, "usage": usage, "metrics": {"latencyMs": 1}})


class FakeBedrock(FakeJudge):
    key = "aws/secret+0123456789abcdefghij"
    key_variable = "AWS_SECRET_ACCESS_KEY"
    token = "bedrock-api-key-0123456789"
    model = "bedrock:global.anthropic.claude-haiku-5-5"

    @property
    def environment(self):
        return {"AWS_ENDPOINT_URL_BEDROCK_RUNTIME": self.url, "AWS_REGION": "eu-west-1", self.key_variable: self.key}

    def is_signed(self, call):
        given = call.headers.get("authorization", "")
        if not (signed := re.search(r"/eu-west-1/bedrock/aws4_request, SignedHeaders=(.+), Signature=(.+)", given)):
            return given == f"Bearer {self.token}"
        headers = {name: call.headers[name] for name in signed[1].split(";")}
        request = AWSRequest("POST", self.url + call.path, headers, call.body)
        request.context["timestamp"] = call.headers["x-amz-date"]
        signer = SigV4Auth(Credentials("", self.key), "bedrock", "eu-west-1")
        return signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request) == signed[2]

    def respond(self, call):
        if not (path := re.fullmatch("/model/([^/]+)/converse", call.path)):
            return error(404, "UnknownOperation", "")
        if not self.is_signed(call):
            return error(403, "InvalidSignature", f"The canonical request should have been {call.headers}")
        request = call.json | {"modelId": unquote(path[1])}
        structure = request.get("outputConfig", {}).get("textFormat", {}).get("structure", {})
        schema = json.loads(structure.get("jsonSchema", {}).get("schema", "null"))
        fault = _type_fault(request, _converse().input_shape) or _model_fault(request) or _turns_fault(request)
        if fault := fault or schema_fault(schema or {}):
            return error(400, "Validation", fault)
        reply = verdict_on(self.judge, request["messages"][-1]["content"], schema)
        response = reply if isinstance(reply, Response) else message(reply)
        assert response.status != 200 or not _type_fault(response.body, _converse().output_shape)
        return response


def _model_fault(request):
    model, temperature = request["modelId"], request.get("inferenceConfig", {}).get("temperature")
    if "no-such-model" in model:
        return "The provided model identifier is invalid."
    if model.startswith("anthropic."):
        return "Invocation with on-demand throughput isn't supported. Retry with the ID or ARN of an inference profile."
    if temperature is not None and ("claude" in model or "arn:" in model or temperature > 1):
        return "temperature is not supported for this model."
    return "This model doesn't support the outputConfig field." if "nova" in model and "outputConfig" in request else ""


def _turns_fault(request):
    roles = [turn["role"] for turn in request["messages"]]
    if roles[0] != "user" or any(one == other for one, other in pairwise(roles)):
        return "A conversation must start with a user message, and alternate between user and assistant roles."
    for block in (block for turn in request["messages"] for block in turn["content"]):
        if not block.get("text", "x").strip():
            return "The text field in the ContentBlock object is blank."
        if block.keys() & {"toolUse", "toolResult"} and "toolConfig" not in request:
            return "The toolConfig field must be defined when using toolUse and toolResult content blocks."
        image = block.get("image")
        if image and filetype.guess_mime(base64.b64decode(image["source"]["bytes"])) != f"image/{image['format']}":
            return "The image does not match its format."
    return ""
