"""One case, whichever format it came in."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mizan_action.cases.assertions import Written, is_assertion_column, written_assertions
from mizan_action.cases.columns import Columns, is_reserved
from mizan_action.cases.values import as_json, as_typed, cell_value, with_type
from mizan_action.manifests.yaml_values import YamlMap
from mizan_action.support.findings import Finding, Place, Unreadable
from mizan_action.support.text import one_line

Report = Callable[[Finding], None]
Row = tuple[int, Any]
"""A line number, and what the file holds for the case that starts there."""

TOOL_CALLS = "toolCalls"
"""The column, or the target's output, that holds the tools which an answer called."""
NESTED_KEYS = ("fields", "files", "gcs")
ROW_NOTES = ("tier", "category", "source")
"""What the original's nested rows say about themselves. A field of the same name comes first."""
YES = frozenset({"true", "yes", "y", "1", "pass", "passed", "x"})
NO = frozenset({"false", "no", "n", "0", "fail", "failed"})


class Usage(NamedTuple):
    """What a target's answer took. None means that it is not known."""

    latency: float | None = None
    """In seconds, as measured when the answer was made."""
    cost: float | None = None
    """In US dollars."""
    tokens: int | None = None
    cached: bool = False
    """The answer was made by an earlier run."""
    repeats: tuple[tuple[float | None, float | None], ...] = ()
    """If this is the mean of several answers, the latency and the cost of each."""


@dataclass(slots=True)
class Case:
    id: str
    place: Place
    folder: Path
    """The folder that the paths of its media are relative to."""
    named: bool = True
    """False if the id was made from the case's position."""
    values: dict[str, Any] = field(default_factory=dict)
    """Its values, by column or by path in `spec.inputs`. Each is text exactly as typed, a list or a mapping."""
    media_columns: frozenset[str] = frozenset()
    """The columns that the nested form lists under `files` or `gcs`."""
    tags: tuple[str, ...] = ()
    must_pass: bool = False
    labels: dict[str, str] = field(default_factory=dict)
    """Its labels, by metric id. A plain `expected` is under the empty string."""
    metric: str = ""
    """If set, only this member judges the case."""
    columns: Columns = field(default_factory=Columns, compare=False, repr=False)
    """How the set reads its columns. All its cases share this object."""
    added: tuple[str, ...] = ()
    """The values that `spec.inputs` made, which are no columns of the row."""
    assertions: tuple[Written, ...] = ()
    """Its own, which no target sees."""
    usage: Usage | None = None
    """Is set once a target has answered it."""


def build_case(row: Any, columns: Columns, place: Place, folder: Path) -> Case:
    """A case from one row, flat or nested. Raises `Unreadable`."""
    if not isinstance(row, dict):
        fix = 'Write each case as a mapping of columns to values, such as {"response": "Hello"}.'
        raise Unreadable(place.error("case-format", "This case is not a mapping.", fix))
    case = Case(f"line-{place.line}", place, folder, named=False, columns=columns)
    reserved: dict[str, Any] = {}
    fields = row["fields"] if isinstance(row.get("fields"), dict) else ()
    for typed, value in as_typed(row).items():
        name = columns.name(typed)
        if name in NESTED_KEYS and isinstance(value, dict):
            for key, item in as_typed(value).items():
                _put(case.values, columns.name(key), item, place)
            case.media_columns |= frozenset(map(columns.name, value) if name != "fields" else ())
        elif is_assertion_column(name):
            line = row.lines.get(typed, place.line) if isinstance(row, YamlMap) else place.line
            case.assertions += tuple(written_assertions(name, value, Place(place.file, line)))
        elif not (typed in ROW_NOTES and typed in fields):
            keeps_meaning = is_reserved(name) and (name not in columns.inputs or name in fields)
            _put(reserved if keeps_meaning else case.values, name, value, place)
    mapped = _apply_inputs(case, reserved) if columns.inputs else []
    for name, value in [*reserved.items(), *mapped]:
        _set_reserved(case, name, value)
    return case


def _put(values: dict[str, Any], name: str, value: Any, place: Place) -> None:
    if name in values:
        raise Unreadable(place.error("duplicate-key", f"The case gives '{name}' twice.", "Keep one of them."))
    values[name] = cell_value(value, name, place)


def _apply_inputs(case: Case, reserved: dict[str, Any]) -> list[tuple[str, Any]]:
    """Adds what the paths of `spec.inputs` find, and returns the values mapped to reserved names. Later ones win."""
    columns, values = case.columns, case.values
    if paths := [key for key in columns.paths if key not in values]:
        _follow_paths(case, paths, reserved)
    keys = [key for key in columns.inputs if key in values]
    columns.found.update(keys)
    grouping = [key for key in keys if columns.inputs[key] == columns.group_by and key not in columns.meanings]
    if grouping and columns.group_by not in values:
        case.added += (columns.group_by,)
        values[columns.group_by] = values[grouping[0]]
    mapped = [(columns.meanings[key], values[key]) for key in keys if key in columns.meanings]
    if "id" in reserved and "id" in columns.meanings.values():
        values["id"] = reserved["id"]  # The row's own id is then a column like any other.
    for key in filter(columns.is_only_label, keys):
        del values[key]
    return [pair for pair in mapped if pair[0] == "tags"] + [pair for pair in mapped[::-1] if pair[0] != "tags"]


def _follow_paths(case: Case, keys: list[str], reserved: dict[str, Any]) -> None:
    row = {name: with_type(value) for name, value in (reserved | case.values).items()}
    for key in keys:
        for root, *deeper in filter(None, case.columns.reads(key)):
            name = str(root)
            if deeper and isinstance(row.get(name), str) and row[name].lstrip().startswith(("[", "{")):
                with suppress(ValueError, RecursionError):  # A table holds a list or a mapping as JSON.
                    row[name] = json.loads(row[name])
            if name in reserved and name != "tags" and isinstance(row[name], dict | list):
                case.values[name] = reserved.pop(name)
        try:
            found = case.columns.paths[key].find({"fields": row, **row} if "fields" in key else row)
        except ValueError as error:
            message = f"The path '{one_line(key, 200)}' cannot be followed in this case: {error}."
            raise Unreadable(case.place.error("case-format", message, "Correct the case or the path.")) from None
        if found is not None:
            case.values[key] = cell_value(found, key, case.place)
            case.added += (key,)


def _set_reserved(case: Case, name: str, value: Any) -> None:
    if name == "tags":
        tags = value if isinstance(value, list) else as_json(value).split(",")
        named = filter(None, (as_json(tag).strip() for tag in tags if tag is not None))
        case.tags = tuple(dict.fromkeys([*case.tags, *named]))
        return
    text = as_json(value).strip()
    if not text:
        return
    if name == "id":
        case.id, case.named = text, True
    elif name == "metric":
        case.metric = text
    elif name == "mustPass":
        if text.lower() not in YES | NO:
            message = f"mustPass is '{one_line(text, 80)}', which is neither true nor false."
            raise Unreadable(case.place.error("case-format", message, "Write true or false, or leave it empty."))
        case.must_pass = text.lower() in YES
    else:
        case.labels[name.removeprefix("expected").removeprefix(".")] = text
