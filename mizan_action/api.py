"""The public API. It shows less than the pipeline has, because all of it must keep working."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mizan_action.calls.options import Caching, Limits
from mizan_action.pipeline import run as pipeline
from mizan_action.pipeline.checking import check
from mizan_action.pipeline.options import Revisions, RunOptions, Selection
from mizan_action.records.run import RunRecord
from mizan_action.sources import repository as sources
from mizan_action.support.errors import MizanError
from mizan_action.support.findings import Finding

__all__ = ["Finding", "MizanError", "Repository", "RunRecord", "load_repository", "run", "validate"]


@dataclass(frozen=True)
class Repository:
    """A folder of manifests, with the ids of those that load."""

    root: Path
    templates: tuple[str, ...]
    sets: tuple[str, ...]


def load_repository(folder: Path | str = ".") -> Repository:
    """Raises `MizanError` if there is no such folder."""
    loaded = sources.load_repository(folder)
    return Repository(loaded.root, tuple(loaded.templates), tuple(loaded.sets))


def validate(repository: Repository, *, base: str = "") -> list[Finding]:
    """What `mizan validate` reports, for the files as they are now."""
    return check(repository.root, base).findings


def run(
    repository: Repository,
    sets: Sequence[str] = (),
    *,
    base: str = "",
    model: str = "",
    tags: Sequence[str] = (),
    concurrency: int | None = None,
    cache: bool = True,
    max_calls: int | None = None,
    max_cost: float | None = None,
    out: Path | str | None = None,
) -> RunRecord:
    """What `mizan run` does, writing a run folder only if `out` is given. Raises `MizanError` where it exits 2.

    It runs an event loop of its own; from asynchronous code, call it through `asyncio.to_thread`.
    """
    options = RunOptions(
        root=repository.root,
        revisions=Revisions(base),
        selection=Selection(tuple(sets), tuple(tags), model),
        limits=Limits(concurrency, max_calls, max_cost),
        caching=Caching(cache),
        out=None if out is None else Path(out),
    )
    return pipeline.run(options)
