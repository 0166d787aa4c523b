"""From the sets' verdicts, and what stands beside them, to the run's."""

from collections.abc import Collection
from typing import NamedTuple

from mizan_action.gate.reasons import reason_key
from mizan_action.records.run import RunRecord, RunVerdict, SetResult
from mizan_action.support.text import counted

_ORDER: tuple[RunVerdict, ...] = ("INCOMPLETE", "FAILED", "PASSED", "SKIPPED")


class Acceptance(NamedTuple):
    """What --accept-regression, or its label, covers."""

    only: frozenset[str] | None = None
    """The keys of the reasons that were there when the label was added. None covers all that can be accepted."""

    def covers(self, keys: Collection[str]) -> bool:
        return self.only is None or self.only.issuperset(keys)


def seriousness(result: SetResult) -> int:
    """The order in which sets decide the run's verdict."""
    return 0 if result.verdict == "FAILED" and result.gate else 1 + _ORDER.index(result.verdict)


def settle(record: RunRecord, *, sets_were_named: bool, acceptance: Acceptance | None = None) -> None:
    """Set the record's verdict, exit code and reasons from the rest of it."""
    record.reasons, record.verdict, record.exit_code = [], "PASSED", 0
    base_gaps = _base_gaps(record)
    acceptable = {f"{result.id}: {text}": keys for result in record.sets for text, keys in result.acceptable.items()}
    acceptable |= base_gaps
    record.accepted = [text for text, keys in acceptable.items() if acceptance and acceptance.covers(keys)]
    present = {key for keys in acceptable.values() for key in keys}
    record.acceptable_keys = sorted(present if acceptance is None or acceptance.only is None else acceptance.only)
    # With no case anywhere, a run that was not asked for particular sets stands on its validation.
    if record.sets and (sets_were_named or any(result.cases for result in record.sets)):
        record.verdict = min(record.sets, key=seriousness).verdict
        if standing := [result for result in record.sets if not is_accepted(record, result)]:
            worst = min(standing, key=seriousness)
            record.exit_code = 3 if worst.verdict == "INCOMPLETE" else int(seriousness(worst) == 0)
    for text in base_gaps:
        if not any(text in result.reasons for result in record.sets):
            record.reasons.append(text)
        if record.exit_code != 1:
            record.verdict, record.exit_code = "INCOMPLETE", record.exit_code if text in record.accepted else 3
    if record.loosening_fails:
        record.reasons.append("The gate was loosened. If that is meant, add the label mizan:accept and run again.")
        record.verdict, record.exit_code = "FAILED", 1
    if errors := sum(finding.severity == "error" for finding in record.findings):
        record.reasons.insert(0, f"Validation found {counted(errors, 'error')}, so nothing was judged.")
        record.verdict, record.exit_code = "FAILED", 1


def is_accepted(record: RunRecord, result: SetResult) -> bool:
    """Everything in the set that would fail the job has been accepted."""
    covered = [f"{result.id}: {text}" in record.accepted for text in result.acceptable]
    return bool(covered) and all(covered) and not result.blocks_anyway


def _base_gaps(record: RunRecord) -> dict[str, list[str]]:
    gaps = filter(None, [record.base.failure, *record.base.uncompared]) if record.base else ()
    return {text: [reason_key(text)] for text in gaps}
