"""A night against the nights before it: on the scorecard, in the tracking issue and on the dashboard."""

from collections.abc import Sequence

from mizan_action.records.members import Difference, Drift, DriftStatus
from mizan_action.reports.document import (
    Block,
    Cell,
    Line,
    Paragraph,
    Tone,
    bullets,
    cell,
    code,
    joined,
    line,
    strong,
    table,
)
from mizan_action.reports.numbers import number, signed
from mizan_action.support.text import counted

DRIFT_TONES: dict[DriftStatus, Tone] = {"drifted": "bad", "recovered": "good", "untested": "warn"}
_KINDS = {"sudden": "a drop", "slide": "a slow slide"}
_SUBJECTS = {"model-version": "the judge's model version"}
_NOTES: dict[DriftStatus, str] = {
    "learning": "testing starts after two nights with this judge and template",
    "untested": "the night is incomplete",
    "accepted": "tonight starts a new reference",
}


def drift_blocks(members: Sequence[tuple[str, Drift | None]]) -> list[Block]:
    """For one set's members, by name."""
    drifts = [(name, drift) for name, drift in members if drift]
    if not drifts:
        return []
    headers = ["Member", "Reference", "Change", "Drift"]
    return [
        Paragraph(strong("Against earlier nights:")),
        *table(headers, [[cell(code(name)), *_cells(drift)] for name, drift in drifts]),
        *bullets([line(code(name), ": ", note) for name, drift in drifts for note in _notes(drift)], 40),
    ]


def difference_text(difference: Difference) -> str:
    return f"{_SUBJECTS.get(difference.what, f'the {difference.what}')} ({difference.detail})"


def _cells(drift: Drift) -> list[Cell]:
    note = _NOTES.get(drift.status) or (f"{_KINDS[drift.kind]}, found {drift.since[:10]}" if drift.kind else "")
    status = strong(drift.status) if drift.status == "drifted" else drift.status
    outcome = cell(status, note, DRIFT_TONES.get(drift.status, ""))
    if drift.reference is None:
        return [cell(), cell(), outcome]
    reference = cell(number(drift.reference), f"{counted(drift.nights, 'night')}, {counted(drift.cases, 'case')}")
    reach = f"can detect {number(drift.detectable)}" if drift.detectable else ""
    return [reference, cell(signed(drift.delta), reach), outcome]


def _notes(drift: Drift) -> list[Line]:
    notes = []
    since = line("since ", code(drift.reference_commit[:8])) if drift.reference_commit else line("since then")
    # A target's answers change every night, which is news only beside a drift.
    if news := [each for each in drift.differences or () if drift.kind or each.what != "answers"]:
        notes.append(line("changed ", since, ": ", "; ".join(map(difference_text, news)), "."))
    elif drift.differences == [] and drift.status == "drifted":
        same = "The answers, cases, template and the judge's reported version are the same, so suspect the judge."
        notes.append(line("nothing of ours changed ", since, ". ", same))
    if drift.fell:
        notes.append(line("fell furthest: ", joined(map(code, drift.fell), ", "), "."))
    if drift.unstable:
        more = drift.unstable_count - len(drift.unstable)
        cases = joined([*map(code, drift.unstable), f"and {more:,} more" if more > 0 else ""], ", ")
        notes.append(line("unstable, flipping from night to night: ", cases, "."))
    return notes
