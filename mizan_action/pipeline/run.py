"""A run: prepare, judge, gate, and write the run folder."""

import hashlib
import time
from datetime import UTC, datetime

from mizan_action.gate.record import RunRecord, Shard
from mizan_action.gate.run_verdict import Acceptance, settle
from mizan_action.pipeline.base import template_changes
from mizan_action.pipeline.checking import Baseline, validated
from mizan_action.pipeline.judging import Judging, Progress
from mizan_action.pipeline.options import RunOptions
from mizan_action.pipeline.out_folder import compiling_meanwhile, finish_run_folder, start_run_folder
from mizan_action.pipeline.prepare import Prepared, Source, asker_for, prepared
from mizan_action.sources.revisions import head_commit
from mizan_action.version import __version__


def run(options: RunOptions, progress: Progress = lambda done, total: None, source: Source = validated) -> RunRecord:
    """Validation errors are a FAILED record. Raises `UsageError` if there is nothing to run."""
    started_at, started = datetime.now(UTC), time.monotonic()
    with prepared(options, source) as ready:
        asker, ledger = (
            asker_for(ready.repository.project, ready.plans, ready.cache, options),
            start_run_folder(options.out),
        )
        if options.batch:
            from mizan_action.pipeline.batch import judging_in_batches

            sets = judging_in_batches(ready, asker, ledger, options).run(progress)
        else:
            sets = Judging(ready, asker, ledger, refresh=options.refreshes).run(compiling_meanwhile(progress))
        record = RunRecord(
            verdict="PASSED",
            sets=sets,
            findings=ready.findings,
            notices=ledger.notices,
            tags=list(options.tags),
            calls=asker.spending.calls,
            cost=asker.spending.cost,
            judges=asker.spending.uses(),
            commit=options.revision or head_commit(options.root.resolve()),
            started_at=started_at.isoformat(timespec="seconds").replace("+00:00", "Z"),
            seconds=round(time.monotonic() - started, 3),
            mizan_version=__version__,
        )
        if ready.baseline:
            _add_base(record, ready.baseline, ready, options)
        if options.shard:
            record.shard = Shard(
                index=options.shard[0],
                count=options.shard[1],
                digest=work_digest(ready, record.commit),
                judgements=ledger.count,
                sets=list(options.sets),
                tags=list(options.tags),
                model=options.model,
                no_cache=not options.use_cache,
                refresh=options.refresh,
                accept_regression=options.acceptance == Acceptance(),
            )
        settle(record, sets_were_named=bool(options.sets), acceptance=options.acceptance)
        record.command = _command(options, record)
        finish_run_folder(record, options.out, ready.repository.root)
    return record


def _add_base(record: RunRecord, baseline: Baseline, ready: Prepared, options: RunOptions) -> None:
    record.base, record.loosened = baseline.base, baseline.loosened
    record.notices[:0] = baseline.notices
    if baseline.repository:
        record.templates = template_changes(baseline.repository, ready.repository)
        is_strict = options.enforce_loosening and baseline.repository.project.loosening == "fail"
        record.loosening_fails = is_strict and bool(record.loosened)


def work_digest(ready: Prepared, commit: str | None) -> str:
    """Equal for two runs only if they judge the same cases, by the same rules, against the same base."""
    digest = hashlib.sha256(repr([commit, ready.baseline and ready.baseline.base.commit]).encode())
    for plan in ready.plans:
        rules = [each.model_dump_json() for each in (plan.rules, *plan.member_rules)]
        digest.update(repr([rules, plan.evalset.value.spec.model_dump_json(), plan.defaults.values]).encode())
        for case in (each for each in plan.all_cases() if plan.takes(each.tags)):
            digest.update(repr([case.id, case.values, case.labels, case.tags, case.must_pass, case.metric]).encode())
    return digest.hexdigest()


def _command(options: RunOptions, record: RunRecord) -> list[str]:
    base = ["--base", record.base.commit or record.base.ref] if record.base else []
    if options.validate_only or not any(result.cases for result in record.sets):
        return ["mizan", "validate", *base]
    tags = [word for tag in options.tags for word in ("--tag", tag)]
    model = ["--model", options.model] if options.model else []
    switches = [*([] if options.use_cache else ["--no-cache"]), *(["--batch"] if options.batch else [])]
    switches += ["--accept-regression"] if record.accepted else []
    return [*(options.command or ("mizan", "run", *options.sets)), *base, *model, *tags, *switches]
