"""Turning the YAML parser's errors into findings that name the cause."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TextIO

import yaml

from mizan_action.support import limits
from mizan_action.support.findings import Finding, Place, Unreadable

# Slips that are hard to see, and that the parser describes only by their effect.
_CAUSES = {
    r"^ *\t": "Indent with spaces, not tabs.",
    r"^[ -]*\xa0|:\xa0": "Replace the no-break space, as in text copied from a web page, with a plain one.",
    r"^```": "Remove the Markdown code fence.",
}
_GENERAL_FIX = "Indent alike, close quotes, and quote text that holds ': ' or starts with a special character."


@contextmanager
def syntax_faults(source: TextIO, file: str) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        # An unclosed quote is noticed only at the end of the file, but its scanner knows where it began.
        mark = (isinstance(error, yaml.scanner.ScannerError) and error.context_mark) or error.problem_mark
        place = Place(file, mark.line + 1 if mark else 1)
        if "nesting depth" in str(error.problem):  # The parser looks ahead, and has a limit of its own.
            raise Unreadable(too_deep(place)) from None
        message = f"Not valid YAML: {' '.join(filter(None, (error.problem, error.context)))}."
        line, fix = _cause_near(source, place.line)
        raise Unreadable(Place(file, line).error("yaml-syntax", message, fix)) from None
    except yaml.YAMLError as error:
        message = f"Not valid YAML: {str(error).splitlines()[0]}."
        raise Unreadable(Place(file).error("yaml-syntax", message, "Remove the control character.")) from None


def _cause_near(source: TextIO, line: int) -> tuple[int, str]:
    source.seek(0)
    for near, text in islice(enumerate(source, 1), max(line - 2, 0), line + 1):
        for pattern, fix in _CAUSES.items():
            if re.search(pattern, text):
                return near, fix
    return line, _GENERAL_FIX


def too_deep(place: Place) -> Finding:
    return place.error("limit", f"Nested more than {limits.MANIFEST_DEPTH} levels deep.", "Flatten the structure.")
