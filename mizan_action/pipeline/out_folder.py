"""The folder that a run writes. Failing to write it never costs the verdict."""

import logging
import weakref
from pathlib import Path

from mizan_action.pipeline.folder_lock import lock_folder
from mizan_action.records.folder import RECORD_FILE, clear_files, written_whole
from mizan_action.records.run import RunRecord
from mizan_action.reports.formats import FORMATS, write_reports
from mizan_action.runner.journal import Journal
from mizan_action.runner.run_judgements import RunJudgements

log = logging.getLogger("mizan")


def start_run_folder(folder: Path | None) -> RunJudgements:
    """Waits for any other run that is writing the folder, and keeps the next one out until the finish."""
    lock = lock_folder(folder)
    clear_files(folder, [RECORD_FILE, *(report.file for report in FORMATS.values())])
    judged = RunJudgements(Journal(folder))
    weakref.finalize(judged, lock.close)  # For a run that fails in a program that goes on.
    return judged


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
