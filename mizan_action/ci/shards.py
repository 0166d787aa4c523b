"""The three jobs of a sharded workflow: plan how many shards, judge one, and merge them all."""

import json
import logging
import math
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from mizan_action.calls.cache import CACHE_FILE, Cache
from mizan_action.ci.github.job import set_outputs
from mizan_action.pipeline.forecast import forecast
from mizan_action.pipeline.merge import merge
from mizan_action.pipeline.options import RunOptions
from mizan_action.pipeline.run import run
from mizan_action.records.run import RunRecord
from mizan_action.support.errors import UsageError
from mizan_action.support.settings import load_settings
from mizan_action.support.text import counted

CALLS_PER_SHARD = 5_000

log = logging.getLogger("mizan")


@dataclass(frozen=True)
class Sharding:
    """This job's part in a sharded workflow. With none set, the job judges the whole run."""

    plan_at_most: int | None = None
    calls_per_shard: int | None = None
    shard: tuple[int, int] | None = None
    merge_from: Path | None = None

    def __post_init__(self) -> None:
        if sum(part is not None for part in (self.plan_at_most, self.shard, self.merge_from)) > 1:
            raise UsageError("A job plans the shards, judges one, or merges them. Give each of these its own job.")


def plan_shards(options: RunOptions, at_most: int, calls_per_shard: int | None) -> None:
    """Outputs the shards to run. There are none if one job will do, or if validation fails and needs a scorecard."""
    if options.batching.on:
        raise UsageError("A batch run needs no shards, since Vertex AI does the judging. Use the Action in one job.")
    work = forecast(options)
    calls = work.calls.made + work.target_calls
    count = min(math.ceil(calls / (calls_per_shard or CALLS_PER_SHARD)), at_most)
    shards = [f"{index}/{count}" for index in range(1, count + 1)] if count > 1 else []
    log.info("%s to make: %s.", counted(calls, "call"), f"{count} shards" if shards else "no shards are needed")
    set_outputs({"shards": json.dumps(shards), "shard-count": str(count) if shards else ""})


def run_shard(options: RunOptions, shard: tuple[int, int]) -> RunRecord:
    """Judges one shard. Its new replies also go into its run folder, from which the merge collects them."""
    caching = replace(options.caching, new_replies=options.out and options.out / "cache")
    selection, limits = replace(options.selection, shard=shard), replace(options.limits, shared=True)
    return run(replace(options, selection=selection, limits=limits, caching=caching))


def merge_shards(options: RunOptions, folder: Path) -> RunRecord:
    """Merges the shards' results, and gathers all their replies, even an unfinished shard's, into one cache."""
    if files := sorted(folder.rglob(CACHE_FILE)):
        with closing(Cache(load_settings().path("cache-dir"))) as cache:
            for file in files:
                cache.absorb(file)
    return merge([folder], replace(options, limits=replace(options.limits, shared=True)))
