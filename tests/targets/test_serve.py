"""A web application that Mizan starts in each checkout."""

import socket
import sys
from pathlib import Path

import pytest

from mizan_action.targets import serve
from tests.repos import mizan

SERVER = """
import json, os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer
open({log!r}, "a").write(f"{{os.getpid()}} ")
{first}
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if asked["number"] == {fatal}:
            print("out of memory")
            os._exit(3)
        self.send_response(200)
        self.end_headers()
        reply = f"{{open('word.txt').read()}} {{self.path}} {{self.headers['X-Stage']}} {{asked['number'] + 1}}"
        self.wfile.write(json.dumps({{"reply": reply}}).encode())
assert sys.argv[1] == os.environ["PORT"]
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


@pytest.fixture
def app(repo, tmp_path, monkeypatch):
    log = tmp_path / "starts"
    monkeypatch.setenv("MIZAN_TARGET_STAGE", "test")

    def write(first="", fatal=-1, **keys):
        repo.write("server.py", SERVER.format(log=str(log), first=first, fatal=fatal))
        repo.write("word.txt", "fine")
        target = {
            "serve": [sys.executable, "-I", "-S", "-u", "server.py", "$PORT"],
            "url": "/chat",
            "headers": {"X-Stage": "${MIZAN_TARGET_STAGE}"},
            "body": {"number": "{{n}}"},
            "path": "reply",
        }
        cases = [{"id": f"q{number}", "n": number} for number in range(4)]
        repo.write("evalsets/web.yaml", {"target": target | keys, "assert": [{"contains": "fine"}], "cases": cases})

    write.starts = lambda: log.read_text().split()
    yield write
    assert not (log.exists() and [each for each in write.starts() if Path("/proc", each).exists()])


def answers(repo):
    repo.run()
    lines = sorted(repo.judgements(), key=lambda each: each["position"])
    return [each.get("error") or each["inputs"]["response"] for each in lines]


def test_it_is_started_once_past_any_proxy_and_its_answers_are_cached(repo, app, monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        app()
        assert answers(repo) == answers(repo) == [f"fine /chat test {number}" for number in (1, 2, 3, 4)]
    assert len(app.starts()) == 1
    monkeypatch.setenv("MIZAN_TARGET_STAGE", "live")
    assert answers(repo)[0] == "fine /chat live 1"


@pytest.mark.parametrize("keys", [{}, {"setup": ["true"]}])
def test_each_side_is_served_from_its_own_checkout(repo, app, keys):
    app(**keys)
    base = repo.commit()
    repo.write("word.txt", "rude")
    assert repo.run("--base", base).json["verdict"] == "FAILED"
    assert {(each["side"], each["score"]) for each in repo.judgements()} == {("base", 1), ("head", 0)}


@pytest.mark.parametrize(
    ("first", "said"),
    [
        ("sys.exit('no database')", "exited with status 1 before it listened on PORT: no database"),
        ("print('on 3000'); __import__('time').sleep(60)", "in the variable PORT within 2 s: on 3000"),
    ],
)
def test_one_that_does_not_come_up_is_started_once_and_its_logs_are_shown(repo, app, first, said, monkeypatch):
    monkeypatch.setattr(serve, "START_SECONDS", 0)
    app(first, timeout=2)
    assert [said in each for each in answers(repo)] == [True] * 4
    assert len(app.starts()) == 1


def test_one_that_dies_is_started_again(repo, app):
    app(fatal=1, concurrency=1)
    got = answers(repo)
    assert [each.startswith("fine") for each in got] == [True, False, True, True]
    assert "exited with status 3" in got[1] and "out of memory" in got[1]


def test_its_url_names_no_host(app):
    app(url="http://localhost:3000/chat")
    result = mizan("validate")
    assert result.code == 1 and "url is a path" in result.stdout
