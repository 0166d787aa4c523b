"""mizan init"""

from pathlib import Path
from typing import Annotated

import typer

from mizan_action.cli.conventions import notice
from mizan_action.support.text import inert


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")] = Path(),
    action: Annotated[str, typer.Option(metavar="OWNER/REPO@REF", help="Where the workflows find the Action.")] = "",
    full: Annotated[
        bool, typer.Option("--full", help="Also write a pack, nightly and fork workflows, and editor schemas.")
    ] = False,
) -> None:
    """Start a repository: one eval set, one workflow, and the judge for the keys that are set. Overwrites nothing."""
    from mizan_action.scaffold.init import start_repository

    start = start_repository(folder, action, full=full)
    for name, outcome in start.files.items():
        typer.echo(inert(f"{outcome:<8} {name}"))
    notice("\n" + "\n".join(start.advice))
