"""A year of nightly runs of 1,000 cases and five members: python -m bench.history_size

Measures the branch, the site, and what a night costs as the years pass.
"""

import gzip
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from ulid import ULID

from mizan_action.history.archive import Archive, Snapshot, files_of
from mizan_action.history.branch import BRANCH, remote_branch
from mizan_action.history.drift import REFERENCE_NIGHTS
from mizan_action.history.nightly import earlier_nights
from mizan_action.history.past_runs import PastCases, PastRun, Watch
from tests.history.years import FIRST_NIGHT, Years, commit_files, random_ids
from tests.repos import MIZAN, Repo

NIGHTS, CASES = 365, 1000
WORLDS = {
    "Short ids, scores of 1-5": ([f"case-{number}" for number in range(CASES)], False),
    "UUIDs, scores of five digits, other text for each member": (random_ids(CASES), True),
}


def megabytes(folder: Path) -> float:
    """In blocks on disk, without the folder's own .git."""
    files = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return sum(path.stat().st_blocks * 512 for path in files) / 1e6


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def read_a_night(clone: Repo, last: Snapshot) -> tuple[float, float]:
    """The CPU seconds, the server's included, and the megabytes fetched, to get what a night is tested against."""
    started = cpu_seconds()
    with remote_branch(clone.root, "") as branch:
        archive = Archive(branch, last.run.series)
        earlier_nights(archive, last.run)
        watches = (member.watch for each in last.cases.sets.values() for member in each.members.values())
        archive.cases({night for watch in watches for night in watch.nights})
        return cpu_seconds() - started, megabytes(branch._folder)


def dated(night: Snapshot, day: int) -> PastRun:
    when = FIRST_NIGHT + timedelta(days=day)
    return night.run.model_copy(update={"id": str(ULID.from_datetime(when)), "started_at": f"{when:%FT%TZ}"})


def a_year(night: Snapshot) -> Iterator[dict[str, bytes]]:
    """Each night has `night`'s scores and digests in a new order, so that no two files share anything to pack."""
    shuffle, ids = random.Random(1).shuffle, []
    (cases,) = night.cases.sets.values()
    for day in range(NIGHTS):
        run, order = dated(night, day), list(range(CASES))
        ids.append(run.id)
        shuffle(order)
        cases.scores = [cases.scores[at] for at in order]
        for member in cases.members.values():
            member.scores, member.shown = [member.scores[at] for at in order], [member.shown[at] for at in order]
            member.watch = Watch(anchor=ids[:REFERENCE_NIGHTS], recent=ids[-REFERENCE_NIGHTS:])
        yield files_of(Snapshot(run, night.cases))


def older_years(night: Snapshot, years: int) -> Iterator[dict[str, bytes]]:
    """An empty gzip member with its own time makes each copy a new object."""
    _, packed = files_of(night).values()
    for back in range(1, NIGHTS * years + 1):
        (run_path, run), (cases_path, _) = files_of(Snapshot(dated(night, -back), PastCases())).items()
        yield {run_path: run, cases_path: packed + gzip.compress(b"", mtime=back)}


def measure(folder: Path, ids: list[str], continuous: bool) -> None:
    years, origin, clone = Years(folder / "out", ids, continuous=continuous), Repo(folder / "o"), Repo(folder / "c")
    for _ in range(10):  # Enough for the drift's figures and lists to fill.
        last = years.night()
    Repo(folder).git("init", "--quiet", "--bare", "o")
    origin.git("config", "uploadpack.allowFilter", "true")
    commit_files(origin.root, a_year(last))
    Repo(folder).git("clone", "--quiet", f"--branch={BRANCH}", origin.root.as_uri(), "c")
    print(f"  packed {megabytes(clone.root / '.git/objects'):.1f} MB, checked out {megabytes(clone.root):.1f} MB")

    started, wall = cpu_seconds(), time.monotonic()
    subprocess.run([*MIZAN, "history", "--html=../site"], cwd=clone.root, check=True, stdout=subprocess.DEVNULL)
    built = f"{cpu_seconds() - started:.1f} s of CPU ({time.monotonic() - wall:.1f} s in all)"
    first_page = (folder / "site/index.html").stat().st_size / 1e3
    print(f"  site {megabytes(folder / 'site'):.1f} MB, first page {first_page:.0f} kB, built in {built}", flush=True)

    if not continuous:
        one = read_a_night(clone, last)
        commit_files(origin.root, older_years(last, 9))
        ten = read_a_night(clone, last)
        print(f"  a night reads {one[1]:.1f} MB in {one[0]:.2f} s of CPU; after ten years", end=" ")
        print(f"{ten[1]:.1f} MB, in {ten[0] / one[0]:.1f} times as long")


if __name__ == "__main__":
    for name, (ids, continuous) in WORLDS.items():
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), ids, continuous)
