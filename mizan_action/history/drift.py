"""Decides each night whether a member's score has dropped, slid slowly, or recovered."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mizan_action.history.night_comparison import ScoreGap, Scores, gap_between
from mizan_action.history.past_runs import Watch
from mizan_action.records.members import DriftKind, DriftStatus

FALSE_ALARMS = 0.005
"""The share of nights on which a run with no real change may raise an alarm."""
REFERENCE_NIGHTS = 28
WEEK = 7

# The shares add up to less than the whole: a false alarm can stay open for some nights, a slide's for longer.
_SUDDEN_SHARE, _SLIDE_SHARE = 0.2, 0.02
_BY_CASES = 0.05
# A level that was reached by luck could not be kept, so a rise needs far more evidence than a drop.
_RISE = 1e-6
_STILL_BELOW = 0.05, 0.1  # By nights, and by cases.
_RECOVERY_SPANS = (1, 3, WEEK)
_RECOVERY_ERRORS = 4
_SETTLED_NIGHTS = {"sudden": WEEK, "slide": 2 * WEEK}
_LEAST_SHARED = 0.25
_UNSTABLE_NIGHTS, _UNSTABLE_FLIPS = 10, 3


@dataclass(frozen=True)
class DriftLimits:
    members: int = 1
    """How many members share the run's allowance of false alarms."""
    tolerance: float = 0

    @property
    def sudden(self) -> float:
        return FALSE_ALARMS * _SUDDEN_SHARE / self.members

    def is_drift(self, gap: ScoreGap, kind: DriftKind) -> bool:
        alpha = self.sudden if kind == "sudden" else FALSE_ALARMS * _SLIDE_SHARE / self.members
        return gap.is_drop(alpha, _BY_CASES / self.members, self.tolerance)


class NightTest(NamedTuple):
    status: DriftStatus
    watch: Watch
    """The nights that the next night will be tested against."""
    reference: Sequence[str] = ()
    gap: ScoreGap | None = None
    kind: DriftKind | None = None


def next_night(watch: Watch, tonight: str, nights: Mapping[str, Scores], limits: DriftLimits) -> NightTest:
    """Tests tonight. `nights` holds tonight's scores, and those of the nights in `watch` that could be read."""
    watch = _comparable(watch, tonight, nights)
    gap = _gap(nights, watch.recent, [tonight])
    if gap is None:
        # A drift whose cases are gone cannot be followed.
        return NightTest("learning", _joined(Watch() if watch.kind else watch, tonight), watch.recent)
    if watch.kind:
        drifted = [*watch.drifted, tonight][-REFERENCE_NIGHTS:]
        if _has_recovered(watch.recent, drifted, _SETTLED_NIGHTS[watch.kind], nights, limits):
            return NightTest("recovered", _joined(watch, tonight), watch.recent, gap, watch.kind)
        return NightTest("drifted", watch.model_copy(update={"drifted": drifted}), watch.recent, gap, watch.kind)
    if limits.is_drift(gap, "sudden"):
        opened = Watch(anchor=watch.anchor, recent=watch.recent, drifted=[tonight], kind="sudden")
        return NightTest("drifted", opened, watch.recent, gap, "sudden")
    week = [*watch.recent, tonight][-WEEK:]
    anchor = [night for night in watch.anchor if night not in week]
    if slide := _gap(nights, anchor, week):
        if limits.is_drift(slide, "slide"):
            opened = Watch(anchor=anchor, recent=anchor, drifted=week, kind="slide")
            return NightTest("drifted", opened, anchor, slide, "slide")
        if slide.is_rise(_RISE, _BY_CASES):
            return NightTest("steady", Watch(anchor=week, recent=week), watch.recent, gap)
    return NightTest("steady", _joined(watch, tonight), watch.recent, gap)


def accepted(test: NightTest, tonight: str) -> NightTest:
    """Accepts the drifted scores as the new level, so that tonight starts a new reference."""
    return test._replace(status="accepted", watch=_joined(Watch(), tonight))


def unstable_cases(nights: Sequence[Scores], span: float | None) -> list[int]:
    """The positions of the cases that keep moving by half the scale or more, the most restless first."""
    scores = np.array(nights[-_UNSTABLE_NIGHTS:])
    span = span or float(np.nanmax(scores) - np.nanmin(scores)) or math.inf
    flips = (np.abs(np.diff(scores, axis=0)) >= span / 2).sum(0)
    return [int(case) for case in np.argsort(-flips, kind="stable") if flips[case] >= _UNSTABLE_FLIPS]


def _gap(nights: Mapping[str, Scores], reference: Sequence[str], tested: Sequence[str]) -> ScoreGap | None:
    return gap_between([nights[night] for night in reference], [nights[night] for night in tested])


def _comparable(watch: Watch, tonight: str, nights: Mapping[str, Scores]) -> Watch:
    """`watch` without the nights that cannot be read, or that share too few cases with tonight."""
    names = [night for night in watch.nights if night in nights]
    known = ~np.isnan([nights[night] for night in (tonight, *names)])
    shared = (known & known[0]).sum(1)
    kept = {night for night, count in zip(names, shared[1:], strict=True) if count >= _LEAST_SHARED * shared[0]}
    lists = {"anchor": watch.anchor, "recent": watch.recent, "drifted": watch.drifted}
    return watch.model_copy(update={key: [night for night in each if night in kept] for key, each in lists.items()})


def _joined(watch: Watch, tonight: str) -> Watch:
    return Watch(
        anchor=[*watch.anchor, tonight][:REFERENCE_NIGHTS], recent=[*watch.recent, tonight][-REFERENCE_NIGHTS:]
    )


def _has_recovered(
    reference: Sequence[str], drifted: Sequence[str], settled: int, nights: Mapping[str, Scores], limits: DriftLimits
) -> bool:
    """Lack of evidence for the drop is not enough, until it has lasted `settled` nights.

    Before that, the last nights must also stand clear of the drifted ones.
    """

    def back(span: int) -> ScoreGap | None:
        gap = _gap(nights, reference, drifted[-span:])
        return None if gap is None or gap.is_drop(*_STILL_BELOW, limits.tolerance) else gap

    def has_risen(span: int) -> bool:
        now, before = back(span), _gap(nights, reference, drifted[:-span])
        return bool(now and before and now.delta - before.delta > _RECOVERY_ERRORS * now.noise / math.sqrt(span))

    if not back(1):
        return False
    if len(drifted) > settled and back(settled):
        return True
    return any(has_risen(span) for span in _RECOVERY_SPANS if span < len(drifted))
