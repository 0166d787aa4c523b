"""Where a run keeps what belongs to its batch jobs."""

import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from mizan_action.batch.prediction import StagingBucket
from mizan_action.batch.receipts import Receipts
from mizan_action.calls.cache import Cache


@dataclass(frozen=True)
class Workspace:
    bucket: StagingBucket
    receipts: Receipts
    cleanup: ExitStack
    """Removes the scratch folders and closes the files when the run ends."""

    def scratch(self) -> Path:
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mizan-batch-")))

    def cache(self, folder: Path) -> Cache:
        return self.cleanup.enter_context(closing(Cache(folder)))
