"""A run's outcome as notes on the YAML and case lines that it is about."""

from collections.abc import Iterator

from mizan_action.gate.cases import falls_short
from mizan_action.gate.reasons import listed
from mizan_action.gate.run_verdict import is_accepted
from mizan_action.records.members import MemberResult
from mizan_action.records.run import Highlight, RunRecord, SetResult
from mizan_action.reports.document import plain
from mizan_action.reports.scorecard.highlights import what_happened
from mizan_action.support.findings import Finding, Place

MOST_ANNOTATIONS = 500
"""This many take ten writes to a check run, and GitHub allows a token 80 writes a minute."""


def annotations_of(record: RunRecord) -> list[Finding]:
    """The run's annotations, with the errors first, since GitHub shows only so many."""
    found = [*record.findings]
    found += [Place(item.file, item.line).warning("loosened", item.message) for item in record.loosened]
    for result in record.sets:
        found += _of_set(result, is_accepted(record, result))
    placed = (item for item in found if item.file)
    return sorted(placed, key=lambda item: item.severity != "error")[:MOST_ANNOTATIONS]


def _of_set(result: SetResult, accepted: bool) -> Iterator[Finding]:
    blocks = result.verdict == "INCOMPLETE" or (result.verdict == "FAILED" and result.gate)
    note = Place.error if blocks and not accepted else Place.warning
    if result.verdict in ("FAILED", "INCOMPLETE"):
        message = " ".join([f"{result.id} is {result.verdict}.", *result.reasons])
        yield note(Place(result.file, result.line), result.verdict.lower(), message)
    for member in result.members:
        for rule, message in _member_faults(member):
            yield note(Place(result.file, member.line), rule, message)
    for highlight in result.highlights:
        yield note(Place(highlight.file, highlight.line), highlight.kind, _about_case(highlight))


def _member_faults(member: MemberResult) -> Iterator[tuple[str, str]]:
    if falls_short(member.score, member.threshold):
        yield "threshold", f"{member.metric} scored {member.score:.4g}, below its threshold of {member.threshold:g}."
    if (change := member.change) is None or change.status != "regressed":
        return
    if change.confirmed or not (change.tags or change.broken):
        yield "regressed", f"{member.metric} fell by {-(change.delta or 0):.4g} against the base."
    elif change.tags:
        yield "regressed", f"{member.metric} fell against the base on the cases tagged {listed(change.tags)}."
    else:
        yield "regressed", f"{member.metric} broke {listed(change.broken, change.broken_count)}."


def _about_case(highlight: Highlight) -> str:
    why = highlight.explanation if highlight.error is None else highlight.error
    return f"Case {highlight.case}: {highlight.metric} {plain(what_happened(highlight))}. {why}".strip()
