"""Did the scores of a member, or of one of its tags, fall by more than luck would explain?

A drop that looks real has both sides answered and judged again. It counts if it holds in the new scores alone, so that
a lucky base in the cache decides nothing, and if it is significant in the old and the new scores together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from mizan_action.gate import statistics
from mizan_action.gate.pairs import Pair, evidence
from mizan_action.records.members import Change, ChangeStatus

LOOSEST_SUSPICION = 0.1
"""No drop with a larger p is worth judging again, unless alpha itself is larger."""
_FAR_BEYOND_LUCK = 50
"""How many times rarer than a regression the base's own fall must be, where nothing else points to one."""

Finding = Literal["none", "tolerated", "luck", "regressed", "unconfirmed", "base-fell"]


@dataclass
class Drop:
    """One test: of all a member's pairs, or of those that have a tag."""

    member: int
    pairs: Sequence[Pair]
    tag: str = ""
    level: float = 0
    """The chance of a false alarm that this test may take."""
    finding: Finding = "none"
    p: float = 1
    """Once concluded, corrected so that it can be held against alpha."""
    differences: list[float] = field(init=False)
    first_p: float = field(init=False)
    rise_p: float = field(init=False)

    def __post_init__(self) -> None:
        self.differences = evidence(self.pairs)
        self.first_p, self.rise_p = statistics.sign_flip(self.differences)
        self.p = self.first_p

    @property
    def delta(self) -> float:
        return statistics.mean(self.differences) or 0.0

    @property
    def suspicion(self) -> float:
        """Each of the two rounds must reach this p. If they are independent, both do so at the test's own level."""
        return max(min(math.sqrt(self.level), LOOSEST_SUSPICION), self.level)

    def can_be_suspected(self, alpha: float) -> bool:
        """With too few moved scores no sign of theirs could raise an alarm, so the test needs no share of alpha."""
        return 0.5 ** sum(map(bool, self.differences)) <= max(LOOSEST_SUSPICION, alpha)

    def is_suspected(self, tolerance: float) -> bool:
        return self.first_p <= self.suspicion and -self.delta > tolerance + 1e-9

    def as_change(self, status: ChangeStatus, level: float) -> Change:
        """Its figures. `level` is the alpha at which the detectable drop is given."""
        return Change(
            status=status,
            delta=self.delta,
            p=self.p,
            interval=statistics.mean_interval(self.differences),
            base=statistics.mean([pair.base for pair in self.pairs]),
            head=statistics.mean([pair.head for pair in self.pairs]),
            pairs=len(self.pairs),
            moved=sum(bool(pair.difference) for pair in self.pairs),
            detectable=statistics.detectable_drop(self.differences, level),
        )

    def _p(self, differences: Sequence[float]) -> float:
        return statistics.sign_flip(evidence(self.pairs, differences))[0]

    def second_round(self, *, assume_the_same: bool) -> tuple[bool, float]:
        """Whether the drop held, and the p of both rounds together. The flag decides pairs that have no new scores."""
        second = [
            again.head[0] - again.base[0] if (again := pair.again) else pair.difference if assume_the_same else 0.0
            for pair in self.pairs
        ]
        both = [(pair.difference + new) / 2 for pair, new in zip(self.pairs, second, strict=True)]
        return self._p(second) <= self.suspicion, self._p(both)

    def base_fell(self, *, has_cause: bool) -> bool:
        """The base, answered again, scores so far below its cached self that it is not the same application."""
        p = self._p([_base_move(pair) for pair in self.pairs])
        if has_cause and self.first_p <= self.level:
            return p <= self.suspicion
        return p <= self.level / _FAR_BEYOND_LUCK


def _base_move(pair: Pair) -> float:
    """How the base's score moved with its new answer."""
    if (again := pair.again) is None or not pair.base_answered_otherwise:
        return 0
    # A member that compares the two answers has no score for the base alone, only the gap that has closed.
    return again.base[0] - pair.base if pair.case.find(pair.member, "base") else pair.head - again.head[0]


def conclude(drops: Sequence[Drop], alpha: float, tolerance: float, *, repeatable: set[int], doubted: set[int]) -> None:
    """Give each of a family of tests its finding.

    The members in `repeatable` have a target or a judge.

    For those in `doubted`, something else already points to a base that fell too.
    """
    held, p_values = [], []
    for drop in drops:
        is_suspected, is_exact = drop.is_suspected(tolerance), drop.member not in repeatable
        holds, p = drop.second_round(assume_the_same=is_exact) if is_suspected else (False, drop.first_p)
        held.append(holds)
        p_values.append(p)
    for drop, holds, p in zip(drops, held, statistics.holm(p_values), strict=True):
        drop.p = min(p * (alpha / (drop.level * len(drops))), 1.0)
        if not drop.is_suspected(tolerance):
            drop.finding = "tolerated" if drop.p <= alpha else "none"
        elif holds and drop.p <= alpha:
            drop.finding = "regressed"
        elif drop.member in repeatable:
            _explain(drop, holds, drop.member in doubted)


def _explain(drop: Drop, holds: bool, has_cause: bool) -> None:
    """Why a suspected drop does not count. A second round that lacks some pairs can confirm a drop, not clear it."""
    would_hold, p = drop.second_round(assume_the_same=True)
    if would_hold and p <= drop.level:
        drop.finding = "unconfirmed"
    elif drop.base_fell(has_cause=has_cause):
        drop.finding = "base-fell"
    elif not holds and any(pair.again for pair in drop.pairs):
        drop.finding = "luck"
