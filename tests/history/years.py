"""Long histories, made quickly: seeded scores, through the product's own snapshot, drift and file format."""

import random
import subprocess
import uuid
from datetime import UTC, datetime, timedelta

from ulid import ULID

from mizan_action.gate.statistics import mean, mean_interval
from mizan_action.history.archive import Archive, files_of
from mizan_action.history.branch import BRANCH
from mizan_action.history.nightly import add_drift, earlier_nights
from mizan_action.history.past_runs import Series
from mizan_action.history.snapshot import take_snapshot
from tests import sample_records as records

FIRST_NIGHT = datetime(2025, 1, 1, 3, 17, tzinfo=UTC)
MEMBERS = ("support/helpful", "support/polite", "support/grounded", "support/concise", "support/on-policy")


class Years:
    """Stands in for the branch until `commit`."""

    def __init__(self, folder, ids, members=MEMBERS, *, continuous=False, set_id="support/replies", series=None):
        self.folder, self.ids, self.members, self.continuous = folder, ids, members, continuous
        self.set_id, self.series = set_id, series or Series()
        self.random = random.Random(1)
        self.quality = [[self.random.gauss(3.9, 0.7) for _ in members] for _ in ids]
        self.runs, self.contents = [], {}

    def files(self, *below):
        return {path: path for path in self.contents}

    def read(self, contents):
        return [self.contents[path] for path in contents]

    def night(self, drop=0, kind="night", text=None, **first_member):
        """Every answer is new, as with a target. `drop` and the keywords apply to the first member."""
        when = FIRST_NIGHT + timedelta(days=len(self.runs))
        scores = [[self._score(each - drop * (not at)) for at, each in enumerate(row)] for row in self.quality]
        members = [
            records.member(name, score=mean(column), interval=mean_interval(column), scored=len(column))
            for name, column in zip(self.members, zip(*scores, strict=True), strict=True)
        ]
        members[0] |= first_member
        score, calls = mean([each["score"] for each in members]), len(self.ids) * len(members)
        self.record = record = records.record(
            sets=[records.eval_set(self.set_id, members=members, score=score, cases=len(self.ids))],
            started_at=f"{when:%Y-%m-%dT%H:%M:%SZ}",
            commit=self.random.randbytes(20).hex(),
            calls={"made": calls},
            cost=calls * self.random.uniform(0.0004, 0.0005),
        )
        records.write_run(self.folder, record, self._judgements(scores, text))
        identity = {"id": str(ULID.from_datetime(when)), "kind": kind, "series": self.series}
        snapshot = take_snapshot(record, self.folder, with_text=text is not None, **identity)
        if kind == "night":
            archive = Archive(self)
            add_drift(record, snapshot, earlier_nights(archive, snapshot.run), archive, accept=False)
        self.runs.append(files_of(snapshot))
        self.contents |= self.runs[-1]
        return snapshot

    def _score(self, quality):
        score = min(max(self.random.gauss(quality, 0.5), 1), 5)
        return score if self.continuous else float(round(score))

    def _judgements(self, scores, text):
        said = {} if text is None else {"explanation": text, "inputs": {"response": text}}
        for position, (case, row) in enumerate(zip(self.ids, scores, strict=True)):
            digest = self.random.randbytes(8).hex()
            for member, (metric, score) in enumerate(zip(self.members, row, strict=True)):
                digest = self.random.randbytes(8).hex() if self.continuous else digest
                place = {"set": self.set_id, "case": case, "metric": metric, "member": member}
                yield records.judgement(position, score, digest=digest, **place, **said)

    def commit(self, repository):
        commit_files(repository, self.runs)


def commit_files(repository, commits):
    """One commit on the history's branch for each mapping of paths to contents."""
    git = ["git", "-C", str(repository)]
    tip = subprocess.run([*git, "rev-parse", "-q", "--verify", BRANCH], capture_output=True, check=False).stdout
    script = []
    for files in commits:
        script.append(f"commit refs/heads/{BRANCH}\ncommitter T <t@example.invalid> 0 +0000\ndata 0\n".encode())
        script.append(b"from " + tip if tip and len(script) == 1 else b"")
        script += [b"M 100644 inline %b\ndata %d\n%b\n" % (path.encode(), len(c), c) for path, c in files.items()]
    subprocess.run([*git, "fast-import", "--quiet"], input=b"".join(script), check=True)


def random_ids(count):
    seeded = random.Random(2)
    return [str(uuid.UUID(bytes=seeded.randbytes(16))) for _ in range(count)]
