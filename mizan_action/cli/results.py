"""mizan results"""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from mizan_action.cli.completion import template_ids
from mizan_action.cli.conventions import Output, OutputOption, comma_split, command_group, notice
from mizan_action.cli.eval_output import number, print_numbers_json, print_outcome, two_decimals
from mizan_action.cli.tables import print_line, print_pairs, print_table
from mizan_action.support.errors import UsageError
from mizan_action.support.text import one_line, shortened

if TYPE_CHECKING:
    from mizan_action.results.record import Outcome, Result, RubricRef, StoredInput

results = command_group("Look up the results that 'mizan eval' and 'mizan run' have stored.")

Metric = Annotated[str, typer.Option(metavar="ID", help="Only this template.", autocompletion=template_ids)]
Tag = Annotated[list[str] | None, typer.Option(help="Only templates that now have all of these; repeat or use commas.")]
Namespace = Annotated[str, typer.Option(help="Only the templates of this namespace.")]
Since = Annotated[str, typer.Option(metavar="WHEN", help="From this date (YYYY-MM-DD, UTC) or time (RFC 3339) on.")]
Until = Annotated[str, typer.Option(metavar="WHEN", help="Up to and including this date or time.")]
Limit = Annotated[int, typer.Option(min=0, help="Only the newest so many; 0 means all.")]
Runs = Annotated[bool, typer.Option("--runs", help="The members' means from 'mizan run', not single evaluations.")]


class Bucket(StrEnum):
    day = "day"
    week = "week"


@results.command("list")
def list_results(
    metric: Metric = "",
    tag: Tag = None,
    namespace: Namespace = "",
    since: Since = "",
    until: Until = "",
    limit: Limit = 0,
    output: OutputOption = Output.table,
) -> None:
    """List results, newest first."""
    from mizan_action.evals.stored_results import select_results
    from mizan_action.results.record import SINGLE

    found = select_results(metric, comma_split(tag), namespace, since, until, limit)
    if output is Output.json:
        print_numbers_json([result.document() for result in found])
        return
    rows = [
        [
            each.run_id,
            _to_seconds(each.run_at),
            _versioned(each.template.id, each.template.version),
            _briefly(each.outcome) + ("" if each.run_kind == SINGLE else " (mean)"),
            each.autorater.model or "-",
        ]
        for each in found
    ]
    _print_rows(["RUN ID", "RUN AT", "METRIC", "OUTCOME", "MODEL"], rows)


@results.command()
def show(
    run_id: Annotated[str, typer.Argument(help="From 'results list'.")], output: OutputOption = Output.table
) -> None:
    """Show one result, with all that is known of how it came about."""
    from mizan_action.results.store import ResultsStore
    from mizan_action.support.settings import load_settings

    result = ResultsStore(load_settings()).get(run_id)
    if output is Output.json:
        print_numbers_json(result.document())
        return
    print_pairs((name, value) for name, value in _provenance(result).items() if value)
    if result.inputs:
        print_line("Inputs:")
        print_table(["FIELD", "MODALITY", "MODE", "HASH", "VALUE"], map(_input_row, result.inputs))
    print_outcome(result.outcome, result.template.kind, stats=True)
    print_pairs(("Warning", warning) for warning in result.outcome.warnings or ())


@results.command()
def summary(
    metric: Metric = "",
    tag: Tag = None,
    namespace: Namespace = "",
    since: Since = "",
    until: Until = "",
    limit: Limit = 0,
    threshold: Annotated[float | None, typer.Option(help="Also count the scores that reach this.")] = None,
    runs: Runs = False,
    output: OutputOption = Output.table,
) -> None:
    """Show how the scores of each version of each template are spread."""
    from mizan_action.evals.stored_results import select_results
    from mizan_action.results.figures import summaries

    if threshold is not None and not math.isfinite(threshold):
        raise UsageError("--threshold must be a finite number.")
    groups = summaries(select_results(metric, comma_split(tag), namespace, since, until, limit, runs), threshold)
    if output is Output.json:
        print_numbers_json(groups)
        return
    figures, rows = ("mean", "min", "max", "stddev"), []
    for group in groups:
        row = [_versioned(group["template_id"], group.get("template_version", "")), group["n"], group["n_unscored"]]
        row += [two_decimals(group.get(name)) for name in figures]
        if set_scores := group.get("threshold"):
            row += [set_scores["pass"], set_scores["fail"], f"{set_scores['pass_rate']:.0%}"]
        rows.append(row)
    headings = ["METRIC", "N", "UNSCORED", *map(str.upper, figures)]
    headings += [] if threshold is None else ["PASS", "FAIL", "PASS RATE"]
    _print_rows(headings, [row + ["-"] * (len(headings) - len(row)) for row in rows])


@results.command()
def trend(
    metric: Annotated[str, typer.Option(metavar="ID", help="The template.", autocompletion=template_ids)],
    bucket: Annotated[Bucket, typer.Option(help="In UTC. A week is named for its Monday.")] = Bucket.day,
    per_criterion: Annotated[bool, typer.Option("--per-criterion", help="Also each criterion's mean.")] = False,
    since: Since = "",
    until: Until = "",
    runs: Runs = False,
    output: OutputOption = Output.table,
) -> None:
    """Show a template's mean score over time."""
    from mizan_action.evals.stored_results import select_results
    from mizan_action.results import figures as results_figures

    if not metric:
        raise UsageError("--metric is required.")
    found = select_results(metric, since=since, until=until, runs=runs)
    points = results_figures.trend(found, weekly=bucket is Bucket.week, per_criterion=per_criterion)
    if output is Output.json:
        print_numbers_json(points)
        return
    rows = [[point["bucket"], point["n"], point["n_unscored"], two_decimals(point.get("mean"))] for point in points]
    _print_rows(["BUCKET", "N", "UNSCORED", "MEAN"], rows)
    criteria = [
        [point["bucket"], each["group"], each["criterion"], each["n"], two_decimals(each["mean"])]
        for point in points
        for each in point.get("per_criterion", ())
    ]
    if criteria:
        print_line("Per-criterion:")
        print_table(["BUCKET", "GROUP", "CRITERION", "N", "MEAN"], criteria)
    elif per_criterion and points:
        notice("mizan: none of these results was made with --rubric-detail")


def _print_rows(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print_table(headings, rows)
    if not rows:
        notice("mizan: no results found")


def _to_seconds(run_at: str) -> str:
    return f"{run_at[:19]}Z"


def _versioned(template_id: str, version: str) -> str:
    return f"{template_id}@{version}" if version else template_id


def _briefly(outcome: "Outcome") -> str:
    if outcome.score is not None:
        return number(outcome.score)
    return one_line(outcome.pairwise_choice or outcome.selection or "-", 40)


def _provenance(result: "Result") -> dict[str, str]:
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


def _rubric(rubric: "RubricRef") -> dict[str, str]:
    return {
        "Rubric Method": rubric.method,
        "Rubric GeneratorModel": rubric.generator_model or "",
        "Rubric Recipe": rubric.recipe or "",
        "Rubric Origins": ", ".join(rubric.origins or ()),
        "Rubric Scale": "(not recorded)" if rubric.scale_max is None else f"{rubric.scale_min:g}-{rubric.scale_max:g}",
        "Rubric DetailMode": str(rubric.detail_mode).lower(),
    }


def _input_row(stored: "StoredInput") -> list[str]:
    value = stored.uri or one_line(stored.inline or "-", 200)
    return [stored.field, stored.modality, stored.mode, shortened(stored.content_hash, 17), value]
