"""What an answer took is measured once, and kept with the answer."""

import sqlite3
from contextlib import closing

import pytest

from mizan_action.calls.cache import CACHE_FILE
from mizan_action.judges.protocol import Reply
from mizan_action.support.settings import load_settings
from mizan_action.targets.returned import with_usage
from tests.targets.apps import sh


def usages(repo):
    lines = [each for each in repo.judgements() if "latency" in each]
    return [(each["latency"], each.get("cost"), each.get("cached_answer", False)) for each in lines]


@pytest.fixture
def model(repo, openai):
    repo.write("mizan.yaml", {"prices": {"openai:bot": {"input": 10, "output": 50}}})
    repo.write("prompt.txt", "{{question}}")

    def run(*checks):
        target = {"model": "openai:bot", "prompt": "prompt.txt"}
        repo.write("evalsets/bot.yaml", {"target": target, "assert": list(checks), "cases": [{"question": "Hi"}]})
        return repo.run().json["verdict"]

    return run


def test_a_models_usage_is_the_same_from_the_cache(repo, model, openai):
    assert model({"maxTokens": 120}, {"maxCost": 0.0021}, {"maxLatency": 60}) == "PASSED"
    [(latency, cost, cached)] = usages(repo)
    assert (cost, cached) == (pytest.approx(0.002), False)
    assert model({"maxTokens": 119}) == "FAILED"
    assert (usages(repo), len(openai.calls)) == ([(latency, cost, True)], 1)


def test_an_answer_that_was_not_timed_is_asked_again_only_if_its_latency_is_needed(model, openai):
    model({"maxTokens": 120})
    with closing(sqlite3.connect(load_settings().path("cache-dir") / CACHE_FILE)) as cache, cache:
        assert cache.execute("DELETE FROM replies WHERE length(key) > 32").rowcount == 1
    assert (model({"maxCost": 1}), len(openai.calls)) == ("PASSED", 1)
    assert (model({"maxLatency": 60}), len(openai.calls)) == ("PASSED", 2)


def test_latency_leaves_out_the_set_up_and_an_answer_of_this_run_is_not_cached(repo):
    target = {"command": sh("echo fine"), "setup": sh("sleep 1"), "concurrency": 1}
    repo.write(
        "evalsets/bot.yaml",
        {
            "target": target,
            "latency": {"max": 9},
            "cases": [{"question": "Same"}] * 2,
            "assert": [{"contains": "fine"}],
        },
    )
    assert repo.run().code == 0
    assert [(0 < latency < 1, cached) for latency, _, cached in usages(repo)] == [(True, False)] * 2


def test_calls_that_are_stored_with_a_case_are_not_the_targets(repo):
    case = {"question": "Hi", "toolCalls": [{"name": "lookup", "args": {}}], "assert": [{"callsTool": "lookup"}]}
    repo.write("evalsets/bot.yaml", {"target": {"command": sh("echo fine")}, "cases": [case]})
    assert repo.run().json["verdict"] == "FAILED"


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 7}, 7),
        ({"input_tokens": 5, "output_tokens": 2, "cache_read_input_tokens": 10}, 17),
        ({"promptTokenCount": 5, "candidatesTokenCount": 2, "totalTokenCount": 9}, 9),
        ({"inputTokens": 5, "outputTokens": 2}, 7),
        ({"prompt_eval_count": 5, "eval_count": 2}, 7),
        (7, 7),
        ({"input_tokens": 5}, None),
        ({"total_tokens": -1}, None),
        ({"total_tokens": True}, None),
    ],
)
def test_the_vendors_spellings_of_usage(usage, tokens):
    reply = with_usage(Reply(""), {"usage": usage})
    assert (reply.input_tokens and reply.input_tokens + reply.output_tokens) == tokens
