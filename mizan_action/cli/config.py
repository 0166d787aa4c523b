"""mizan config"""

from typing import Annotated

import typer

from mizan_action.cli.conventions import Output, OutputOption, command_group, print_json
from mizan_action.cli.tables import print_line, print_table

config = command_group("Show and change your own settings.")

# The original Mizan's JSON names, where they are not the key in title case.
_JSON_NAMES = {
    "project-id": "ProjectID",
    "api-endpoint": "APIEndpoint",
    "registry-db": "RegistryDBPath",
    "results-db": "ResultsDBPath",
    "pack-cache": "PackCacheDir",
    "templates-repo": "DefaultTemplatesRepo",
}


@config.command("list", help="The same as show.")
@config.command()
def show(output: OutputOption = Output.table) -> None:
    """Show each setting, and where its value comes from."""
    from mizan_action.sources.git_urls import without_credentials
    from mizan_action.support.settings import UNUSED_KEYS, load_settings

    settings = load_settings()
    values = {key: setting.value for key, setting in settings.values.items()}
    values["templates-repo"] = without_credentials(values["templates-repo"])
    sources = {key: setting.source for key, setting in settings.values.items()}
    if output is Output.json:
        named = {_JSON_NAMES.get(key, key.title().replace("-", "")): value for key, value in values.items()}
        print_json({**named, "Sources": sources})
        return
    shown = [key for key, value in values.items() if value or key not in UNUSED_KEYS]
    print_table(["KEY", "VALUE", "SOURCE"], ([key, values[key] or "(unset)", sources[key]] for key in shown))


def _keys(incomplete: str) -> list[str]:
    from mizan_action.support.settings import VARIABLES

    return [key for key in VARIABLES if key.startswith(incomplete)]


@config.command("set")
def set_key(
    key: Annotated[str, typer.Argument(help="A key from 'mizan config show'.", autocompletion=_keys)],
    value: Annotated[str, typer.Argument(help="An empty value brings back the default.")],
    output: OutputOption = Output.table,
) -> None:
    """Store a setting in your env file."""
    from mizan_action.support.settings import VARIABLES, store_setting

    path = store_setting(key, value)
    if output is Output.json:
        print_json({"Key": key, "Env": VARIABLES[key][0], "Path": str(path)})
    else:
        print_line(f"set {key} ({VARIABLES[key][0]}) in {path}")
