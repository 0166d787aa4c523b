"""Results as the rows of the tables that `mizan eval` and `mizan results` print."""

import json
from collections.abc import Sequence
from typing import Any

from mizan_action.metrics.kinds import KINDS
from mizan_action.results.record import SINGLE, Outcome, Result, RubricRef, StoredInput
from mizan_action.support.text import one_line, shortened

_FIGURES = ("mean", "min", "max", "stddev")


def listed_row(result: Result) -> list[str]:
    outcome = result.outcome
    said = one_line(outcome.pairwise_choice or outcome.selection or "-", 40)
    return [
        result.run_id,
        _to_seconds(result.run_at),
        _versioned(result.template.id, result.template.version),
        (said if outcome.score is None else number(outcome.score)) + ("" if result.run_kind == SINGLE else " (mean)"),
        result.autorater.model or "-",
    ]


def summary_table(groups: Sequence[dict[str, Any]], *, has_threshold: bool) -> tuple[list[str], list[list[object]]]:
    """The headings and the rows of `results summary`."""
    headings, rows = ["METRIC", "N", "UNSCORED", *map(str.upper, _FIGURES)], []
    for group in groups:
        row = [_versioned(group["template_id"], group.get("template_version", "")), group["n"], group["n_unscored"]]
        row += [two_decimals(group.get(name)) for name in _FIGURES]
        if has_threshold:
            counts = group.get("threshold")
            row += [counts["pass"], counts["fail"], f"{counts['pass_rate']:.0%}"] if counts else ["-"] * 3
        rows.append(row)
    return headings + (["PASS", "FAIL", "PASS RATE"] if has_threshold else []), rows


def provenance(result: Result) -> dict[str, str]:
    template, judge = result.template, result.autorater
    judged = {
        "Autorater ModelSource": judge.model_source,
        "Autorater EffectiveHost": judge.effective_host,
        "Autorater Location": judge.location,
        "Autorater SamplingCount": str(judge.sampling_count),
        "Autorater FlipEnabled": str(judge.flip_enabled).lower(),
    }
    return {
        "Run ID": result.run_id,
        "Run At": _to_seconds(result.run_at),
        "Command": result.invocation.command,
        "Project": result.invocation.project_id,
        "Host": result.invocation.host_label,
        "Actor": result.invocation.actor,
        "Mizan": f"{result.mizan.version} ({result.mizan.commit})",
        "Template ID": template.id,
        "Template Version": template.version,
        "Template ContentHash": template.content_hash,
        "Template Kind": template.kind,
        "Template Source": template.source,
        "Autorater Model": judge.model,
        # A run's mean records only the judge's name.
        **(judged if judge.model_source else {}),
        **(_rubric(result.rubric) if result.rubric else {}),
    }


def _rubric(rubric: RubricRef) -> dict[str, str]:
    return {
        "Rubric Method": rubric.method,
        "Rubric GeneratorModel": rubric.generator_model or "",
        "Rubric Recipe": rubric.recipe or "",
        "Rubric Origins": ", ".join(rubric.origins or ()),
        "Rubric Scale": "(not recorded)" if rubric.scale_max is None else f"{rubric.scale_min:g}-{rubric.scale_max:g}",
        "Rubric DetailMode": str(rubric.detail_mode).lower(),
    }


def input_row(stored: StoredInput) -> list[str]:
    value = stored.uri or one_line(stored.inline or "-", 200)
    return [stored.field, stored.modality, stored.mode, shortened(stored.content_hash, 17), value]


def verdict_rows(outcome: Outcome, kind: str, confidence: float | None) -> list[tuple[str, str]]:
    sure = "" if confidence is None else f" (confidence={confidence:.2f})"
    verdicts = {
        "Passed": None if outcome.passed is None else f"{'PASS' if outcome.passed else 'FAIL'}{sure}",
        "Selection": outcome.selection,
        "Score": None if outcome.score is None else number(outcome.score),
        "Choice": outcome.pairwise_choice,
    }
    rows = [(name, text) for name, text in verdicts.items() if text is not None] or [("Score", "(none)")]
    output = (outcome.custom_output or {}) if kind in KINDS and KINDS[kind].shows_output else {}
    further = [(f"CustomOutput[{key}]", _shown(value)) for key, value in sorted(output.items())]
    return [*rows, ("Explanation", outcome.explanation or ""), *further]


def stats_rows(outcome: Outcome) -> list[tuple[str, str]]:
    milliseconds, used = round(outcome.duration_ns / 1e6), outcome.token_usage
    duration = f"{milliseconds}ms" if milliseconds < 1000 else f"{number(milliseconds / 1000)}s"
    tokens = "token usage not available on this path"
    if used:
        thoughts = f" thoughts={used.thoughts_tokens}" if used.thoughts_tokens else ""
        tokens = f"prompt={used.prompt_tokens} candidates={used.candidates_tokens}{thoughts} total={used.total_tokens}"
    return [("Duration", duration), ("Tokens", tokens)]


def number(value: float) -> str:
    return f"{value:.7g}"


def two_decimals(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def with_whole_numbers(value: Any) -> Any:
    """A score of 5 is written 5, not 5.0, so that scripts which compare text see what the original Mizan wrote."""
    if isinstance(value, dict):
        return {key: with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_whole_numbers, value))
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(with_whole_numbers(value), ensure_ascii=False)


def _to_seconds(run_at: str) -> str:
    return f"{run_at[:19]}Z"


def _versioned(template_id: str, version: str) -> str:
    return f"{template_id}@{version}" if version else template_id
