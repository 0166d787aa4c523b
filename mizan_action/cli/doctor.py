"""mizan doctor"""

import typer

from mizan_action.cli.conventions import Output, OutputOption, print_json
from mizan_action.cli.eval import Location, Model, Project
from mizan_action.cli.tables import print_table


def doctor(
    model: Model = "", project: Project = "", location: Location = "", output: OutputOption = Output.table
) -> None:
    """Check the project, credentials, bucket and judge with a call or two, and say what to fix."""
    from mizan_action.evals.doctor import diagnose
    from mizan_action.support.settings import load_settings

    checks = diagnose(load_settings({"project-id": project, "location": location}), model)
    if output is Output.json:
        print_json({"checks": [check._asdict() for check in checks]})
    else:
        print_table(["CHECK", "STATUS", "DETAIL"], checks)
    if any(check.status == "failed" for check in checks):
        raise typer.Exit(1)
