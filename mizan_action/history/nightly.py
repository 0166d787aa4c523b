"""Tests a nightly run against the earlier ones, and fails the sets whose scores have drifted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mizan_action.gate.run_verdict import settle
from mizan_action.history.archive import Archive, Snapshot
from mizan_action.history.branch import Branch
from mizan_action.history.differences import case_differences, judge_differences, score_alike
from mizan_action.history.drift import DriftLimits, NightTest, accepted, next_night, unstable_cases
from mizan_action.history.night_comparison import ScoreGap, Scores
from mizan_action.history.past_runs import MemberCases, PastCases, PastMember, PastRun, SetCases, Watch
from mizan_action.records.members import Drift, MemberResult
from mizan_action.records.run import RunRecord, SetResult

REMEMBERED_NIGHTS = 60
"""How many nights are read. A member that is in none of them starts a new reference."""
_LISTED_CASES = 10


@dataclass
class _TonightsMember:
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

    def cases_in(self, cases: PastCases | None) -> SetCases | None:
        found = cases.sets.get(self.set.id) if cases else None
        return found if found and self.member.name in found.members else None

    def on_night(self, night: PastRun) -> PastMember | None:
        return night.member(self.set.id, self.member.name)


def check_night(record: RunRecord, tonight: Snapshot, branch: Branch, *, accept: bool) -> list[PastRun]:
    """Tests tonight for drift. Returns the series' nights, ending with tonight, or none if a later one is recorded."""
    run, archive = tonight.run, Archive(branch, tonight.run.series)
    earlier = earlier_nights(archive, run)
    # A re-run judges its old commit, which says nothing of how things stand now.
    if run.attempt > 1 and any((night.workflow_run or 0) > (run.workflow_run or 0) for night in earlier):
        return []
    add_drift(record, tonight, earlier, archive, accept=accept)
    return [*earlier, run]


def earlier_nights(archive: Archive, tonight: PastRun) -> list[PastRun]:
    """The nights before tonight, oldest first. A re-run takes the place of its earlier attempts."""
    ids = [run for series in archive.ids("night") for run in series][-REMEMBERED_NIGHTS:]
    nights = list(archive.runs(ids).values())
    last = {night.workflow_run: night.attempt for night in (*nights, tonight)}
    return [night for night in nights if night.workflow_run is None or night.attempt >= last[night.workflow_run]]


def add_drift(
    record: RunRecord, tonight: Snapshot, earlier: Sequence[PastRun], archive: Archive, *, accept: bool
) -> None:
    """Gives each member its drift, in the record and in the snapshot, and fails the sets that drifted."""
    members = list(_tonights_members(record, tonight, earlier))
    past = _EarlierNights(archive, tonight)
    watches = [past.watch(current) for current in members]
    past.load([night for watch, _ in watches for night in watch.nights])
    sharing = sum(current.is_testable for current in members)
    for current, (watch, last) in zip(members, watches, strict=True):
        if current.is_testable:
            nights = past.scores(current, watch)
            test = next_night(watch, tonight.run.id, nights, limits := DriftLimits(sharing, current.set.tolerance))
            drift = _described(test, current, nights, tonight.run.id, limits)
            past.explain(drift, current, test.reference)
            if accept and test.status == "drifted":
                test = accepted(test, tonight.run.id)
            drift.status, watch = test.status, test.watch
        else:
            drift = Drift(status="untested", kind=watch.kind)
        if drift.kind:
            drift.since = last.since if last and last.is_open else record.started_at
        current.member.drift, current.column.watch = drift, watch
        current.result.drift = current.member.reported_drift
    _fail_drifted(record, tonight.run)


def _tonights_members(record: RunRecord, tonight: Snapshot, earlier: Sequence[PastRun]) -> Iterator[_TonightsMember]:
    results = {result.id: result for result in record.sets}
    for past in tonight.run.sets:
        result = results[past.id]
        is_whole = result.verdict != "INCOMPLETE" and not record.reasons
        for member, kept in zip(result.members, past.members, strict=True):
            cases = tonight.cases.sets[past.id]
            has_scores = any(score is not None for score in cases.members[kept.name].scores)
            if has_scores or member.errors or not is_whole:
                nights = [night for night in reversed(earlier) if night.member(past.id, kept.name)]
                yield _TonightsMember(result, member, kept, cases, nights, is_whole and has_scores)


