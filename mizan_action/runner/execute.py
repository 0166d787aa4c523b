"""Working through the sets' cases, a bounded number at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence

from mizan_action.calls.caller import Caller
from mizan_action.cases.case import Case
from mizan_action.records.judgement import Judgement
from mizan_action.runner.case_runner import CaseRunner
from mizan_action.runner.plan import SetPlan

Recorder = Callable[[Judgement], None]


async def judge_sets(
    plans: Sequence[SetPlan],
    caller: Caller,
    record: Recorder,
    on_case: Callable[[], None] = lambda: None,
    *,
    base_first: bool = False,
) -> None:
    """With `base_first`, the base's targets give all their answers before the head's give any."""
    works = [CaseRunner(plan) for plan in plans if plan.runs]

    def cases(among: Sequence[CaseRunner]) -> Iterator[tuple[CaseRunner, int, Case]]:
        return ((work, position, case) for work in among for position, case in work.plan.cases())

    async def judge(work: CaseRunner, position: int, case: Case) -> None:
        for judgement in await work.judge(position, case, caller):
            record(judgement)
        on_case()

    if base_first:
        wanted = (
            each
            for each in cases([work for work in works if work.plan.base])
            if each[0].members_for(each[2]) or each[0].has_assertions(each[2])
        )
        await drain((work.answers.hold_base(position, case, caller) for work, position, case in wanted), caller)
    await drain((judge(*each) for each in cases(works)), caller)


async def drain(jobs: Iterator[Awaitable[None]], caller: Caller) -> None:
    async def worker() -> None:
        for job in jobs:
            await job
            await asyncio.sleep(0)  # Cached work never waits, so this is where Ctrl-C is seen.

    workers = [asyncio.create_task(worker()) for _ in range(caller.concurrency)]
    try:
        await asyncio.gather(*workers)
    finally:
        for task in workers:
            task.cancel()
        await asyncio.wait(workers)
