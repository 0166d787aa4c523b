"""How far some nights lie from others, and whether chance explains it.

A night can shift every case together, so more cases are no evidence against a bad night: the nights are the sample.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mizan_action.gate import statistics

Scores = NDArray[np.float64]
"""One night's scores in the order of tonight's cases, with NaN where it has none."""

_PLACES = 9
_STEPS = 60
"""The sign-flip test is exact on any grid, and quick on a coarse one."""


@dataclass(frozen=True)
class ScoreGap:
    reference: float
    delta: float
    noise: float
    """The standard deviation of one night's mean."""
    error: float
    """The standard error of delta."""
    degrees: int
    cases: NDArray[np.intp]
    """The positions of the cases that were compared."""
    differences: Scores
    """How far each of those cases moved."""

    def is_drop(self, by_nights: float, by_cases: float, tolerance: float = 0) -> bool:
        return self._is_significant(1, by_nights, by_cases) and -self.delta > tolerance

    def is_rise(self, by_nights: float, by_cases: float) -> bool:
        return self._is_significant(-1, by_nights, by_cases)

    def _is_significant(self, sign: int, by_nights: float, by_cases: float) -> bool:
        """A test by nights and one by cases must agree: where nights never vary, one case would trip the first."""
        if sign * self.delta >= 0:
            return False
        if self.error and statistics.t_below(sign * self.delta / self.error, self.degrees) > by_nights:
            return False
        steps = sign * self.differences * _STEPS / (np.abs(self.differences).max() or 1)
        return statistics.sign_flip(steps.round().tolist())[0] <= by_cases

    def detectable(self, alpha: float) -> float | None:
        reach = statistics.t_quantile(1 - alpha, self.degrees) + statistics.t_quantile(0.8, self.degrees)
        return reach * self.error or None


def gap_between(reference: Sequence[Scores], tested: Sequence[Scores]) -> ScoreGap | None:
    """Compares the cases that at least half of each side's nights scored. None if that leaves too little."""
    if len(reference) < 2:
        return None
    scores, split = np.array([*reference, *tested]), len(reference)
    known = ~np.isnan(scores)
    cases = np.flatnonzero((2 * known[:split].sum(0) >= split) & (2 * known[split:].sum(0) >= len(tested)))
    nights = known[:, cases].sum(1) > 0
    scores, known, split = scores[nights][:, cases], known[nights][:, cases], int(nights[:split].sum())
    if split < 2:
        return None
    scores = np.where(known, scores, 0)
    usual = scores[:split].sum(0) / known[:split].sum(0)
    # Each case is held against its own mean, so that a hard case that is missing one night does not lift that night.
    moves = (scores - usual) * known
    levels = moves.sum(1) / known.sum(1)
    before, after = levels[:split], levels[split:]
    degrees = len(levels) - 2
    between = (before.var() * len(before) + after.var() * len(after)) / degrees
    # A few nights can agree by luck, but their means truly vary at least as much as their cases imply.
    scatter = np.square((moves[:split] - before[:, None]) * known[:split]).sum()
    within = scatter / ((split - 1) * max(len(cases) - 1, 1) * len(cases))
    noise = round(math.sqrt(max(between, within)), _PLACES)
    return ScoreGap(
        reference=float(usual.mean()),
        delta=round(float(after.mean() - before.mean()), _PLACES),
        noise=noise,
        error=noise * math.sqrt(1 / len(before) + 1 / len(after)),
        degrees=degrees,
        cases=cases,
        differences=(moves[split:].sum(0) / known[split:].sum(0)).round(_PLACES),
    )
