"""A set's judgements without their texts, which is all that the gate needs to keep in memory."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from mizan_action.cases.case import Usage
from mizan_action.records.judgement import ASSERTIONS, Again, Cause, Judgement, Value

Role = Literal["head", "base", "confirmation", "judge"]
"""Which of a case's judgements this is: the head's, or one of the base's three."""


@dataclass(slots=True)
class Mark:
    """One judgement."""

    member: int
    role: Role
    status: str
    cause: Cause | None
    score: float | None
    verdict: Value | None
    label: Value | None
    stale_label: bool
    order_consistent: bool | None
    longer_won: bool | None
    digest: int | None
    """None if no judge was shown anything."""
    offset: int
    """Where the journal holds the whole judgement."""
    again: Again | None = None
    keeps_failing: bool = False
    start: int = 0
    lines: int = 1
    """One mark stands for all the assertions of one side of a case. Their lines follow each other from `start`."""

    def include(self, assertion: Judgement, offset: int) -> None:
        """A failure and an error both count, and `offset` is that of the first error."""
        self.lines += 1
        self.score = 0 if 0 in (self.score, assertion.score) else self.score
        if assertion.status == "error" and self.status == "ok":
            self.status, self.cause, self.offset = "error", assertion.cause, offset


@dataclass(slots=True)
class CaseMarks:
    position: int
    tags: tuple[str, ...]
    must_pass: bool
    group: str
    quarantined: bool
    marks: list[Mark]
    usage: Usage | None = None
    base_usage: Usage | None = None

    def of(self, role: Role) -> list[Mark]:
        return [mark for mark in self.marks if mark.role == role]

    def find(self, member: int, role: Role) -> Mark | None:
        for mark in self.marks:
            if mark.member == member and mark.role == role:
                return mark
        return None


_ROLE_ORDER = {"head": 0, "base": 1, "confirmation": 2, "judge": 3}


class SetScores:
    """The same whatever order judgements arrive in, so a merged run equals an unsharded one."""

    def __init__(self) -> None:
        self._cases: dict[int, CaseMarks] = {}
        self._tag_lists: dict[tuple[str, ...], tuple[str, ...]] = {}
        self.criteria: defaultdict[tuple[int, str, str], Counter[float]] = defaultdict(Counter)
        """How often each score was given, by member, group and criterion."""
        self.warnings: set[tuple[str, str]] = set()
        """Metric id and text."""

    def add(self, judgement: Judgement, offset: int) -> None:
        if (case := self._cases.get(judgement.position)) is None:
            tags = self._tag_lists.setdefault(judgement.tags, judgement.tags)
            case = CaseMarks(judgement.position, tags, judgement.must_pass, judgement.group, judgement.quarantined, [])
            self._cases[judgement.position] = case
        role = _role(judgement)
        if judgement.latency is not None and role in ("head", "base"):
            usage = Usage(judgement.latency, judgement.cost, None, judgement.cached_answer, judgement.repeat_usage)
            case.usage, case.base_usage = (usage, case.base_usage) if role == "head" else (case.usage, usage)
        if judgement.assertion and (mark := case.find(ASSERTIONS, role)):
            mark.include(judgement, offset)
            return
        case.marks.append(
            Mark(
                judgement.member,
                role,
                judgement.status,
                judgement.cause,
                judgement.score,
                judgement.verdict,
                judgement.label,
                judgement.stale_label,
                judgement.order_consistent,
                judgement.longer_won,
                hash(judgement.digest) if judgement.digest else None,
                offset,
                judgement.again,
                judgement.keeps_failing,
                offset,
            )
        )
        if len(case.marks) > 1:
            case.marks.sort(key=lambda mark: (mark.member, _ROLE_ORDER[mark.role]))
        if role == "head" and not judgement.quarantined:
            for item in judgement.criteria:
                self.criteria[judgement.member, item.group, item.criterion][item.score] += 1
            self.warnings.update((judgement.metric, warning) for warning in judgement.warnings)

    def case(self, position: int) -> CaseMarks:
        return self._cases[position]

    def counted_case(self, position: int) -> CaseMarks | None:
        case = self._cases.get(position)
        return case if case and not case.quarantined else None

    def like(self, judgement: Judgement) -> Mark | None:
        """The mark whose place this judgement would take."""
        case = self._cases.get(judgement.position)
        return case.find(judgement.member, _role(judgement)) if case else None

    def remove(self, judgement: Judgement) -> None:
        """Undo `add`."""
        mark = self.like(judgement)
        assert mark
        self._cases[judgement.position].marks.remove(mark)
        if mark.role == "head" and not judgement.quarantined:
            for item in judgement.criteria:
                self.criteria[judgement.member, item.group, item.criterion][item.score] -= 1

    @property
    def cases(self) -> list[CaseMarks]:
        """Those that count."""
        return [case for case in self.all_cases if not case.quarantined]

    @property
    def all_cases(self) -> list[CaseMarks]:
        return [self._cases[position] for position in sorted(self._cases)]

    def marks(self, role: Role, member: int | None = None) -> list[Mark]:
        every = (mark for case in self.cases for mark in case.marks)
        return [mark for mark in every if mark.role == role and member in (None, mark.member)]

    def stretches(self) -> Iterator[tuple[int, int]]:
        """Where each mark's lines start in the journal, and how many they are."""
        return ((mark.start, mark.lines) for case in self.all_cases for mark in case.marks)


def _role(judgement: Judgement) -> Role:
    return judgement.side if judgement.purpose == "answers" else judgement.purpose
