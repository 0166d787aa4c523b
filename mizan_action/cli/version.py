"""mizan version"""

from typing import Annotated

import typer

from mizan_action.cli.conventions import Output, OutputOption, print_json
from mizan_action.cli.tables import print_line


def version(output: OutputOption = Output.table) -> None:
    """Show the release."""
    from mizan_action.support.build import current_build

    build = current_build()
    if output is Output.json:
        print_json(build._asdict())
    else:
        print_line(f"mizan {build.version} (commit {build.commit}, built {build.date})")


def _show_and_stop(given: bool) -> None:
    if given:
        version()
        raise typer.Exit


VersionOption = Annotated[bool, typer.Option("--version", callback=_show_and_stop, help="Show the release.")]
