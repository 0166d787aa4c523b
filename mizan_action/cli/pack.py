"""mizan pack"""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mizan_action.cli.completion import template_ids
from mizan_action.cli.conventions import Output, OutputOption, command_group
from mizan_action.cli.registry import export_to_pack
from mizan_action.cli.tables import print_line
from mizan_action.support.errors import MizanError
from mizan_action.support.text import counted, one_line

if TYPE_CHECKING:
    from mizan_action.sources.repository import Manifests
    from mizan_action.support.findings import Finding

pack = command_group("Make, fill and check a pack of templates.")

Folder = Annotated[str, typer.Argument(metavar="DIR", help="The pack's folder.")]
IgnoredOutput = Annotated[Output, typer.Option("--output", "-o", hidden=True)]


@pack.command()
def init(
    folder: Folder,
    name: Annotated[str, typer.Option(help="The namespace of the pack's ids.")],
    output: IgnoredOutput = Output.table,
) -> None:
    """Make an empty pack."""
    from mizan_action.library.packs import init_pack

    init_pack(Path(folder), name)
    print_line(f'initialized pack "{folder}" (namespace "{name}")')


@pack.command()
def add(
    folder: Folder,
    template_id: Annotated[str, typer.Option("--from", help="A template's id.", autocompletion=template_ids)],
    output: OutputOption = Output.table,
) -> None:
    """Write one template of the registry into a pack."""
    if not template_id:
        raise MizanError("--from is required.")
    export_to_pack(folder, template_id, "", output)


@pack.command()
def validate(
    path: Annotated[Path, typer.Argument(help="A pack, or a folder that holds packs/.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="If all is well, also try each text-only template on its judge.")
    ] = False,
    output: IgnoredOutput = Output.table,
) -> None:
    """Check a pack before sharing it. 'mizan validate' runs the same checks, and can print JSON."""
    from mizan_action.library.packs import pack_findings
    from mizan_action.sources.repository import load_repository

    repository = load_repository(path)
    findings = pack_findings(repository)
    _print_findings(findings)
    errors = sum(finding.severity == "error" for finding in findings)
    print_line(f"{errors} error(s), {len(findings) - errors} warning(s)")
    if errors:
        raise MizanError(f"pack validation failed with {counted(errors, 'error')}.")
    if dry_run:
        _dry_run(repository)


def _print_findings(findings: Sequence["Finding"]) -> None:
    for file, of_one_file in groupby(findings, lambda finding: finding.file):
        print_line(f"{file}:")
        for finding in of_one_file:
            label = "[ERROR]" if finding.severity == "error" else "[warn ] lint:"
            print_line(f"  {label} {one_line(f'{finding.message} {finding.fix}', 2000)} (line {finding.line})")
    if not findings:
        print_line("OK: no defects found.")
    print_line()


def _dry_run(repository: "Manifests") -> None:
    from mizan_action.evals.dry_run import try_templates

    failures = 0
    print_line()
    for trial in try_templates(loaded.value for loaded in repository.templates.values()):
        print_line(f"dry run {trial.status}: {trial.template_id}" + (f" ({trial.note})" if trial.note else ""))
        failures += trial.status == "failed"
    if failures:
        raise MizanError(f"the dry run failed for {counted(failures, 'template')}.")
