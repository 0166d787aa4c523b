"""Text that may hold tool calls."""

import json
import re
from typing import Any

from mizan_action.metrics.tool_calls.call import BrokenCall

_STARTS_AS_JSON = re.compile(r"""\s*(\{|\[\s*([\[\]{"']|$)|"[\[{])""")
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_CALL_IN_TEXT = re.compile(
    r"""["'](tool_?(calls?|name|uses?)?|function(_?call)?|arguments|args|parameters|input)\\?["']\s*:"""
    r"|<\|?(tool[_▁]?(call|use)|function[_=]|invoke\b|python_tag)|\[TOOL_CALLS\]|^Action( Input)?:|\btool_calls=\["
    r"""|^[ \t\[]*[\w.]+\((\w+ ?=|[{"')])""",
    re.IGNORECASE | re.MULTILINE,
)


def looks_like_a_call(text: str) -> bool:
    return bool(_CALL_IN_TEXT.search(text))


def is_plain_text(value: Any) -> bool:
    """Whether it is text that is neither JSON nor like a call."""
    return isinstance(value, str) and not _STARTS_AS_JSON.match(value) and not looks_like_a_call(value)


def json_values(text: str) -> list[Any]:
    """One value, or several in a row as in JSON Lines. Raises `BrokenCall`."""
    if not _STARTS_AS_JSON.match(text):
        raise BrokenCall("has what looks like a tool call inside other text")
    decoder, values, end = json.JSONDecoder(), [], 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, gap.end())
        except ValueError as error:
            raise BrokenCall(f"is not valid JSON ({error})") from None
        values.append(value)
    return values
