"""A judge that refuses, throttles, breaks or is not quite OpenAI."""

import itertools
import random
import threading
import time

import pytest

from mizan_action.judges import pacing
from tests.fakes.openai import by_keywords, error
from tests.fakes.server import Response
from tests.repos import mizan, responses


@pytest.fixture
def cases(repo, openai, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_BACKOFF", 0.001)
    repo.template()

    def write(count, **spec):
        texts = [f"{'rude' if index % 4 == 0 else 'fine'} {index}" for index in range(count)]
        repo.evalset(rows=responses(*texts), **spec)
        return repo

    return write


def after(count, response):
    numbers = itertools.count()
    return lambda prompt, request: by_keywords(prompt, request) if next(numbers) < count else response


def test_a_wrong_key_stops_early_with_one_message(cases, openai, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong-key-0000")
    cases(200)
    result = mizan("run", "--concurrency", 4)
    said = result.stdout + result.stderr
    assert (result.code, said.count("Check OPENAI_API_KEY"), "INCOMPLETE" in said) == (3, 1, True)
    assert len(openai.calls) <= 4


def test_an_unknown_model_stops_early(cases, openai):
    result = cases(50).run("--model", "openai:no-such-model", "--concurrency", 1)
    assert (result.code, len(openai.calls)) == (3, 1)
    assert "Check the model's id" in result.json["sets"][0]["reasons"][0]


@pytest.mark.parametrize("url", ["localhost:1/v1", "127.0.0.1:1/v1", "user:hunter2@localhost:1/v1"])
def test_a_base_url_without_its_scheme_is_named_at_once(cases, monkeypatch, url):
    repo = cases(1)
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    result = repo.run()
    assert result.code == 3 and "hunter2" not in result.stdout + result.stderr
    assert "OPENAI_BASE_URL must start with http://" in result.json["sets"][0]["reasons"][0]


def test_no_key_for_openai_itself_makes_no_call(cases, monkeypatch):
    repo = cases(1)
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert "needs OPENAI_API_KEY" in repo.run().json["sets"][0]["reasons"][0]


@pytest.mark.parametrize(
    "refusal",
    [
        error(429, "You exceeded your current quota.", "insufficient_quota"),
        error(429, "Rate limit reached on requests per day (RPD)."),
        error(429, "Slow down.", retry_after="86400"),
    ],
)
def test_a_spent_quota_stops_the_run_and_a_second_pays_only_for_the_rest(cases, openai, refusal):
    openai.judge = after(12, refusal)
    repo = cases(20)
    result = repo.run("--concurrency", 1)
    (evalset,) = result.json["sets"]
    assert (result.code, evalset["members"][0]["scored"], evalset["members"][0]["errors"]) == (3, 12, 8)
    assert ("The quota is spent" in evalset["reasons"][0], len(openai.calls)) == (True, 13)
    openai.judge = by_keywords
    assert repo.run().json["calls"] == {"made": 8, "cached": 12}


def test_retry_after_holds_every_call_back(cases, openai):
    arrivals = []

    def judge(prompt, request):
        arrivals.append(time.monotonic())
        return error(429, "Per minute.", retry_after="0.4") if len(arrivals) == 1 else by_keywords(prompt, request)

    openai.judge = judge
    assert cases(3).run("--concurrency", 1).code == 0
    assert arrivals[1] - arrivals[0] >= 0.4


def test_being_throttled_uses_up_no_attempts(cases, openai):
    replies = itertools.chain([error(429, "Busy.")] * (pacing.ATTEMPTS + 2), itertools.repeat({"passed": True}))
    openai.judge = lambda *_: next(replies)
    assert cases(1).run().code == 0


def test_calls_in_flight_reach_the_bound_and_never_pass_it(cases, openai):
    gate, in_flight, seen = threading.Barrier(3, timeout=20), set(), []

    def judge(prompt, request):
        in_flight.add(prompt)
        gate.wait()
        seen.append(len(in_flight))
        gate.wait()
        in_flight.discard(prompt)
        return by_keywords(prompt, request)

    openai.judge = judge
    assert cases(12).run("--concurrency", 3).code == 0
    assert max(seen) == 3


def reset(handler):
    handler.connection.close()


def endless(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    for _ in range(200):
        handler.wfile.write(b"x" * 100_000)


def hang(handler):
    handler.rfile.read(1)


FAULTS = [
    error(429, "Busy."),
    error(500, "Oops."),
    Response(502, b"<html>Bad gateway</html>"),
    Response(200, b"\xff\xfe garbage"),
    Response(200, {"choices": []}),
    reset,
]


def test_a_judge_that_fails_three_calls_in_ten_gives_the_clean_verdict(cases, openai):
    repo = cases(60, aggregation={"threshold": 0.75, "gate": True})
    clean = repo.run("--no-cache").json["sets"]

    def judge(prompt, request, tries={}):  # noqa: B006
        chance = random.Random(f"{prompt}{next(tries.setdefault(prompt, itertools.count()))}")
        return chance.choice(FAULTS) if chance.random() < 0.3 else by_keywords(prompt, request)

    openai.judge = judge
    assert repo.run().json["sets"] == clean
    assert len(openai.calls) > 2 * 60


@pytest.mark.parametrize(
    ("fault", "said"), [(hang, "No answer from"), (endless, "longer than 8 MiB"), (reset, "failed")]
)
def test_one_case_that_always_breaks_leaves_the_rest_judged(cases, openai, monkeypatch, fault, said):
    repo = cases(5)
    openai.judge = lambda prompt, request: fault if "fine 2" in prompt else by_keywords(prompt, request)
    if fault is hang:
        monkeypatch.setattr(pacing, "ATTEMPTS", 2)
        monkeypatch.setenv("MIZAN_JUDGE_TIMEOUT", "1")
    assert repo.run().code == 3
    assert [line["status"] for line in repo.judgements()] == ["ok", "ok", "error", "ok", "ok"]
    assert said in repo.judgements()[2]["error"]


def test_a_judge_that_is_down_is_given_up_on(cases, openai):
    openai.judge = lambda *_: error(503, "Down.")
    result = cases(300).run("--concurrency", 2)
    assert (result.code, "Gave up" in result.json["sets"][0]["reasons"][0]) == (3, True)
    assert len(openai.calls) <= (pacing.FAILURES_TO_GIVE_UP + 2) * pacing.ATTEMPTS


@pytest.mark.parametrize(("formats", "refused"), [({"json_object"}, 1), (set(), 2)])
def test_a_server_without_json_schema_is_asked_in_a_form_that_it_takes(cases, openai, formats, refused):
    openai.formats = formats
    record = cases(4).run("--concurrency", 1).json
    assert (record["sets"][0]["score"], len(openai.calls)) == (0.75, 4 + refused)


def test_a_model_that_takes_no_temperature_is_asked_without(cases, openai):
    refusal = error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    openai.judge = lambda prompt, request: refusal if "temperature" in request else by_keywords(prompt, request)
    assert (cases(4).run("--concurrency", 1).code, len(openai.calls)) == (0, 5)


def test_a_redirect_is_not_followed(cases, openai):
    openai.judge = lambda *_: Response(307, {}, {"location": f"{openai.url}/elsewhere"})
    assert cases(1).run().code == 3
    assert [call.path for call in openai.calls] == ["/v1/chat/completions"]


def test_max_calls_stops_cleanly_whatever_the_error_rate_allows(cases, openai):
    repo = cases(20, aggregation={"maxErrorRate": 0.9})
    result = repo.run("--max-calls", 7)
    assert (result.code, len(openai.calls), "budget of 7 calls" in result.json["sets"][0]["reasons"][0]) == (3, 7, True)
    assert repo.run("--max-calls", 13).json["verdict"] == "PASSED"


def test_max_cost_is_not_overrun_and_the_cost_is_recorded(cases, openai):
    repo = cases(40)
    repo.write("mizan.yaml", {"prices": {"openai:judge": {"input": 80, "output": 100}}, "maxCost": 0.105})
    record = repo.run().json
    assert (record["verdict"], len(openai.calls), record["cost"]) == ("INCOMPLETE", 10, pytest.approx(0.1))
    (use,) = record["judges"]
    assert (use["input_tokens"], use["output_tokens"], use["model_versions"]) == (1000, 200, ["judge-2026-01-01"])
