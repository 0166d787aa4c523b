"""How long does `mizan run` take to refuse each input past a limit? As a ratio of the aim, start-up included.

Run from the repository's root, on Linux: python -m bench.refusals [WORD]
It stays on loopback, takes only the refusals with WORD in their name, and exits 1 if any takes longer than the aim.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from tests.fakes.openai import FakeOpenAI
from tests.faults.refusals import REFUSALS, assert_refused, prepare
from tests.repos import Repo

AIM_SECONDS = 2


def clocks():
    times = os.times()
    return time.perf_counter(), times.children_user + times.children_system


def seconds(refusal, judge):
    """Wall and CPU."""
    with tempfile.TemporaryDirectory() as home:
        repo = Repo(Path(home).resolve() / "repo")
        prepare(refusal, repo, judge.url)
        environment = {"PATH": os.environ["PATH"], "HOME": home, "MIZAN_DEFAULT_MODEL": "openai:judge"}
        before = clocks()
        assert_refused(refusal, repo, env=environment | judge.environment)
        return [end - start for start, end in zip(before, clocks(), strict=True)]


def main(word=""):
    slowest = 0
    print(f"{'Refusal':36}{'wall s':>8}{'CPU s':>8}{'wall/aim':>10}")
    with FakeOpenAI() as judge:
        for name in (name for name in REFUSALS if word in name):
            wall, cpu = seconds(REFUSALS[name], judge)
            slowest = max(slowest, wall)
            print(f"{name:36}{wall:8.2f}{cpu:8.2f}{wall / AIM_SECONDS:10.2f}", flush=True)
    return int(slowest > AIM_SECONDS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
