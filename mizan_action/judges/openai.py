"""Any server that speaks OpenAI's chat completions."""

import base64
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mizan_action.cases.chats import Turn
from mizan_action.judges.http import HttpResponse, JsonPoster, judge_timeout, public_url, status_error, url_fault
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import (
    BadReply,
    Chat,
    Judge,
    JudgeError,
    Reply,
    Request,
    Said,
    Tool,
    ToolCall,
    ToolResult,
    Transient,
    Unusable,
)
from mizan_action.manifests.model_names import Backend, prefixed
from mizan_action.support import limits
from mizan_action.support.redaction import redacted, url_secrets
from mizan_action.support.settings import Settings
from mizan_action.support.text import one_line

DEFAULT_BASE_URL = "https://api.openai.com/v1"

# Tried in this order. The prompt asks for the same JSON under each, so they share a cache key.
_FORMATS = ("json_schema", "json_object", "none")
_ABOUT_FORMAT = re.compile(
    r"response.?format|json.?(schema|object|mode)|structured.output|grammar|guided", re.IGNORECASE
)
# These would change which model answers what, or the form in which the answer comes.
_NOT_PARAMS = ("model", "messages", "tools", "functions", "stream", "n")
_AUDIO_FORMATS = {"audio/wav": "wav", "audio/mpeg": "mp3"}
_STRICT_KEYWORDS = frozenset(
    {"type", "description", "properties", "required", "additionalProperties", "items", "enum"}
    | {"minimum", "maximum", "minItems", "maxItems"}
)
_OPENAI_MODEL = re.compile(r"((chat)?gpt-?\d|o\d(-|$))[\w.-]*", re.IGNORECASE)
# Vertex AI serves some of these too, under ids that end in -maas or that name their publisher.
_OTHER_MODEL = re.compile(r"claude|llama|mi[sx]tral|qwen|deepseek|grok|phi-?\d|kimi|glm-", re.IGNORECASE)


def _suggest(name: str) -> str:
    if _OPENAI_MODEL.fullmatch(model := re.sub(r"(?i)^open_?ai[/:]", "", name)):
        return f"Write 'openai:{model}'."
    if _OTHER_MODEL.match(name) and not name.endswith("-maas"):
        return f"Write 'openai:{name}', and set OPENAI_BASE_URL to a server that has it."
    return ""


BACKEND = Backend(
    judge=f"{__name__}:OpenAIJudge",
    model_in=prefixed("openai"),
    usage="openai:<id>",
    suggest=_suggest,
    set_up_by="OPENAI_API_KEY",
    starter_judge="openai:gpt-6-luna",
    secrets=["OPENAI_API_KEY"],
    variables={"OPENAI_BASE_URL": "OPENAI_BASE_URL"},
)


class OpenAIJudge(Judge):
    takes_tools = takes_params = True

    def __init__(self, name: str, model: str, settings: Settings) -> None:
        super().__init__(name)
        self._model = model
        self._key = settings.variable("OPENAI_API_KEY")
        base_url = settings.variable("OPENAI_BASE_URL") or DEFAULT_BASE_URL
        self._is_default_host = base_url == DEFAULT_BASE_URL
        address, mark, query = base_url.partition("?")
        url = f"{address.rstrip('/')}/chat/completions{mark}{query}"
        malformed = url_fault(url, "OPENAI_BASE_URL")  # The first call says so.
        self._endpoint = "" if malformed else public_url(url)
        self._secrets = [] if malformed else [self._key, *url_secrets(url)]
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._poster = JsonPoster(url, headers, judge_timeout(settings), "OPENAI_BASE_URL", shown_as=self._endpoint)
        self._refused_formats: dict[str, int] = {}
        """How many of the formats the server has refused, by schema."""
        self._takes_temperature = True

    def key_material(self, request: Request) -> Any:
        return ["openai", self._endpoint, self._model, request.content()]

    def missing_credentials(self) -> str:
        return "" if self._key else "OPENAI_API_KEY is not set"

    async def ask(self, request: Request) -> Reply:
        if self._is_default_host and not self._key:
            raise Unusable(f"{self.name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server that takes no key.")
        request = self.as_chat(request)
        messages, given = _messages(request), _given(request)
        while True:
            form = self._refused_formats.get(repr(request.schema), 0) if self._refused_formats else 0
            body = {"model": self._model, "messages": messages, **_response_format(request.schema, _FORMATS[form])}
            if self._takes_temperature and request.sample == 0:
                body["temperature"] = 0
            answer = await self._poster.post(body | given)
            if answer.status == 200:
                return _reply(redacted(answer.text, self._secrets), request)
            # What the user gave is never taken back.
            ours = body.keys() - given.keys()
            refused = answer.status in (400, 422, 500, 501)
            if refused and "temperature" in ours and "temperature" in answer.text:
                self._takes_temperature = False
            elif refused and "response_format" in ours and _ABOUT_FORMAT.search(answer.text):
                self._refused_formats[repr(request.schema)] = form + 1
            else:
                raise self._error(answer)

    def _error(self, answer: HttpResponse) -> JudgeError:
        detail = one_line(_error_detail(redacted(answer.text, self._secrets)), 300)
        said = f"{self.name} at {self._endpoint} answered {answer.status}: {detail}"
        if answer.status in (401, 403):
            return Unusable(f"{said} {'Check' if self._key else 'Set'} OPENAI_API_KEY.")
        if answer.status in (404, 405, 410) or 300 <= answer.status < 400:
            return Unusable(f"{said} Check the model's id, and OPENAI_BASE_URL, which usually ends in /v1.")
        return status_error(self.name, answer.status, detail, answer.retry_after)

    async def close(self) -> None:
        await self._poster.close()


