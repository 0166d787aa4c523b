"""mizan import"""

from pathlib import Path
from typing import Annotated

import typer

from mizan_action.cli.conventions import Output, OutputOption, command_group, notice, print_json
from mizan_action.support.text import counted, inert

importing = command_group("Bring in what was written for other tools.")


@importing.command()
def promptfoo(
    config: Annotated[
        Path, typer.Argument(metavar="CONFIG", help="A YAML or JSON config, or the folder that holds it.")
    ],
    name: Annotated[str, typer.Option(help="The set's name. By default that of the config or its folder.")] = "",
    run_code: Annotated[
        bool, typer.Option("--run-code", help="Run the code that makes prompts, vars or tests, and store its results.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    output: OutputOption = Output.table,
) -> None:
    """Write a promptfoo config as an eval set in evalsets/, and list what could not be carried over."""
    from mizan_action.importing.promptfoo.convert import convert
    from mizan_action.importing.promptfoo.writing import write_files

    imported = convert(config, Path.cwd(), name, run_code=run_code)
    write_files(Path.cwd(), imported.files, force=force)
    for note in imported.notes:
        notice(note)
    if output is Output.json:
        print_json({"files": list(imported.files), "cases": imported.cases, "notes": imported.notes})
        return
    for file in imported.files:
        typer.echo(inert(f"wrote {file}"))
    notice(f"Imported {counted(imported.cases, 'case')}. Next: mizan validate, then mizan run.")
