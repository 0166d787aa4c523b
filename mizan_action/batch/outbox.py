"""One judge's new requests: written to disk as they come, and submitted in jobs of the size that Vertex AI takes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from mizan_action.batch import rows as batch_rows
from mizan_action.batch.inbox import KEYS_FILE
from mizan_action.batch.prediction import BatchJob, BatchPrediction
from mizan_action.batch.receipts import Receipt
from mizan_action.batch.workspace import Workspace
from mizan_action.judges.protocol import Chat

_REQUESTS_FILE = "requests.jsonl"


@dataclass
class _Parcel:
    folder: Path
    stream: BinaryIO
    keys: list[bytes] = field(default_factory=list)

    def has_room(self, line: bytes) -> bool:
        return (
            len(self.keys) < batch_rows.REQUESTS_PER_JOB and self.stream.tell() + len(line) <= batch_rows.BYTES_PER_JOB
        )


class Outbox:
    def __init__(self, service: BatchPrediction, prefix: str, workspace: Workspace) -> None:
        self.keys: set[bytes] = set()
        self.jobs: dict[BatchJob, int] = {}
        """Submitted so far, each with its number of requests."""
        self._service, self._prefix, self._workspace = service, prefix, workspace
        self._parcels: list[_Parcel] = []

    async def add(self, key: bytes, chat: Chat) -> None:
        line = batch_rows.request_line(key, chat, await self._service.staged(chat))
        if not self._parcels or not self._parcels[-1].has_room(line):
            folder = self._workspace.scratch()
            stream = self._workspace.cleanup.enter_context((folder / _REQUESTS_FILE).open("wb"))
            self._parcels.append(_Parcel(folder, stream))
        self._parcels[-1].stream.write(line)
        self._parcels[-1].keys.append(key)
        self.keys.add(key)

    async def submit(self, earlier: Sequence[BatchJob]) -> None:
        """Two runs that know the same `earlier` jobs and lack the same replies choose one name, and so one job."""
        bucket = self._workspace.bucket
        for parcel in self._parcels:
            parcel.stream.close()
            (parcel.folder / KEYS_FILE).write_bytes(keys := b"".join(sorted(parcel.keys)))
            digest = hashlib.sha256(keys + " ".join(job.name for job in earlier).encode()).hexdigest()
            display_name = self._prefix + digest[:16]
            folder = f"{bucket.folder}/{display_name}"
            # The files go first: a run that is killed after the job is made has left all that the next one needs.
            for name in (KEYS_FILE, _REQUESTS_FILE):
                await bucket.upload(parcel.folder / name, f"{folder}/{name}")
            job = await self._service.create(display_name, f"{folder}/{_REQUESTS_FILE}", f"{folder}/output")
            self._workspace.receipts.write(Receipt(name=job.name, display_name=display_name, folder=folder))
            self.jobs[job] = len(parcel.keys)
