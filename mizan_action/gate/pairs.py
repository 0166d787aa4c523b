"""A member's scores on the two sides, case by case."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mizan_action.gate.cases import agrees
from mizan_action.gate.set_scores import CaseMarks
from mizan_action.records.judgement import Again
from mizan_action.records.members import MemberRules

TIE = 0.5


class Pair(NamedTuple):
    case: CaseMarks
    member: int
    head: float
    base: float
    differs: bool = True
    """The two sides were shown different text. If not, they share one judgement."""

    @property
    def difference(self) -> float:
        return round(self.head - self.base, 9)

    @property
    def again(self) -> Again | None:
        """None until both sides have been scored a second time."""
        mark = self.case.find(self.member, "confirmation")
        return mark.again if mark and mark.again and mark.again.head else None

    @property
    def base_answered_otherwise(self) -> bool:
        """The base's second answer is not its first. A move on the same answer is the judge's, and hits both sides."""
        first, second = self.case.find(self.member, "base"), self.case.find(self.member, "confirmation")
        return second is not None and not (first and first.digest == second.digest)


def answer_pairs(cases: Sequence[CaseMarks], index: int, member: MemberRules) -> list[Pair]:
    pairs = []
    for case in cases:
        head = case.find(index, "head")
        if head is None or head.score is None:
            continue
        if member.relative:
            # The score is already head against base, so it is held against a tie. Equal answers tie unasked.
            pairs.append(Pair(case, index, head.score, TIE, head.digest is not None))
        elif (base := case.find(index, "base")) and base.score is not None:
            pairs.append(Pair(case, index, head.score, base.score, head.digest != base.digest))
    return pairs


def judge_pairs(cases: Sequence[CaseMarks], index: int, within: float) -> list[Pair]:
    """For each labelled case, whether the head's judge and the base's agree with the label."""
    pairs = []
    for case in cases:
        head, base = case.find(index, "head"), case.find(index, "judge")
        now, before = (agrees(mark, within) if mark else None for mark in (head, base))
        if now is not None and before is not None:
            pairs.append(Pair(case, index, float(now), float(before)))
    return pairs


def evidence(pairs: Sequence[Pair], differences: Sequence[float] | None = None) -> list[float]:
    """One difference for each group of cases, scaled so that the groups' mean is the cases' mean."""
    differences = [pair.difference for pair in pairs] if differences is None else differences
    if not any(pair.case.group for pair in pairs):
        return [round(difference, 9) for difference in differences]
    totals: defaultdict[str | int, float] = defaultdict(float)
    for pair, difference in zip(pairs, differences, strict=True):
        totals[pair.case.group or pair.case.position] += difference
    return [round(total, 9) * len(totals) / len(pairs) for total in totals.values()]


def groups_among(cases: Sequence[CaseMarks]) -> int:
    return len({case.group or case.position for case in cases})
