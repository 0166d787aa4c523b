"""--refresh: a new answer and judgement for the head's failing cases, which later runs get in place of the old.

The first answers stay in the cache. The base and the comparison go on using them, so no refresh undoes a regression.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from mizan_action.calls.caller import Caller
from mizan_action.cases.case import Case
from mizan_action.gate.cases import Judged, assess_case
from mizan_action.gate.set_scores import CaseMarks
from mizan_action.judges.protocol import Reply
from mizan_action.records.judgement import Judgement
from mizan_action.runner.case_runner import CaseRunner
from mizan_action.runner.execute import drain
from mizan_action.runner.plan import SetPlan
from mizan_action.runner.rechecks import cases_at
from mizan_action.runner.run_judgements import RunJudgements


@dataclass
class Refresh:
    """One set's."""

    plan: SetPlan
    caller: Caller
    judged: RunJudgements
    is_asked_for: bool
    """If not, only what earlier runs have refreshed is put in place."""
    count: int = 0
    passed: dict[int, str] = field(default_factory=dict)
    """The ids of the cases that pass only now, by position."""

    async def run(self, regressed: Collection[int]) -> None:
        """The cases at the positions in `regressed` are left alone."""
        plan, cache = self.plan, self.caller.shared.cache
        if not plan.runs or not (plan.target or any(member.judge for member in plan.all_members)):
            return
        if not self.is_asked_for and not cache.get(self._set_key):
            return
        cases = self.judged.by_set[plan.rules.id].cases
        failing = (case for case in cases if case.position not in regressed and self._fails(case.of("head")))
        callers = {case.position: self._caller_for(case) for case in failing}
        wanted = {position for position, caller in callers.items() if self.is_asked_for or cache.get(caller.key(None))}
        work = CaseRunner(plan)
        await drain((self._refresh(work, at, case, callers[at]) for at, case in cases_at(plan, wanted)), self.caller)

    @property
    def _set_key(self) -> bytes:
        """Is in the cache once some case of the set has been refreshed, which spares other runs the search."""
        return self.caller.key(["refreshed", self.plan.rules.id])

    def _caller_for(self, case: CaseMarks) -> Caller:
        first = [self.judged.read(mark.offset) for mark in case.of("head")]
        judges = [(rules.hash, rules.model) for rules in self.plan.member_rules]
        return self.caller.again("refresh", self.plan.rules.id, first[0].case, judges, [each.digest for each in first])

    async def _refresh(self, work: CaseRunner, position: int, case: Case, caller: Caller) -> None:
        cache, counter = caller.shared.cache, caller.key(None)
        times = int(stored.text) if (stored := cache.get(counter)) else 0
        judgements = await self._judge(work, position, case, caller.again(times)) if times else []
        is_due = self.is_asked_for and (not judgements or self._fails(judgements))
        # An error leaves the case as it was, and the next refresh asks for what is missing.
        if is_due and (new := await self._judge(work, position, case, caller.again(times + 1))):
            judgements = new
            cache.put(counter, Reply(str(times + 1)))
            cache.put(self._set_key, Reply(""))
        self.judged.replace([judgement.model_copy(update={"refreshed": True}) for judgement in judgements])
        self.count += bool(judgements)
        if not self._fails(self.judged.by_set[self.plan.rules.id].case(position).of("head")):
            self.passed[position] = case.id

    async def _judge(self, work: CaseRunner, position: int, case: Case, caller: Caller) -> list[Judgement]:
        judgements = await work.judge(position, case, caller, with_base=False)
        return [] if any(judgement.status == "error" for judgement in judgements) else judgements

    def _fails(self, judgements: Sequence[Judged]) -> bool:
        return assess_case(self.plan.rules, self.plan.member_rules, judgements).failing
