"""Whether the cases so far, taken in random order, already decide a set. The tests are valid at any stopping time.

Each test is a bet against a claim, whose stake starts at 1. If the claim is true, the chance that the stake ever
reaches 1/alpha is at most alpha, however often it is looked at.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from mizan_action.gate import statistics
from mizan_action.gate.cases import assess_case
from mizan_action.gate.pairs import answer_pairs
from mizan_action.gate.set_scores import CaseMarks
from mizan_action.metrics.aggregation import aggregate
from mizan_action.records.members import MemberRules
from mizan_action.records.run import SetRules

_RATES = (1, 2, 4, 8)
"""How boldly the bet on a drop is made, for a scale that is 1 wide. The stake is the mean of the four."""
_MOST_AT_RISK = 0.9
"""The share of its stake that the bet on a mean loses on the worst possible case."""

Finding = Literal["", "regressed", "clear"]


def batch_sizes(total: int) -> Iterator[int]:
    """How many more cases are judged before each look. They do not depend on the order in which calls return."""
    done = 0
    while done < total:
        yield (size := min(max(16, done // 10), total - done))
        done += size


@dataclass
class MeanAbove:
    """Bets that the mean is above `limit`. It assumes only that no value is below `lowest`."""

    limit: float
    lowest: float
    expected: float
    """How far above the limit the mean is hoped to be, until the values show more."""
    alpha: float
    is_shown: bool = False
    _log_stake: float = 0
    _count: int = 0
    _sum: float = 0
    _squares: float = 0

    def add(self, value: float) -> None:
        gain, worst_loss = value - self.limit, self.limit - self.lowest
        if worst_loss <= 0:
            self.is_shown = True
            return
        hoped = max(self.expected, self._sum / (self._count + 1))
        spread = (self._squares + (worst_loss / 4) ** 2) / (self._count + 1)
        self._log_stake += math.log1p(min(hoped / spread, _MOST_AT_RISK / worst_loss) * max(gain, -worst_loss))
        self._count, self._sum, self._squares = self._count + 1, self._sum + gain, self._squares + gain**2
        self.is_shown |= self._log_stake >= -math.log(self.alpha)


@dataclass
class Falling:
    """Bets that scores fall, against the claim that a move is as likely to be up as down."""

    width: float
    differences: list[float] = field(default_factory=list)
    _log_stakes: list[float] = field(default_factory=lambda: [0.0] * len(_RATES))

    def add(self, difference: float) -> None:
        self.differences.append(difference)
        for at, rate in enumerate(_RATES):
            step = rate * difference / self.width
            self._log_stakes[at] += math.log(2) - step - abs(step) - math.log1p(math.exp(-2 * abs(step)))

    def is_shown(self, alpha: float, tolerance: float) -> bool:
        """The drop must also be clearly beyond the tolerance, since a mean at the moment of stopping overstates it."""
        if sum(math.exp(min(each, 100)) for each in self._log_stakes) / len(_RATES) < 1 / alpha:
            return False
        return (
            -(statistics.mean(self.differences) or 0) - (statistics.standard_error(self.differences) or 0) > tolerance
        )


class EarlyStop:
    """Follows one set's cases. `sets` is how many the run has, which share its alpha."""

    def __init__(self, rules: SetRules, members: Sequence[MemberRules], sets: int) -> None:
        self._rules, self._members = rules, members
        self._level = rules.alpha / 2 / sets / max(len(members), 1)
        self._falling: dict[int, Falling] = {}
        self._within_tolerance: dict[int, MeanAbove] = {}
        self._thresholds: dict[int, MeanAbove] = {}
        for index, member in enumerate(members):
            low, width = (member.scale.min, member.scale.max - member.scale.min) if member.scale else (0, 1)
            self._falling[index] = Falling(width)
            self._within_tolerance[index] = MeanAbove(-rules.tolerance, -width, rules.tolerance, rules.alpha)
            if member.threshold is not None:
                self._thresholds[index] = MeanAbove(member.threshold, low, 0, rules.alpha)
        counted = [member for member in members if member.counted]
        lows = [member.scale.min if member.scale and not rules.normalize else 0 for member in counted]
        self._set_threshold = None
        if rules.threshold is not None and counted:
            lowest = min(*lows, aggregate(rules.method, lows, [member.weight for member in counted]))
            self._set_threshold = MeanAbove(rules.threshold, lowest, 0, rules.alpha)

    @property
    def can_clear(self) -> bool:
        """False where a pass needs every case: for labels, for limits on time and money, or for lack of a scale."""
        rules, members = self._rules, self._members
        are_bounded = all(member.scale and not member.judge_changed and not member.skipped for member in members)
        return bool(members) and are_bounded and rules.agreement_min is None and not rules.limits

    def add(self, group: Sequence[CaseMarks]) -> None:
        """Takes the next case, or the next cases that are one piece of evidence."""
        for index, member in enumerate(self._members):
            difference = statistics.mean([pair.difference for pair in answer_pairs(group, index, member)])
            if difference is not None:
                self._falling[index].add(difference)
                self._within_tolerance[index].add(difference)
            if index in self._thresholds:
                marks = (case.find(index, "head") for case in group)
                _add_mean(self._thresholds[index], [mark.score for mark in marks if mark])
        if self._set_threshold:
            _add_mean(self._set_threshold, [assess_case(self._rules, self._members, c.of("head")).score for c in group])

    @property
    def finding(self) -> Finding:
        if any(each.is_shown(self._level, self._rules.tolerance) for each in self._falling.values()):
            return "regressed"
        tests = [*self._within_tolerance.values(), *self._thresholds.values(), *filter(None, [self._set_threshold])]
        return "clear" if self.can_clear and all(test.is_shown for test in tests) else ""


def _add_mean(test: MeanAbove, scores: Sequence[float | None]) -> None:
    if (mean := statistics.mean([score for score in scores if score is not None])) is not None:
        test.add(mean)
