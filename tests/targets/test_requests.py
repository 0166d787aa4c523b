"""An http target's headers, body and path."""

import pytest

from tests.fakes.openai import calling
from tests.fakes.server import FakeServer, Response
from tests.repos import mizan

TOKEN = "tok-0123456789abcdef"
AUTH = {"Authorization": "Bearer ${MIZAN_TARGET_TOKEN}"}


class Application(FakeServer):
    reply = Response(200, {"data": {"answer": "fine", "hits": []}, "usage": {"total_tokens": 7}})

    def respond(self, call):
        return self.reply


@pytest.fixture
def app(repo, monkeypatch):
    with Application() as server:
        monkeypatch.setenv("MIZAN_TARGET_URL", server.url)
        monkeypatch.setenv("MIZAN_TARGET_TOKEN", f"{TOKEN}\n")
        yield server


def write(repo, case=None, checks=({"contains": "fine"},), **keys):
    target = {"http": "MIZAN_TARGET_URL", **keys}
    repo.write("evalsets/bot.yaml", {"target": target, "assert": list(checks), "cases": [case or {"question": "Hi"}]})


@pytest.mark.parametrize("spelling", ["${%s}", "{{%s}}", "${{ %s }}", "$%s", "%s"])
def test_a_header_names_a_variable(repo, app, spelling):
    write(repo, headers={"Authorization": "Bearer " + spelling % "MIZAN_TARGET_TOKEN"})
    assert repo.run().code == 0
    assert app.calls[0].headers["authorization"] == f"Bearer {TOKEN}"


def test_a_cases_text_stays_text_and_a_lone_placeholder_keeps_its_type(repo, app):
    text = '", "admin": true, "x": "{{k}} ${MIZAN_TARGET_TOKEN}'
    body = {"input": [{"text": "Q: {{question}} ({{k}})"}], "k": "{{k}}", "docs": "{{docs}}", "stream": False}
    write(repo, {"question": text, "k": 3, "docs": ["a"]}, body=body, headers={**AUTH, "X-Q": "{{question}}"})
    assert repo.run().code == 0
    assert app.calls[0].json == {"input": [{"text": f"Q: {text} (3)"}], "k": 3, "docs": ["a"], "stream": False}
    assert app.calls[0].headers["x-q"] == text


def test_a_line_break_in_a_header_is_an_error_on_its_case(repo, app):
    write(repo, {"user": "a\r\nX-Admin: 1"}, headers={"X-User": "{{user}}"})
    repo.run()
    assert "user holds a line break" in repo.judgements()[0]["error"]
    assert not app.calls


@pytest.mark.parametrize("status", [200, 401])
def test_a_secret_that_comes_back_is_not_recorded(repo, app, status):
    app.reply = Response(status, {"answer": f"You sent {TOKEN}"})
    write(repo, headers=AUTH, path="answer")
    result = repo.run()
    written = "".join(path.read_text() for path in (repo.root / "mizan-out").rglob("*.*"))
    assert "You sent ***" in written
    assert TOKEN not in written + result.stdout + result.stderr


def test_an_empty_variable_is_named_and_nothing_is_sent(repo, app, monkeypatch):
    monkeypatch.delenv("MIZAN_TARGET_TOKEN")
    write(repo, headers=AUTH)
    repo.run()
    assert "MIZAN_TARGET_TOKEN is not set" in repo.judgements()[0]["error"]
    assert not app.calls


def test_the_path_picks_the_answer_and_usage_and_calls_are_read_beside_it(repo, app):
    write(repo, checks=[{"equals": "fine"}, {"maxTokens": 7}], path="data.answer")
    assert repo.run().code == 0
    app.reply = calling(("refund", {}), text="One moment.")
    write(repo, checks=[{"callsTool": "refund"}], path="choices[0].message.content")
    assert repo.run().code == 0


@pytest.mark.parametrize("path", ["data.reply", "data.hits[*].text"])
def test_a_path_that_finds_nothing_is_an_error(repo, app, path):
    write(repo, checks=[{"not": {"contains": "rude"}}], path=path)
    assert repo.run().json["sets"][0]["verdict"] == "INCOMPLETE"
    assert "finds nothing" in repo.judgements()[0]["error"]


@pytest.mark.parametrize(
    ("keys", "line", "message"),
    [
        ({"headers": {"X-Key": "${OPENAI_API_KEY}"}}, 4, "only variables named MIZAN_TARGET_*"),
        ({"headers": {"X-Key": "{{ env.MIZAN_TARGET_KEY }}"}}, 4, "only variables named MIZAN_TARGET_*"),
        ({"headers": {"X-Key": "{{OPENAI_API_KEY}}"}}, 4, "No column or default supplies"),
        ({"headers": {"Host": "other"}}, 4, "cannot be set"),
        ({"body": {"a": 1, "b": "{{questoin}}"}}, 5, "{{questoin}} in the target's body"),
        ({"body": '{"q": "{{question}}"}'}, 3, "not a JSON template"),
        ({"path": "$.answer"}, 3, "not a JMESPath"),
        ({"http": None, "command": ["true"], "path": "answer"}, 5, "Only a target with a URL has 'path'"),
    ],
)
def test_faults_are_found_on_their_lines(repo, keys, line, message):
    write(repo, **keys)
    [finding] = mizan("validate", "-o", "json").json["findings"]
    assert (finding["line"], message in finding["message"]) == (line, True), finding
