"""Finding tool calls under unknown keys, so that such a response is not read as making no call."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from mizan_action.metrics.tool_calls import shapes
from mizan_action.metrics.tool_calls.call import Call, UnreadableCalls, quoted
from mizan_action.metrics.tool_calls.shapes import Item, folded

_ASKED_OR_RETURNED = re.compile(r"input|request|prompt|instructions|usercontent|functions|.*(tool|function)res.*")
_CALL_KEYS = ("functioncall", "tooluse", "toolcall", *shapes.CALL_LIST_KEYS)
_SUGGESTS_CALLS = re.compile(r".*(calls?|called|tools?used?s?|usedtools|invocations?)|actions?|function|trajectory")


def refuse_strays(item: Item, passed: Collection[str], found: Collection[Call]) -> None:
    """Looks at all but the `passed` keys. SDKs repeat calls under other keys, so those `found` may come again."""
    names = {call.name for call in found}
    for key, value in item.typed.items():
        name = folded(key)
        if not value or name in passed or _ASKED_OR_RETURNED.fullmatch(name):
            continue
        suggestive = _SUGGESTS_CALLS.fullmatch(name) and not isinstance(value, int) and value not in ("auto", "none")
        if (suggestive and not found) or not names.issuperset(_called(value)):
            raise UnreadableCalls(f"has what looks like a tool call under the unknown key {quoted(key)}")


def _called(value: Any, marked: bool = False) -> Iterator[str]:
    """A `marked` value lies under a key that holds only calls, so a name is enough to make it one."""
    if isinstance(value, dict):
        item = Item(value)
        if item.defines_a_tool or (item.has("description") and item.has("parameters")):
            return
        # Tools that are only on offer have the types function and custom too.
        is_typed = shapes.CALL_TYPES.fullmatch(item.type) and item.type not in ("function", "custom")
        if item.name and (marked or is_typed or item.has("toolname", *shapes.ARGUMENT_KEYS)):
            yield item.name
            return
        for key, each in item.items():
            yield from _called(each, key in _CALL_KEYS or (marked and key == "function"))
    elif isinstance(value, list):
        for each in value:
            yield from _called(each, marked)
