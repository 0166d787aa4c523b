"""An author's prompt, as a template that the evaluation service reads in only one way."""

import re
from collections.abc import Iterable

from mizan_action.cases.values import as_text
from mizan_action.judges.media import Media
from mizan_action.manifests.placeholders import PLACEHOLDER
from mizan_action.metrics.base import Fields

_BRACED = re.compile(r"[{}](?:.*[{}])?", re.DOTALL)


def has_braces(text: str) -> bool:
    return "{" in text or "}" in text


class ServicePrompt:
    """Builds the service's template. Text in braces is sent as a value, or the service would read a placeholder."""

    def __init__(self, fields: Fields) -> None:
        self.template = ""
        self.values: dict[str, str | Media] = {}
        self._fields = fields
        self._renamed: dict[str, str] = {}

    def key_of(self, name: str) -> str:
        """The placeholder's name on the service, where it cannot start with a digit."""
        if name[0].isdigit() and name not in self._renamed:
            self._renamed[name] = self._unused(f"_{name}", self._renamed.values())
        return self._renamed.get(name, name)

    def add_template(self, text: str) -> None:
        for index, piece in enumerate(PLACEHOLDER.split(text)):
            if index % 2:
                value = self._fields[piece]
                self.template += self._slot(self.key_of(piece), value if isinstance(value, Media) else as_text(value))
            else:
                self.add_text(piece)

    def add_text(self, text: str) -> None:
        self.template += _BRACED.sub(lambda found: self._slot(self._unused(f"text_{len(self.values)}"), found[0]), text)

    def _slot(self, key: str, value: str | Media) -> str:
        self.values[key] = value
        return f"{{{{{key}}}}}"

    def _unused(self, name: str, taken: Iterable[str] = ()) -> str:
        used = {*self._fields, *self.values, *taken}
        while name in used:
            name += "_"
        return name
