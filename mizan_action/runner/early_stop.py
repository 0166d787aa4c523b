"""Judging a set's cases in random order, until they decide it."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice

from mizan_action.calls.caller import Caller
from mizan_action.cases.case import Case
from mizan_action.gate.changes import Changes
from mizan_action.gate.comparison import Comparison
from mizan_action.gate.early_stop import EarlyStop, Finding, batch_sizes
from mizan_action.runner.case_runner import CaseRunner, group_of
from mizan_action.runner.execute import drain
from mizan_action.runner.plan import SetPlan
from mizan_action.runner.rechecks import recheck_cases
from mizan_action.runner.run_judgements import RunJudgements

Group = list[tuple[int, Case]]
"""Cases that are one piece of evidence, with their positions."""


async def judge_until_decided(
    plan: SetPlan, sets: int, caller: Caller, judged: RunJudgements, on_case: Callable[[], None]
) -> None:
    """Notes in the plan's rules why it stopped, and how many cases it left, if it left any."""
    work, scores, groups = CaseRunner(plan), judged.by_set[plan.rules.id], _shuffled(plan)

    async def judge(position: int, case: Case) -> None:
        for judgement in await work.judge(position, case, caller):
            judged.record(judgement)
        on_case()

    async def judge_all(cases: Iterable[tuple[int, Case]]) -> None:
        await drain((judge(*each) for each in cases), caller)

    stop, rest, done, next_confirmation = EarlyStop(plan.rules, plan.member_rules, sets), iter(groups), 0, 0
    finding: Finding = ""
    for size in batch_sizes(len(groups)):
        batch, done = list(islice(rest, size)), done + size
        await judge_all(each for group in batch for each in group)
        for group in batch:
            stop.add([case for position, _ in group if (case := scores.counted_case(position))])
        if stop.finding == "regressed" and next_confirmation <= done < len(groups):
            # A drop that does not hold may be the base's luck, so the next try waits for twice the cases.
            finding, next_confirmation = (
                "regressed" if await _is_confirmed(plan, sets, caller, judged) else "",
                2 * done,
            )
        if finding := finding or ("clear" if stop.finding == "clear" else ""):
            break
    left = [each for group in rest for each in group]
    always = [(position, case) for position, case in left if case.must_pass or work.has_assertions(case)]
    await judge_all(always)
    if finding and len(always) < len(left):
        plan.rules.stopped_because, plan.rules.unjudged = finding, len(left) - len(always)


def _shuffled(plan: SetPlan) -> list[Group]:
    """In an order that only the base's commit decides, so that a run from the cache stops at the same case."""
    groups: defaultdict[bytes, Group] = defaultdict(list)
    for position, case in plan.cases():
        name = [plan.seed, group_of(case, plan.rules.group_by) or [case.id]]
        groups[hashlib.sha256(repr(name).encode()).digest()].append((position, case))
    return [groups[key] for key in sorted(groups)]


async def _is_confirmed(plan: SetPlan, sets: int, caller: Caller, judged: RunJudgements) -> bool:
    comparison = Comparison(plan.rules, plan.member_rules, judged.by_set[plan.rules.id])
    comparison.take_share(sets)
    await recheck_cases([(plan, comparison.rechecks())], caller, judged, base_first=False)
    return bool(Changes(comparison, judged.read).failures)
