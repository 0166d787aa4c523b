"""Answering and judging cases again, to tell a regression from luck.

What is learnt is cached with the pair of answers that raised the doubt, so running again gives the same verdict.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mizan_action.calls.caller import Caller, all_of
from mizan_action.cases.case import Case
from mizan_action.gate.broken import Recheck
from mizan_action.gate.comparison import Rechecks
from mizan_action.gate.errors import retries
from mizan_action.gate.pairs import TIE
from mizan_action.records.judgement import Again, Judgement, Side
from mizan_action.runner.answers import Answer
from mizan_action.runner.case_runner import CaseRunner
from mizan_action.runner.execute import drain
from mizan_action.runner.plan import SetPlan
from mizan_action.runner.run_judgements import RunJudgements
from mizan_action.runner.scoring import score
from mizan_action.targets.base import TargetError

_SPARE_ROUNDS = 4
"""Rounds that may be lost to errors."""


def cases_at(plan: SetPlan, positions: Collection[int]) -> Iterator[tuple[int, Case]]:
    return ((position, case) for position, case in (plan.cases() if positions else ()) if position in positions)


async def retry_targets(plans: Sequence[SetPlan], side: Side, caller: Caller, judged: RunJudgements) -> None:
    """Where only this side's target failed on a case, find out whether it keeps failing."""

    async def retry(work: CaseRunner, position: int, case: Case, tries: int) -> None:
        for _ in range(tries):
            of_side = (
                work.answers.of_head(case, caller) if side == "head" else work.answers.of_base(position, case, caller)
            )
            if not any(isinstance(answer, TargetError) for answer in await of_side):
                if side == "base":
                    answered.append((work, position, case))
                return
        for mark in judged.by_set[work.plan.rules.id].case(position).of(side):
            judged.replace([line.model_copy(update={"keeps_failing": True}) for line in judged.lines(mark)])

    async def compare_after_all(work: CaseRunner, position: int, case: Case) -> None:
        judged.replace(await work.judge(position, case, caller))

    answered: list[tuple[CaseRunner, int, Case]] = []
    jobs = (
        retry(work, position, case, each.tries)
        for work in map(CaseRunner, plans)
        for each in retries(work.plan.rules, judged.by_set[work.plan.rules.id])
        if each.side == side
        for position, case in cases_at(work.plan, {case.position for case in each.cases})
    )
    await drain(jobs, caller)
    await drain((compare_after_all(*each) for each in answered), caller)


async def recheck_cases(
    wanted: Sequence[tuple[SetPlan, Rechecks]], caller: Caller, judged: RunJudgements, *, base_first: bool
) -> None:
    works = [(CaseRunner(plan), rechecks) for plan, rechecks in wanted if rechecks]

    def cases() -> Iterator[_Case]:
        for work, rechecks in works:
            for position, case in cases_at(work.plan, rechecks):
                marks = judged.by_set[work.plan.rules.id].case(position).marks
                answers = [judged.read(mark.offset).digest for mark in marks if mark.role in ("head", "base")]
                yield _Case(work, position, case, rechecks[position], caller.again("confirm", *answers), caller)

    unfinished: list[_Case] = []

    async def first_round(case: _Case) -> None:
        await case.judge_again()
        if case.going:
            unfinished.append(case)
        else:
            await finish(case)

    async def finish(case: _Case) -> None:
        while case.going:
            await case.judge_again()
        judged.replace([line.model_copy(update={"again": case.scores[index]}) for index, line in case.lines.items()])

    if base_first:
        await drain((case.hold_base() for case in cases()), caller)
    # The first round confirms the drops, so on a short budget it goes before the repeats of single cases.
    await drain(map(first_round, cases()), caller)
    await drain(map(finish, unfinished), caller)


@dataclass
class _Case:
    work: CaseRunner
    position: int
    case: Case
    members: Mapping[int, Recheck]
    caller: Caller
    usual: Caller
    rounds: int = 0
    scores: defaultdict[int, Again] = field(default_factory=lambda: defaultdict(Again))
    lines: dict[int, Judgement] = field(default_factory=dict)
    """For each member, the base's first new judgement, or the error that kept it from being finished."""

    @property
    def going(self) -> list[int]:
        """The members that need another round, and can have one."""
        return [
            index
            for index, recheck in self.members.items()
            if recheck.wants_more(self.scores[index])
            and self.rounds - len(self.scores[index].head) <= min(_SPARE_ROUNDS, recheck.rounds)
            and not (index in self.lines and _is_halted(self.lines[index]))
        ]

    async def hold_base(self) -> None:
        """Every round that may be needed, because going back to the base would take its set-up again."""
        for number in range(max(recheck.rounds for recheck in self.members.values())):
            await self.work.answers.hold_base(self.position, self.case, self.caller.again(number))

    async def judge_again(self) -> None:
        going, caller = self.going, self.caller.again(self.rounds)
        head, base = await self.work.answers.of_both(self.position, self.case, caller)
        judged = await all_of(self._judge(index, head, base, caller) for index in going)
        self.rounds += 1
        for index, (head_score, line) in zip(going, judged, strict=True):
            scores = self.scores[index]
            if not scores.head or _is_halted(line):
                self.lines[index] = line
            if head_score is not None and line.score is not None:
                base_score = TIE if self.work.plan.members[index].rules.relative else line.score
                self.scores[index] = Again(head=[*scores.head, head_score], base=[*scores.base, base_score])

    async def _judge(
        self, index: int, head: Sequence[Answer], base: Sequence[Answer], caller: Caller
    ) -> tuple[float | None, Judgement]:
        """The head's score, and the base's judgement, or else the judgement that is an error."""
        member, questions = self.work.plan.members[index], self.work.questions(index, self.case, head, base)
        # The embedded judge always repeats itself, so only a new answer is worth its time.
        judge_caller = self.usual if member.judge and member.judge.smoke_test else caller
        scored = await all_of(score(member, each.shown, each.label, judge_caller) for each in questions)
        line = next((each for each in scored if each["status"] == "error"), scored[-1])
        question = replace(questions[-1], details={"side": "base", "purpose": "confirmation"})
        return scored[0].get("score"), self.work.judgement(self.position, self.case, question, line)


def _is_halted(judgement: Judgement) -> bool:
    return judgement.cause in ("budget", "stopped")
