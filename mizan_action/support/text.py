"""Making other people's text safe to print."""

import re

# C0 and C1 controls but for tab and newline, and the marks that reorder text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub's runner obeys "::command" at the start of a line, where wrapping can put any word, and "##[" anywhere.
_RUNNER_COMMANDS = re.compile(r"(?<=:)(?=:[A-Za-z])|(?<=##)(?=\[)")


def inert(text: str) -> str:
    """`text`, such that neither a terminal nor a CI runner takes any of it as a command."""
    return _RUNNER_COMMANDS.sub("\u200b", _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n")))


def one_line(text: str, limit: int) -> str:
    return shortened(" ".join(text[: limit * 4].split()), limit)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