class _EarlierNights:
    """The case scores of the earlier nights. Each night is read once, and together with others where possible."""

    def __init__(self, archive: Archive, tonight: Snapshot) -> None:
        self._archive, self._tonight = archive, tonight.run.id
        self._cases: dict[str, PastCases | None] = {tonight.run.id: tonight.cases}
        self._runs: dict[str, PastRun] = {}

    def load(self, ids: Sequence[str]) -> None:
        wanted = [night for night in ids if night not in self._cases]
        self._cases |= dict.fromkeys(wanted) | self._archive.cases(wanted)

    def _cases_of(self, current: _TonightsMember, night: str) -> SetCases | None:
        self.load([night])
        return current.cases_in(self._cases[night])

    def watch(self, current: _TonightsMember) -> tuple[Watch, Drift | None]:
        """The member's reference nights and drift, as of the last night with the same judge, template and setup."""
        for night in current.earlier:
            member = current.on_night(night)
            cases = self._cases_of(current, night.id) if member and score_alike(member, current.member) else None
            if member and cases and (watch := cases.members[member.name].watch):
                return watch, member.drift
        return Watch(), None

    def scores(self, current: _TonightsMember, watch: Watch) -> dict[str, Scores]:
        nights = {}
        for night in (*watch.nights, self._tonight):
            if cases := self._cases_of(current, night):
                by_id = dict(zip(cases.ids, cases.members[current.member.name].scores, strict=True))
                nights[night] = np.array([by_id.get(case) for case in current.cases.ids], dtype=float)
        return nights

    def explain(self, drift: Drift, current: _TonightsMember, reference: Sequence[str]) -> None:
        """Adds to `drift` what has changed since the reference's last night, or else since the last scored one."""
        self._runs |= {night.id: night for night in current.earlier}
        scored = [night.id for night in current.earlier if (member := current.on_night(night)) and member.scored]
        for name in reference[-1:] or scored[:1]:
            self._runs |= self._archive.runs({name} - self._runs.keys())
            night, cases = self._runs.get(name), self._cases_of(current, name)
            if night and cases and (before := current.on_night(night)):
                same = before.hash == current.member.hash
                drift.reference_commit, drift.differences = night.commit, [*judge_differences(before, current.member)]
                drift.differences += case_differences(cases, current.cases, before.name, same_template=same)


def _described(
    test: NightTest, current: _TonightsMember, nights: dict[str, Scores], tonight: str, limits: DriftLimits
) -> Drift:
    drift, ids, scale = Drift(status=test.status, kind=test.kind), current.cases.ids, current.member.scale
    drift.nights = len(test.reference)
    if gap := test.gap:
        drift.cases, drift.reference, drift.delta = len(gap.cases), gap.reference, gap.delta
        drift.detectable = gap.detectable(limits.sudden) if test.status == "steady" else None
        drift.fell = [ids[case] for case in _fallen(gap)] if test.status == "drifted" else []
    steady = [nights[night] for night in test.watch.recent or [tonight]]
    unstable = unstable_cases(steady, scale.max - scale.min if scale else None)
    drift.unstable, drift.unstable_count = [ids[case] for case in unstable[:_LISTED_CASES]], len(unstable)
    return drift


def _fallen(gap: ScoreGap) -> list[int]:
    furthest = np.argsort(gap.differences, kind="stable")[:_LISTED_CASES]
    return [int(gap.cases[index]) for index in furthest if gap.differences[index] < 0]


def _fail_drifted(record: RunRecord, run: PastRun) -> None:
    kept = {past.id: past for past in run.sets}
    for result in record.sets:
        if reasons := [
            _reason(member) for member in result.members if member.drift and member.drift.status == "drifted"
        ]:
            result.verdict, result.reasons = "FAILED", [*reasons, *result.reasons]
            kept[result.id].verdict, kept[result.id].reasons = "FAILED", [*reasons, *kept[result.id].reasons]
            settle(record, sets_were_named=True)
    run.verdict = record.verdict


def _reason(member: MemberResult) -> str:
    drift = member.drift
    assert drift and drift.reference is not None and drift.delta is not None
    if drift.delta >= 0:
        return f"{member.metric} drifted on {drift.since[:10]}. It is back tonight, but too soon to rule out luck."
    how = "slid" if drift.kind == "slide" else "dropped"
    level = f"from {drift.reference:.3g} to {drift.reference + drift.delta:.3g}"
    return f"{member.metric} drifted: it {how} {level}, against {drift.nights} earlier nights."
