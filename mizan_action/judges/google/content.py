"""The bodies of generateContent, as plain data in the REST API's spelling, for any way of sending them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from mizan_action.judges.google.tools import earlier_contents, tools_and_params
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import BadReply, Chat, JudgeError, Reply, ToolCall
from mizan_action.support import limits
from mizan_action.support.text import one_line

# The evaluation service drops any other type without a word, and judges what is left.
_READABLE = {
    "image": ("png", "jpeg", "webp", "gif", "heic", "heif"),
    "audio": ("aac", "aiff", "flac", "mp4", "mpeg", "ogg", "opus", "wav", "webm"),
    "video": ("3gpp", "mp4", "mpeg", "quicktime", "webm", "x-flv", "x-ms-wmv", "x-msvideo"),
}


def require_readable(files: Sequence[Media]) -> None:
    for media in files:
        if media.mime_type.partition("/")[2] not in _READABLE[media.kind]:
            raise JudgeError(
                f"Gemini does not read the MIME type {media.mime_type} of '{media.shown_as}'. "
                "Convert it to a format such as PNG, MP3 or MP4."
            )


def fits_inline(files: Sequence[Media]) -> bool:
    return sum(media.size for media in files) <= limits.INLINE_MEDIA_BYTES


def file_part(media: Media, uri: str) -> dict[str, Any]:
    return {"fileData": {"fileUri": uri, "mimeType": media.mime_type}}


def request_body(chat: Chat, uris: Mapping[str, str]) -> dict[str, Any]:
    """`uris` says where files are in Cloud Storage, by placeholder. Any other file goes inline, as bytes.

    No temperature, token limit or thinking level is sent unless `params` has one: Gemini 3 is tuned for its defaults.
    """
    contents = []
    for shot in chat.shots:
        contents.append({"role": "user", "parts": [{"text": chat.user_text(shot.prompt)}]})
        contents.append({"role": "model", "parts": [{"text": json.dumps(shot.reply, ensure_ascii=False)}]})
    contents += earlier_contents(chat)
    attached = [part for media in chat.media for part in ({"text": media.label}, _media_part(media, uris))]
    if not chat.ends_with_results:
        contents.append({"role": "user", "parts": [*attached, {"text": chat.user_text(chat.prompt)}]})
    body: dict[str, Any] = {"contents": contents, **tools_and_params(chat)}
    if chat.system:
        body["systemInstruction"] = {"parts": [{"text": chat.system}]}
    if chat.schema is not None:
        wanted = {"responseMimeType": "application/json", "responseJsonSchema": chat.schema}
        body["generationConfig"] = wanted | body.get("generationConfig", {})
    return body


def _media_part(media: Media, uris: Mapping[str, str]) -> dict[str, Any]:
    if media.is_remote or media.name in uris:
        return file_part(media, uris.get(media.name, media.shown_as))
    try:
        return {"inlineData": {"mimeType": media.mime_type, "data": media.read()}}
    except OSError as error:
        raise JudgeError(f"Cannot read '{media.shown_as}': {error.strerror}.") from None


def read_response(body: Any, chat: Chat | None = None) -> Reply:
    """Raises `BadReply`, which names the reason, unless the model finished an answer. Tool calls need `chat`."""
    try:
        candidate = (body.get("candidates") or [{}])[0]
        parts = candidate.get("content", {}).get("parts", ())
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        made = [part["functionCall"] for part in parts if "functionCall" in part and chat and chat.tools]
        calls = [ToolCall(str(call["name"]), call.get("args") or {}, str(call.get("id") or "")) for call in made]
        reply = _with_usage(text.strip(), body.get("usageMetadata"), str(body.get("modelVersion", "")))
        blocked, finish = body.get("promptFeedback", {}).get("blockReason"), candidate.get("finishReason")
    except (LookupError, TypeError, AttributeError, ValueError):
        raise BadReply(f"The answer is not a generateContent response: {one_line(str(body), 200)}") from None
    if blocked:
        raise BadReply(f"Gemini blocked the prompt ({blocked}).", reply)
    if finish == "MAX_TOKENS":
        raise BadReply("The model's reply was cut off at the token limit (MAX_TOKENS).", reply)
    if candidate and finish != "STOP":
        raise BadReply(f"The judge's reply was blocked or left unfinished ({finish or 'no finish reason'}).", reply)
    if not reply.text and not calls:
        raise BadReply(f"The judge's reply is empty ({'no text' if candidate else 'no candidate'}).", reply)
    return reply._replace(text=chat.reply_text(reply.text, calls)) if chat else reply


def _with_usage(text: str, usage: Mapping[str, Any] | None, model_version: str) -> Reply:
    if not usage or "promptTokenCount" not in usage:
        return Reply(text, model_version=model_version)
    prompt, answer, thinking = (int(usage.get(f"{key}TokenCount", 0)) for key in ("prompt", "candidates", "thoughts"))
    return Reply(text, prompt, answer + thinking, model_version, thinking)
