"""Testing a night against the nights before it, and what that does to the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mizan_action.gate.run_verdict import settle
from mizan_action.history.archive import Archive, Snapshot
from mizan_action.history.differences import case_differences, judge_differences, score_alike
from mizan_action.history.drift import Limits, Step, accepted, next_night, unstable_cases
from mizan_action.history.night_comparison import Gap, Scores
from mizan_action.history.past_runs import MemberCases, PastCases, PastMember, PastRun, SetCases, Watch
from mizan_action.records.run import Drift, MemberResult, RunRecord, SetResult

REMEMBERED_NIGHTS = 60
"""A member that none of the last so many nights had starts afresh."""
_LISTED_CASES = 10


@dataclass
class _Subject:
    """One member, in tonight's record and in its snapshot."""

    set: SetResult
    result: MemberResult
    member: PastMember
    cases: SetCases
    earlier: list[PastRun]
    """The nights that had a member of this name, newest first."""
    is_testable: bool

    @property
    def column(self) -> MemberCases:
        return self.cases.members[self.member.name]

    def within(self, cases: PastCases | None) -> SetCases | None:
        found = cases.sets.get(self.set.id) if cases else None
        return found if found and self.member.name in found.members else None

    def of(self, night: PastRun) -> PastMember | None:
        return night.member(self.set.id, self.member.name)


def earlier_nights(archive: Archive, tonight: PastRun) -> list[PastRun]:
    """Oldest first. A re-run takes the place of its earlier attempts."""
    ids = [run for series in archive.ids("night") for run in series][-REMEMBERED_NIGHTS:]
    nights = list(archive.runs(ids).values())
    last = {night.workflow_run: night.attempt for night in (*nights, tonight)}
    return [night for night in nights if night.workflow_run is None or night.attempt >= last[night.workflow_run]]


def add_drift(
    record: RunRecord, tonight: Snapshot, earlier: Sequence[PastRun], archive: Archive, *, accept: bool
) -> None:
    """Gives each member its drift, in the record and in the snapshot, and fails the sets that drifted."""
    subjects = list(_subjects(record, tonight, earlier))
    past = _Past(archive, tonight)
    watches = [past.watch(subject) for subject in subjects]
    past.load([night for watch, _ in watches for night in watch.nights])
    sharing = sum(subject.is_testable for subject in subjects)
    for subject, (watch, last) in zip(subjects, watches, strict=True):
        if subject.is_testable:
            nights = past.scores(subject, watch)
            step = next_night(watch, tonight.run.id, nights, limits := Limits(sharing, subject.set.tolerance))
            drift = _described(step, subject, nights, tonight.run.id, limits)
            past.explain(drift, subject, step.reference)
            if accept and step.status == "drifted":
                step = accepted(step, tonight.run.id)
            drift.status, watch = step.status, step.watch
        else:
            drift = Drift(status="untested", kind=watch.kind)
        if drift.kind:
            drift.since = last.since if last and last.is_open else record.started_at
        subject.result.drift, subject.member.drift, subject.column.watch = drift, drift, watch
    _fail_drifted(record, tonight.run)


def _subjects(record: RunRecord, tonight: Snapshot, earlier: Sequence[PastRun]) -> Iterator[_Subject]:
    results = {result.id: result for result in record.sets}
    for past in tonight.run.sets:
        result = results[past.id]
        is_whole = result.verdict != "INCOMPLETE" and not record.reasons
        for member, kept in zip(result.members, past.members, strict=True):
            cases = tonight.cases.sets[past.id]
            has_scores = any(score is not None for score in cases.members[kept.name].scores)
            if has_scores or member.errors or not is_whole:
                nights = [night for night in reversed(earlier) if night.member(past.id, kept.name)]
                yield _Subject(result, member, kept, cases, nights, is_whole and has_scores)


