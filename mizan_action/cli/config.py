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
    endpoints = settings.endpoints()
    sources |= {key: setting.source for key, setting in endpoints.items()}
    public = {key: _without_secrets(key, setting.value) for key, setting in endpoints.items()}
    if output is Output.json:
        named = {_JSON_NAMES.get(key, key.title().replace("-", "")): value for key, value in values.items()}
        print_json({**named, **({"Endpoints": public} if public else {}), "Sources": sources})
        return
    values |= public
    shown = [key for key, value in values.items() if value or key not in UNUSED_KEYS]
    print_table(["KEY", "VALUE", "SOURCE"], ([key, values[key] or "(unset)", sources[key]] for key in shown))


def _without_secrets(key: str, value: str) -> str:
    from mizan_action.judges.http import public_url, url_fault

    if key.endswith("-url"):
        return "(not a URL)" if url_fault(value, key) else public_url(value)
    return "***" if key.endswith("-key") else value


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
    from mizan_action.support.settings import store_setting, variable_of

    path = store_setting(key, value)
    if output is Output.json:
        print_json({"Key": key, "Env": variable_of(key), "Path": str(path)})
    else:
        print_line(f"set {key} ({variable_of(key)}) in {path}")
