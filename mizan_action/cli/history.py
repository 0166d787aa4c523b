"""mizan history"""

from pathlib import Path
from typing import Annotated

import typer

from mizan_action.cli.conventions import Output, OutputOption, notice, print_json
from mizan_action.cli.tables import print_line


def history(
    set_name: Annotated[str, typer.Argument(metavar="SET", help="An id or a path. Without one, every set.")] = "",
    limit: Annotated[
        int | None, typer.Option(min=0, help="The newest so many runs; 0 means all.  [default: 20, 1000 with --html]")
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a static site and a badge here.")] = None,
    no_fetch: Annotated[bool, typer.Option("--no-fetch", help="Read the branch as it was last fetched.")] = False,
    output: OutputOption = Output.table,
) -> None:
    """Show the runs that the Action has recorded on the branch mizan-results."""
    from mizan_action.history.commands import History

    found = History(Path(), set_name, (1000 if html else 20) if limit is None else limit, fetch=not no_fetch)
    if not found.timelines:
        notice("mizan: no run is recorded yet. The Action records the default branch's pushes and scheduled runs.")
    index = found.write_site(html) if html else None
    if output is Output.json:
        print_json({"runs": [run.model_dump(mode="json") for run in found.runs]})
    elif index:
        print_line(str(index))
    else:
        from mizan_action.history.dashboard.tables import history_blocks
        from mizan_action.reports.terminal import print_blocks

        print_blocks(history_blocks(found.timelines))
