"""The steps before any judge is called: load, validate, choose the sets, and plan them against the base."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mizan_action.errors import UsageError
from mizan_action.findings import did_you_mean, has_errors
from mizan_action.judges.backends import Judges
from mizan_action.manifests.evalset import EvalSet
from mizan_action.manifests.loader import Loaded
from mizan_action.manifests.project import Project
from mizan_action.pipeline.base import compare_with
from mizan_action.pipeline.checking import Validated, validated
from mizan_action.pipeline.options import DEFAULT_CONCURRENCY, RunOptions
from mizan_action.runner.asker import Asker
from mizan_action.runner.cache import Cache
from mizan_action.runner.plan import SetPlan, plan_set
from mizan_action.runner.sides import Sides
from mizan_action.runner.spending import Spending
from mizan_action.settings import load_settings
from mizan_action.sources.repository import Repository

Source = Callable[[RunOptions], AbstractContextManager[Validated]]
"""Gives a run its manifests."""

_NO_JUDGE = "no judge is named. Set defaultModel in mizan.yaml ('local' is the embedded one), or the model input"


@dataclass
class Prepared(Validated):
    judges: Judges
    cache: Cache
    sides: Sides
    plans: list[SetPlan] = field(default_factory=list)
    """Empty if validation failed, or was all that was asked."""


def asker_for(project: Project, plans: Sequence[SetPlan], cache: Cache, options: RunOptions) -> Asker:
    """Raises `UsageError` if a cost limit is set where the cost cannot be known."""
    spending = Spending(
        project.prices,
        project.max_calls if options.max_calls is None else options.max_calls,
        project.max_cost if options.max_cost is None else options.max_cost,
    )
    if options.shard and options.shared_budget:
        spending.divide(options.shard[1])
    members = (member for plan in plans if plan.runs for member in plan.members if not member.rules.skipped)
    for judge, bound in ((member.judge, member.bound) for member in members):
        if spending.max_cost is not None and judge and bound and (reason := spending.unknown_cost(judge, bound.metric)):
            raise UsageError(f"A cost limit cannot be held: {reason} Or drop the cost limit and use --max-calls.")
    return Asker(cache, spending, options.concurrency or project.concurrency or DEFAULT_CONCURRENCY)


@contextmanager
def prepared(options: RunOptions, source: Source = validated) -> Iterator[Prepared]:
    """Raises `UsageError` if there is nothing to run."""
    with source(options) as checked:
        repository, baseline = checked.repository, checked.baseline
        if not repository.manifest_count:
            raise UsageError(" ".join(f"{each.message} {each.fix}".strip() for each in checked.findings))
        judges, plans = Judges(load_settings(options.settings), batch=options.batch), []
        sides = Sides(repository.root, baseline.base.commit if baseline else None, judges)
        if not has_errors(checked.findings):
            plans = [
                plan_set(repository, each, judges, options.model, options.tags) for each in _chosen(repository, options)
            ]
            _require_cases(plans, options)
            for plan in plans:
                plan.shard = options.shard
                _admit(plan, sides, options)
            if baseline:
                compare_with(baseline, repository, plans, judges, sides, options)
        plans = [] if options.validate_only else plans
        with _cache(judges.settings.path("cache-dir") if options.use_cache and plans else None, options) as cache:
            yield Prepared(repository, checked.findings, baseline, judges, cache, sides, plans)


@contextmanager
def _cache(folder: Path | None, options: RunOptions) -> Iterator[Cache]:
    with closing(Cache(folder)) as cache:
        if folder and options.new_replies:
            with closing(Cache(options.new_replies, older=cache)) as newer:
                yield newer
        else:
            yield cache


def _chosen(repository: Repository, options: RunOptions) -> list[Loaded[EvalSet]]:
    if options.validate_only and not options.base:
        return []
    named = [find_set(repository, name) for name in options.sets]
    return list({each.value.id: each for each in named or repository.sets.values()}.values())


def find_set(repository: Repository, name: str) -> Loaded[EvalSet]:
    """By id, or by the path of its file from here or from the repository's root."""
    if name in repository.sets:
        return repository.sets[name]
    paths = {Path(name).resolve(), (repository.root / name).resolve()}
    if found := next((each for each in repository.sets.values() if each.path in paths), None):
        return found
    known = f"The sets are: {', '.join(list(repository.sets)[:20])}." if repository.sets else "There are none."
    raise UsageError(f"'{name}' is no eval set of this repository. {did_you_mean(name, repository.sets, known)}")


def _require_cases(plans: list[SetPlan], options: RunOptions) -> None:
    if options.validate_only or any(plan.runs for plan in plans):
        return
    if options.tags and any(plan.evalset.value.spec.cases is not None for plan in plans):
        raise UsageError(f"No case or set has the tag {' or '.join(options.tags)}.")
    if not options.unattended:
        raise UsageError("There are no cases to judge. Name them under spec.cases in an eval set; see 'mizan init'.")


def _admit(plan: SetPlan, sides: Sides, options: RunOptions) -> None:
    """Hold back, or skip, what may not or cannot run here."""
    if not plan.runs:
        return
    if options.validate_only:
        plan.held_back = True
        return
    if plan.evalset.value.spec.target and not options.allow_targets:
        plan.held_back = True
        plan.rules.blocked.append("The set has a target, and targets are refused for a pull request's manifests here.")
        return
    sides.add_head(plan)
    if options.skip_without_credentials and plan.answerer and (lack := plan.answerer.missing_credentials()):
        plan.rules.skipped = f"Not judged: its target cannot run, because {lack}."
        return
    for member in plan.members:
        unnamed = options.unattended and member.fell_to_local
        if unnamed:
            member.rules.model, member.rules.skipped = None, _NO_JUDGE
        if unnamed and not options.skip_without_credentials:
            plan.rules.blocked.append(f"{member.rules.metric} was not judged: {_NO_JUDGE}.")
        elif member.judge and options.skip_without_credentials and not unnamed:
            member.rules.skipped = member.judge.missing_credentials()
    if all(member.rules.skipped for member in plan.members):
        plan.held_back = True
