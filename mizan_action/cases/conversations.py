"""What a case says of its conversation, which the target must not see, and the messages that the target gets."""

import json
from collections.abc import Mapping
from typing import Any

from mizan_action.cases.case import Case
from mizan_action.cases.chats import Turn, turns_of
from mizan_action.cases.paths import without
from mizan_action.cases.values import as_json, as_text
from mizan_action.manifests.conversation import MESSAGES, MOST_TURNS, Conversation


class SoFar(list[dict[str, str]]):
    """The messages of a conversation that is being played, as opposed to a column of that name."""


def message(role: str, text: str) -> dict[str, str]:
    return {"role": role, "content": text}


def script_of(conversation: Conversation, values: Mapping[str, Any]) -> list[str]:
    """The user's turns, or else the goal alone. Raises `ValueError`, which says what is wrong with the case."""
    name = conversation.column
    if not (value := values.get(name)) or not as_json(value).strip():
        raise ValueError(f"The case has no '{name}', so there is no conversation to play.")
    if conversation.goal:
        return [as_text(value).strip()]
    items = _listed(name, value)
    if len(items) > MOST_TURNS:
        raise ValueError(f"'{name}' has more than {MOST_TURNS} turns.")
    return [_users_text(item, f"Turn {number} of '{name}'") for number, item in enumerate(items, 1)]


def _listed(name: str, value: Any) -> list[Any]:
    """A table's cell holds a list as JSON. Any other text is one turn."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise ValueError(f"'{name}' starts like a list, but is not JSON.") from None
    if value == []:
        raise ValueError(f"'{name}' has no turns.")
    return value if isinstance(value, list) else [value]


def _users_text(item: Any, called: str) -> str:
    if isinstance(item, dict | list):
        turns = _turns([item])
        if not turns or turns[0].role != "user":
            raise ValueError(f"{called} is neither a text nor a message of the user's.")
        item = turns[0].text
    if item is None or not as_json(item).strip():
        raise ValueError(f"{called} is empty.")
    return as_json(item)


def _turns(value: Any) -> list[Turn] | None:
    try:
        return turns_of(value)
    except ValueError:
        return None


def opening_of(conversation: Conversation, values: Mapping[str, Any]) -> list[dict[str, str]]:
    """What was said before the first turn: the case's own `messages`. Raises `ValueError`."""
    if conversation.column == MESSAGES or not (value := values.get(MESSAGES)):
        return []
    if not (turns := _turns(_listed(MESSAGES, value))):
        raise ValueError(f"The conversation goes on from '{MESSAGES}', which is not a chat of texts.")
    return [message(*turn) for turn in turns]


def without_script(values: dict[str, Any], case: Case, column: str) -> dict[str, Any]:
    """The values less the goal or the turns, also where `inputs` finds them under another name."""
    keys = [key for key, name in case.columns.inputs.items() if name == column]
    for steps in (steps for key in keys if key in case.columns.paths for steps in case.columns.reads(key)):
        values = without(values, steps) or {}
    return {name: value for name, value in values.items() if name != column and name not in keys}
