"""One type for everything that validation reports, whatever prints it."""

import difflib
from collections.abc import Iterable
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from mizan_action.support.errors import MizanError


class Finding(BaseModel):
    """A fault or a doubt about one place in one file."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    rule: str
    severity: Literal["error", "warning"]
    file: str
    """Relative to the repository's root, with forward slashes."""
    line: int
    message: str
    fix: str = ""


class Place(NamedTuple):
    """A line of a file."""

    file: str
    line: int = 1

    def error(self, rule: str, message: str, fix: str = "") -> Finding:
        return Finding(rule=rule, severity="error", file=self.file, line=self.line, message=message, fix=fix)

    def warning(self, rule: str, message: str, fix: str = "") -> Finding:
        return Finding(rule=rule, severity="warning", file=self.file, line=self.line, message=message, fix=fix)


class Unreadable(MizanError):
    """A file has a fault past which nothing more of it can be read."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(f"{finding.file}:{finding.line}: {finding.message} {finding.fix}".strip())
        self.finding = finding


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def refuse(*findings: Finding) -> None:
    """Raises the first error, for a reader that cannot go on past one."""
    for finding in findings:
        if finding.severity == "error":
            raise Unreadable(finding)


def did_you_mean(word: str, options: Iterable[str], otherwise: str = "") -> str:
    by_folded = {option.casefold(): option for option in options}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7)
    return f"Did you mean '{by_folded[close[0]]}'?" if close else otherwise
