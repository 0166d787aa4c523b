"""Judge names: which back end a name chooses, and whether it is well formed."""

import re
from typing import Literal, NamedTuple

Backend = Literal["vertex", "gemini", "openai", "local"]

_PREFIXES: dict[str, Backend] = {"gemini": "gemini", "openai": "openai", "local": "local"}
_ID = r"[A-Za-z0-9][A-Za-z0-9._-]*"
_UNDECODED = re.compile("[\ud800-\udfff]")
_VERTEX_NAME = re.compile(
    rf"(?:(?:projects/{_ID}/locations/{_ID}/)?(?:publishers/{_ID}/)?models/|publishers/(?:{_ID}/)+)?{_ID}"
)


class JudgeName(NamedTuple):
    backend: Backend
    model: str


def parse_judge_name(name: str) -> JudgeName:
    """Split a name, or raise `ValueError` saying what a name looks like."""
    prefix, colon, model = name.partition(":")
    if name == "local" or (prefix in _PREFIXES and model.strip() and not _UNDECODED.search(model)):
        return JudgeName(_PREFIXES[prefix], model.strip())
    if colon or ".." in name or not _VERTEX_NAME.fullmatch(name):
        raise ValueError(
            f"'{name}' is not a judge's name. Use a Vertex model such as gemini-3.5-flash, "
            "or gemini:<id>, openai:<id>, local or local:<hub id or folder>."
        )
    return JudgeName("vertex", name)


def bare_model(name: str) -> str:
    """A template keeps only the last part of a Vertex model's name. Prefixed names stay whole."""
    return name if ":" in name else name.rpartition("/")[2]


def is_retired(name: str) -> bool:
    model = bare_model(name.removeprefix("gemini:"))
    return model.startswith(("gemini-1.", "gemini-2.", "gemini-pro"))
