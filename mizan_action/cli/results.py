"""mizan results"""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from mizan_action.cli.completion import template_ids
from mizan_action.cli.conventions import Output, OutputOption, comma_split, command_group, notice
from mizan_action.cli.eval_output import print_numbers_json, print_outcome
from mizan_action.cli.tables import print_line, print_pairs, print_table
from mizan_action.support.errors import UsageError

results = command_group("Look up the results that 'mizan eval' and 'mizan run' have stored.")

Metric = Annotated[str, typer.Option(metavar="ID", help="Only this template.", autocompletion=template_ids)]
Tag = Annotated[list[str] | None, typer.Option(help="Only templates that now have all of these; repeat or use commas.")]
Namespace = Annotated[str, typer.Option(help="Only the templates of this namespace.")]
Since = Annotated[str, typer.Option(metavar="WHEN", help="From this date (YYYY-MM-DD, UTC) or time (RFC 3339) on.")]
Until = Annotated[str, typer.Option(metavar="WHEN", help="Up to and including this date or time.")]
Limit = Annotated[int, typer.Option(min=0, help="Only the newest so many; 0 means all.")]
Runs = Annotated[bool, typer.Option("--runs", help="The members' means from 'mizan run', not single evaluations.")]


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
    from mizan_action.results.rows import listed_row

    found = select_results(metric, comma_split(tag), namespace, since, until, limit)
    if output is Output.json:
        print_numbers_json([result.document() for result in found])
    else:
        _print_rows(["RUN ID", "RUN AT", "METRIC", "OUTCOME", "MODEL"], list(map(listed_row, found)))


@results.command()
def show(
    run_id: Annotated[str, typer.Argument(help="From 'results list'.")], output: OutputOption = Output.table
) -> None:
    """Show one result, with all that is known of how it came about."""
    from mizan_action.results.rows import input_row, provenance
    from mizan_action.results.store import ResultsStore
    from mizan_action.support.settings import load_settings

    result = ResultsStore(load_settings()).get(run_id)
    if output is Output.json:
        print_numbers_json(result.document())
        return
    print_pairs((name, value) for name, value in provenance(result).items() if value)
    if result.inputs:
        print_line("Inputs:")
        print_table(["FIELD", "MODALITY", "MODE", "HASH", "VALUE"], map(input_row, result.inputs))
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
    from mizan_action.results.rows import summary_table

    if threshold is not None and not math.isfinite(threshold):
        raise UsageError("--threshold must be a finite number.")
    groups = summaries(select_results(metric, comma_split(tag), namespace, since, until, limit, runs), threshold)
    if output is Output.json:
        print_numbers_json(groups)
    else:
        _print_rows(*summary_table(groups, has_threshold=threshold is not None))


@results.command()
def trend(
    metric: Annotated[str, typer.Option(metavar="ID", help="The template.", autocompletion=template_ids)],
    bucket: Annotated[Literal["day", "week"], typer.Option(help="In UTC. A week is named for its Monday.")] = "day",
    per_criterion: Annotated[bool, typer.Option("--per-criterion", help="Also each criterion's mean.")] = False,
    since: Since = "",
    until: Until = "",
    runs: Runs = False,
    output: OutputOption = Output.table,
) -> None:
    """Show a template's mean score over time."""
    from mizan_action.evals.stored_results import select_results
    from mizan_action.results import figures as results_figures
    from mizan_action.results.rows import two_decimals

    if not metric:
        raise UsageError("--metric is required.")
    found = select_results(metric, since=since, until=until, runs=runs)
    points = results_figures.trend(found, weekly=bucket == "week", per_criterion=per_criterion)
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
