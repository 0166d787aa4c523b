"""Decides which judge is best, which are measurably worse, and which to recommend."""

import math
from collections.abc import Sequence

from mizan_action.calibration.record import Gap, JudgeResult, Recommendation
from mizan_action.calibration.thresholds import rounded_down
from mizan_action.gate import statistics


def rank(results: Sequence[JudgeResult], hits: Sequence[Sequence[bool]], alpha: float) -> None:
    """Settles each result's standing and gap. `hits` says, for each judge, which cases it got right."""
    skilled = [index for index, result in enumerate(results) if result.standing == "not-worse"]
    if not skilled:
        return
    best = min(skilled, key=lambda index: (-sum(hits[index]), _price(results[index])))
    results[best].standing = "best"
    differences = {
        index: [own - of_best for own, of_best in zip(hits[index], hits[best], strict=True)]
        for index, result in enumerate(results)
        if result.standing not in ("best", "unusable")
    }
    p_values = statistics.holm([statistics.sign_flip(each)[0] for each in differences.values()])
    for (index, each), p in zip(differences.items(), p_values, strict=True):
        gained, lost = each.count(1), each.count(-1)
        interval = statistics.paired_share_interval(gained, lost, len(each))
        results[index].gap = Gap(delta=(gained - lost) / len(each), interval=interval, p=p, lost=lost, gained=gained)
        if p <= alpha and lost > gained and index in skilled:
            results[index].standing = "worse"


def _price(result: JudgeResult) -> float:
    return math.inf if result.cost_per_thousand is None else result.cost_per_thousand


def recommend(results: Sequence[JudgeResult]) -> Recommendation | None:
    """The cheapest judge that shows skill and is not measurably worse. An unknown cost is never the cheapest."""
    fit = [result for result in results if result.standing in ("best", "not-worse")]
    if not fit:
        return None
    chosen = min(fit, key=lambda result: (_price(result), result.standing != "best", -(result.accuracy or 0)))
    assert chosen.agreement and chosen.agreement.interval
    alone = sum(result.standing != "unusable" for result in results) == 1
    # The best judge on a few cases is often best by luck or by a tie, so its lead is in doubt too.
    gaps = [(result.gap.interval[1], result.model) for result in fit if result.gap]
    if chosen.gap:
        gaps = [(-chosen.gap.interval[0], result.model) for result in fit if result.standing == "best"]
    gap, rival = max((each for each in gaps if each[0] > 0), default=(None, None))
    return Recommendation(
        model=chosen.model,
        basis="alone" if alone else "accuracy" if chosen.cost_per_thousand is None else "cheapest",
        possible_gap=gap,
        rival=rival,
        unpriced=[result.model for result in fit if result.model and result.cost_per_thousand is None],
        agreement_min=rounded_down(chosen.agreement.interval[0]),
    )
