"""The headers of a target's requests, whose values may name MIZAN_TARGET_* variables and a case's columns."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mizan_action.manifests.placeholders import placeholders
from mizan_action.support.redaction import named_like_secrets
from mizan_action.support.settings import Settings
from mizan_action.targets.base import TargetError
from mizan_action.targets.json_template import value_text

VARIABLE = re.compile(r"MIZAN_TARGET_[A-Za-z0-9_]+")
_NAMED = VARIABLE.pattern
_SLOT = re.compile(rf"\$?\{{\{{\s*([A-Za-z0-9_]+)\s*\}}\}}|\$\{{({_NAMED})\}}|\$?\b({_NAMED})")
# What is left of a value, once its slots are taken out, where its author meant something to be filled in.
_UNFILLED = re.compile(r"\$\{|\{\{|\$[A-Z_]{2}")
_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
# With another Host, a proxy would send the request and its secrets elsewhere.
_OURS = ("host", "content-length", "transfer-encoding", "connection")
_CONTROL = re.compile("[\0-\x08\n-\x1f\x7f\ud800-\udfff]")


def header_columns(headers: Mapping[str, str]) -> list[str]:
    return [name for name in placeholders(*headers.values()) if not VARIABLE.fullmatch(name)]


def header_faults(headers: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Each faulty header's name, with a message and a fix. These repeat no value, which may be a secret."""
    for name, value in headers.items():
        if not _NAME.fullmatch(name):
            yield name, "This is not the name of a header.", "Write it as in 'X-Api-Key: ${MIZAN_TARGET_KEY}'."
        elif name.lower() in _OURS:
            yield name, f"The header {name} cannot be set.", "Remove it."
        elif _CONTROL.search(value.strip()):
            yield name, f"The header {name} holds a line break or a control character.", "Write it on one line."
        elif _UNFILLED.search(_SLOT.sub("", value)):
            fix = "Put the value in a variable such as MIZAN_TARGET_TOKEN, and write ${MIZAN_TARGET_TOKEN}."
            yield name, f"The header {name} can read only variables named MIZAN_TARGET_*.", fix


class Headers:
    def __init__(self, headers: Mapping[str, str], settings: Settings) -> None:
        self._headers = headers
        named = [(header, name) for header, value in headers.items() for name in VARIABLE.findall(value)]
        self.variables = {name: settings.variable(name).strip() for _, name in named}
        # The others, such as a tenant's name, may be part of an honest answer.
        self.secrets = named_like_secrets(
            (f"{header.lower().replace('cookie', 'secret')} {name}", self.variables[name]) for header, name in named
        )
        # A variable may hold "Bearer abc", of which a server quotes only the end.
        self.secrets += [secret.split()[-1] for secret in self.secrets if " " in secret]

    def of(self, question: Mapping[str, Any]) -> dict[str, str]:
        """Filled in one pass, so that a case's text never names a variable. Raises `TargetError`."""
        for _, message, fix in header_faults(self._headers):  # A base is not validated.
            raise TargetError(f"{message} {fix}")

        def value_of(slot: re.Match[str]) -> str:
            name = slot[1] or slot[2] or slot[3]
            text = self.variables[name] if name in self.variables else value_text(question.get(name))
            if _CONTROL.search(text):
                raise TargetError(f"{name} holds a line break or a control character, which no header can. Remove it.")
            return text

        return {name: _SLOT.sub(value_of, value.strip()) for name, value in self._headers.items()}
