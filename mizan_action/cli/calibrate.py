"""mizan calibrate"""

from pathlib import Path
from typing import Annotated

import typer

from mizan_action.cli.conventions import Output, OutputOption, comma_split, notice, print_json
from mizan_action.cli.run import ConcurrencyOption, MaxCallsOption, MaxCostOption, NoCacheOption, TagOption


def calibrate(
    name: Annotated[
        str,
        typer.Argument(metavar="SET", help="An id or path, a shipped set's id, or a JSONL file of labelled rows."),
    ],
    model: Annotated[
        list[str] | None, typer.Option(metavar="JUDGE", help="A judge to try. Repeatable. Without any, the set's own.")
    ] = None,
    repeats: Annotated[
        int, typer.Option(min=1, max=100, help="Times that each case is judged. From 2, stability is measured.")
    ] = 1,
    tag: TagOption = None,
    concurrency: ConcurrencyOption = None,
    no_cache: NoCacheOption = False,
    max_calls: MaxCallsOption = None,
    max_cost: MaxCostOption = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the record and the page.")] = Path(
        "mizan-out"
    ),
    output: OutputOption = Output.table,
) -> None:
    """Compare judges against a set's labels, and suggest a judge and a threshold.

    Exits 1 if validation fails, 2 on wrong usage or with no labels, and 3 if a judge could not be used.
    """
    from mizan_action.calibration.calibrate import calibrate, write_calibration
    from mizan_action.calls.options import Caching, Limits
    from mizan_action.cli.progress import progress_bar

    limits, caching = Limits(concurrency, max_calls, max_cost), Caching(not no_cache)
    with progress_bar() as progress:
        calibration = calibrate(name, comma_split(model), comma_split(tag), repeats, limits, caching, out, progress)
    page = write_calibration(calibration, out)
    if output is Output.json:
        print_json(calibration.model_dump(mode="json"))
    else:
        from mizan_action.calibration.report.sections import terminal_blocks
        from mizan_action.reports.terminal import print_blocks

        print_blocks(terminal_blocks(calibration))
        if page:
            notice(f"Full report: {page}")
    raise typer.Exit(calibration.exit_code)
