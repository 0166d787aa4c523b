"""Columns that were meant as assertions, and would otherwise be data that tests nothing."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from mizan_action.cases.case import Case
from mizan_action.cases.columns import fold
from mizan_action.checks.table import CHECKS, OPTIONS
from mizan_action.support.findings import Finding
from mizan_action.support.text import one_line

_BY_FOLDED = {fold(key): key for key in CHECKS}
_MISSPELT = re.compile(rf"(as+ert(?:ion)?s?)?(not)?({'|'.join(_BY_FOLDED)})\d*")
_PROMPTFOOS = re.compile(r"__expected\d*")
_USUAL_COLUMNS = frozenset({"command", "judge", "metric", "python", "similar", "matches"})


def misplaced_assertion(case: Case, name: str, read: Collection[str]) -> Finding | None:
    """`read` holds the columns that the case's assertions read, which are data whatever their names."""
    fix, is_certain = ("Rename it to 'assert'.", True) if _lists_checks(case.values[name]) else _by_name(name)
    if not fix or name in read:
        return None
    message = f"'{one_line(name, 80)}' looks like an assertion, but is read as data, so it tests nothing."
    report = case.place.error if is_certain else case.place.warning
    return report("assertion", message, f"{fix} If it is data, give it another name.")


@lru_cache(maxsize=1024)
def _by_name(name: str) -> tuple[str, bool]:
    if _PROMPTFOOS.fullmatch(name):
        return "Use a column such as assert.contains, or 'mizan import promptfoo'.", True
    if name in _USUAL_COLUMNS or not (found := _MISSPELT.fullmatch(re.sub(r"[\W_]+", "", name).casefold())):
        return "", False
    return f"Put it under 'assert', or name it assert.{'not.' * bool(found[2])}{_BY_FOLDED[found[3]]}.", bool(found[1])


def _lists_checks(value: Any) -> bool:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return False
    keys = {key for item in value for key in item} - OPTIONS.keys()
    return bool(keys - _USUAL_COLUMNS or keys == {"judge"}) and keys <= {*CHECKS, "not"}
