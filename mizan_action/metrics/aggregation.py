"""Combining the members' scores into one, by the eval set's method."""

import math
import statistics
from collections.abc import Sequence


def aggregate(method: str, scores: Sequence[float], weights: Sequence[float]) -> float:
    if method == "weighted-mean":
        return math.fsum(score * weight for score, weight in zip(scores, weights, strict=True)) / math.fsum(weights)
    if method == "mean":
        return math.fsum(scores) / len(scores)
    if method == "median":
        return statistics.median(scores)
    return math.fsum(scores) if method == "sum" else min(scores) if method == "min" else max(scores)
