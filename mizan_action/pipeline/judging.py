"""From planned sets to their results: judge, confirm what looks like a regression, gate, and explain."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count

from mizan_action.gate.comparison import suspects
from mizan_action.gate.highlights import Pick, describe
from mizan_action.gate.judgement import Judgement
from mizan_action.gate.record import MemberRules, SetResult, SetRules
from mizan_action.gate.tally import Tally
from mizan_action.gate.verdict import decide_set, decide_shard
from mizan_action.judges.backends import Judges
from mizan_action.metrics.base import Verdict
from mizan_action.runner.asker import Asker
from mizan_action.runner.execute import confirm_regressions, judge_sets
from mizan_action.runner.journal import Journal
from mizan_action.runner.plan import SetPlan
from mizan_action.runner.sides import Sides
from mizan_action.terminal_text import one_line

Progress = Callable[[int, int], None]
"""Called with the cases done so far, and their total."""

_MOST_WARNINGS = 10

log = logging.getLogger("mizan")


class Ledger:
    """A run's judgements: whole in the journal, and tallied by set for the gate."""

    def __init__(self, journal: Journal) -> None:
        self.tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self.notices: list[str] = []
        self.count = 0
        self._journal = journal
        self._amended: dict[int, Judgement] = {}

    def record(self, judgement: Judgement) -> None:
        self.tallies[judgement.set].add(judgement, self._journal.append(judgement))
        self.count += 1

    def read(self, offset: int) -> Judgement:
        return self._amended.get(offset) or self._journal.read(offset)

    def amend(self, offset: int, judgement: Judgement) -> None:
        self._amended[offset] = judgement

    def decide(self, rules: SetRules, members: Sequence[MemberRules]) -> tuple[SetResult, list[Pick]]:
        tally = self.tallies[rules.id]
        result, picks = decide_set(rules, members, tally, self.read)
        if rules.agreement_min is not None and result.scored and not any(each.agreement for each in result.members):
            self.notices.append(f"{result.id}: agreement.min was not checked, because no label applies in this run.")
        if unanswered := [mark for mark in tally.marks("base") if mark.cause == "target"]:
            failed = len({self.read(mark.offset).position for mark in unanswered})
            self.notices.append(
                f"{result.id}: the base's target failed on {failed:,} of {result.cases:,} cases, "
                f"which are not compared. {one_line(self.read(unanswered[0].offset).error or '', 300)}"
            )
        self.notices += [f"{metric}: {text}" for metric, text in sorted(tally.warnings)[:_MOST_WARNINGS]]
        return result, picks

    def close(self, set_ids: Sequence[str]) -> None:
        self._journal.finish((offset for name in set_ids for offset in self.tallies[name].offsets()), self._amended)


class Judging:
    def __init__(self, plans: Sequence[SetPlan], judges: Judges, sides: Sides, asker: Asker, ledger: Ledger) -> None:
        self.plans = plans
        self.judges = judges
        self.sides = sides
        self.asker = asker
        self.ledger = ledger

    def run(self, progress: Progress) -> list[SetResult]:
        return asyncio.run(self._steps(progress))

    def finish(self) -> list[SetResult]:
        """For a ledger that already holds the judgements of every case."""
        return asyncio.run(self._steps(None))

    async def _steps(self, progress: Progress | None) -> list[SetResult]:
        try:
            if progress:
                await self._judge_cases(progress)
            return [await self._conclude(plan) for plan in self.plans]
        except asyncio.CancelledError:
            log.info("Stopped. Run again to go on: judgements that reached the cache are not paid for twice.")
            raise
        finally:
            await self._close()

    async def _judge_cases(self, progress: Progress) -> None:
        total, done = sum(plan.share for plan in self.plans if plan.runs), count(1)
        await judge_sets(self.plans, self.asker, self.ledger.record, lambda: progress(next(done), total))

    async def _conclude(self, plan: SetPlan) -> SetResult:
        tally = self.ledger.tallies[plan.rules.id]
        if plan.shard:
            return decide_shard(plan.rules, plan.member_rules, tally, self.ledger.read)
        if plan.base and (wanted := suspects(plan.rules, plan.member_rules, tally)):
            await confirm_regressions(plan, wanted, self.asker, self.ledger.record)
        result, picks = self.ledger.decide(plan.rules, plan.member_rules)
        for pick in picks:
            await self._explain(plan, pick)
        result.highlights = describe(picks, self.ledger.read)
        return result

    async def _explain(self, plan: SetPlan, pick: Pick) -> None:
        member, judgement = plan.members[pick.head.member], self.ledger.read(pick.head.offset)
        if member.judge and member.bound and judgement.status == "ok" and not judgement.media:
            bare = Verdict(judgement.verdict, judgement.explanation)
            verdict = await self.asker.explained(member.judge, member.bound.metric, judgement.inputs, bare)
            self.ledger.amend(pick.head.offset, judgement.model_copy(update={"explanation": verdict.explanation}))

    async def _close(self) -> None:
        self.ledger.close([plan.rules.id for plan in self.plans])
        await self.judges.close()
        await self.sides.close()
        self.ledger.notices += self.sides.notices()
