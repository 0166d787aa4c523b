"""After a run of the default branch: test a night for drift, add the run to the history, and keep the issue."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ulid import ULID

from mizan_action.ci.events import Assignment, CiRequest
from mizan_action.ci.github.api import Api
from mizan_action.ci.github.issues import close_issue, keep_issue
from mizan_action.ci.github.job import Job
from mizan_action.history.archive import Archive, files_of, folder_of
from mizan_action.history.branch import BRANCH, remote_branch
from mizan_action.history.drift_issue import issue_body, issue_title
from mizan_action.history.past_runs import CLEARED, PastRun, Series, open_drifts
from mizan_action.history.snapshot import take_snapshot
from mizan_action.pipeline.out_folder import finish_run_folder
from mizan_action.records.folder import JOURNAL_FILE
from mizan_action.records.run import RunRecord
from mizan_action.support.git import GitError, git

log = logging.getLogger("mizan")


@dataclass
class Recorded:
    fault: str = ""
    """Why the run is not in the history."""
    fix: str = ""
    nights: list[PastRun] = field(default_factory=list)
    """Tonight last. Empty if this run was not tested for drift."""


def record_run(job: Job, request: CiRequest, assignment: Assignment, record: RunRecord) -> Recorded:
    """Drift changes `record`, and the reports in its folder."""
    kind, folder = assignment.recorded_as, assignment.options.out
    is_part = record.shard or "--tag" in record.command or not any(result.cases for result in record.sets)
    if kind is None or folder is None or is_part or request.history == "none":
        return Recorded()
    if not (folder / JOURNAL_FILE).is_file():
        return Recorded(f"The run was not added to {BRANCH}: its folder has no {JOURNAL_FILE}.")
    root, recorded = request.options.root, Recorded()
    snapshot = take_snapshot(
        record,
        folder,
        with_text=request.history == "text",
        id=str(ULID()),
        kind=kind,
        series=Series(path=_path_in_repository(root), key=request.comment_key),
        workflow_run=int(job.run_id) if job.run_id.isdecimal() else None,
        attempt=job.attempt,
        url=job.run_url(),
    )
    run = snapshot.run
    fault, fix = f"Cannot read {BRANCH}, so the run was neither recorded nor tested for drift", ""
    try:
        with job.git_credentials(), remote_branch(root, f"{job.server_url}/{job.repository}") as branch:
            if kind == "night":
                from mizan_action.history.nightly import add_drift, earlier_nights

                archive = Archive(branch, run.series)
                earlier = earlier_nights(archive, run)
                if _is_overtaken(run, earlier):
                    log.info("A later night is in the history, so this re-run is not recorded or tested for drift.")
                    return recorded
                add_drift(record, snapshot, earlier, archive, accept=request.accept_drift)
                finish_run_folder(record, folder, root)
                recorded.nights = [*earlier, run]
            fault = f"The run was not added to {BRANCH}"
            fix = "Add `contents: write` to the job's `permissions`, and exempt that branch from any branch rule."
            branch.append(files_of(snapshot), f"Record the {kind} of {run.started_at}: {run.verdict}")
    except GitError as error:
        recorded.fault, recorded.fix = f"{fault}: {error}", fix
    return recorded


def track_drift(api: Api, nights: Sequence[PastRun], whole: bool) -> None:
    """`whole` says that tonight ran every set, so that a member which it lacks is gone."""
    *earlier, tonight = nights
    before, series = open_drifts(earlier), folder_of(tonight.series)
    still = [member for member in open_drifts(nights) if not whole or tonight.member(*member)]
    statuses = {member.drift.status for each in tonight.sets for member in each.members if member.drift}
    verdicts = {tonight.verdict, *(each.verdict for each in tonight.sets)}
    if still:
        # With nothing new to say of them, the issue keeps its last figures.
        if any(_status(tonight, *member) == "drifted" for member in still):
            keep_issue(api, series, issue_title(tonight), issue_body(tonight, still, is_open=True))
    elif statuses.intersection(CLEARED) and "INCOMPLETE" not in verdicts:
        close_issue(api, series, issue_body(tonight, before, is_open=False))


def _status(night: PastRun, set_id: str, name: str) -> str:
    member = night.member(set_id, name)
    return member.drift.status if member and member.drift else ""


def _is_overtaken(run: PastRun, earlier: Sequence[PastRun]) -> bool:
    """A re-run judges its old commit, which says nothing of how things stand now."""
    return run.attempt > 1 and any((night.workflow_run or 0) > (run.workflow_run or 0) for night in earlier)


def _path_in_repository(root: Path) -> str:
    with suppress(GitError):
        return git(root, "rev-parse", "--show-prefix").removesuffix("/")
    return ""
