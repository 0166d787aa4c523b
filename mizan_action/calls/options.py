"""What a command can ask of its calls: how many, at what cost, and from which cache."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_CONCURRENCY = 16


@dataclass(frozen=True)
class Limits:
    """The limits on a run's calls. Where one is None, mizan.yaml decides."""

    concurrency: int | None = None
    max_calls: int | None = None
    max_cost: float | None = None
    shared: bool = False
    """The limits are the whole run's: a shard gets an equal part of them, and the merge what the shards left."""


@dataclass(frozen=True)
class Caching:
    on: bool = True
    refresh: bool = False
    """Answer and judge the head's failing cases afresh."""
    new_replies: Path | None = None
    """The cache is only read, and what is new goes into this folder."""

    @property
    def refreshes(self) -> bool:
        """With no cache every answer is new already, and a second one would only be a second chance."""
        return self.refresh and self.on
