"""What a caller can ask of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mizan_action.errors import UsageError
from mizan_action.gate.run_verdict import Acceptance

DEFAULT_CONCURRENCY = 16
MOST_SHARDS = 256  # The most jobs in a GitHub Actions matrix.


def parse_shard(text: str) -> tuple[int, int] | None:
    """`2/4` as (2, 4); nothing as None."""
    if not text:
        return None
    index, _, count = (part.strip() for part in text.partition("/"))
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count) <= MOST_SHARDS):
        raise UsageError(f"A shard is I/N with 1 <= I <= N <= {MOST_SHARDS}, such as 1/4, not '{text}'.")
    return int(index), int(count)


@dataclass(frozen=True)
class RunOptions:
    root: Path = Path()
    sets: tuple[str, ...] = ()
    """Ids or paths. Empty means every set."""
    tags: tuple[str, ...] = ()
    model: str = ""
    concurrency: int | None = None
    use_cache: bool = True
    refresh: bool = False
    """Answer and judge the head's failing cases afresh."""
    acceptance: Acceptance | None = None
    max_calls: int | None = None
    max_cost: float | None = None
    shard: tuple[int, int] | None = None
    """Judge only this part, counted from 1, of that many."""
    shared_budget: bool = False
    """The limits are the whole run's: a shard gets an equal part of them, and the merge what the shards left."""
    new_replies: Path | None = None
    """The cache is only read, and what is new goes into this folder."""
    batch: bool = False
    """Leave the Vertex AI judges' calls to batch prediction."""
    batch_ahead: bool = False
    """For a run that judges afresh on a schedule: having collected the last run's jobs, submit the next run's."""
    batch_name: str = ""
    """Tells this run's unfinished work from that of others that share the bucket. By default, the root does."""
    out: Path | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    """The user's configuration, as far as flags override it."""
    command: tuple[str, ...] = ()
    """How the scorecard's command to reproduce the run begins, if not with `mizan run` and the sets."""
    validate_only: bool = False
    base: str = ""
    """A ref or commit, whose merge base with the head is compared against."""
    exact_base: bool = False
    """Compare against `base` itself, fetching it if need be."""
    revision: str = ""
    """Judge this commit's manifests, as untrusted data, instead of the working tree's."""
    unattended: bool = False
    """Never fall to the embedded judge unnamed, and let a repository with no cases pass on validation."""
    skip_without_credentials: bool = False
    allow_targets: bool = True
    enforce_loosening: bool = False
    """Fail on a loosened gate if the base says `loosening: fail`."""

    @property
    def refreshes(self) -> bool:
        """With no cache every answer is new already, and a second one would only be a second chance."""
        return self.refresh and self.use_cache

    def __post_init__(self) -> None:
        if self.batch and self.shard:
            raise UsageError("A run with --batch needs no shards, since Vertex AI does the judging. Leave one out.")
