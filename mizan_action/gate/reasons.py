"""Why a set did not pass, in a form that can be accepted."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mizan_action.gate.highlights import Reader
from mizan_action.gate.set_scores import CaseMarks, Mark
from mizan_action.support.text import one_line

WAY_OUT = "To go on without the comparison, use --accept-regression, or the label mizan:accept-regression."


class Reason(NamedTuple):
    text: str
    keys: tuple[str, ...] = ()
    """Empty unless --accept-regression covers the reason. They stay the same when only its figures change."""


def reason_key(*parts: str) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=4).hexdigest()


def case_ids(cases: Sequence[CaseMarks], read: Reader) -> list[str]:
    return [read(case.marks[0].offset).case for case in cases]


def named(cases: Sequence[CaseMarks], read: Reader) -> str:
    return listed(case_ids(cases[:5], read), len(cases))


def listed(names: Sequence[str], total: int | None = None) -> str:
    """The first five names, and how many more there are."""
    more = (len(names) if total is None else total) - len(names[:5])
    return ", ".join(one_line(name, 60) for name in names[:5]) + (f" and {more:,} more" if more else "")


def commonest_error(marks: Sequence[Mark], read: Reader) -> str:
    return one_line(Counter(read(mark.offset).error or "" for mark in marks[:20]).most_common(1)[0][0], 600)
