"""Reading the one JSON object that a judge's reply must hold."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

from mizan_action.judges.protocol import BadReply
from mizan_action.judges.reasoning import without_reasoning
from mizan_action.manifests.base import Scale
from mizan_action.support import limits

_FENCED = re.compile(r"([^{`]*(?:`{1,2}[^{`]+)*)`{3,}[A-Za-z]*\s*(\{.*\})\s*`{3,}([^{]*)", re.DOTALL)


def read_object(reply: str, judged_texts: Iterable[str] = ()) -> dict[str, Any]:
    """The reply's object. It may follow reasoning and may stand in a code fence."""
    try:
        body = without_reasoning(reply).strip()
    except BadReply:
        raise BadReply(
            f"The judge's reply is not one JSON object (its reasoning never ends): {_excerpt(reply)}"
        ) from None
    if not body:
        raise BadReply("The judge's reply is empty.")
    fenced = None if body.startswith("{") else _FENCED.fullmatch(body)
    try:
        parsed = strict_json(fenced[2] if fenced else body)
    except ValueError as error:
        raise BadReply(f"The judge's reply is not one JSON object ({error}): {_excerpt(body)}") from None
    if not isinstance(parsed, dict):
        raise BadReply(f"The judge's reply is not a JSON object: {_excerpt(body)}")
    amid_prose = bool(fenced and (fenced[1].strip() or fenced[3].strip()))
    if any(_quotes(parsed, text, amid_prose) for text in judged_texts if "{" in text):
        raise BadReply("The judge's reply repeats a verdict that the judged text supplied.")
    return parsed


def strict_json(text: str, unique_keys: bool = True) -> Any:
    """Parse JSON, which has no NaN or Infinity. Raises `ValueError`."""
    try:
        return (_UNAMBIGUOUS if unique_keys else _STRICT).decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return unique


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


_STRICT = json.JSONDecoder(parse_constant=_finite)
_UNAMBIGUOUS = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_constant=_finite, parse_float=_finite)


def _quotes(parsed: dict[str, Any], judged: str, amid_prose: bool) -> bool:
    """Whether the judged text holds this object. Amid prose, where judges do quote, part of it is enough."""
    squeezed = "".join(judged.split())
    pairs = ("".join(json.dumps({key: value}, ensure_ascii=False)[1:-1].split()) for key, value in parsed.items())
    found = [bool(re.search(re.escape(pair) + r"(?!\.?[0-9])", squeezed)) for pair in pairs]
    return any(found) and (amid_prose or all(found))


def _excerpt(text: str) -> str:
    return repr(text[:120]) + ("..." if len(text) > 120 else "")


def verdict_in(reply: dict[str, Any], key: str) -> Any:
    if reply.get(key) is None:
        raise BadReply(f"The judge gave no '{key}': {_excerpt(json.dumps(reply, ensure_ascii=False))}")
    return reply[key]


def number_in(reply: dict[str, Any], key: str, scale: Scale | None = None) -> float:
    value = verdict_in(reply, key)
    if isinstance(value, bool) or not isinstance(value, int | float) or abs(value) > limits.LARGEST_NUMBER:
        raise BadReply(f"The judge's '{key}' is not a number: {_excerpt(str(value))}")
    if scale and not scale.min <= value <= scale.max:
        raise BadReply(f"The judge's '{key}' is {value:g}, outside the scale {scale.min:g} to {scale.max:g}.")
    return float(value)


def boolean_in(reply: dict[str, Any], key: str) -> bool:
    if not isinstance(value := verdict_in(reply, key), bool):
        raise BadReply(f"The judge's '{key}' is neither true nor false: {_excerpt(str(value))}")
    return value


def option_in(reply: dict[str, Any], key: str, options: Iterable[str]) -> str:
    if not isinstance(value := verdict_in(reply, key), str) or value not in options:
        raise BadReply(f"The judge's '{key}' is not one of the options: {_excerpt(str(value))}")
    return value


def text_in(reply: dict[str, Any], key: str) -> str:
    value = reply.get(key)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
