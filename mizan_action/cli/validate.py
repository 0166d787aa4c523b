"""mizan validate"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class FindingsFormat(StrEnum):
    table = "table"
    json = "json"
    sarif = "sarif"
    github = "github"


def validate(
    path: Annotated[Path, typer.Argument(help="A repository, or one pack.")] = Path(),
    base: Annotated[
        str, typer.Option(metavar="REF", help="Also require a higher version of templates changed since this git ref.")
    ] = "",
    output: Annotated[
        FindingsFormat, typer.Option("--output", "-o", help="How to print the findings.")
    ] = FindingsFormat.table,
) -> None:
    """Check every manifest and case file. Calls no judge and needs no credentials."""
    from mizan_action.pipeline.checking import check
    from mizan_action.reports.findings import render_findings
    from mizan_action.support.findings import has_errors

    checked = check(path, base)
    typer.echo(render_findings(checked.findings, output, checked.repository.root))
    if has_errors(checked.findings):
        raise typer.Exit(1 if checked.repository.manifest_count else 2)
