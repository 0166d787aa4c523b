"""Giving `registry create` and `registry update` the flags that they share."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from mizan_action.cli.conventions import comma_split
from mizan_action.library.flags import FLAGS

_COMMA_SPLIT = ("modality", "tag", "choices")


def with_template_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer the template's flags in place of the command's `**flags`."""
    signature = inspect.signature(command)
    parameters = [item for item in signature.parameters.values() if item.kind is not item.VAR_KEYWORD]
    for name, (kind, _, description) in FLAGS.items():
        spelling = f"--{name}/--no-{name}" if kind is bool else f"--{name}"
        option = typer.Option(spelling, help=description, metavar="<str>" if kind == list[str] else None)
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name.replace("-", "_"), keyword, default=None, annotation=annotation))
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {item.name: item.annotation for item in parameters}
    return command


def given(flags: dict[str, Any]) -> dict[str, Any]:
    return {
        name.replace("_", "-"): comma_split(value) if name in _COMMA_SPLIT else value
        for name, value in flags.items()
        if value is not None
    }
