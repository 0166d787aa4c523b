"""The check `similar`, with the real default model and with a stand-in for OpenAI's embeddings."""

import pytest

from mizan_action.judges.embeddings.files import DEFAULT_MODEL, downloaded
from tests.repos import mizan

HOSTED = "openai:embedder"
REFUND = "You can return the shoes within 30 days."


def write(repo, *pairs):
    cases = [{"id": f"c{at}", "response": text, "assert": [check]} for at, (check, text) in enumerate(pairs)]
    repo.write("evalsets/bot.yaml", {"cases": cases})


def scores(repo):
    return [line.get("score") for line in sorted(repo.judgements(), key=lambda line: line["case"])]


@pytest.fixture
def models(needs, monkeypatch):
    monkeypatch.setenv("MIZAN_MODEL_DIR", str(folder := needs.option("--models")))
    return folder


def test_the_default_model_goes_by_meaning_and_costs_no_call(repo, models):
    write(
        repo,
        ({"similar": REFUND}, "Shoes may be sent back for up to 30 days."),
        ({"similar": REFUND}, "We open at nine."),
        ({"similar": ["We are closed.", REFUND], "min": 1}, REFUND),
        ({"similar": REFUND}, ""),
        ({"similar": REFUND, "model": str(downloaded(DEFAULT_MODEL, models))}, REFUND),
    )
    result = repo.run("--max-calls", 0)
    assert (result.code, result.json["calls"]["made"], scores(repo)) == (1, 0, [1, 0, 1, 0, 1])


def test_the_end_of_a_long_text_counts(repo, models):
    start = f"{REFUND} " * 60
    write(repo, ({"similar": start, "min": 0.9}, start + "The volcano erupted and buried the town in ash. " * 200))
    repo.run()
    assert scores(repo) == [0]


def test_a_model_that_cannot_be_had_is_an_error_also_under_not_and_a_plan_fetches_none(repo, home):
    write(repo, ({"not": {"similar": REFUND}}, "Hello."))
    assert mizan("plan").code == 0
    assert not (home / "cache/mizan/models").exists()
    assert repo.run().json["sets"][0]["verdict"] == "INCOMPLETE"
    assert "Cannot download" in repo.judgements()[0]["error"]


def test_hosted_embeddings_are_planned_budgeted_and_cached(repo, openai):
    write(repo, *(({"similar": "aab", "model": HOSTED}, text) for text in ("ab", "xyz")))
    assert mizan("plan", "-o", "json").json["calls"]["made"] == 3
    assert repo.run("--max-calls", 1).json["sets"][0]["verdict"] == "INCOMPLETE"
    repo.run()
    assert (scores(repo), len(openai.calls)) == ([1, 0], 3)
    assert "Got 0.949" in min(repo.judgements(), key=lambda line: line["case"])["explanation"]


def test_a_text_that_the_server_finds_too_long_is_an_error(repo, openai):
    write(repo, ({"similar": "a", "model": HOSTED}, "a" * 40_000))
    repo.run()
    assert "maximum context length" in repo.judgements()[0]["error"]


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"similar": "a", "min": 80}, "cannot be 80"),
        ({"similar": " "}, "empty text"),
        ({"similar": []}, "takes a list"),
        ({"similar": "a", "model": "text-embedding-3-small"}, "not the name of an embedding model"),
        ({"similar": "a", "model": "./absent"}, "no embedding model in the folder"),
        ({"contains": "a", "model": HOSTED}, "takes no 'model'"),
    ],
)
def test_faults_are_found_by_validation(repo, check, message):
    write(repo, (check, "a"))
    result = mizan("validate")
    assert result.code == 1
    assert message in result.stdout + result.stderr
