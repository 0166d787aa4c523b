"""Working through the sets' cases, a bounded number at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence

from mizan_action.cases.case import Case
from mizan_action.gate.judgement import Judgement
from mizan_action.runner.asker import Asker, keep_in_step
from mizan_action.runner.casework import Casework
from mizan_action.runner.plan import SetPlan

Recorder = Callable[[Judgement], None]


async def judge_sets(
    plans: Sequence[SetPlan],
    asker: Asker,
    record: Recorder,
    on_case: Callable[[], None] = lambda: None,
    *,
    base_first: bool = False,
) -> None:
    """With `base_first`, the base's targets give all their answers before the head's give any."""
    works = [Casework(plan) for plan in plans if plan.runs]

    def cases(among: Sequence[Casework]) -> Iterator[tuple[Casework, int, Case]]:
        return ((work, position, case) for work in among for position, case in work.plan.cases())

    async def judge(work: Casework, position: int, case: Case) -> None:
        for judgement in await work.judge(position, case, asker):
            record(judgement)
        on_case()

    if base_first:
        wanted = (each for each in cases([work for work in works if work.plan.base]) if each[0].members_for(each[2]))
        await drain((work.answers.hold_base(position, case, asker) for work, position, case in wanted), asker)
    await drain((judge(*each) for each in cases(works)), asker)


async def drain(jobs: Iterator[Awaitable[None]], asker: Asker) -> None:
    async def worker() -> None:
        for job in jobs:
            await job
            await keep_in_step()  # Cached work never waits, so this is also where Ctrl-C is seen.

    workers = [asyncio.create_task(worker()) for _ in range(asker.concurrency)]
    try:
        await asyncio.gather(*workers)
    finally:
        for task in workers:
            task.cancel()
        await asyncio.wait(workers)
