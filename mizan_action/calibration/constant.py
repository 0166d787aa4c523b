"""Tests whether a judge does better than always giving the same verdict."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from mizan_action.calibration.record import Constant
from mizan_action.gate import statistics
from mizan_action.gate.cases import agrees
from mizan_action.records.judgement import Judgement, Value

_ROUNDING = 1e-9


def against_constant(judgements: Sequence[Judgement], within: float) -> Constant:
    """Compares the judge with the best constant verdict. An error is a miss. Some judgement must have a label."""
    labels = [each.label for each in judgements if each.label is not None]
    numbers = sorted(label for label in labels if isinstance(label, float))
    others = Counter(sorted((label for label in labels if not isinstance(label, float)), key=str))
    # A member with a pass mark may have labels of both sorts, and then the constant gives one verdict of each.
    verdicts: list[Value] = [label for label, _ in others.most_common(1)]
    if numbers:
        given = [each.verdict for each in judgements if isinstance(each.verdict, float)]
        verdicts.insert(0, _best_number(numbers, within, whole=all(map(float.is_integer, numbers + given))))
    gained = lost = hits = 0
    for judgement in judgements:
        verdict = verdicts[0 if isinstance(judgement.label, float) else -1]
        constant = bool(agrees(judgement.model_copy(update={"verdict": verdict}), within))
        judge = bool(agrees(judgement, within))
        hits += constant
        gained += judge and not constant
        lost += constant and not judge
    return Constant(
        verdict=verdicts[0], accuracy=hits / len(judgements), gained=gained, lost=lost, p=mid_p(gained, lost)
    )


def _best_number(ordered: Sequence[float], within: float, whole: bool) -> float:
    """The number that is near the most labels. Among whole numbers, 4.5 would win by being both 4 and 5."""
    width = 2 * (math.floor(within) if whole else within) + _ROUNDING
    ends = [bisect_right(ordered, label + width) for label in ordered]
    start = max(range(len(ordered)), key=lambda index: ends[index] - index)
    total = ordered[start] + ordered[ends[start] - 1]
    return total // 2 if whole else total / 2


def mid_p(gained: int, lost: int) -> float:
    """McNemar's one-sided test for a gain, which counts half the probability of the outcome that was seen."""
    return sum(statistics.binomial_tail(least, gained + lost, 0.5) for least in (gained, gained + 1)) / 2
