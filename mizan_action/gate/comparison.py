"""Head against base: did the answers get worse, and did the judge? All of a run's tests share one alpha."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mizan_action.gate import drops
from mizan_action.gate.broken import Moves, Recheck, base_fell_too, large_moves, rounds_for
from mizan_action.gate.cases import within_of
from mizan_action.gate.drops import Drop
from mizan_action.gate.pairs import Pair, answer_pairs, judge_pairs
from mizan_action.gate.set_scores import SetScores
from mizan_action.records.judgement import Again
from mizan_action.records.members import MemberRules
from mizan_action.records.run import SetRules

# How a set divides its share of alpha, among the kinds of test that could raise an alarm in this run.
_WEIGHTS = {"members": 7, "judges": 7, "tags": 2, "cases": 1}
LEAST_SHARE_FOR_CASES = _WEIGHTS["cases"] / sum(_WEIGHTS.values())

Rechecks = dict[int, dict[int, Recheck]]
"""By the position of the case, and then of the member."""


class Comparison:
    """One set's tests. They are laid out from the first scores, and concluded once `rechecks` have been made."""

    def __init__(self, rules: SetRules, members: Sequence[MemberRules], set_scores: SetScores) -> None:
        self.rules, self.members = rules, members
        self.cases = set_scores.cases if rules.pairing else []
        self.repeatable = {index for index, member in enumerate(members) if member.model or rules.has_target}
        self.answers: dict[int, Drop] = {}
        self.judges: dict[int, Drop] = {}
        self.tags: list[Drop] = []
        self.falls: dict[int, Moves] = {}
        self.rises: dict[int, Moves] = {}
        self.rounds = 1
        self.fell_too: set[int] = set()
        """The members whose base, answered again, fell on the same cases as the head."""
        for index, member in enumerate(members):
            self._add_member(index, member)
        tests = {"members": self.answers.values(), "judges": self.judges.values(), "tags": self.tags}
        self._families = {
            name: [drop for drop in each if drop.can_be_suspected(rules.alpha)] for name, each in tests.items()
        }

    def _add_member(self, index: int, member: MemberRules) -> None:
        if pairs := answer_pairs(self.cases, index, member):
            self.answers[index] = Drop(index, pairs)
            self.tags += _tag_drops(index, pairs)
            for moves, direction in ((self.falls, -1), (self.rises, 1)):
                moves[index] = large_moves(member, pairs, direction, has_target=self.rules.has_target)
        if member.judge_changed and (pairs := judge_pairs(self.cases, index, within_of(self.rules, member))):
            self.judges[index] = Drop(index, pairs)

    @property
    def alarms(self) -> set[str]:
        """The kinds of test that luck could make fail."""
        by_cases = any(moves.tried and self.members[index].broken_fails for index, moves in self.falls.items())
        return {name for name, family in self._families.items() if family} | ({"cases"} if by_cases else set())

    def take_share(self, sets: int) -> None:
        """Set the level of each test, for a run in which so many sets could raise an alarm."""
        # A set that may stop early has spent the other half on its looks.
        alarms, alpha = self.alarms, self.rules.alpha / (2 if self.rules.stop_early else 1)

        def share(name: str) -> float:
            return alpha / sets * (_WEIGHTS[name] / sum(_WEIGHTS[each] for each in {*alarms, name}))

        for name, family in self._families.items():
            for drop in family:
                drop.level = share(name) / len(family)
        # Naming a case as broken by luck is kept rare too, also where it fails nothing.
        tried = max(sum(len(each.tried) for each in moves.values()) for moves in (self.falls, self.rises))
        self.rounds = rounds_for(tried, min(share("cases"), self.rules.alpha / 5))

    def rechecks(self) -> Rechecks:
        """What must be answered and judged again before the tests can be concluded."""
        wanted: Rechecks = defaultdict(dict)
        for drop in (*self._families["members"], *self._families["tags"]):
            if drop.member in self.repeatable and drop.is_suspected(self.rules.tolerance):
                for pair in drop.pairs:
                    if pair.differs:
                        wanted[pair.case.position][drop.member] = Recheck()
        for moves in (*self.falls.values(), *self.rises.values()):
            for pair in moves.tried:
                wanted[pair.case.position][pair.member] = moves.recheck(pair, self.rounds)
        # A set that stopped early has made some of them already.
        done = {
            (case.position, mark.member): mark.again
            for case in self.cases
            for mark in case.marks
            if mark.again and mark.again.head
        }
        due = {
            position: {
                member: each
                for member, each in members.items()
                if each.wants_more(done.get((position, member)) or Again())
            }
            for position, members in wanted.items()
        }
        return {position: members for position, members in due.items() if members}

    def conclude(self) -> None:
        rules, changed = self.rules, bool(self.rules.dependency_files)
        for moves in (*self.falls.values(), *self.rises.values()):
            moves.conclude(self.rounds)
        self.fell_too = {
            index
            for index in self.falls
            if base_fell_too(self.falls[index], self.rises[index], dependencies_changed=changed)
        }
        doubted = self.repeatable if changed else self.fell_too
        for name, family in self._families.items():
            tolerance, repeatable = (0, set()) if name == "judges" else (rules.tolerance, self.repeatable)
            drops.conclude(family, rules.alpha, tolerance, repeatable=repeatable, doubted=doubted)


def compare_sets(sets: Iterable[tuple[SetRules, Sequence[MemberRules], SetScores]]) -> list[Comparison]:
    """Alpha is divided among the sets in which enough has moved for luck to raise an alarm."""
    comparisons = [Comparison(*each) for each in sets]
    at_risk = sum(bool(comparison.alarms) for comparison in comparisons)
    for comparison in comparisons:
        comparison.take_share(max(at_risk, 1))
    return comparisons


def _tag_drops(member: int, pairs: Sequence[Pair]) -> list[Drop]:
    by_tag = defaultdict(list)
    for pair in pairs:
        for tag in pair.case.tags:
            by_tag[tag].append(pair)
    moved = {tag: each for tag, each in by_tag.items() if len(each) < len(pairs) and any(p.difference for p in each)}
    return [Drop(member, each, tag) for tag, each in sorted(moved.items())]
