"""What becomes of a request that the cache cannot answer: it is collected, waited for, submitted, or given up."""

import math
from collections.abc import Callable
from typing import TypeVar

from mizan_action.batch.earlier_jobs import EarlierJobs
from mizan_action.batch.job import BatchJob
from mizan_action.batch.new_jobs import NewJobs
from mizan_action.batch.prediction import BatchPrediction
from mizan_action.batch.receipts import remembered_since
from mizan_action.batch.workspace import Workspace
from mizan_action.calls.cache import key_of
from mizan_action.calls.spending import NotCalled, Spending
from mizan_action.judges.protocol import BadReply, Chat, Judge, Reply

T = TypeVar("T")

MOST_PAID_TRIES = 2
MOST_TRIES = 3
ONLINE_SHARE = 0.1
"""The share of a night's replies that may be added online."""


class LeftToBatch(NotCalled):
    """The call was left to a job."""

    def __init__(self) -> None:
        super().__init__("Left to batch prediction.")


class JudgeQueue:
    """One judge's requests and jobs. With a round it sees only that round's jobs, and else all that fill the cache."""

    def __init__(self, judge: Judge, round_id: str, workspace: Workspace, spending: Spending) -> None:
        self._service, self._spending = BatchPrediction(judge, workspace.bucket.cloud, remembered_since()), spending
        workspace.cleanup.callback(self._service.close)
        prefix = f"mizan-{key_of([self._service.identity, round_id]).hex()[:16]}-"
        self.earlier = EarlierJobs(self._service, prefix, workspace, spending)
        self.new = NewJobs(self._service, prefix, workspace)
        self.awaited: set[BatchJob] = set()
        self.estimate = 0.0
        """What the new jobs will cost, in US dollars, if the judge has a price."""
        self.judged_online = 0
        self._waiting: set[bytes] = set()

    async def collected(self, key: bytes, chat: Chat, read: Callable[[str], T]) -> tuple[Reply, T] | None:
        """An earlier job's reply, or None if the request is still to be made. Raises `LeftToBatch` or `BadReply`."""
        if key in self.new.keys or key in self._waiting:
            raise LeftToBatch
        jobs, paid, error = await self.earlier.asked(key), 0, ""
        for earlier in (each for each in jobs if each.job.has_ended):
            row = await self.earlier.row(earlier, key)
            try:
                if row.reply and not row.error:
                    value = read(row.reply.text)
                    self._spending.account(self._service.judge).cached += not earlier.counted_now
                    return row.reply, value
                error = row.error
            except BadReply as unreadable:
                error = str(unreadable)
            # A row that a successful job has lost was probably paid for.
            paid += bool(row.reply) or (earlier.job.state == "succeeded" and key not in earlier.failures)
        if running := [each.job for each in jobs if not each.job.has_ended]:
            # It still counts against the budget, or each look at a running job would submit a budget's worth more.
            self._spending.deduct(1, self._spending.batch_estimate(self._service.judge, chat))
            self._waiting.add(key)
            self.awaited.update(running)
            raise LeftToBatch
        if paid >= MOST_PAID_TRIES or len(jobs) >= MOST_TRIES:
            raise BadReply(
                f"{len(jobs)} batch jobs gave no usable reply. {error} "
                "Run without --batch, or delete those jobs to try again."
            )
        return None

    async def may_judge_online(self) -> bool:
        """Allows a few online calls, so that failed rows do not put off a night's verdict. Raises `LeftToBatch`."""
        jobs = self.earlier.jobs
        if running := [each.job for each in jobs if not each.job.has_ended]:
            self.awaited.update(running)
            raise LeftToBatch
        for earlier in jobs:
            await self.earlier.collect(earlier)
        has_room = self.judged_online < math.ceil(ONLINE_SHARE * sum(each.answered for each in jobs))
        self.judged_online += has_room
        return has_room

    async def leave(self, key: bytes, chat: Chat) -> None:
        """Adds the request to the next job. Raises `BudgetSpent`."""
        expected = self._spending.promise(self._service.judge, chat)
        await self.new.add(key, chat)
        self.estimate += expected

    async def submit(self) -> None:
        await self.new.submit([earlier.job for earlier in self.earlier.jobs])
