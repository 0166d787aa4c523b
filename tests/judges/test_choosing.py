"""A judge's name or address that cannot be used."""

import pytest

from tests.cases.scoring import forbid, scores
from tests.repos import mizan


@pytest.mark.parametrize("url", ["http://[bad", "http://127.0.0.1:port/v1", "http://", "http://u:secret-word@[::1"])
def test_a_malformed_url_is_a_message(repo, monkeypatch, url):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.setenv("MIZAN_TARGET_URL", url)
    repo.template()
    repo.evalset(rows=[{"response": "x"}])
    for command in (["run"], ["doctor"], ["eval", "run", "--metric", "demo/good", "--field", "response=x"]):
        result = mizan(*command, "--model", "openai:judge")
        shown = " ".join((result.stdout + result.stderr).split())
        assert (result.code > 0, "OPENAI_BASE_URL is not a URL" in shown, "secret-word" in shown) == (True, True, False)
    forbid(repo)
    repo.evalset(rows=[{"q": "x"}], target={"http": "MIZAN_TARGET_URL"})
    assert "MIZAN_TARGET_URL is not a URL" in scores(repo)[0]


def test_a_bare_openai_model_from_a_flag_or_a_variable_gets_its_prefix_suggested(repo, monkeypatch):
    repo.template()
    repo.evalset(rows=[{"response": "x"}])
    assert "Write 'openai:gpt-4o'." in repo.run("--model", "gpt-4o").json["sets"][0]["reasons"][0]
    monkeypatch.setenv("MIZAN_DEFAULT_MODEL", "o3-mini")
    assert "Write 'openai:o3-mini'." in mizan("plan").stderr
