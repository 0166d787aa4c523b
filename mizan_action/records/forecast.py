"""The forecast that `mizan plan` reports: the calls that a run would make, and their cost."""

from typing import Literal

from mizan_action.records.judgement import Record
from mizan_action.records.run import Calls
from mizan_action.support.findings import Finding


class MemberForecast(Record):
    metric: str
    model: str | None
    missing: bool
    judgements: int
    calls: Calls
    target_calls: int
    """The answers that a target must give for this member, beyond those for earlier members."""
    repeat_calls_at_most: int = 0
    repeat_target_calls_at_most: int = 0
    cost: float | None


class SetForecast(Record):
    id: str
    cases: int
    skipped: str
    members: list[MemberForecast]


class Forecast(Record):
    format: Literal[1] = 1
    calls: Calls
    """`made` counts the calls that a run would make."""
    target_calls: int
    repeat_calls_at_most: int = 0
    repeat_target_calls_at_most: int = 0
    """What confirming drops and trying broken cases again could add, if no call fails. It is not in `cost`."""
    cost: float | None
    """An estimate in US dollars. None if unknown."""
    sets: list[SetForecast]
    findings: list[Finding]
    notices: list[str]
