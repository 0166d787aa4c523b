"""An eval set applied to one set of fields, a member at a time."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from mizan_action.cases.case import Case
from mizan_action.cases.reader import read_defaults
from mizan_action.evals.flag_fields import fitted_fields
from mizan_action.evals.lookup import Templates
from mizan_action.evals.single import choose_for, evaluate, then_close
from mizan_action.evals.single_scorecard import MemberRun, SetRun
from mizan_action.evals.single_set_file import open_set
from mizan_action.judges.backends import Judges
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import JudgeError
from mizan_action.manifests.evalset import EvalSet
from mizan_action.manifests.loader import Loaded
from mizan_action.metrics.base import Fields, MetricError
from mizan_action.metrics.binding import BoundMember, Defaults, bind_member, media_columns, member_options
from mizan_action.metrics.kinds import metric_for
from mizan_action.support.errors import MizanError
from mizan_action.support.findings import Unreadable
from mizan_action.support.settings import Settings


def judge_set_once(name: str, given: Fields, settings: Settings, model: str = "", *, fail_fast: bool = False) -> SetRun:
    """A fault of the set or of the fields raises `MizanError` before any judge is called."""
    started_at, started = datetime.now(UTC), time.monotonic()
    evalset, root = open_set(name, settings)
    templates, judges = Templates(settings, [root, Path()]), Judges(settings)
    members = [_resolve(evalset, index, templates, judges, model) for index in range(len(evalset.value.spec.members))]
    bound = [member.bound for member in members if member.bound]
    defaults = Defaults(read_defaults(evalset, root, media_columns(bound)), evalset.path.parent)
    _check_inputs(given, members)

    async def judge_members() -> None:
        halted = False
        for member in members:
            if halted:
                member.status, member.error = "Skipped", ""
            elif member.bound:
                try:
                    fields = _fields(member.bound, given, Case("", evalset.at(), root), defaults)
                    member.evaluated = await evaluate(member.judge, member.bound.metric, fields)
                except (MizanError, JudgeError) as error:
                    member.status, member.error = "Errored", str(error)
            halted = fail_fast and member.status != "OK"

    then_close(judges, judge_members)
    return SetRun(evalset.value, members, started_at, time.monotonic() - started)


def _resolve(evalset: Loaded[EvalSet], index: int, templates: Templates, judges: Judges, model: str) -> MemberRun:
    spec = evalset.value.spec
    member, place = spec.members[index], evalset.at("spec", "members", index)
    try:
        found = templates.find(member.metric)
        if found is None:
            return MemberRun(member, "Missing", f"registry: template not found.{templates.unread()}".removesuffix("."))
    except Unreadable as error:
        return MemberRun(member, "Errored", str(error))
    by_set = member.model or spec.model
    chosen = choose_for(found.template, judges.settings, templates.default_model, flag=model, by_set=by_set)
    judge = judges.get(chosen.name) if chosen else None
    options = replace(member_options(member), engine=judge.engine if judge else "structured")
    try:
        metric_for(found.template, replace(options, detail=False, select=""))
    except MetricError as error:
        return MemberRun(member, "Errored", str(error))
    try:
        bound = bind_member(spec, member, found.template, options)
        if bound.metric.verdict_type.name == "object" and (member.counted or member.threshold is not None):
            raise MetricError(f"{member.metric} gives an object, so it has no score. Add 'select'.")
        if spec.aggregation.normalize and bound.counted and not bound.metric.scale:
            raise MetricError(f"'normalize' needs a scale for {member.metric}. Give the member or its template one.")
    except MetricError as error:
        raise Unreadable(place.error("member-option", str(error))) from None
    return MemberRun(member, "OK", bound=bound, judge=judge)


def _inputs(bound: BoundMember, given: Fields) -> dict[str, str]:
    """For each placeholder that is supplied, the input that fills it."""
    inputs = {}
    for name, columns in bound.columns.items():
        supplied = [column for column in columns if column in given]
        # The placeholder's own name comes last, and yields to an alias.
        if len(aliases := [column for column in supplied if column != name]) > 1:
            raise MizanError(f"{' and '.join(aliases)} both fill {{{{{name}}}}} of {bound.spec.metric}. Give one.")
        if supplied:
            inputs[name] = supplied[0]
    return inputs


def _check_inputs(given: Fields, members: Sequence[MemberRun]) -> None:
    bound = [member.bound for member in members if member.bound]
    used = {column for each in bound for column in _inputs(each, given).values()}
    # What a broken template would have read is unknown.
    if bound and given.keys() - used and not any(member.status == "Errored" for member in members):
        known = dict.fromkeys(column for each in bound for columns in each.columns.values() for column in columns)
        raise MizanError(
            f"The inputs [{' '.join(name for name in given if name not in used)}] are not referenced by any member "
            f"placeholder or bind mapping. The members read: {', '.join(known)}."
        )


def _fields(bound: BoundMember, given: Fields, blank: Case, defaults: Defaults) -> Fields:
    fields = {name: given[column] for name, column in _inputs(bound, given).items()}
    defaulted = {
        name: columns
        for name, columns in bound.columns.items()
        if name not in fields and not defaults.values.keys().isdisjoint(columns)
    }
    fields |= replace(bound, columns=defaulted).fields(blank, defaults, blank.folder)
    # Media is named to the judge by its placeholder, not by the input that filled it.
    named = {name: replace(value, name=name) if isinstance(value, Media) else value for name, value in fields.items()}
    return fitted_fields(bound.metric, named)
