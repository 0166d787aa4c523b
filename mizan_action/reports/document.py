"""What a report says, apart from how it looks. No text in here is markup: each renderer escapes all of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mizan_action.support.text import inert, shortened

Tone = Literal["good", "bad", "warn", "quiet", ""]

SPAN_CHARACTERS = 1000


class Span(NamedTuple):
    text: str
    style: Literal["plain", "code", "strong"] = "plain"


Line = tuple[Span, ...]


def line(*parts: str | Line) -> Line:
    return tuple(span for part in parts if part for span in ((Span(part),) if isinstance(part, str) else part))


def code(text: str) -> Line:
    return (Span(text, "code"),) if text else ()


def strong(text: str) -> Line:
    return (Span(text, "strong"),)


def joined(parts: Iterable[str | Line], separator: str = " · ") -> Line:
    """Empty parts are left out."""
    return line(*(piece for part in parts if part for piece in (separator, part)))[1:]


def printable(text: str) -> str:
    """One line of bounded length with no control characters. A space at either end is kept."""
    words = " ".join(f".{shortened(text, SPAN_CHARACTERS)}.".split())[1:-1]
    return inert(words)


def plain(text: Line) -> str:
    return inert("".join(printable(span.text) for span in text))


@dataclass(frozen=True)
class Lead:
    """The lines that open a report."""

    title: Line
    tone: Tone
    lines: Sequence[Line]


@dataclass(frozen=True)
class Heading:
    text: Line
    tone: Tone = ""


@dataclass(frozen=True)
class Paragraph:
    text: Line
    tone: Tone = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Line]


class Cell(NamedTuple):
    text: Line = ()
    note: Line = ()
    """A second, fainter line."""
    tone: Tone = ""


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Listing:
    text: str
    language: Literal["diff", "sh", "yaml"]


@dataclass(frozen=True)
class Excerpt:
    """Named pieces of other people's text under a title."""

    title: Line
    fields: Sequence[tuple[Line, str]]


@dataclass(frozen=True)
class Fold:
    summary: Line
    blocks: Sequence["Block"]
    open: bool = False


Block = Lead | Heading | Paragraph | Bullets | Table | Listing | Excerpt | Fold


def cell(text: str | Line = "", note: str | Line = "", tone: Tone = "") -> Cell:
    return Cell(line(text), line(note), tone)


def table(headers: Sequence[str], rows: Sequence[Sequence[Cell]]) -> list[Block]:
    """The table without its empty columns, or nothing if it has no rows."""
    used = [index for index in range(len(headers)) if any(row[index].text for row in rows)]
    return [Table([headers[index] for index in used], [[row[index] for index in used] for row in rows])] if used else []


def bullets(items: Sequence[Line], most: int = 20) -> list[Block]:
    more = [line(f"and {len(items) - most:,} more")] if len(items) > most else []
    return [Bullets([*items[:most], *more])] if items else []
