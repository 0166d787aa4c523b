"""Working through the sets' cases, a bounded number at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence

from mizan_action.gate.judgement import Judgement
from mizan_action.runner.asker import Asker, keep_in_step
from mizan_action.runner.casework import Casework
from mizan_action.runner.plan import SetPlan

Recorder = Callable[[Judgement], None]


async def judge_sets(
    plans: Sequence[SetPlan], asker: Asker, record: Recorder, on_case: Callable[[], None] = lambda: None
) -> None:
    works = [Casework(plan, asker, record) for plan in plans if plan.runs]
    jobs = (work.judge(position, case) for work in works for position, case in work.plan.cases())
    await _drain(jobs, asker.concurrency, on_case)


async def confirm_regressions(
    plan: SetPlan, wanted: Mapping[int, Sequence[int]], asker: Asker, record: Recorder
) -> None:
    """`wanted` gives, for the position of each case, the members whose base side is to be judged afresh."""
    work = Casework(plan, asker.afresh(), record)
    cases = ((position, case) for position, case in plan.cases() if position in wanted)
    jobs = (work.confirm(position, case, wanted[position], asker) for position, case in cases)
    await _drain(jobs, asker.concurrency, lambda: None)


async def _drain(jobs: Iterator[Awaitable[None]], width: int, on_done: Callable[[], None]) -> None:
    async def worker() -> None:
        for job in jobs:
            await job
            on_done()
            await keep_in_step()  # Cached work never waits, so this is also where Ctrl-C is seen.

    workers = [asyncio.create_task(worker()) for _ in range(width)]
    try:
        await asyncio.gather(*workers)
    finally:
        for task in workers:
            task.cancel()
        await asyncio.wait(workers)
