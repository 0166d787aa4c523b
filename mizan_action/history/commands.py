"""`mizan history`: the recorded runs, and the site that shows them."""

import re
from collections.abc import Sequence
from pathlib import Path

from mizan_action.history.archive import Archive, folder_of
from mizan_action.history.branch import local_branch
from mizan_action.history.dashboard.badge import badge
from mizan_action.history.dashboard.overview import TITLE, overview, page_of
from mizan_action.history.dashboard.run_page import run_page
from mizan_action.history.dashboard.timeline import Timeline
from mizan_action.history.past_runs import RUN_ID, PastRun
from mizan_action.records.folder import write_whole
from mizan_action.support.errors import MizanError, UsageError
from mizan_action.support.findings import did_you_mean

_BATCH = 50


class History:
    """The recorded runs that one `mizan history` command shows."""

    def __init__(self, root: Path, set_name: str, limit: int, *, fetch: bool) -> None:
        """Reads the newest `limit` runs of each series, or all for 0. With `set_name`, it keeps only that set."""
        self._archive = Archive(local_branch(root, fetch=fetch))
        self._seen: set[str] = set()
        set_id = _set_id(root, set_name)
        found = (self._newest(ids, set_id, limit or len(ids)) for ids in self._archive.ids())
        self.timelines = [Timeline(folder_of(runs[-1].series), runs) for runs in found if runs]
        if self._seen and not self.timelines:
            known = f"Its sets are: {', '.join(sorted(self._seen)[:20])}."
            raise UsageError(f"The history has no set '{set_id}'. {did_you_mean(set_id, self._seen, known)}")

    @property
    def runs(self) -> list[PastRun]:
        """The runs of every series, newest first."""
        return sorted((run for each in self.timelines for run in each.runs), key=lambda run: run.id, reverse=True)

    def _newest(self, ids: Sequence[str], set_id: str, limit: int) -> list[PastRun]:
        runs: list[PastRun] = []
        waiting = list(reversed(ids))
        while waiting and len(runs) < limit:
            size = max(limit - len(runs), _BATCH if set_id else 0)
            batch, waiting = waiting[:size], waiting[size:]
            for run in self._archive.runs(batch).values():
                self._seen.update(each.id for each in run.sets)
                run.sets = [each for each in run.sets if set_id in ("", each.id)]
                if run.sets:
                    run.verdict = run.sets[0].verdict if set_id else run.verdict
                    runs.append(run)
        return runs[:limit][::-1]

    def write_site(self, folder: Path) -> Path:
        """Writes the dashboard and the badges into `folder`, and returns the path of the first page."""
        index = folder / "index.html"
        try:
            if index.exists() and f"<title>{TITLE}</title>".encode() not in index.read_bytes():
                raise UsageError(f"{index} is not a page of ours, so it was left alone. Name another folder.")
            (folder / "runs").mkdir(parents=True, exist_ok=True)
            for stale in (folder / "runs").iterdir():
                if re.fullmatch(rf"{RUN_ID}\.html", stale.name):
                    stale.unlink()
            write_whole(index, overview(self.timelines))
            write_whole(folder / "badge.svg", [badge(self.timelines[0] if self.timelines else None)])
            for timeline in self.timelines:
                self._write_runs(timeline, folder)
                if timeline.name != "default":
                    write_whole(folder / f"badge-{timeline.name}.svg", [badge(timeline)])
        except OSError as error:
            raise MizanError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
        return index

    def _write_runs(self, timeline: Timeline, folder: Path) -> None:
        for start in range(0, len(timeline.runs), _BATCH):
            batch = timeline.runs[start : start + _BATCH]
            cases, texts = self._archive.cases(run.id for run in batch), self._archive.texts(run.id for run in batch)
            for index, run in enumerate(batch, start):
                write_whole(folder / page_of(run), run_page(timeline, index, cases.get(run.id), texts.get(run.id)))


def _set_id(root: Path, name: str) -> str:
    if not name.endswith((".yaml", ".yml")):
        return name
    from mizan_action.sources.repository import find_set, load_repository

    return find_set(load_repository(root), name).value.id
