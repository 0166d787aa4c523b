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
_OPENAI_MODEL = re.compile(r"((chat)?gpt-?\d|o\d(-|$))[\w.-]*", re.IGNORECASE)
# Vertex AI serves some of these too, under ids that end in -maas or that name their publisher.
_OTHER_MODEL = re.compile(r"claude|llama|mi[sx]tral|qwen|deepseek|grok|phi-?\d|kimi|glm-", re.IGNORECASE)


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
            f"or gemini:<id>, openai:<id>, local or local:<hub id or folder>. {prefix_hint(name)}".strip()
        )
    return JudgeName("vertex", name)


def prefix_hint(name: str) -> str:
    """What to write for a model that is not Google's, but lacks the prefix that keeps it from Vertex AI."""
    if _OPENAI_MODEL.fullmatch(model := re.sub(r"(?i)^open_?ai[/:]", "", name)):
        return f"Write 'openai:{model}'."
    if _OTHER_MODEL.match(name) and not name.endswith("-maas"):
        return f"Write 'openai:{name}', and set OPENAI_BASE_URL to a server that has it."
    return ""


def misrouted(name: str) -> str:
    return f"'{name}' does not look like a model of Google's, but a bare id is asked of Vertex AI."


def bare_model(name: str) -> str:
    """A template keeps only the last part of a Vertex model's name. Prefixed names stay whole."""
    return name if ":" in name else name.rpartition("/")[2]


def is_retired(name: str) -> bool:
    model = bare_model(name.removeprefix("gemini:"))
    return model.startswith(("gemini-1.", "gemini-2.", "gemini-pro"))
