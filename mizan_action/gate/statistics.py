"""The tests and intervals that the gate uses."""

import math
import statistics
from collections import Counter
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cache

from mizan_action.records.members import Interval

_Z95 = statistics.NormalDist().inv_cdf(0.975)
_MOST_CONVOLVED = 4_000
_CONVOLUTION_STEPS = 100_000_000
_FINEST_GRID = 20_000
_MANY_DEGREES = 2_000


def mean(values: Sequence[float]) -> float | None:
    return math.fsum(values) / len(values) if values else None


def sign_flip(differences: Sequence[float]) -> tuple[float, float]:
    """One-sided p-values, for a drop and for a rise: how often random signs give a sum as extreme as this one."""
    moved = sorted(difference for difference in differences if difference)
    if not moved:
        return 1.0, 1.0
    if len(moved) > _MOST_CONVOLVED:
        z = math.fsum(moved) / math.hypot(*moved)
        return statistics.NormalDist().cdf(z), statistics.NormalDist().cdf(-z)
    import numpy as np

    sizes = _on_a_grid([abs(difference) for difference in moved])
    chances = np.zeros(sum(sizes) + 1)  # Of each total of the sizes that come up positive.
    chances[0], reach = 1.0, 1
    for size in sizes:
        chances[:reach] /= 2
        chances[size : size + reach] += chances[:reach].copy()
        reach += size
    observed = sum(size for size, difference in zip(sizes, moved, strict=True) if difference > 0)
    return min(float(chances[: observed + 1].sum()), 1.0), min(float(chances[observed:].sum()), 1.0)


def _on_a_grid(sizes: Sequence[float]) -> list[int]:
    """Whole numbers in the same proportions, rounded if need be. The test is exact for any sizes, so it stays valid."""
    finest, largest = max(min(_FINEST_GRID, _CONVOLUTION_STEPS // len(sizes) ** 2), 1), max(sizes)
    steps = 1
    for size in set(sizes):
        ratio = Fraction(size / largest).limit_denominator(finest)
        steps = math.lcm(steps, ratio.denominator)
        if steps > finest or not math.isclose(ratio, size / largest, rel_tol=1e-7):
            steps = finest
            break
    return [max(round(size / largest * steps), 1) for size in sizes]


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false alarm among them is at most the level that each is held to."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(p_values[index] * (len(p_values) - rank), 1.0))
        adjusted[index] = highest
    return adjusted


@cache
def t_quantile(probability: float, degrees: int) -> float:
    """Of Student's t, by bisection on the angle in the closed form of its distribution."""
    degrees = min(degrees, _MANY_DEGREES)
    low, high = -math.pi / 2, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_central(angle, degrees) < 2 * probability - 1 else (low, angle)
    return math.tan(low) * math.sqrt(degrees)


def t_below(value: float, degrees: int) -> float:
    """The probability that Student's t is at most `value`."""
    return (1 + _t_central(math.atan(value / math.sqrt(degrees)), degrees)) / 2


def _t_central(angle: float, degrees: int) -> float:
    odd, cosine = degrees % 2, math.cos(angle)
    term, total = cosine if odd else 1.0, 0.0
    for power in range(odd, degrees - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return 2 / math.pi * (angle + math.sin(angle) * total) if odd else math.sin(angle) * total


def standard_error(values: Sequence[float]) -> float | None:
    if len(values) < 2:
        return None
    centre = math.fsum(values) / len(values)
    return math.sqrt(math.fsum((value - centre) ** 2 for value in values) / (len(values) - 1) / len(values))


def mean_interval(values: Sequence[float]) -> Interval | None:
    """The 95% t interval."""
    centre, error = mean(values), standard_error(values)
    if centre is None or error is None:
        return None
    margin = t_quantile(0.975, len(values) - 1) * error
    return centre - margin, centre + margin


def share_interval(hits: float, total: int) -> Interval:
    """The 95% Wilson interval."""
    share, spread = hits / total, _Z95**2 / total
    centre = (share + spread / 2) / (1 + spread)
    margin = _Z95 * math.sqrt(share * (1 - share) / total + spread / 4 / total) / (1 + spread)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)


def paired_share_interval(gained: int, lost: int, total: int) -> Interval:
    """The 95% Bonett-Price interval of a paired difference in shares. It stays wide where few pairs differ."""
    up, down = (gained + 1) / (total + 2), (lost + 1) / (total + 2)
    margin = _Z95 * math.sqrt((up + down - (up - down) ** 2) / (total + 2))
    return max(up - down - margin, -1.0), min(up - down + margin, 1.0)


def detectable_drop(differences: Sequence[float], alpha: float) -> float | None:
    """The mean drop that a one-sided test at `alpha` catches four times in five, given this much noise."""
    error, degrees = standard_error(differences), len(differences) - 1
    return (t_quantile(1 - alpha, degrees) + t_quantile(0.8, degrees)) * error if error else None


def binomial_tail(hits: int, total: int, chance: float) -> float:
    """The probability of at least `hits` in `total` tries."""
    if not 0 < chance < 1:
        return float(chance >= 1 or hits == 0)

    def log_probability(count: int) -> float:
        ways = math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(total - count + 1)
        return ways + count * math.log(chance) + (total - count) * math.log1p(-chance)

    return min(math.fsum(math.exp(log_probability(count)) for count in range(hits, total + 1)), 1.0)


def chance_agreement(labels: Sequence[Hashable], verdicts: Sequence[Hashable]) -> float:
    """How often the two would match if each were shuffled."""
    counts = Counter(verdicts)
    return sum(count * counts[label] for label, count in Counter(labels).items()) / len(labels) ** 2


def cohens_kappa(labels: Sequence[Hashable], verdicts: Sequence[Hashable]) -> float | None:
    chance = chance_agreement(labels, verdicts)
    observed = sum(label == verdict for label, verdict in zip(labels, verdicts, strict=True)) / len(labels)
    return (observed - chance) / (1 - chance) if chance < 1 else None


def spearman(first: Sequence[float], second: Sequence[float]) -> float | None:
    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return statistics.correlation(_ranks(first), _ranks(second))


def _ranks(values: Sequence[float]) -> list[float]:
    rank_of, below = {}, 0
    for value, count in sorted(Counter(values).items()):
        rank_of[value] = below + (count + 1) / 2
        below += count
    return [rank_of[value] for value in values]


def score_interval(scores: Sequence[float], *, may_be_shares: bool = True) -> Interval | None:
    """The 95% interval of the mean of cases' scores, kept within the scores that there are."""
    if may_be_shares and scores and set(scores) <= {0, 1}:
        return share_interval(round(sum(scores)), len(scores))
    interval = mean_interval(scores)
    return interval and (max(interval[0], min(scores)), min(interval[1], max(scores)))