def _given(chat: Chat) -> dict[str, Any]:
    """The part of the body that the user wrote."""
    if name := next((name for name in _NOT_PARAMS if name in chat.params), None):
        raise JudgeError(f"'{name}' cannot be set in params. Remove it.")
    return {**chat.params, **({"tools": [_tool(tool) for tool in chat.tools]} if chat.tools else {})}


def _tool(tool: Tool) -> dict[str, Any]:
    return {"type": "function", "function": {key: value for key, value in tool._asdict().items() if value}}


def _message(turn: Turn | Said | ToolResult) -> dict[str, Any]:
    if isinstance(turn, Turn):
        return {"role": turn.role, "content": turn.text}
    if isinstance(turn, ToolResult):
        return {"role": "tool", "tool_call_id": turn.id, "content": turn.text}
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": json.dumps(call.arguments)}}
        for call in turn.calls
    ]
    return {"role": "assistant", "content": turn.text or None, "tool_calls": calls}


def _messages(chat: Chat) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "system", "content": chat.system}] if chat.system else []
    for shot in chat.shots:
        messages.append({"role": "user", "content": chat.user_text(shot.prompt)})
        messages.append({"role": "assistant", "content": json.dumps(shot.reply, ensure_ascii=False)})
    messages += map(_message, chat.earlier)
    if chat.ends_with_results:
        return messages
    text = chat.user_text(chat.prompt)
    if not chat.media:
        return [*messages, {"role": "user", "content": text}]
    if sum(media.size for media in chat.media) > limits.INLINE_MEDIA_BYTES:
        raise JudgeError(f"The case's media exceed {limits.INLINE_MEDIA_BYTES // limits.MIB} MiB. Use smaller files.")
    parts = [part for media in chat.media for part in ({"type": "text", "text": media.label}, _media_part(media))]
    return [*messages, {"role": "user", "content": [*parts, {"type": "text", "text": text}]}]


def _media_part(media: Media) -> dict[str, Any]:
    if media.is_remote or (media.kind != "image" and media.mime_type not in _AUDIO_FORMATS):
        raise JudgeError(
            f"An openai: judge takes local images, WAV and MP3, not '{media.shown_as}' ({media.mime_type}). "
            "Use a Gemini judge."
        )
    data = base64.b64encode(media.read()).decode()
    if media.kind == "image":
        return {"type": "image_url", "image_url": {"url": f"data:{media.mime_type};base64,{data}"}}
    return {"type": "input_audio", "input_audio": {"data": data, "format": _AUDIO_FORMATS[media.mime_type]}}


def _response_format(schema: Mapping[str, Any] | None, form: str) -> dict[str, Any]:
    if schema is None or form == "none":
        return {}
    details = (
        {form: {"name": "verdict", "schema": schema, "strict": _is_strict(schema)}} if form == "json_schema" else {}
    )
    return {"response_format": {"type": form, **details}}


def _is_strict(schema: Any) -> bool:
    """OpenAI enforces a schema only if it is closed, requires everything, and uses a few keywords."""
    if not isinstance(schema, Mapping) or "type" not in schema or not schema.keys() <= _STRICT_KEYWORDS:
        return False
    if schema["type"] == "array":
        return _is_strict(schema.get("items"))
    if schema["type"] != "object":
        return isinstance(schema["type"], str)
    properties = schema.get("properties", {})
    closed = schema.get("additionalProperties") is False and set(schema.get("required", ())) == properties.keys()
    return closed and all(map(_is_strict, properties.values()))


def _call(call: Mapping[str, Any]) -> ToolCall:
    arguments: Any = call["function"].get("arguments") or {}
    with suppress(ValueError, TypeError):  # Some servers send an object, and a model may write broken JSON.
        arguments = parsed if isinstance(parsed := json.loads(arguments), dict) else arguments
    return ToolCall(str(call["function"]["name"]), arguments, str(call.get("id") or ""))


def _reply(text: str, chat: Chat) -> Reply:
    try:
        body = json.loads(text)
        choice, usage = body["choices"][0], body.get("usage") or {}
        content, refusal = choice["message"].get("content") or "", choice["message"].get("refusal")
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content if part.get("type") == "text")
        counts = [usage.get(key) for key in ("prompt_tokens", "completion_tokens")]
        tokens_in, tokens_out = (count if isinstance(count, int) else None for count in counts)
        calls = [_call(call) for call in choice["message"].get("tool_calls") or ()]
        reply = Reply(chat.reply_text(content.strip(), calls), tokens_in, tokens_out, str(body.get("model") or ""))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Transient(f"The server's answer is not a chat completion: {one_line(text, 200)}") from None
    if choice.get("finish_reason") == "length":
        raise BadReply("The judge's reply was cut off at the token limit.", reply)
    if refusal or choice.get("finish_reason") == "content_filter":
        raise BadReply(f"The judge's reply was blocked: {one_line(str(refusal or 'content filter'), 200)}", reply)
    return reply


def _error_detail(text: str) -> str:
    try:
        error = json.loads(text)["error"]
        return f"{error['message']} ({error['code']})." if error.get("code") else str(error["message"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return text
