"""The table of back ends, what each declares about itself, and which of them a judge's name chooses."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import NamedTuple

from mizan_action.support.settings import Settings

# Named, not imported, because they lie in a higher layer. Where two take a judge's name, the later one serves it.
BACKENDS = {
    "vertex": "mizan_action.judges.google.vertex:BACKEND",
    "gemini": "mizan_action.judges.google.gemini:BACKEND",
    "openai": "mizan_action.judges.openai:BACKEND",
    "anthropic": "mizan_action.judges.anthropic:BACKEND",
    "bedrock": "mizan_action.judges.bedrock:BACKEND",
    "azure": "mizan_action.judges.azure:BACKEND",
    "ollama": "mizan_action.judges.ollama:BACKEND",
    "openrouter": "mizan_action.judges.openrouter:BACKEND",
    "endpoint": "mizan_action.judges.named:BACKEND",
    "local": "mizan_action.judges.embedded:BACKEND",
}
FREE = "free"
"""The `price_list` of a model that runs on the user's own machines."""

_UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Backend:
    """What can be known of a back end without making a judge. Validation reads it, so its module imports no client."""

    judge: str
    """Its subclass of `Judge`, as module:class."""
    model_in: Callable[[str], str | None]
    """Gives the model that a judge's name asks for, or None if the name is not this back end's. See `prefixed`."""
    usage: str
    """How messages show its names."""
    suggest: Callable[[str], str] = lambda name: ""
    """Says what to write for a name that seems to mean one of its models, but lacks the prefix."""
    default: Callable[[Settings], str] = lambda settings: ""
    """Gives the judge that it offers when none is named, if it has one."""
    set_up_by: str = ""
    """The variable whose being set shows that the user has an account there."""
    starter_judge: str = ""
    """The whole name of a cheap, current judge, to suggest to such a user."""
    price_list: Callable[[str], str] = lambda model: ""
    """Gives the provider under which genai-prices lists a model's price, or `FREE`, or nothing."""
    retired: Callable[[str], str] = lambda model: ""
    """For a model that has been shut down, gives a sentence that says so and one that says what to use."""
    secrets: Sequence[str] = ()
    """The workflows that `mizan init` writes set each of these from the GitHub secret of the same name."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """They set each of these from the GitHub variable that is named beside it."""
    permissions: Sequence[str] = ()
    sign_in: str = ""
    """What their jobs need besides, as YAML: lines of permissions, and steps that come before the Action."""
    remark: str = ""
    """A comment for the mizan.yaml that `mizan init` writes."""
    for_name: Callable[[str], "Backend"] | None = None
    """Gives the back end for one judge's name, where its secrets and variables depend on that."""


class JudgeName(NamedTuple):
    backend: str
    """Its key in `BACKENDS`."""
    model: str


def backends() -> dict[str, Backend]:
    return {key: resolve_name(place) for key, place in BACKENDS.items()}


def prefixed(prefix: str) -> Callable[[str], str | None]:
    """The `model_in` of a back end whose names are <prefix>:<id>."""

    def model_in(name: str) -> str | None:
        typed, _, model = name.partition(":")
        return model.strip() if typed == prefix and model.strip() and not _UNDECODED.search(model) else None

    return model_in


def parse_judge_name(name: str) -> JudgeName:
    """Split a name, or raise `ValueError` saying what a name looks like."""
    for key, backend in reversed(backends().items()):
        if (model := backend.model_in(name)) is not None:
            return JudgeName(key, model)
    first, *others = (backend.usage for backend in backends().values())
    raise ValueError(
        f"'{name}' is not a judge's name. Use {first}, or {', '.join(others)}. {prefix_hint(name)}".strip()
    )


def prefix_hint(name: str) -> str:
    """What to write for a model that is not Google's, but lacks the prefix that keeps it from Vertex AI."""
    return next(filter(None, (backend.suggest(name) for backend in backends().values())), "")


def misrouted(name: str) -> str:
    return f"'{name}' does not look like a model of Google's, but a bare id is asked of Vertex AI."


def bare_model(name: str) -> str:
    """A template keeps only the last part of a Vertex model's name. Prefixed names stay whole."""
    return name if ":" in name else name.rpartition("/")[2]


def is_retired(name: str) -> bool:
    model = bare_model(name.removeprefix("gemini:"))
    return model.startswith(("gemini-1.", "gemini-2.", "gemini-pro"))
