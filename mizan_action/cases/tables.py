"""CSV and TSV, as spreadsheets and people save them."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple, TextIO

from mizan_action.cases.case import Report, Row
from mizan_action.cases.columns import Columns
from mizan_action.cases.lines import bounded_lines
from mizan_action.cases.values import EMPTY_CELL
from mizan_action.support import limits
from mizan_action.support.findings import Finding, Place, Unreadable

_HEAD_LINES = 30
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\n])"?[,;\t]*\s*', re.IGNORECASE)
_QUOTING = 'Put the cell in double quotes, and double each quote inside it: "say ""hi"", then go".'

csv.field_size_limit(max(csv.field_size_limit(), limits.FIELD_BYTES))


class _Layout(NamedTuple):
    delimiter: str
    header: list[str]
    lines: int
    """The number of lines up to and including the header."""
    spaced: bool
    """Whether the file has a space after each delimiter."""


def table_rows(stream: TextIO, file: str, columns: Columns, report: Report) -> Iterator[Row]:
    layout, body = open_table(stream, file, columns)
    names = _column_names(layout, file, columns)
    for line, cells in _records(body, layout, file, report):
        if cells == layout.header:  # Files that were joined repeat it.
            continue
        if len(cells) > len(names) and _filled(cells[len(names) :]):
            message = f"The row has {len(cells)} cells, but the header has {len(names)}."
            report(Place(file, line).error("case-format", message, _QUOTING))
            continue
        if len(cells) < len(names):
            message = f"The row has only {len(cells)} of the header's {len(names)} cells."
            fix = "Add the empty cells, or put a cell that holds a line break in double quotes."
            report(Place(file, line).warning("short-row", message, fix))
        row = {name: cell or EMPTY_CELL for name, cell in zip(names, cells, strict=False)}
        row.pop("", None)
        yield line, row


def count_table_rows(stream: TextIO, file: str, columns: Columns) -> int:
    layout, body = open_table(stream, file, columns)
    with suppress(csv.Error):
        return sum(map(any, csv.reader(body, delimiter=layout.delimiter)))
    return 0


def open_table(stream: TextIO, file: str, columns: Columns) -> tuple[_Layout, Iterator[str]]:
    """The table's layout, and its lines below the header."""
    lines = bounded_lines(stream, file)
    head = list(islice(lines, _HEAD_LINES))
    delimiters = "\t,;|" if file.lower().endswith(".tsv") else ",;\t|"
    if head and (declared := _SEPARATOR_LINE.fullmatch(head[0])):
        delimiters, head[0] = declared[1], "\n"
    layouts = [_layout(head, delimiter, columns) for delimiter in delimiters]
    layout = max(layouts, key=lambda layout: (_known(layout.header, columns), _filled(layout.header)))
    return layout, chain(head[layout.lines :], lines)


def _layout(head: list[str], delimiter: str, columns: Columns) -> _Layout:
    reader = csv.reader(head, delimiter=delimiter)
    rows, ends = [], []
    with suppress(csv.Error):
        for cells in filter(_filled, reader):
            rows.append(cells)
            ends.append(reader.line_num)
    if not rows:
        return _Layout(delimiter, [], 0, False)
    index = _header_index(rows, columns)
    # A cell that was in quotes shows nothing of the spacing.
    below = [cell for cells in rows[index + 1 :][:1] for cell in cells[1:] if delimiter not in cell]
    later_cells = [*filter(None, rows[index][1:]), *below[:1]]
    spaced = bool(later_cells) and all(cell.startswith(" ") for cell in later_cells)
    header = [cell.strip().strip('"') for cell in rows[index]] if spaced else rows[index]
    return _Layout(delimiter, header, ends[index], spaced)


def _header_index(rows: list[list[str]], columns: Columns) -> int:
    """The first row that names the set's columns. What lies above it is a title."""
    shapes = [(_known(cells, columns), _filled(cells)) for cells in rows]
    for index, (known, width) in enumerate(shapes):
        is_title = width == 1 and any(later[0] and later[1] > 1 for later in shapes[index + 1 :])
        below_titles = all(above[1] < max(width, 2) for above in shapes[:index])
        if known > 1 or (known and below_titles and not is_title):
            return index
    # With no column to go by, only a spreadsheet's padding shows a title for what it is.
    return next((index for index, cells in enumerate(rows) if len(cells) == 1 or _filled(cells) > 1), 0)


def _known(cells: list[str], columns: Columns) -> int:
    return sum(len(cell) < 200 and columns.is_known(cell.strip(' "')) for cell in cells)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _column_names(layout: _Layout, file: str, columns: Columns) -> list[str]:
    names = [columns.name(cell) for cell in layout.header]
    while names and not names[-1]:
        names.pop()
    seen = set()
    for name in filter(None, names):
        if name in seen:
            message = f"The header has two columns named '{name}'."
            raise Unreadable(Place(file, layout.lines).error("duplicate-key", message, "Rename or remove one."))
        seen.add(name)
    return names


def _records(body: Iterator[str], layout: _Layout, file: str, report: Report) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it starts."""
    reader = csv.reader(body, delimiter=layout.delimiter, skipinitialspace=layout.spaced, strict=True)
    while True:
        line = layout.lines + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # What follows a quote out of place could be read in more ways than one, so the reading ends.
            report(_bad_cell(error, Place(file, line)))
            return
        if any(map(str.strip, cells)):
            yield line, cells


def _bad_cell(error: csv.Error, place: Place) -> Finding:
    if "field limit" in str(error):
        message = "A cell holds more than 4 MiB, the most for one text field."
        return place.error("limit", message, "Shorten it, or close the quote that opens it.")
    return place.error("case-format", "A cell starts with a quote, but does not end with it.", _QUOTING)
