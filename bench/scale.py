"""CPU time, peak memory and disk of each step of a large run, against judges on loopback. Linux only.

python -m bench.scale 10000 100000
python -m bench.scale --vertex 10000
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path

from tests.fakes.openai import FakeOpenAI
from tests.fakes.vertex import FakeVertex
from tests.fakes.vertex_batch import FakeBatch
from tests.fakes.vertex_storage import StorageEmulator
from tests.repos import MIZAN, Repo

ANSWER = "Your order left our warehouse this morning and should reach you within three days. " * 6
# A process starts with its parent's peak memory on record, so a small one stands between us and the run.
METER = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Bench:
    """One set of one `boul` member, whose answers have about 500 characters and are all different."""

    def __init__(self, folder: Path, cases: int) -> None:
        self.home, self.cases, self.repo = folder, cases, Repo(folder / "repo")
        self.repo.template()
        self.repo.evalset(rows=({"id": f"c{n}", "response": f"{ANSWER}No. {n}"} for n in range(cases)))
        self.variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "NO_GCE_CHECK": "true"}

    def step(self, name: str, command: str, exits: int = 0) -> None:
        """Only the child is measured, so neither the stand-in's time nor the machine's other work counts."""
        metered = [sys.executable, "-S", "-c", METER, *MIZAN, *command.split()]
        done = subprocess.run(metered, cwd=self.repo.root, env=self.variables, capture_output=True, check=True)
        code, seconds, kibibytes = map(float, done.stdout.split()[-3:])
        assert code == exits, (done.stdout + done.stderr).decode()
        print(f"| {self.cases:,} | {name} | {seconds:.1f} s | {kibibytes * 1024 / 1e6:.0f} MB |", flush=True)

    def disk(self, name: str, folder: Path) -> None:
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        print(f"| {self.cases:,} | {name} on disk | | {size / 1e6:.0f} MB |", flush=True)


def online(bench: Bench) -> None:
    with FakeOpenAI() as judge:
        judge.calls = deque(maxlen=0)
        bench.variables |= {**judge.environment, "MIZAN_DEFAULT_MODEL": "openai:judge"}
        bench.step("run, nothing cached", "run")
        bench.disk("cache", bench.home / ".cache")
        bench.disk("run folder", bench.repo.root / "mizan-out")
        bench.step("plan, all cached", "plan")
        bench.step("run as one shard, all cached", "run --shard 1/1 --out shard")
        bench.step("merge", "merge shard")


def on_vertex(bench: Bench) -> None:
    with StorageEmulator() as storage, FakeVertex(storage) as vertex:
        service = FakeBatch(vertex)
        bench.variables |= vertex.environment(bench.home)
        bench.step("batch, submit", "run --batch", exits=3)
        service.finish()
        bench.step("batch, collect", "run --batch")
        bench.step("run on Vertex AI, nothing cached", "run --no-cache")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int, nargs="+")
    parser.add_argument("--vertex", action="store_true", help="measure Vertex AI, online and in batch, instead")
    arguments = parser.parse_args()
    print("| Cases | Step | CPU | Peak memory |\n|---|---|---|---|")
    for count in arguments.cases:
        with tempfile.TemporaryDirectory() as scratch:
            (on_vertex if arguments.vertex else online)(Bench(Path(scratch), count))
