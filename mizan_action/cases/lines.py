"""Reading a file by line without holding an endless line in memory."""

from collections.abc import Iterator
from functools import partial
from typing import TextIO

from mizan_action.support import limits
from mizan_action.support.findings import Finding, Place, Unreadable

CASE_CHARACTERS = 16 * limits.FIELD_BYTES


def bounded_lines(stream: TextIO, file: str) -> Iterator[str]:
    for line, text in enumerate(iter(partial(stream.readline, CASE_CHARACTERS), ""), 1):
        if len(text) == CASE_CHARACTERS:
            raise Unreadable(too_long(Place(file, line)))
        if line == 1 and text.startswith("```"):
            fix = "Delete this line and the ``` at the end."
            raise Unreadable(Place(file).error("case-format", "The file is wrapped in a Markdown code fence.", fix))
        yield text


def too_long(place: Place) -> Finding:
    return place.error("limit", "One case may hold at most 64 MiB, and a text field 4 MiB.", "Shorten or split it.")
