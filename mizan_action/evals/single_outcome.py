"""A single evaluation in the original Mizan's terms: as it is printed, and as it is stored."""

import logging
from typing import Any

from mizan_action.evals.single import Evaluated
from mizan_action.metrics.base import Metric
from mizan_action.metrics.rubric import RubricDetail
from mizan_action.results.record import (
    Autorater,
    Outcome,
    Result,
    RubricRef,
    TokenUsage,
    invocation_of,
    stored_inputs,
    template_ref,
)
from mizan_action.results.store import ResultsStore
from mizan_action.support.errors import MizanError
from mizan_action.support.settings import Settings

log = logging.getLogger("mizan")


def outcome_of(evaluated: Evaluated) -> Outcome:
    """The score is the judge's own, not turned by `better: low`."""
    verdict, kind, use = evaluated.verdict, evaluated.metric.spec.kind, evaluated.use
    value, tokens = verdict.value, None
    if use and use.input_tokens is not None and use.output_tokens is not None:
        tokens = TokenUsage(
            prompt_tokens=use.input_tokens,
            candidates_tokens=use.output_tokens - evaluated.thinking_tokens,
            total_tokens=use.input_tokens + use.output_tokens,
        )
    return Outcome(
        score=None if value is None or isinstance(value, str) else float(value),
        passed=bool(value) if kind == "boul" else verdict.passed,
        selection=str(value) if kind == "choice" else None,
        pairwise_choice=value if isinstance(value, str) and kind != "choice" else None,
        explanation=None if kind == "custom_schema" else verdict.explanation or None,
        custom_output=verdict.output,
        rubric_detail=isinstance(evaluated.metric, RubricDetail) or None,
        warnings=list(verdict.warnings) or None,
        duration_ns=round(evaluated.seconds * 1e9),
        token_usage=tokens,
    )


def evaluation_json(evaluated: Evaluated | None) -> dict[str, Any]:
    """None gives the empty result of a set's member that has none."""
    outcome, verdict = (outcome_of(evaluated), evaluated.verdict) if evaluated else (Outcome(), None)
    thinking = evaluated.thinking_tokens if evaluated else 0
    tokens = outcome.token_usage and {**outcome.token_usage.model_dump(), "thoughts_tokens": thinking}
    return {
        "Score": outcome.score,
        **_present(passed=outcome.passed, confidence=verdict and verdict.confidence),
        **_present(choice_selection=outcome.selection),
        "PairwiseChoice": outcome.pairwise_choice or "",
        "Explanation": outcome.explanation or "",
        "RawOutput": [verdict.raw] if verdict and verdict.raw else None,
        "CustomOutput": outcome.custom_output,
        **_present(rubric_detail=outcome.rubric_detail, warnings=outcome.warnings),
        "Stats": {"duration_ns": outcome.duration_ns, **_present(token_usage=tokens)},
    }


def _present(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def store_evaluation(
    evaluated: Evaluated, settings: Settings, *, command: str, source: str, host_label: bool = True
) -> None:
    """A store that cannot be written only warns, because the judgement has been paid for."""
    invocation = invocation_of(command, settings, host_label=host_label)
    if evaluated.destination and evaluated.destination.project:
        invocation.project_id, invocation.location = evaluated.destination.project, settings["location"]
    try:
        result = Result(
            invocation=invocation,
            template=template_ref(evaluated.metric.template, source),
            autorater=_autorater(evaluated),
            rubric=_rubric(evaluated.metric),
            inputs=stored_inputs(evaluated.fields, settings["results-retention"]),
            outcome=outcome_of(evaluated),
        )
        ResultsStore(settings).add([result])
    except (MizanError, OSError) as error:
        log.warning("results store unavailable, result not persisted: %s", error)


def _autorater(evaluated: Evaluated) -> Autorater:
    spec, chosen, destination = evaluated.metric.spec, evaluated.chosen, evaluated.destination
    if not (chosen and destination):
        return Autorater()
    return Autorater(
        model=chosen.name,
        sampling_count=spec.autorater.sampling_count,
        flip_enabled=spec.kind == "pairwise" and spec.flips,
        effective_host=destination.host or destination.path,
        location=destination.location,
        model_source=chosen.source,
    )


def _rubric(metric: Metric) -> RubricRef | None:
    if not (metric.spec.rubric_groups and metric.spec.kind in ("rubric", "score")):
        return None
    rubric = RubricRef(method="authored", detail_mode=isinstance(metric, RubricDetail))
    if scale := metric.scale:
        rubric.scale_min, rubric.scale_max = scale.min, scale.max
    if provenance := metric.spec.rubric_provenance:
        rubric.method = provenance.method or rubric.method
        rubric.generator_model, rubric.recipe = provenance.generator_model or None, provenance.recipe or None
        rubric.origins = sorted({item.origin for item in provenance.rubric_meta if item.origin}) or None
    return rubric
