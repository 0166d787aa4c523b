"""Single cases whose score moved by more than half the scale: broken, fixed, or only luck."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from mizan_action.gate.pairs import Pair, groups_among
from mizan_action.gate.set_scores import CaseMarks
from mizan_action.records.judgement import Again
from mizan_action.records.members import MemberRules

MOST_TRIED = 20
"""For each member, each way."""


class Recheck(NamedTuple):
    """How often one member is to score both sides of one case again."""

    rounds: int = 1
    """At most."""
    direction: int = 0
    """-1 if the case fell far, 1 if it rose far, and 0 if it is only part of a drop."""
    beyond: float | None = None
    """With a target, the score that is half the scale away from the cached base's."""

    def stayed_apart(self, again: Again) -> bool:
        lower, higher = (again.head, again.base) if self.direction < 0 else (again.base, again.head)
        return bool(self.direction) and max(lower) < min(higher)

    def base_followed(self, again: Again) -> bool:
        """The base, answered again, has made the same move every time."""
        beyond = self.beyond
        return beyond is not None and all((score - beyond) * self.direction > 0 for score in again.head + again.base)

    def wants_more(self, again: Again) -> bool:
        if not again.head:
            return True
        return len(again.head) < self.rounds and (self.stayed_apart(again) or self.base_followed(again))


def rounds_for(tried: int, level: float) -> int:
    """Luck keeps k scores of one side all below k of the other once in C(2k, k)."""
    return next(rounds for rounds in count(1) if tried / math.comb(2 * rounds, rounds) <= level)


@dataclass
class Moves:
    """One member's cases that moved far in one direction, the furthest first, and what became of them."""

    direction: int
    pairs: list[Pair]
    half_scale: float
    is_repeatable: bool
    has_target: bool
    real: list[CaseMarks] = field(default_factory=list)
    unfinished: list[CaseMarks] = field(default_factory=list)
    """They never overlapped, but errors or the budget ended their repeats early."""
    followed: list[CaseMarks] = field(default_factory=list)
    """The base made the same move when it was answered again."""
    by_luck: int = 0
    """How many overlapped."""

    @property
    def tried(self) -> list[Pair]:
        return self.pairs[:MOST_TRIED] if self.is_repeatable else []

    @property
    def untried(self) -> int:
        return len(self.pairs) - len(self.tried) if self.is_repeatable else 0

    def recheck(self, pair: Pair, rounds: int) -> Recheck:
        beyond = pair.base + self.direction * self.half_scale
        return Recheck(rounds, self.direction, beyond if self.has_target else None)

    def conclude(self, rounds: int) -> None:
        if not self.is_repeatable:
            self.real = [pair.case for pair in self.pairs]
        for pair in self.tried:
            recheck, again = self.recheck(pair, rounds), pair.again
            if again is None or recheck.wants_more(again):
                self.unfinished.append(pair.case)
            elif recheck.stayed_apart(again):
                self.real.append(pair.case)
            elif recheck.base_followed(again) and pair.base_answered_otherwise:
                self.followed.append(pair.case)
            else:
                self.by_luck += 1

    def estimate(self, cases: Sequence[CaseMarks]) -> float:
        """How many pieces of evidence these cases stand for, if the untried ones are like the tried."""
        return groups_among(cases) * (len(self.pairs) / len(self.tried) if self.tried else 1)


def large_moves(member: MemberRules, pairs: Sequence[Pair], direction: int, *, has_target: bool) -> Moves:
    if member.scale:
        half = (member.scale.max - member.scale.min) / 2
    else:
        scores = [score for pair in pairs for score in (pair.head, pair.base)]
        half = (max(scores) - min(scores)) / 2 if scores else 0
    far = [pair for pair in pairs if pair.difference * direction > half + 1e-9]
    return Moves(
        direction,
        sorted(far, key=lambda pair: -abs(pair.difference)),
        half,
        has_target or bool(member.model),
        has_target,
    )


def outweigh(broken: float, fixed: float) -> bool:
    return broken > 2 * fixed


def base_fell_too(falls: Moves, rises: Moves, *, dependencies_changed: bool) -> bool:
    """Whether the cases on which the base followed the head down point to a cause that both sides share.

    A flaky case that was lucky in the cache looks the same. So unless dependencies changed, it takes two such cases,
    and many more of them than of cases that have shown themselves flaky.
    """
    if dependencies_changed:
        return outweigh(len(falls.followed), len(rises.followed))
    return len(falls.followed) > 1 and outweigh(
        len(falls.followed), len(rises.followed) + falls.by_luck + rises.by_luck
    )
