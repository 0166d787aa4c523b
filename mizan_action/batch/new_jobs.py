"""One judge's new requests: written to disk as they come, and submitted in jobs of the size that Vertex AI takes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from mizan_action.batch import rows as batch_rows
from mizan_action.batch.earlier_jobs import KEYS_FILE
from mizan_action.batch.job import BatchJob
from mizan_action.batch.prediction import BatchPrediction
from mizan_action.batch.receipts import Receipt
from mizan_action.batch.workspace import Workspace
from mizan_action.judges.protocol import Chat

_REQUESTS_FILE = "requests.jsonl"


@dataclass
class _JobInput:
    folder: Path
    stream: BinaryIO
    keys: list[bytes] = field(default_factory=list)

    def has_room(self, line: bytes) -> bool:
        return (
            len(self.keys) < batch_rows.REQUESTS_PER_JOB and self.stream.tell() + len(line) <= batch_rows.BYTES_PER_JOB
        )


class NewJobs:
    def __init__(self, service: BatchPrediction, prefix: str, workspace: Workspace) -> None:
        self.keys: set[bytes] = set()
        self.jobs: dict[BatchJob, int] = {}
        """Submitted so far, each with its number of requests."""
        self._service, self._prefix, self._workspace = service, prefix, workspace
        self._inputs: list[_JobInput] = []

    async def add(self, key: bytes, chat: Chat) -> None:
        line = batch_rows.request_line(key, chat, await self._service.staged(chat))
        if not self._inputs or not self._inputs[-1].has_room(line):
            folder = self._workspace.scratch()
            stream = self._workspace.cleanup.enter_context((folder / _REQUESTS_FILE).open("wb"))
            self._inputs.append(_JobInput(folder, stream))
        self._inputs[-1].stream.write(line)
        self._inputs[-1].keys.append(key)
        self.keys.add(key)

    async def submit(self, earlier: Sequence[BatchJob]) -> None:
        """Creates the jobs. Two runs with the same `earlier` jobs and requests choose one name, and so share a job."""
        bucket = self._workspace.bucket
        for job_input in self._inputs:
            job_input.stream.close()
            (job_input.folder / KEYS_FILE).write_bytes(keys := b"".join(sorted(job_input.keys)))
            digest = hashlib.sha256(keys + " ".join(job.name for job in earlier).encode()).hexdigest()
            display_name = self._prefix + digest[:16]
            folder = f"{bucket.folder}/{display_name}"
            # The files go first: a run that is killed after the job is made has left all that the next one needs.
            for name in (KEYS_FILE, _REQUESTS_FILE):
                await bucket.upload(job_input.folder / name, f"{folder}/{name}")
            job = await self._service.create(display_name, f"{folder}/{_REQUESTS_FILE}", f"{folder}/output")
            self._workspace.receipts.write(Receipt(name=job.name, display_name=display_name, folder=folder))
            self.jobs[job] = len(job_input.keys)
