"""mizan eval"""

from typing import Annotated

import typer

from mizan_action.cli.completion import template_ids
from mizan_action.cli.conventions import Output, OutputOption, command_group, notice
from mizan_action.cli.eval_output import print_evaluation, print_scorecard
from mizan_action.support.errors import MizanError, UsageError

evaluations = command_group("Judge one answer or pair from the command line, uncached, or a file of cases.")

_METRIC = typer.Option(metavar="ID", help="The template.", autocompletion=template_ids)
Field = Annotated[list[str] | None, typer.Option(metavar="KEY=TEXT", help="Text for a placeholder; repeatable.")]
File = Annotated[list[str] | None, typer.Option(metavar="KEY=PATH", help="A local media file; repeatable.")]
Gcs = Annotated[list[str] | None, typer.Option(metavar="KEY=URI", help="Media at a gs:// URI; repeatable.")]
Model = Annotated[str, typer.Option(help="The judge, such as gemini-3.5-flash, openai:<id> or local.")]
Project = Annotated[str, typer.Option(help="The Google Cloud project, for this command alone.")]
Location = Annotated[str, typer.Option(help="The Vertex AI location, for this command alone.")]
Stats = Annotated[bool, typer.Option("--stats", help="Also show the duration and the tokens used.")]
RubricDetail = Annotated[bool, typer.Option("--rubric-detail", help="Score and explain each criterion of a rubric.")]
RubricScale = Annotated[
    str, typer.Option(metavar="MIN-MAX", help="The scale of --rubric-detail. Without it, the template's, or else 1-5.")
]
NoStore = Annotated[bool, typer.Option("--no-store", help="Keep nothing in the results store.")]
NoHostLabel = Annotated[bool, typer.Option("--no-host-label", help="Store the result without this machine's name.")]


@evaluations.command("single", help="The same as run.")
@evaluations.command()
def run(
    metric: Annotated[str, _METRIC] = "",
    evalset: Annotated[str, typer.Option("--set", metavar="SET", help="An eval set's path or id.")] = "",
    field: Field = None,
    file: File = None,
    gcs: Gcs = None,
    model: Model = "",
    engine: Annotated[str, typer.Option(help="genai: structured output, not Vertex's evaluation service.")] = "",
    project: Project = "",
    location: Location = "",
    rubric_detail: RubricDetail = False,
    rubric_scale: RubricScale = "",
    fail_fast: Annotated[bool, typer.Option("--fail-fast", help="With --set: stop at a member that errs.")] = False,
    stats: Stats = False,
    no_store: NoStore = False,
    no_host_label: NoHostLabel = False,
    output: OutputOption = Output.table,
) -> None:
    """Apply one template, or each member of an eval set, to the fields given."""
    if bool(metric) == bool(evalset):
        raise UsageError("exactly one of --metric or --set is required")
    from mizan_action.evals.flag_fields import parse_fields
    from mizan_action.evals.lookup import Templates
    from mizan_action.evals.one_set import judge_set_once
    from mizan_action.evals.one_template import SingleEval, rubric_options
    from mizan_action.support.settings import load_settings

    settings = load_settings({"project-id": project, "location": location})
    fields = parse_fields({"--field": field, "--file": file, "--gcs": gcs})
    if evalset:
        if engine or rubric_detail or rubric_scale or stats:
            notice("mizan: warning: --set ignores --engine, --rubric-detail, --rubric-scale and --stats")
        scorecard = judge_set_once(evalset, fields, settings, model, fail_fast=fail_fast)
        print_scorecard(scorecard, output)
        if scorecard.verdict == "FAILED" and scorecard.rules.gate:
            raise MizanError(f"eval-set gate failed: FAILED verdict for {scorecard.rules.id}")
        return
    options, found = rubric_options(rubric_detail, rubric_scale), Templates(settings).get(metric)
    single = SingleEval(found.template, fields, settings, model, options, engine, found.root)
    evaluated = single.run()
    if not no_store:
        single.store(evaluated, "eval run", found.source, host_label=not no_host_label)
    print_evaluation(evaluated, output, stats=stats)


@evaluations.command("compare", help="The same as pairwise.")
@evaluations.command()
def pairwise(
    metric: Annotated[str, _METRIC],
    baseline: Annotated[list[str] | None, typer.Option(metavar="KEY=TEXT", help="The answer to beat.")] = None,
    candidate: Annotated[list[str] | None, typer.Option(metavar="KEY=TEXT", help="The new answer.")] = None,
    field: Field = None,
    file: File = None,
    gcs: Gcs = None,
    model: Model = "",
    project: Project = "",
    location: Location = "",
    stats: Stats = False,
    no_store: NoStore = False,
    no_host_label: NoHostLabel = False,
    output: OutputOption = Output.table,
) -> None:
    """Ask which of two answers is better. KEY is the template's field name; media goes in --file or --gcs."""
    from mizan_action.evals.flag_fields import check_sides, parse_fields
    from mizan_action.evals.lookup import Templates
    from mizan_action.evals.one_template import SingleEval
    from mizan_action.support.settings import load_settings

    settings = load_settings({"project-id": project, "location": location})
    flags = {"--baseline": baseline, "--candidate": candidate, "--field": field, "--file": file, "--gcs": gcs}
    fields, found = parse_fields(flags), Templates(settings).get(metric)
    check_sides(found.template, baseline or (), candidate or ())
    single = SingleEval(found.template, fields, settings, model)
    evaluated = single.run()
    if not no_store:
        single.store(evaluated, "eval pairwise", found.source, host_label=not no_host_label)
    print_evaluation(evaluated, output, stats=stats)
