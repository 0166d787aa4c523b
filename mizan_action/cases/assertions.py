"""The assertions of a set or of a case as they are written: under `assert`, or in columns such as assert.contains."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from mizan_action.cases.values import as_typed, cell_value
from mizan_action.manifests.yaml_reader import read_yaml
from mizan_action.manifests.yaml_values import YamlList
from mizan_action.support.findings import Place, Unreadable

ASSERT = "assert"


class Written(NamedTuple):
    item: Any
    place: Place
    in_column: bool = False
    """The check is named by a table's header, where letter case and spacing do not matter."""


def is_assertion_column(name: str) -> bool:
    return name[:1] in "aA" and name.partition(".")[0].strip().lower() == ASSERT


def written_assertions(column: str, value: Any, place: Place) -> list[Written]:
    """`place` is that of the row or the key. An empty value holds none. Raises `Unreadable`."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return []
    # assert.contains.2 is a second column of that check.
    if keys := [key.strip() for key in column.split(".")[1:] if not key.strip().isdecimal()]:
        item = cell_value(value, column, place)
        for key in reversed(keys):
            item = {key: item}
        return [Written(item, place, in_column=True)]
    lines = value.lines if isinstance(value, YamlList) else {}
    items = _from_cell(value, place) if isinstance(value, str) else value
    return [
        Written(_plain(item, place), Place(place.file, lines.get(index, place.line)))
        for index, item in enumerate(items if isinstance(items, list) else [items])
    ]


def _from_cell(text: str, place: Place) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    try:
        return read_yaml(text, place.file)[0]
    except Unreadable:
        fix = "Write a list such as [{contains: 30 days}], or use a column such as assert.contains."
        raise Unreadable(place.error("assertion", "The assertions cannot be read.", fix)) from None


def _plain(item: Any, place: Place) -> Any:
    """With each value as it was typed, so that `contains: 1.10` looks for 1.10."""
    if not isinstance(item, dict):
        return item
    return {
        key: _plain(value, place) if key == "not" else None if value is None else cell_value(value, key, place)
        for key, value in as_typed(item).items()
    }
