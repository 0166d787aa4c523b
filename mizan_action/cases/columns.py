"""What a set makes of a row's columns: their spellings, and the meanings that `spec.inputs` gives them."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from mizan_action.cases.assertions import is_assertion_column
from mizan_action.cases.paths import JsonPath, Steps, without
from mizan_action.cases.values import sendable

RESERVED_COLUMNS = ("id", "tags", "mustPass", "expected", "metric")
_PLAIN_NAME = re.compile(r"\w*")


def fold(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


_RESERVED_BY_FOLDED = {fold(name): name for name in RESERVED_COLUMNS}


def is_reserved(name: str) -> bool:
    return name in RESERVED_COLUMNS or name.startswith("expected.")


def reserved_name(typed: str) -> str:
    """The reserved name that this spells, or nothing."""
    if typed.lower().startswith("expected."):
        return "".join(typed.lower().split())
    return _RESERVED_BY_FOLDED.get(fold(typed), "")


class UsedColumns(NamedTuple):
    """The columns that a set's members read."""

    names: frozenset[str] = frozenset()
    """Every column that the set can use. A table's header is recognised by them."""
    placeholders: frozenset[str] = frozenset()
    media: frozenset[str] = frozenset()


class Columns:
    """Gives a column its known spelling, whatever the letter case and spacing that was typed, and its meaning."""

    def __init__(
        self,
        known: Iterable[str] = (),
        inputs: Mapping[str, str] | None = None,
        placeholders: Collection[str] = (),
        group_by: str = "",
    ) -> None:
        self.inputs = inputs or {}
        self.group_by = group_by
        self._read = {*placeholders, group_by}
        self.paths = {key: path for key in self.inputs if (path := _path(key))}
        # A template may have a placeholder such as {{expected}}, and then a mapping to that name fills it.
        self.meanings = {
            key: reserved_name(name)
            for key, name in self.inputs.items()
            if reserved_name(name) and name not in placeholders
        }
        """The reserved name that a column or a path is mapped to."""
        self.found: set[str] = set()
        """The keys of `inputs` for which some row had a column or a value."""
        self.spellings: dict[str, str] = {}
        """Each column so far, from how it was typed to its name."""
        roots = {str(steps[0]) for path in self.paths.values() for steps in path.reads if steps}
        # Mapped away, these are no labels. But they hold the right answer, and an untyped target does not expect them.
        self._former_labels = {name for name in (*self.inputs, *roots) if name.partition(".")[0] == "expected"}
        self._exact = {*RESERVED_COLUMNS, *known, *self.inputs, *roots}
        if group_by and not reserved_name(group_by):
            self._exact.add(group_by)
        self._by_folded = {fold(name): name for name in sorted(self._exact)}

    def name(self, typed: str) -> str:
        if typed not in self.spellings:
            self.spellings[typed] = self._spelling(sendable(typed).strip())
        return self.spellings[typed]

    def is_known(self, typed: str) -> bool:
        name = self._spelling(typed.strip())
        return name in self._exact or is_reserved(name) or is_assertion_column(name)

    def _spelling(self, typed: str) -> str:
        if typed.lower().startswith("expected.") and typed not in self.inputs:
            return reserved_name(typed)
        return typed if typed in self._exact else self._by_folded.get(fold(typed), typed)

    def is_only_label(self, key: str) -> bool:
        """Whether the key is mapped to something that no target sees, and nothing else reads it."""
        return self._is_hidden(key) and key not in self._read

    def _is_hidden(self, key: str) -> bool:
        return self.meanings.get(key, "id") not in ("id", "tags")

    def reads(self, key: str) -> list[Steps]:
        """The parts of a row that a path reads, where the nested form's fields are columns like any other."""
        return [steps[1:] if steps[:1] == ("fields",) else steps for steps in self.paths[key].reads]

    def for_target(self, values: dict[str, Any], added: Iterable[str], both_names: bool) -> dict[str, Any]:
        """The values that a target may see. `added` are those that the row itself does not hold as columns."""
        if not self.inputs:
            return values
        for key in filter(self._is_hidden, self.paths):
            for steps in self.reads(key):
                values = without(values, steps) or {}
        seen = {name: value for name, value in values.items() if not self._is_hidden(name) and name not in added}
        if not both_names:
            return {name: value for name, value in seen.items() if name not in self._former_labels}
        if "id" in self.meanings.values():
            seen.pop("id", None)  # The case's id takes its place.
        for key, name in reversed(list(self.inputs.items())):
            if key in values and key not in self.meanings and (values[key] != "" or name not in seen):
                seen[name] = values[key]
        return seen


def _path(key: str) -> JsonPath | None:
    """The key as a JMESPath, or None if it can only be a column's name."""
    with suppress(ValueError):
        return None if _PLAIN_NAME.fullmatch(key) else JsonPath(key)
    return None
