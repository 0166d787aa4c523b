"""Suggests thresholds and pass marks from a judge's scores for answers that are known to be good or bad."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction

from mizan_action.calibration.record import Group, PassMark, Threshold
from mizan_action.gate import statistics
from mizan_action.records.judgement import Judgement
from mizan_action.records.members import MemberRules, ScoreScale


def rounded_down(value: float) -> float:
    return math.floor(value * 100 + 1e-9) / 100


def suggest_threshold(member: MemberRules, judgements: Sequence[Judgement]) -> Threshold | None:
    """The low end of the interval of the mean score of good answers, which allows for the judge's false alarms."""
    if member.verdict_type not in ("boolean", "number"):
        return None
    scored = [(each.label, each.score) for each in judgements if each.label is not None and each.score is not None]
    seen = [float(value) for pair in scored for value in pair]
    scale = member.scale or ScoreScale(min=min(seen), max=max(seen))
    good: list[float] = []
    bad: list[float] = []
    for label, score in scored:
        height = label - 0.5 if isinstance(label, bool) else float(label) - (scale.min + scale.max) / 2
        if height:
            (good if (height > 0) == (scale.better == "high") else bad).append(score)
    if not (good and bad):
        return None
    threshold = Threshold(good=_group(good, scale), bad=_group(bad, scale))
    if (value := rounded_down(threshold.good.interval[0])) > threshold.bad.mean:
        threshold.value = value
        threshold.trips_at = (threshold.good.mean - value) / (threshold.good.mean - threshold.bad.mean)
    return threshold


def _group(scores: Sequence[float], scale: ScoreScale) -> Group:
    # No score on a scale varies more than one that is always at an end of it, so Wilson's interval serves for all.
    # A t interval would shrink to nothing where a few good answers all got the top score.
    span, mean = scale.max - scale.min, math.fsum(scores) / len(scores)
    low, high = statistics.share_interval(min(max((mean - scale.min) / span, 0), 1) * len(scores), len(scores))
    return Group(cases=len(scores), mean=mean, interval=(scale.min + low * span, scale.min + high * span))


def suggest_pass_mark(member: MemberRules, judgements: Sequence[Judgement]) -> PassMark | None:
    """For numbers labelled PASS or FAIL: the cut with the highest Youden index, midway between two scores."""
    if member.verdict_type != "number":
        return None
    passing, failing = (
        sorted(_as_given(member, each.score) for each in judgements if each.label is label and each.score is not None)
        for label in (True, False)
    )
    scores = sorted({*passing, *failing})
    if not (passing and failing and scores[1:]):
        return None

    def shares(at: int) -> tuple[Fraction, Fraction]:
        below = (Fraction(bisect_left(group, scores[at]), len(group)) for group in (passing, failing))
        return 1 - next(below), next(below)

    cut = max(range(1, len(scores)), key=lambda at: sum(shares(at)))
    passes, stops = shares(cut)
    if passes + stops <= 1:
        return None
    return PassMark(value=_short_number_between(*scores[cut - 1 : cut + 1]), passes=float(passes), stops=float(stops))


def _as_given(member: MemberRules, score: float) -> float:
    """A pass mark is held against the number itself, before it is turned so that higher is better."""
    return member.scale.turned(score) if member.scale and member.scale.better == "low" else score


def _short_number_between(low: float, high: float) -> float:
    middle = (low + high) / 2
    return next((short for places in range(2, 9) if low < (short := round(middle, places)) < high), middle)