class _Past:
    """Reads each earlier night once, and as many together as it can."""

    def __init__(self, archive: Archive, tonight: Snapshot) -> None:
        self._archive, self._tonight = archive, tonight.run.id
        self._cases: dict[str, PastCases | None] = {tonight.run.id: tonight.cases}
        self._runs: dict[str, PastRun] = {}

    def load(self, ids: Sequence[str]) -> None:
        wanted = [night for night in ids if night not in self._cases]
        self._cases |= dict.fromkeys(wanted) | self._archive.cases(wanted)

    def _of(self, subject: _Subject, night: str) -> SetCases | None:
        self.load([night])
        return subject.within(self._cases[night])

    def watch(self, subject: _Subject) -> tuple[Watch, Drift | None]:
        """As the last night with the same judge, template and setup left it."""
        for night in subject.earlier:
            member = subject.of(night)
            cases = self._of(subject, night.id) if member and score_alike(member, subject.member) else None
            if member and cases and (watch := cases.members[member.name].watch):
                return watch, member.drift
        return Watch(), None

    def scores(self, subject: _Subject, watch: Watch) -> dict[str, Scores]:
        nights = {}
        for night in (*watch.nights, self._tonight):
            if cases := self._of(subject, night):
                by_id = dict(zip(cases.ids, cases.members[subject.member.name].scores, strict=True))
                nights[night] = np.array([by_id.get(case) for case in subject.cases.ids], dtype=float)
        return nights

    def explain(self, drift: Drift, subject: _Subject, reference: Sequence[str]) -> None:
        """Against the reference's last night; with no reference, against the last night that scored the member."""
        self._runs |= {night.id: night for night in subject.earlier}
        scored = [night.id for night in subject.earlier if (member := subject.of(night)) and member.scored]
        for name in reference[-1:] or scored[:1]:
            self._runs |= self._archive.runs({name} - self._runs.keys())
            night, cases = self._runs.get(name), self._of(subject, name)
            if night and cases and (before := subject.of(night)):
                same = before.hash == subject.member.hash
                drift.reference_commit, drift.differences = night.commit, [*judge_differences(before, subject.member)]
                drift.differences += case_differences(cases, subject.cases, before.name, same_template=same)


def _described(step: Step, subject: _Subject, nights: dict[str, Scores], tonight: str, limits: Limits) -> Drift:
    drift, ids, scale = Drift(status=step.status, kind=step.kind), subject.cases.ids, subject.member.scale
    drift.nights = len(step.reference)
    if gap := step.gap:
        drift.cases, drift.reference, drift.delta = len(gap.cases), gap.reference, gap.delta
        drift.detectable = gap.detectable(limits.sudden) if step.status == "steady" else None
        drift.fell = [ids[case] for case in _fallen(gap)] if step.status == "drifted" else []
    steady = [nights[night] for night in step.watch.recent or [tonight]]
    unstable = unstable_cases(steady, scale.max - scale.min if scale else None)
    drift.unstable, drift.unstable_count = [ids[case] for case in unstable[:_LISTED_CASES]], len(unstable)
    return drift


def _fallen(gap: Gap) -> list[int]:
    furthest = np.argsort(gap.differences, kind="stable")[:_LISTED_CASES]
    return [int(gap.cases[index]) for index in furthest if gap.differences[index] < 0]


def _fail_drifted(record: RunRecord, run: PastRun) -> None:
    for result in record.sets:
        if reasons := [
            _reason(member) for member in result.members if member.drift and member.drift.status == "drifted"
        ]:
            result.verdict, result.reasons = "FAILED", [*reasons, *result.reasons]
            settle(record, sets_were_named=True)
    verdicts = {result.id: result.verdict for result in record.sets}
    run.verdict = record.verdict
    for past in run.sets:
        past.verdict = verdicts[past.id]


def _reason(member: MemberResult) -> str:
    drift = member.drift
    assert drift and drift.reference is not None and drift.delta is not None
    if drift.delta >= 0:
        return f"{member.metric} drifted on {drift.since[:10]}. It is back tonight, but too soon to rule out luck."
    how = "slid" if drift.kind == "slide" else "dropped"
    level = f"from {drift.reference:.3g} to {drift.reference + drift.delta:.3g}"
    return f"{member.metric} drifted: it {how} {level}, against {drift.nights} earlier nights."
