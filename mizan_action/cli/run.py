"""mizan run, mizan merge and mizan plan"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mizan_action.cli.conventions import Output, OutputOption, comma_split, notice, print_json
from mizan_action.cli.tables import print_line, print_table
from mizan_action.support.errors import UsageError

if TYPE_CHECKING:
    from mizan_action.records.run import RunRecord

Sets = Annotated[list[str] | None, typer.Argument(metavar="SET", help="Ids or paths. Without any, every set.")]
BaseOption = Annotated[str, typer.Option(metavar="REF", help="Compare against the merge base of this git ref.")]
ModelOption = Annotated[str, typer.Option(metavar="JUDGE", help="The judge for every member.")]
TagOption = Annotated[
    list[str] | None, typer.Option(metavar="TAG", help="Only the cases, or sets, with this tag. Repeatable.")
]
CaseOption = Annotated[list[str] | None, typer.Option(metavar="ID", help="Only the case with this id. Repeatable.")]
SampleOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Only N cases of each set, the same each time.")
]
VariantOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this one of the set's variants. Repeatable.")
]
NoCacheOption = Annotated[bool, typer.Option("--no-cache", help="Judge afresh, and keep nothing.")]
RefreshOption = Annotated[
    bool, typer.Option("--refresh", help="Answer and judge the failing cases afresh, and keep that for later runs.")
]
AcceptOption = Annotated[
    bool, typer.Option("--accept-regression", help="Exit 0 on regressions, and on a base that could not be compared.")
]
ConcurrencyOption = Annotated[int | None, typer.Option(min=1, max=1024, help="Judge calls in flight.  [default: 16]")]
MaxCallsOption = Annotated[int | None, typer.Option(min=0, help="Stop as INCOMPLETE after this many judge calls.")]
MaxCostOption = Annotated[float | None, typer.Option(min=0, help="Stop as INCOMPLETE at this many US dollars.")]
BatchOption = Annotated[
    bool, typer.Option("--batch", help="Submit Vertex AI's calls as a batch job, or collect that job's replies.")
]
OutOption = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the run's record and reports.")]


def run(
    sets: Sets = None,
    base: BaseOption = "",
    model: ModelOption = "",
    tag: TagOption = None,
    case: CaseOption = None,
    sample: SampleOption = None,
    concurrency: ConcurrencyOption = None,
    no_cache: NoCacheOption = False,
    refresh: RefreshOption = False,
    accept_regression: AcceptOption = False,
    max_calls: MaxCallsOption = None,
    max_cost: MaxCostOption = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Judge only this part of the cases, for `merge`.")] = "",
    batch: BatchOption = False,
    out: OutOption = Path("mizan-out"),
    output: OutputOption = Output.table,
) -> None:
    """Validate, judge the cases, and print a scorecard.

    Exits 1 if validation or a gated set fails, 2 on wrong usage, and 3 if the run is incomplete.
    """
    from mizan_action.batch.options import Batching
    from mizan_action.calls.options import Caching, Limits
    from mizan_action.cli.progress import progress_bar
    from mizan_action.gate.run_verdict import Acceptance
    from mizan_action.pipeline.options import Policy, Revisions, RunOptions, Selection, parse_shard
    from mizan_action.pipeline.run import run

    options = RunOptions(
        revisions=Revisions(base),
        selection=Selection(
            tuple(sets or ()),
            tuple(comma_split(tag)),
            model,
            parse_shard(shard),
            cases=tuple(case or ()),
            sample=sample,
        ),
        policy=Policy(acceptance=Acceptance() if accept_regression else None),
        limits=Limits(concurrency, max_calls, max_cost),
        caching=Caching(not no_cache, refresh),
        batching=Batching(batch),
        out=out,
    )
    with progress_bar() as progress:
        record = run(options, progress)
    keep_and_show(record, out, output)


def merge(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR", help="The shards' folders, or one folder that holds them.")
    ],
    concurrency: ConcurrencyOption = None,
    refresh: RefreshOption = False,
    accept_regression: AcceptOption = False,
    max_calls: MaxCallsOption = None,
    max_cost: MaxCostOption = None,
    out: OutOption = Path("mizan-out"),
    output: OutputOption = Output.table,
) -> None:
    """Join the shards of a run, and give the verdict of the whole. Exits as `run` does."""
    from mizan_action.calls.options import Caching, Limits
    from mizan_action.gate.run_verdict import Acceptance
    from mizan_action.pipeline.merge import merge
    from mizan_action.pipeline.options import Policy, RunOptions

    options = RunOptions(
        policy=Policy(acceptance=Acceptance() if accept_regression else None),
        limits=Limits(concurrency, max_calls, max_cost),
        caching=Caching(refresh=refresh),
        out=out,
    )
    keep_and_show(merge(folders, options), out, output)


def keep_and_show(record: "RunRecord", out: Path, output: Output) -> None:
    from mizan_action.results.from_run import store_members

    store_members(record)
    if output is Output.json:
        print_json(record.model_dump(mode="json"))
    else:
        from mizan_action.reports.terminal import print_scorecard

        print_scorecard(record)
        notice(f"Full report: {out / 'report.html'}")
    raise typer.Exit(record.exit_code)


def plan(
    sets: Sets = None,
    base: BaseOption = "",
    model: ModelOption = "",
    tag: TagOption = None,
    case: CaseOption = None,
    sample: SampleOption = None,
    no_cache: NoCacheOption = False,
    compare: Annotated[bool, typer.Option("--compare", help="Plan `mizan compare` of one set, not a run.")] = False,
    variant: VariantOption = None,
    output: OutputOption = Output.table,
) -> None:
    """Show what a run would judge, how much is cached, and the estimated cost. Calls no judge."""
    from mizan_action.calls.options import Caching
    from mizan_action.pipeline.forecast import forecast
    from mizan_action.pipeline.options import Revisions, RunOptions, Selection
    from mizan_action.reports.forecast import HEADINGS, forecast_rows, forecast_summary
    from mizan_action.support.findings import has_errors

    given = None
    if compare or variant:
        from mizan_action.variants.compare import variants_as_sets

        if base or not sets or len(sets) > 1:
            raise UsageError("A comparison is of one set, with no --base. Write: mizan plan --compare SET")
        _, given = variants_as_sets(Path(), sets.pop(), comma_split(variant))
    selection = Selection(tuple(sets or ()), tuple(comma_split(tag)), model, cases=tuple(case or ()), sample=sample)
    result = forecast(RunOptions(revisions=Revisions(base), selection=selection, caching=Caching(not no_cache)), given)
    if output is Output.json:
        print_json(result.model_dump(mode="json"))
    else:
        if result.sets:
            print_table(HEADINGS, forecast_rows(result))
        for line in forecast_summary(result):
            print_line(line)
    raise typer.Exit(1 if has_errors(result.findings) else 0)
