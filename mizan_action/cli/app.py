"""The table of commands. A command imports what it needs when it runs, so that --help stays quick."""

import typer

from mizan_action.cli.calibrate import calibrate
from mizan_action.cli.ci import ci
from mizan_action.cli.compare import compare
from mizan_action.cli.completion import completion
from mizan_action.cli.config import config
from mizan_action.cli.conventions import Commands, GroupOutputOption
from mizan_action.cli.doctor import doctor
from mizan_action.cli.eval import evaluations
from mizan_action.cli.eval_batch import batch
from mizan_action.cli.history import history
from mizan_action.cli.importing import importing
from mizan_action.cli.init import init
from mizan_action.cli.listing import list_all
from mizan_action.cli.lock import lock
from mizan_action.cli.pack import pack
from mizan_action.cli.registry import registry
from mizan_action.cli.report import report
from mizan_action.cli.results import results
from mizan_action.cli.rubric import adaptive, rubric
from mizan_action.cli.run import merge, plan, run
from mizan_action.cli.validate import validate
from mizan_action.cli.version import VersionOption, version

app = typer.Typer(
    cls=Commands,
    help="Judge LLM answers from YAML in a repository, and gate pull requests on the result.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def root(output: GroupOutputOption = "", show_version: VersionOption = False) -> None:
    pass


app.command()(init)
app.command("list")(list_all)
app.command()(validate)
app.command()(plan)
app.command()(run)
app.command()(compare)
app.command()(merge)
app.command()(report)
app.command()(calibrate)
app.command()(history)
app.command()(lock)
app.command()(ci)
app.command()(doctor)
app.command()(version)
app.command()(completion)
evaluations.command()(adaptive)
evaluations.command()(batch)
app.add_typer(importing, name="import")
app.add_typer(evaluations, name="eval")
app.add_typer(rubric, name="rubric")
app.add_typer(registry, name="registry")
app.add_typer(pack, name="pack")
app.add_typer(results, name="results")
app.add_typer(config, name="config")
