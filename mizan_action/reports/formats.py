"""The table of report formats, and writing them from one pass over a run's journal."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from mizan_action.records.folder import read_record, write_whole
from mizan_action.records.run import RunRecord
from mizan_action.reports.html import HtmlReport
from mizan_action.reports.judged_cases import JudgedCase, judged_cases
from mizan_action.reports.junit import JUnitReport
from mizan_action.reports.markdown import MarkdownReport
from mizan_action.support.errors import UsageError

log = logging.getLogger("mizan")


class Report(Protocol):
    """A report in one format. It is shown each case in turn, and then gives its content once."""

    def add(self, case: JudgedCase) -> None: ...
    def chunks(self) -> Iterator[bytes]: ...


class ReportFormat(NamedTuple):
    file: str
    start: Callable[[RunRecord, Path], Report]
    """Makes the report from the record and the repository's root."""


FORMATS = {
    "markdown": ReportFormat("scorecard.md", MarkdownReport),
    "html": ReportFormat("report.html", HtmlReport),
    "junit": ReportFormat("junit.xml", JUnitReport),
}


def write_reports(record: RunRecord, folder: Path, root: Path) -> None:
    """Write every format into `folder`. A report that cannot be written is a warning: the verdict stands."""
    reports = {folder / entry.file: entry.start(record, root) for entry in FORMATS.values()}
    try:
        for path in reports:
            # An earlier run's report must not pass for this one's, and a symlink must not be followed.
            path.unlink(missing_ok=True)
        for case in judged_cases(record, folder):
            for report in reports.values():
                report.add(case)
        for path, report in reports.items():
            write_whole(path, report.chunks())
    except OSError as error:
        log.warning("Cannot write the reports in %s (%s).", folder, error.strerror)


def render_report(folder: Path, name: str, root: Path) -> Iterator[bytes]:
    """One format of the finished run in `folder`."""
    if name not in FORMATS:
        raise UsageError(f"There is no format '{name}'. Choose from {', '.join(FORMATS)}.")
    record = read_record(folder)
    report = FORMATS[name].start(record, root)
    for case in judged_cases(record, folder):
        report.add(case)
    return report.chunks()
