"""What the text measures compare: the text inside content parts, and each of a list of references."""

from contextlib import suppress
from typing import Any

from mizan_action.metrics.replies import strict_json
from mizan_action.metrics.tool_calls.shapes import CALL_LIST_KEYS, Item

_TEXT_TYPES = ("text", "output_text", "input_text")
_REASONING_TYPES = ("thinking", "redacted_thinking", "reasoning")
# An object with any other key is the application's own data, and all of it counts.
_TEXT_KEYS = frozenset(
    {"type", "text", "id", "index", "state", "annotations", "citations", "logprobs", "extras", "internal"}
    | {"cachecontrol", "provideroptions", "providermetadata"}
)
_UNTYPED_TEXT_KEYS = frozenset({"text", "thoughtsignature"})


def parsed(value: Any) -> Any:
    """Text that holds a JSON object or list becomes that. Other text stays, so that 1.10 is not 1.1."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return strict_json(value.strip())
    return value


def answer_in(value: Any) -> Any:
    """The text of content parts, or of an assistant's message. Any other value is returned as it is."""
    body = value
    if isinstance(value, dict):
        item = Item(value)
        if item.role in ("assistant", "model") and not item.gives("functioncall", *CALL_LIST_KEYS):
            body = item.get("content", item.get("parts"))
        elif item.type:
            body = [value]
    if isinstance(body, list):
        parts = [part for part in body if not _is_reasoning(part)]
        if parts and all(map(_is_text, parts)):
            return "".join(Item(part)["text"] for part in parts)
    return body if isinstance(body, str) or has_other_parts(body) else value


def has_other_parts(answer: Any) -> bool:
    """Whether it is text parts beside parts of another kind, such as an image."""
    return isinstance(answer, list) and any(map(_is_text, answer))


def _is_text(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    item = Item(part)
    used = {key for key, value in item.items() if value is not None and (key, value) != ("thought", False)}
    return isinstance(item.get("text"), str) and used <= (
        _TEXT_KEYS if item.type in _TEXT_TYPES else _UNTYPED_TEXT_KEYS
    )


def _is_reasoning(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    item = Item(part)
    return item.type in _REASONING_TYPES or item.get("thought") is True or item.gives("reasoningcontent")


def accepted(reference: Any, answer: Any) -> list[Any]:
    """The answers that a reference accepts: each item of a list, unless the answer is a list too."""
    reference = answer_in(reference)
    if isinstance(reference, list) and not isinstance(parsed(answer), list) and not has_other_parts(reference):
        return [answer_in(each) for each in reference if each is not None] or [reference]
    return [reference]
