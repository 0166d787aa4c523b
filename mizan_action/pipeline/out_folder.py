"""The folder that a run writes. Failing to write it never costs the verdict."""

import asyncio
import logging
import weakref
from contextlib import suppress
from pathlib import Path

from mizan_action.errors import UsageError
from mizan_action.gate.record import RunRecord
from mizan_action.gate.run_folder import RECORD_FILE, written_whole
from mizan_action.pipeline.folder_lock import lock_folder
from mizan_action.pipeline.judging import Progress
from mizan_action.reports.formats import FORMATS, write_reports
from mizan_action.reports.html import PAGE
from mizan_action.reports.pages import compile_page
from mizan_action.runner.journal import Journal
from mizan_action.runner.ledger import Ledger

_SECONDS_TO_SEND_A_ROUND = 0.05

log = logging.getLogger("mizan")


def start_run_folder(folder: Path | None) -> Ledger:
    """Waits for any other run that is writing the folder, and keeps the next one out until the finish."""
    lock = lock_folder(folder)
    clear_files(folder, [RECORD_FILE, *(report.file for report in FORMATS.values())])
    ledger = Ledger(Journal(folder))
    weakref.finalize(ledger, lock.close)  # For a run that fails in a program that goes on.
    return ledger


def clear_files(folder: Path | None, names: list[str]) -> None:
    """An interrupted run must not leave an earlier run's verdict beside its own judgements."""
    if folder and folder.exists() and not folder.is_dir():
        raise UsageError(f"--out must be a folder, but '{folder}' is a file.")
    if folder:
        with suppress(OSError):  # Whatever writes next says that the folder cannot be written.
            for name in names:
                (folder / name).unlink(missing_ok=True)


def compiling_meanwhile(progress: Progress) -> Progress:
    """Has the HTML report's templates compiled while the run waits for its second round of calls anyway."""

    def update(done: int, total: int) -> None:
        if done == 1:
            asyncio.get_running_loop().call_later(_SECONDS_TO_SEND_A_ROUND, compile_page, PAGE)
        progress(done, total)

    return update


def finish_run_folder(record: RunRecord, folder: Path | None, root: Path) -> None:
    if folder is None:
        return
    with lock_folder(folder):
        try:
            with written_whole(folder / RECORD_FILE) as stream:
                stream.write(record.model_dump_json(indent=2).encode() + b"\n")
        except OSError as error:
            log.warning("Cannot write %s (%s). The verdict stands.", folder / RECORD_FILE, error.strerror)
        else:
            write_reports(record, folder, root)
