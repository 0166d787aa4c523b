"""What a set's rules make of one case."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from mizan_action.metrics.aggregation import aggregate
from mizan_action.records.judgement import ASSERTIONS, Value
from mizan_action.records.members import MemberRules
from mizan_action.records.run import SetRules

_ROUNDING = 1e-9


class Judged(Protocol):
    """The part of a judgement that decides a case."""

    @property
    def member(self) -> int: ...
    @property
    def status(self) -> str: ...
    @property
    def score(self) -> float | None: ...
    @property
    def verdict(self) -> Value | None: ...
    @property
    def label(self) -> Value | None: ...
    @property
    def stale_label(self) -> bool: ...


class Assessment(NamedTuple):
    score: float | None
    erred: bool
    """Some member left the case unscored."""
    misses_threshold: bool
    """On its own, it falls short of the set's threshold or of a member's, or fails an assertion."""
    failing: bool
    """It misses a threshold, or a yes-or-no member that has no threshold said no."""


def reaches(score: float, threshold: float) -> bool:
    return score >= threshold - _ROUNDING


def falls_short(score: float | None, threshold: float | None) -> bool:
    return score is not None and threshold is not None and not reaches(score, threshold)


def agrees(outcome: Judged, within: float) -> bool | None:
    """None where there is no label or no verdict to compare."""
    verdict, label = outcome.verdict, outcome.label
    if verdict is None or label is None or outcome.stale_label:
        return None
    if isinstance(verdict, float) and isinstance(label, float):
        return abs(verdict - label) <= within + _ROUNDING
    return verdict == label


def within_of(rules: SetRules, member: MemberRules) -> float:
    """How near to its label the member's number must be to agree."""
    return rules.agreement_within if member.within is None else member.within


def member_fails(member: MemberRules, score: float | None) -> bool:
    if member.threshold is None and member.verdict_type in ("boolean", "choice"):
        return falls_short(score, 1)
    return falls_short(score, member.threshold)


def on_unit_scale(member: MemberRules, score: float) -> float:
    scale = member.scale
    return (score - scale.min) / (scale.max - scale.min) if scale else score


def assess_case(rules: SetRules, members: Sequence[MemberRules], outcomes: Sequence[Judged]) -> Assessment:
    """`outcomes` are one side's judgements of one case."""
    scores, weights = [], []
    erred = counted_erred = misses = fails = False
    for outcome in outcomes:
        if outcome.member == ASSERTIONS:
            erred, misses = erred or outcome.status == "error", misses or outcome.score == 0
            continue
        member, score = members[outcome.member], outcome.score
        if outcome.status == "error":
            erred, counted_erred = True, counted_erred or member.counted
        elif score is not None:
            misses = misses or falls_short(score, member.threshold)
            fails = fails or member_fails(member, score)
            if member.counted:
                scores.append(on_unit_scale(member, score) if rules.normalize else score)
                weights.append(member.weight)
    whole = not counted_erred and not any(member.counted and (member.missing or member.skipped) for member in members)
    case_score = aggregate(rules.method, scores, weights) if scores and whole else None
    misses = misses or falls_short(case_score, rules.threshold)
    return Assessment(case_score, erred, misses, misses or fails)
