"""The table of case formats."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import chain, dropwhile
from typing import NamedTuple, TextIO

from mizan_action.cases.case import Report, Row
from mizan_action.cases.columns import Columns
from mizan_action.cases.json_files import count_json_rows, count_jsonl_rows, json_rows, jsonl_rows
from mizan_action.cases.lines import bounded_lines
from mizan_action.cases.tables import count_table_rows, table_rows
from mizan_action.manifests.yaml_reader import read_yaml_items
from mizan_action.support import limits

_PREAMBLE = re.compile(r"\s*(#|$)|---|%")


class CaseFormat(NamedTuple):
    rows: Callable[[TextIO, str, Columns, Report], Iterator[Row]]
    count_rows: Callable[[TextIO, str, Columns], int]
    """Counts rows much faster than reading them. It may miss some, but never counts too many in a valid file."""


def yaml_rows(stream: TextIO, file: str, columns: Columns, report: Report) -> Iterator[Row]:
    # A large file may use many aliases, so long as it stays within a fixed multiple of its size.
    max_nodes = limits.MANIFEST_NODES + 4 * os.fstat(stream.fileno()).st_size
    return read_yaml_items(stream, file, max_nodes, report)


def count_yaml_rows(stream: TextIO, file: str, columns: Columns) -> int:
    """Counts the items that start with a key and are indented like the first. YAML indents what continues an item."""
    lines = dropwhile(_PREAMBLE.match, bounded_lines(stream, file))
    first = next(lines, "")
    margin = first[: len(first) - len(first.lstrip(" "))]
    return sum(1 for _ in filter(re.compile(f"{margin}- [^#:]*:").match, chain([first], lines)))


FORMATS: dict[str, CaseFormat] = {
    ".csv": CaseFormat(table_rows, count_table_rows),
    ".tsv": CaseFormat(table_rows, count_table_rows),
    ".jsonl": CaseFormat(jsonl_rows, count_jsonl_rows),
    ".ndjson": CaseFormat(jsonl_rows, count_jsonl_rows),
    ".json": CaseFormat(json_rows, count_json_rows),
    ".yaml": CaseFormat(yaml_rows, count_yaml_rows),
    ".yml": CaseFormat(yaml_rows, count_yaml_rows),
}
