"""Targets that hang or leave children, runs that are killed, and runs that meet in one folder."""

import asyncio
import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from mizan_action.targets.processes import Processes, Program
from tests.fakes.openai import by_keywords
from tests.fakes.server import FakeServer, Response
from tests.repos import MIZAN, responses
from tests.targets.apps import App, sh


@pytest.fixture
def app(repo, openai):
    return App(repo.root)


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.02)
    return holds()


def alive(file):
    """Of the processes whose ids are in the file. One that only waits to be reaped is not."""
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(file.read_text().split())], capture_output=True)
    return [state for state in states.stdout.split() if not state.startswith(b"Z")]


def test_a_command_that_hangs_on_every_case_is_given_up(app, tmp_path):
    app.start(sh(f"echo $$ >> {tmp_path}/calls; exec sleep 90"), timeout=0.2, cases=200)
    assert (app.run().code, len((tmp_path / "calls").read_text().split()) <= 12) == (3, True)
    assert ("Gave up after" in app.judgements()[-1]["error"], alive(tmp_path / "calls")) == (True, [])


class Deployment(FakeServer):
    hangs_on = range(0)
    released = None

    def respond(self, call):
        if int(call.json["id"][1:]) in self.hangs_on:
            self.released.wait(60)
        return Response(200, b"fine", {"content-type": "text/plain"})


@pytest.mark.parametrize(
    ("hangs_on", "concurrency", "scored"),
    [(range(60), 4, 0), (range(60), 1, 0), (range(18), 4, 42), (range(6), 1, 54), (range(10, 60), 4, 10)],
)
def test_a_url_is_given_up_only_if_it_hangs_all_over_the_set(app, monkeypatch, hangs_on, concurrency, scored):
    app.start(["true"], cases=60)
    app.evalset(cases="set.jsonl", target={"http": "MIZAN_TARGET_URL", "timeout": 0.4, "concurrency": concurrency})
    with Deployment() as deployment:
        deployment.hangs_on, deployment.released = hangs_on, threading.Event()
        monkeypatch.setenv("MIZAN_TARGET_URL", deployment.url)
        result = app.run()
        deployment.released.set()
    assert result.json["sets"][0]["scored"] == scored
    assert len(deployment.calls) <= scored + (12 if 59 in hangs_on else len(hangs_on) + 9)


@pytest.mark.parametrize(
    "child", ["sleep 90", "sleep 90 >/dev/null 2>&1", "setsid sleep 90", "env -i sleep 90 >&- 2>&-"]
)
def test_a_child_neither_holds_up_an_answer_nor_outlives_the_run(app, tmp_path, needs, child):
    needs.program("setsid")
    app.start(sh(f"{child} & echo $! >> {tmp_path}/children; echo fine"), timeout=30)
    assert app.run().json["verdict"] == "PASSED"
    assert eventually(lambda: not alive(tmp_path / "children"))


def test_an_answer_that_a_child_gives_is_waited_for(app):
    app.start(sh("(sleep 0.7; echo fine) &"), cases=1)
    assert app.ask("head") == ["fine"]


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_a_run_that_is_killed(app, tmp_path, needs, number):
    pids, temporary = tmp_path / "pids", tmp_path / "temporary"
    pids.touch()
    temporary.mkdir()
    detached = f"{needs.program('setsid')} sleep 90 & echo $! >> {pids}"
    app.start(sh(f"test -e changed || {{ {detached}; env -i sleep 90 & echo $$ $! >> {pids}; wait; }}"), cases=1)
    app.write("changed", "")
    with subprocess.Popen(
        [*MIZAN, "run", "--base", "main"], env={**os.environ, "TMPDIR": str(temporary)}, stderr=subprocess.PIPE
    ) as run:
        assert eventually(lambda: len(pids.read_text().split()) == 3) and any(temporary.iterdir())
        run.send_signal(number)
        assert b"Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode == (-number if number == signal.SIGKILL else 130)
    assert eventually(lambda: not alive(pids) and not any(temporary.iterdir()))


@pytest.mark.parametrize("steps", [1, 2, 3, 4])
def test_a_program_that_is_cancelled_as_it_starts_is_ended(tmp_path, steps):
    async def cancel():
        processes = Processes()
        program = Program(tuple(sh("sleep 20 & echo $! > pids; wait")), tmp_path, os.environ)
        running = asyncio.create_task(processes.run(program, b"", 60))
        for _ in range(steps):
            await asyncio.sleep(0)
        time.sleep(0.1)  # The program gets ahead of the event loop.
        running.cancel()
        stuck = (await asyncio.wait([running], timeout=10))[1]
        await processes.end()
        return stuck

    (tmp_path / "pids").touch()
    assert not asyncio.run(cancel())
    assert eventually(lambda: not alive(tmp_path / "pids"))


def test_a_second_run_waits_for_the_folder(repo, openai):
    repo.template()
    repo.evalset("demo/first", rows=responses("slow"))
    repo.evalset("demo/second", rows=responses("fine", "good"))
    released = threading.Event()
    openai.judge = lambda prompt, request: released.wait(100) and by_keywords(prompt, request)
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*MIZAN, "run", "demo/first"], **streams) as first:
        assert eventually(lambda: openai.calls)
        with subprocess.Popen([*MIZAN, "run", "demo/second"], **streams) as second:
            said = second.stderr.readline()
            released.set()
            assert ("warning" in first.communicate()[1], "warning" in second.communicate()[1]) == (False, False)
    assert ("Another run is writing mizan-out" in said, first.returncode, second.returncode) == (True, 0, 0)
    record = json.loads(Path("mizan-out/run.json").read_text())
    assert [record["sets"][0]["id"], *(line["set"] for line in repo.judgements())] == ["demo/second"] * 3
