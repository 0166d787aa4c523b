"""The values of a case: kept as typed, safe to store and send, and shown to a judge as text."""

import json
import math
import re
from typing import Any, Self

from mizan_action.manifests.yaml_faults import too_deep
from mizan_action.manifests.yaml_values import NotANumber, YamlList, YamlMap
from mizan_action.support import limits
from mizan_action.support.findings import Place, Unreadable

_JSON_FRACTION = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_UNSENDABLE = re.compile("[\0\ud800-\udfff]")


class TypedNumber(float):
    """A number that remembers its digits, so that 1.10 does not reach the judge as 1.1."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


class Scalar(str):
    """A number or a boolean, as the text that was typed."""

    __slots__ = ()


class _Empty(str):
    __slots__ = ()


# Both equal "", and are told from it by identity.
NULL = _Empty()
"""null or NaN: a value that is not there."""
EMPTY_CELL = _Empty()
"""An empty cell of a table, where an empty text and a missing one look the same."""


def with_type(value: Any) -> Any:
    """The number, boolean or null that the text stands for. What JSON cannot spell, such as 007, stays text."""
    if not isinstance(value, Scalar):
        return None if value is NULL else value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if not (_JSON_FRACTION.fullmatch(value) and math.isfinite(float(value))):
        return value
    return int(value) if value.lstrip("-").isdigit() else TypedNumber(value)


def cell_value(value: Any, column: str, place: Place) -> Any:
    """A scalar as the text that was typed; a list or mapping as plain values."""
    if type(value) is str:
        text = value = sendable(value)
    elif isinstance(value, list | dict):
        value = _structured(value, place, 1)
        text = as_json(value)
    elif value is None or isinstance(value, NotANumber) or (isinstance(value, float) and math.isnan(value)):
        return NULL
    else:
        return value if isinstance(value, str) else Scalar(as_json(value))
    if len(text) * 4 > limits.FIELD_BYTES and len(text.encode()) > limits.FIELD_BYTES:
        message = f"'{column}' holds more than 4 MiB, the most for one text field."
        raise Unreadable(place.error("limit", message, "Shorten it, or split the case."))
    return value


def sendable(text: str) -> str:
    """Replaces NUL and lone surrogates with U+FFFD, since files, databases and requests refuse them."""
    return _UNSENDABLE.sub("\ufffd", text) if "\0" in text or not text.isascii() else text


def as_typed(row: dict[str, Any]) -> dict[str, Any]:
    """A YAML mapping with its numbers and booleans as they were typed."""
    return row | {key: Scalar(text) for key, text in row.typed.items()} if isinstance(row, YamlMap) else row


def _structured(value: Any, place: Place, depth: int) -> Any:
    if isinstance(value, str):
        return sendable(value)
    if not isinstance(value, list | dict):
        return value
    if depth > limits.MANIFEST_DEPTH:
        raise Unreadable(too_deep(place))
    typed = value.typed if isinstance(value, YamlMap | YamlList) else {}
    items = [
        _yaml_scalar(item, typed[key]) if key in typed else _structured(item, place, depth + 1)
        for key, item in (value.items() if isinstance(value, dict) else enumerate(value))
    ]
    return dict(zip(map(sendable, value), items, strict=True)) if isinstance(value, dict) else items


def _yaml_scalar(value: Any, typed: str) -> Any:
    if isinstance(value, bool) or str(value) == typed:
        return value
    return TypedNumber(typed) if _JSON_FRACTION.fullmatch(typed) else typed


def as_text(value: Any) -> str:
    """What a judge reads: text as it is, a conversation as a transcript, anything else as JSON."""
    if isinstance(value, list) and value and all(_is_turn(turn) for turn in value):
        return "\n".join(f"{turn['role']}: {as_text(turn['content'])}" for turn in value)
    return as_json(value)


def as_json(value: Any) -> str:
    """What a computed metric reads: text as it is, anything else as JSON."""
    return value if isinstance(value, str) else _encoded(value)


def _encoded(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_encoded(key)}: {_encoded(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_encoded, value)) + "]"
    return value.text if isinstance(value, TypedNumber) else _encode_scalar(value)


_encode_scalar = json.JSONEncoder(ensure_ascii=False).encode


def _is_turn(turn: Any) -> bool:
    return isinstance(turn, dict) and turn.keys() == {"role", "content"}
