"""What one judge's earlier jobs were asked, and what came back."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mizan_action.batch.prediction import BatchJob, BatchPrediction
from mizan_action.batch.receipts import Receipt
from mizan_action.batch.rows import Row, read_row
from mizan_action.batch.workspace import Workspace
from mizan_action.calls.cache import Cache
from mizan_action.calls.spending import Spending
from mizan_action.judges.protocol import Unusable

KEYS_FILE = "keys-v1"
"""The keys of a job's requests, one after the other."""
_KEY_BYTES = 32


@dataclass(eq=False)
class Delivery:
    job: BatchJob
    receipt: Receipt
    replies: Cache | None = None
    """None until the job's output has been read."""
    answered: int = 0
    failures: dict[bytes, Row] = field(default_factory=dict)
    counted_now: bool = False


class Inbox:
    """Asks the service and the bucket nothing until the cache has missed."""

    def __init__(self, service: BatchPrediction, prefix: str, workspace: Workspace, spending: Spending) -> None:
        self.deliveries: list[Delivery] = []
        self.notices: list[str] = []
        self._service, self._prefix, self._workspace, self._spending = service, prefix, workspace, spending
        self._by_key: dict[bytes, tuple[Delivery, ...]] | None = None
        self._lock = asyncio.Lock()
        self._failure: Unusable | None = None

    @asynccontextmanager
    async def _in_turn(self) -> AsyncIterator[None]:
        """One reader at a time. What has failed for one request is not tried again for each of the others."""
        async with self._lock:
            if self._failure:
                raise self._failure.with_traceback(None)
            try:
                yield
            except Unusable as error:
                self._failure = error
                raise

    async def asked(self, key: bytes) -> Sequence[Delivery]:
        """The jobs that hold this request."""
        if self._by_key is None:
            async with self._in_turn():
                self._by_key = await self._index() if self._by_key is None else self._by_key
        return self._by_key.get(key, ())

    async def _index(self) -> dict[bytes, tuple[Delivery, ...]]:
        bucket, file = self._workspace.bucket, self._workspace.scratch() / KEYS_FILE
        receipts = {receipt.name: receipt for receipt in self._workspace.receipts.read(self._prefix)}
        jobs = {job.name: job for job in await self._service.named(self._prefix)}
        # A list may lag behind a job that was just made.
        jobs |= {name: job for name in receipts.keys() - jobs.keys() if (job := await self._service.get(name))}
        by_key: dict[bytes, tuple[Delivery, ...]] = {}
        for name, job in sorted(jobs.items()):
            folder = f"{bucket.folder}/{job.display_name}"
            receipt = receipts.get(name) or Receipt(name=name, display_name=job.display_name, folder=folder)
            self.deliveries.append(delivery := Delivery(job, receipt))
            keys = file.read_bytes() if await bucket.download(f"{receipt.folder}/{KEYS_FILE}", file) else b""
            alone = (delivery,)
            for key in (keys[start : start + _KEY_BYTES] for start in range(0, len(keys), _KEY_BYTES)):
                by_key[key] = by_key[key] + alone if key in by_key else alone
        return by_key

    async def row(self, delivery: Delivery, key: bytes) -> Row:
        """Of a job that has ended."""
        if reply := (await self.collect(delivery)).get(key):
            return Row(key, reply)
        job = delivery.job
        return delivery.failures.get(key) or Row(key, None, f"The job {job.state} with no readable row for it.")

    async def collect(self, delivery: Delivery) -> Cache:
        """A job that failed, expired or was cancelled has still delivered the rows that it finished."""
        if delivery.replies is None:
            async with self._in_turn():
                delivery.replies = delivery.replies or await self._download(delivery)
        return delivery.replies

    async def _download(self, delivery: Delivery) -> Cache:
        workspace, job, receipt = self._workspace, delivery.job, delivery.receipt
        scratch = workspace.scratch()
        replies, file = workspace.cache(scratch), scratch / "output"
        delivery.counted_now = not receipt.counted
        for uri in await workspace.bucket.do(lambda files: files.under(job.output or f"{receipt.folder}/output")):
            if ".jsonl" in uri.rpartition("/")[2] and await workspace.bucket.download(uri, file):
                self._take_in(file, delivery, replies)
                file.unlink()
        workspace.receipts.write(receipt.model_copy(update={"counted": True}))
        if job.state != "succeeded":
            self.notices.append(f"The batch job {job.name} ended as {job.state}. {job.error}".strip())
        return replies

    def _take_in(self, file: Path, delivery: Delivery, replies: Cache) -> None:
        with file.open("rb") as lines:
            for row in filter(None, map(read_row, lines)):
                # A long job exports its rows as it goes, and again at its end.
                earlier = delivery.failures.get(row.key)
                if replies.get(row.key) or (earlier and earlier.reply):
                    continue
                if row.reply and delivery.counted_now:
                    self._spending.collect(self._service.judge, row.reply)
                if row.reply and not row.error:
                    replies.put(row.key, row.reply)
                    delivery.answered += 1
                else:
                    delivery.failures[row.key] = row
