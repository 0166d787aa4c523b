"""What becomes of a request that the cache cannot answer: it is collected, waited for, submitted, or given up."""

import math
from collections.abc import Callable
from typing import TypeVar

from mizan_action.batch.inbox import Inbox
from mizan_action.batch.outbox import Outbox
from mizan_action.batch.prediction import BatchJob, BatchPrediction
from mizan_action.batch.receipts import remembered_since
from mizan_action.batch.workspace import Workspace
from mizan_action.calls.cache import key_of
from mizan_action.calls.spending import NotCalled, Spending
from mizan_action.judges.google.vertex import VertexJudge
from mizan_action.judges.protocol import BadReply, Chat, Reply

T = TypeVar("T")

MOST_PAID_TRIES = 2
MOST_TRIES = 3
STRAGGLERS = 0.1
"""The share of a night's replies that may be added online."""


class LeftToBatch(NotCalled):
    """The call was left to a job."""

    def __init__(self) -> None:
        super().__init__("Left to batch prediction.")


class JudgeQueue:
    """One judge's. Its jobs are those of one round, or with no round all that fill the cache."""

    def __init__(self, judge: VertexJudge, round_id: str, workspace: Workspace, spending: Spending) -> None:
        self._service, self._spending = BatchPrediction(judge, remembered_since()), spending
        workspace.cleanup.callback(self._service.close)
        prefix = f"mizan-{key_of([self._service.identity, round_id]).hex()[:16]}-"
        self.inbox = Inbox(self._service, prefix, workspace, spending)
        self.outbox = Outbox(self._service, prefix, workspace)
        self.awaited: set[BatchJob] = set()
        self.estimate = 0.0
        """What the outbox will cost, in US dollars, if the judge has a price."""
        self.stragglers = 0
        self._waiting: set[bytes] = set()

    async def collected(self, key: bytes, chat: Chat, read: Callable[[str], T]) -> tuple[Reply, T] | None:
        """None if the request is still to be made. Raises `LeftToBatch`, or `BadReply` when it has had its tries."""
        if key in self.outbox.keys or key in self._waiting:
            raise LeftToBatch
        deliveries, paid, error = await self.inbox.asked(key), 0, ""
        for delivery in (each for each in deliveries if each.job.has_ended):
            row = await self.inbox.row(delivery, key)
            try:
                if row.reply and not row.error:
                    value = read(row.reply.text)
                    self._spending.account(self._service.judge).cached += not delivery.counted_now
                    return row.reply, value
                error = row.error
            except BadReply as unreadable:
                error = str(unreadable)
            # A row that a successful job has lost was probably paid for.
            paid += bool(row.reply) or (delivery.job.state == "succeeded" and key not in delivery.failures)
        if running := [each.job for each in deliveries if not each.job.has_ended]:
            # It still counts against the budget, or each look at a running job would submit a budget's worth more.
            self._spending.deduct(1, self._spending.batch_estimate(self._service.judge, chat))
            self._waiting.add(key)
            self.awaited.update(running)
            raise LeftToBatch
        if paid >= MOST_PAID_TRIES or len(deliveries) >= MOST_TRIES:
            raise BadReply(
                f"{len(deliveries)} batch jobs gave no usable reply. {error} "
                "Run without --batch, or delete those jobs to try again."
            )
        return None

    async def takes_straggler(self) -> bool:
        """A few failed rows or new cases must not put off a night's verdict. Raises `LeftToBatch` while a job runs."""
        deliveries = self.inbox.deliveries
        if running := [each.job for each in deliveries if not each.job.has_ended]:
            self.awaited.update(running)
            raise LeftToBatch
        for delivery in deliveries:
            await self.inbox.collect(delivery)
        has_room = self.stragglers < math.ceil(STRAGGLERS * sum(each.answered for each in deliveries))
        self.stragglers += has_room
        return has_room

    async def leave(self, key: bytes, chat: Chat) -> None:
        """Raises `BudgetSpent`."""
        expected = self._spending.promise(self._service.judge, chat)
        await self.outbox.add(key, chat)
        self.estimate += expected

    async def submit(self) -> None:
        await self.outbox.submit([delivery.job for delivery in self.inbox.deliveries])
