"""JSON Lines and JSON arrays, streamed, with numbers as they were typed."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from operator import countOf
from typing import Any, TextIO

from mizan_action.cases.case import Report, Row
from mizan_action.cases.columns import Columns
from mizan_action.cases.lines import CASE_CHARACTERS, bounded_lines, too_long
from mizan_action.cases.values import TypedNumber, sendable
from mizan_action.manifests.yaml_faults import too_deep
from mizan_action.support.findings import Finding, Place, Unreadable
from mizan_action.support.text import one_line

_CHUNK = 1 << 16
_DEPTH_STEPS = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))
_NOT_SPACE = re.compile(r"[^ \t\n]")


class _DuplicateKey(ValueError):
    pass


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise _DuplicateKey(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_mapping, parse_float=TypedNumber, strict=False)


def jsonl_rows(stream: TextIO, file: str, columns: Columns, report: Report) -> Iterator[Row]:
    for line, text in enumerate(bounded_lines(stream, file), 1):
        text = text.lstrip("\ufeff").strip()  # Files that were joined keep their byte-order marks.
        if not text or text.startswith("#"):
            continue
        try:
            row = _DECODER.decode(text)
        except (ValueError, RecursionError) as error:
            if text in ("[", "{"):
                fix = "Put each case on one line, or make the file a list and name it .json."
                raise Unreadable(Place(file, line).error("case-format", "This is not JSON Lines.", fix)) from None
            report(_bad_json(error, Place(file, line), "Write one whole JSON object on each line."))
        else:
            yield line, row


def count_jsonl_rows(stream: TextIO, file: str, columns: Columns) -> int:
    return sum(text.startswith("{") for text in bounded_lines(stream, file))


def json_rows(stream: TextIO, file: str, columns: Columns, report: Report) -> Iterator[Row]:
    window = _Window(stream, file)
    if not (first := window.peek()):
        return
    if first == "{":
        yield from _rows_by_line(stream, file, columns, report)
        return
    fix = "Write [{...}, {...}], with no comment or code fence around it."
    window.expect("[", f"The file is not a list of cases: it starts with '{first}'.", fix)
    while window.peek() != "]":
        yield window.line, window.value()
        if window.peek() != "]":
            window.expect(",", "Not valid JSON: expecting ',' or ']'.", "Put a comma between cases, and end with ']'.")
    window.advance(window.start + 1)
    window.expect("", "Not valid JSON: there is more after the list.", "Put every case in the one list.")


def _rows_by_line(stream: TextIO, file: str, columns: Columns, report: Report) -> Iterator[Row]:
    """JSON Lines in a .json file, as pandas and Hugging Face write them. One object around the cases is not that."""
    stream.seek(0)
    window = _Window(stream, file)
    window.peek()
    line, first = window.line, window.value()
    lists = [key for key, value in first.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if window.line > line or (lists and not window.peek() and not any(map(columns.is_known, first))):
        fix = (
            f"Keep only the list under '{one_line(sendable(lists[0]), 80)}'."
            if lists
            else "Write [{...}, {...}], or an object a line."
        )
        raise Unreadable(Place(file, line).error("case-format", "The file is not a list of cases, but an object.", fix))
    stream.seek(0)
    yield from jsonl_rows(stream, file, columns, report)


def count_json_rows(stream: TextIO, file: str, columns: Columns) -> int:
    """Counts the list's mappings by their brackets alone, once the strings are taken out."""
    by_line = _Window(stream, file).peek() == "{"
    stream.seek(0)
    if by_line:
        return count_jsonl_rows(stream, file, columns)
    rows, depth, in_string = 0, 0, False
    for chunk in iter(partial(stream.read, _CHUNK), ""):
        while chunk[-1] in "\\{ \t\n" and len(chunk) < 2 * _CHUNK and (more := stream.read(1)):
            chunk += more  # Neither an escape nor an empty mapping is cut in two.
        pieces = chunk.encode().replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')
        brackets = b'"'.join([*pieces[in_string::2], b""]).translate(None, _NOT_STRUCTURE)
        brackets = brackets.replace(b"{}", b"").replace(b'"', b"")
        in_string ^= len(pieces) % 2 == 0
        depths = list(accumulate(map(_DEPTH_STEPS.__getitem__, brackets), initial=depth))
        rows += countOf(zip(brackets, depths, strict=False), (ord("{"), 1))
        depth = depths[-1]
    return rows


class _Window:
    """The part of a JSON file that is in memory, and the line that reading has reached."""

    def __init__(self, stream: TextIO, file: str) -> None:
        self.stream, self.file = stream, file
        self.text, self.start, self.line = "", 0, 1

    def extend(self) -> bool:
        rest = self.text[self.start :]
        more = self.stream.read(max(_CHUNK, len(rest)))
        if more:
            self.text, self.start = rest + more, 0
        return bool(more)

    def advance(self, end: int) -> None:
        self.line += self.text.count("\n", self.start, end)
        self.start = end

    def peek(self) -> str:
        """Skip white space and give the next character, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self.text, self.start)):
            self.advance(len(self.text))
            if not self.extend():
                return ""
        self.advance(found.start())
        return found[0]

    def expect(self, character: str, message: str, fix: str) -> None:
        if self.peek() != character:
            raise Unreadable(Place(self.file, self.line).error("case-format", message, fix))
        self.start += len(character)

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.start)
            except (ValueError, RecursionError) as error:
                self.read_on_or_refuse(error)
            else:
                self.advance(end)
                return value

    def read_on_or_refuse(self, error: Exception) -> None:
        if isinstance(error, json.JSONDecodeError):
            cut_short = error.msg.startswith("Unterminated") or len(self.text) - error.pos < len("\\ud83d\\ude00") + 1
            if cut_short and len(self.text) - self.start >= CASE_CHARACTERS:
                raise Unreadable(too_long(Place(self.file, self.line))) from None
            if cut_short and self.extend():
                return
            self.advance(error.pos)
        fix = "JSON has double quotes, a comma between values, and no comments."
        raise Unreadable(_bad_json(error, Place(self.file, self.line), fix)) from None


def _bad_json(error: Exception, place: Place, fix: str) -> Finding:
    if isinstance(error, RecursionError):
        return too_deep(place)
    if isinstance(error, _DuplicateKey):
        return place.error("duplicate-key", f"The case gives '{sendable(str(error))}' twice.", "Keep one of them.")
    reason = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else "a number is too long"
    return place.error("case-format", f"Not valid JSON: {reason[0].lower()}{reason[1:]}.", fix)
