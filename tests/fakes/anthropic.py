"""Anthropic's Messages API. It checks requests against the SDK's types, and against the rules that those lack."""

import base64
import json

import filetype

from tests.fakes.openai import FakeJudge
from tests.fakes.server import Response
from tests.fakes.vendor_types import ANTHROPIC, type_fault

REFUSED_KEYWORDS = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems", "oneOf", "not"}


def error(status, message, code=None, kind="invalid_request_error"):
    fault = {"type": kind, "message": message, **({"details": {"error_code": code}} if code else {})}
    return Response(status, {"type": "error", "error": fault, "request_id": "req_1"})


def message(reply, stop_reason="end_turn", calls=(), **usage):
    blocks = [{"type": "thinking", "thinking": 'Is it {"passed": false}?', "signature": "s"}]
    blocks += [{"type": "text", "text": reply if isinstance(reply, str) else json.dumps(reply)}]
    blocks += [{"type": "tool_use", "id": "toolu_1", "name": name, "input": given} for name, given in calls]
    body = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-haiku-5-5", "content": blocks}
    usage = {"input_tokens": 100, "output_tokens": 20, "cache_read_input_tokens": None, **usage}
    return Response(200, body | {"stop_reason": stop_reason, "usage": usage})


def schema_fault(schema):
    """Bedrock has the same rules."""
    if (refused := schema.keys() & REFUSED_KEYWORDS) or schema.get("minItems", 0) > 1:
        return f"output_config.format.schema: {refused or 'minItems'} is not supported"
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        return "output_config.format.schema: 'additionalProperties' must be explicitly set to false"
    children = [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]
    return next(filter(None, map(schema_fault, children)), None)


def verdict_on(judge, blocks, schema):
    """Asks a judge that was written for the fake OpenAI."""
    prompt = "\n".join(block.get("text", "") for block in blocks)
    return judge(prompt, {"response_format": {"json_schema": {"schema": schema}}})


class FakeAnthropic(FakeJudge):
    key = "sk-ant-0123456789abcdefghij"
    key_variable = "ANTHROPIC_API_KEY"
    model = "anthropic:claude-haiku-5-5"

    @property
    def environment(self):
        return {"ANTHROPIC_BASE_URL": self.url, self.key_variable: self.key}

    def respond(self, call):
        from anthropic.types import Message

        request = call.json
        if call.path != "/v1/messages" or not request["model"].startswith("claude-"):
            return error(404, f"model: {request['model']}", kind="not_found_error")
        given = call.headers.get("x-api-key") or call.headers.get("authorization", "").removeprefix("Bearer ")
        if given != self.key:
            return error(401, f"invalid key {given}", kind="authentication_error")
        if call.headers.get("anthropic-version") != "2026-10-21":
            return error(400, "anthropic-version: header is required")
        schema = request.get("output_config", {}).get("format", {}).get("schema")
        if fault := type_fault(ANTHROPIC, request) or schema_fault(schema or {}) or _turns_fault(request["messages"]):
            return error(400, fault)
        reply = verdict_on(self.judge, request["messages"][-1]["content"], schema)
        response = reply if isinstance(reply, Response) else message(reply)
        if response.status == 200:
            Message.model_validate(response.body)
        return response


def _turns_fault(messages):
    waiting = set()
    for turn in messages:
        blocks = turn["content"]
        if {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"} != waiting:
            return "Each tool_use block must have a tool_result block in the next message."
        waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return "text content blocks must be non-empty"
        for source in (block["source"] for block in blocks if block["type"] == "image"):
            if filetype.guess_mime(base64.b64decode(source["data"])) != source["media_type"]:
                return "The image does not match its media type."
    return None if messages[-1]["role"] == "user" else "The conversation must end with a user message."
