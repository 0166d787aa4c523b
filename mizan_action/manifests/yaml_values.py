"""Mappings and lists that remember how they were typed."""

from collections.abc import Sequence
from typing import Any

KeyPath = tuple[str | int, ...]


class _Typed:
    def __init__(self) -> None:
        self.lines: dict[Any, int] = {}
        self.typed: dict[Any, str] = {}
        """What was typed, for each value that was read as a number or a boolean."""
        self.blocks: dict[Any, int] = {}
        """The line on which the text starts, for each value written as a `|` block."""


class NotANumber(str):
    """An unquoted .nan. It is text to a manifest, which takes no such number, and an empty value to a case."""


class YamlMap(_Typed, dict[str, Any]):
    pass


class YamlList(_Typed, list[Any]):
    pass


def line_of(data: Any, path: Sequence[str | int], offset: int | None = None) -> int:
    """The line of the deepest part of `path` that exists, or of the character at `offset` in a `|` block."""
    line = 1
    for step in path:
        if not isinstance(data, YamlMap | YamlList) or step not in data.lines:
            break
        line, block, data = data.lines[step], data.blocks.get(step), data[step]  # type: ignore[index]
        if block and offset is not None:
            return block + int(data.count("\n", 0, offset))
    return line
