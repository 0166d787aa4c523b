"""What the user is told about an import, on stderr and at the top of the set."""

from collections.abc import Iterator

from mizan_action.support.text import one_line

NOT_IMPORTED = "NOT IMPORTED"


class NotImported(Exception):
    """A part of the config that has no counterpart here. The message names the part, and says why."""


class Notes:
    def __init__(self) -> None:
        self._by_label: dict[str, dict[str, None]] = {NOT_IMPORTED: {}, "DIFFERS": {}, "TO DO": {}}

    def not_imported(self, text: str) -> None:
        self._by_label[NOT_IMPORTED][text] = None

    def differs(self, text: str) -> None:
        self._by_label["DIFFERS"][text] = None

    def to_do(self, text: str) -> None:
        self._by_label["TO DO"][text] = None

    def __iter__(self) -> Iterator[str]:
        return (f"{label}: {one_line(text, 600)}" for label, texts in self._by_label.items() for text in texts)
