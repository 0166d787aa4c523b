"""One template applied to one set of fields, afresh."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from mizan_action.calls.cache import Cache
from mizan_action.calls.caller import Caller
from mizan_action.calls.options import DEFAULT_CONCURRENCY
from mizan_action.calls.spending import Spending
from mizan_action.evals.flag_fields import fitted_fields
from mizan_action.evals.lookup import Templates
from mizan_action.judges.backends import Chosen, Judges, choose_judge
from mizan_action.judges.protocol import Destination, Judge, JudgeError
from mizan_action.manifests.base import Scale
from mizan_action.manifests.model_names import parse_judge_name
from mizan_action.manifests.template import MetricTemplate
from mizan_action.metrics.base import Fields, Metric, Options, Verdict
from mizan_action.metrics.kinds import COMPUTED_KINDS, metric_for
from mizan_action.metrics.rubric import RubricDetail
from mizan_action.records.run import JudgeUse
from mizan_action.support.errors import MizanError
from mizan_action.support.settings import Settings

log = logging.getLogger("mizan")
T = TypeVar("T")

_ENGINES = ("vertex", "genai", "local")


@dataclass(frozen=True)
class Evaluated:
    metric: Metric
    fields: Fields
    verdict: Verdict
    seconds: float
    thinking_tokens: int = 0
    """The part of `use.output_tokens` that was thinking."""
    use: JudgeUse | None = None
    chosen: Chosen | None = None
    destination: Destination | None = None
    """The last three are None if the template needs no judge."""


def judge_once(
    template: MetricTemplate,
    fields: Fields,
    settings: Settings,
    model: str = "",
    options: Options | None = None,
    *,
    engine: str = "",
    announce: bool = False,
) -> Evaluated:
    """Raises `MizanError` where a run would record an error. `announce` logs the pre-flight line."""
    judges, options, judge = Judges(settings), options or Options(), None
    chosen = choose_for(template, settings, Templates(settings).default_model, flag=model)
    if chosen:
        judge = judges.get(chosen.name)
        options = replace(options, engine="structured" if engine == "genai" else judge.engine)
    _check_engine(engine, template, chosen)
    metric = metric_for(template, options)
    fields = fitted_fields(metric, fields)
    if options.scale and not isinstance(metric, RubricDetail):
        log.warning("--rubric-scale has no effect without --rubric-detail")
        metric = metric_for(template, replace(options, scale=None))
    try:
        if announce:
            log.info("%s", _preflight(template, _destination(judge, metric, fields)))
        evaluated = then_close(judges, lambda: evaluate(judge, metric, fields))
    except JudgeError as error:
        raise MizanError(str(error)) from None
    # Asked again, because a call can teach the judge another route.
    return replace(evaluated, chosen=chosen, destination=_destination(judge, metric, fields))


def choose_for(
    template: MetricTemplate, settings: Settings, project_default: Callable[[], str], *, flag: str, by_set: str = ""
) -> Chosen | None:
    """None if the template needs no judge. mizan.yaml is read only if nothing before it names one."""
    if template.spec.kind in COMPUTED_KINDS:
        return None
    chosen = choose_judge(settings, flag=flag, by_set=by_set, by_template=template.spec.autorater.model)
    return choose_judge(settings, by_project=project_default()) if chosen.source == "builtin" else chosen


def then_close(judges: Judges, work: Callable[[], Awaitable[T]]) -> T:
    async def run() -> T:
        try:
            return await work()
        finally:
            await judges.close()

    return asyncio.run(run())


async def evaluate(judge: Judge | None, metric: Metric, fields: Fields) -> Evaluated:
    """Raises `JudgeError` or `MizanError`."""
    caller, started = Caller(Cache(), Spending(), DEFAULT_CONCURRENCY), time.monotonic()
    verdict = await caller.verdict(judge, metric, fields)
    if judge:
        verdict = await caller.explained(judge, metric, fields, verdict)
    verdict = replace(verdict, warnings=(*verdict.warnings, *_cautions(metric, verdict)))
    evaluated = Evaluated(metric, fields, verdict, time.monotonic() - started)
    account = caller.spending.account(judge) if judge else None
    return replace(evaluated, thinking_tokens=account.thinking_tokens, use=account.use()) if account else evaluated


def rubric_options(detail: bool, scale: str = "") -> Options:
    """From --rubric-detail and --rubric-scale."""
    if not scale:
        return Options(detail=detail)
    bounds = re.fullmatch(r"\s*(\d{1,9})\s*-\s*(\d{1,9})\s*", scale, re.ASCII)
    if not bounds or int(bounds[1]) >= int(bounds[2]):
        raise MizanError(f"--rubric-scale '{scale}' is not MIN-MAX in whole numbers with 0 <= MIN < MAX, such as 1-5.")
    return Options(detail=detail, scale=Scale(min=int(bounds[1]), max=int(bounds[2])))


def _check_engine(engine: str, template: MetricTemplate, chosen: Chosen | None) -> None:
    kind = template.spec.kind
    if engine in ("diffusion", "diffgemma"):
        raise MizanError(
            "The DiffusionGemma engine is not offered. "
            "To judge on a server of your own, set OPENAI_BASE_URL and use --model openai:<id>."
        )
    if engine and engine not in _ENGINES:
        raise MizanError(f"unknown engine '{engine}'. Use one of {', '.join(_ENGINES)}.")
    if engine == "local" and chosen:
        raise MizanError(f"--engine local cannot run a {kind} template. For the embedded judge, use --model local.")
    if engine == "genai" and kind in ("prebuilt", "computation"):
        raise MizanError(f"--engine genai cannot run a {kind} template. Leave the flag out.")
    if engine == "vertex" and kind == "computation":
        raise MizanError("A computation is always done on this machine, never on Vertex. Leave --engine out.")
    if engine == "vertex" and chosen and parse_judge_name(chosen.name).backend != "vertex":
        raise MizanError(f"--engine vertex needs a Vertex model, but the judge is {chosen.name}. Name one in --model.")


def _destination(judge: Judge | None, metric: Metric, fields: Fields) -> Destination | None:
    return judge.destination(metric.requests(fields)[0]) if judge else None


def _preflight(template: MetricTemplate, to: Destination | None) -> str:
    if to is None:
        return f"{template.spec.kind}: no autorater (computed on this machine)"
    places = [("project", to.project, to.project_source), ("location", to.location, to.location_source)]
    where = "".join(f"{name}={value} (src={source}) " for name, value, source in places if value)
    return f"autorater → {where}model={to.model} (path={to.path})"


def _cautions(metric: Metric, verdict: Verdict) -> list[str]:
    spec, cautions = metric.spec, []
    if verdict.order_consistent is not None:
        cautions.append("pairwise flip is enabled: both orders were judged, and the Choice is a TIE if they disagree.")
    declared = spec.rubric_detail and spec.rubric_detail.scale
    if isinstance(metric, RubricDetail) and declared and not metric.declared_scale:
        cautions.append(f"rubricDetail.scale {declared.min}-{declared.max} is not usable, so 1-5 was used.")
    return cautions
