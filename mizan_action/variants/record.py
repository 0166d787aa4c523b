"""compare.json: the variants of one set, side by side."""

from typing import Literal

from pydantic import Field

from mizan_action.records.judgement import Record
from mizan_action.records.members import Change, Interval
from mizan_action.records.run import AssertionCounts, Calls, JudgeUse

COMPARISON_FILE, COMPARISON_PAGE, COMPARISON_MARKDOWN = "compare.json", "compare.html", "compare.md"


class VariantResult(Record):
    name: str
    score: float | None = None
    """The mean of the cases' scores. In a set with no counted member, the share of cases that pass their assertions."""
    interval: Interval | None = None
    change: Change | None = None
    """Of the score, against the first variant, corrected for the number of variants. None for the first itself."""
    assertions: AssertionCounts | None = None
    pass_rate: float | None = None
    pass_rate_change: Change | None = None
    members: dict[str, float | None] = {}
    """Each member's mean, by its metric."""
    cost: float | None = None
    latency: float | None = None
    """The mean for one answer, in US dollars and in seconds. None if it is not known for every answer."""
    cached_answers: int = 0
    """Answers of an earlier run, which keep the latency that was measured then."""
    errors: int = 0
    """Cases that were left unscored."""


class VariantComparison(Record):
    format: Literal[1] = 1
    set: str
    exit_code: int = 0
    reasons: list[str] = []
    """Why the comparison is incomplete."""
    notices: list[str] = []
    cases: int = 0
    winner: str | None = None
    """The variant that is better than every other by more than luck would explain, if there is one."""
    variants: list[VariantResult] = []
    calls: Calls = Field(default_factory=Calls)
    cost: float | None = 0
    """Of this run's calls, in US dollars. None if unknown."""
    judges: list[JudgeUse] = []
    commit: str | None = None
    started_at: str = ""
    mizan_version: str = ""
