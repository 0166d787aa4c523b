"""What services that speak OpenAI's API really send, and what each thing must lead to."""

import time

import pytest

from mizan_action.judges import openai as backend
from mizan_action.judges import pacing
from tests.fakes.openai import by_keywords, completion, error
from tests.fakes.server import Response
from tests.repos import mizan, responses

LONG = "The parcel left the depot on time and reached the door by noon. " * 600


@pytest.fixture
def run(repo, openai, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_BACKOFF", 0.001)
    monkeypatch.setattr(pacing, "RETRY_SECONDS", 0.5)
    repo.template()

    def run(texts, *flags):
        repo.evalset(rows=responses(*texts))
        return repo.run(*flags)

    return run


def fine(count):
    return [f"fine {number}" for number in range(count)]


def on(word, response):
    return lambda prompt, request: response if word in prompt else by_keywords(prompt, request)


def counting(tokens):
    def judge(prompt, request):
        response = completion(by_keywords(prompt, request))
        response.body["usage"]["prompt_tokens"] = tokens
        return response

    return judge


@pytest.mark.parametrize(
    "fault",
    [
        {"type": "insufficient_quota", "code": None},
        {"type": "insufficient_quota", "code": "other", "message": "No credit. " * 50},
        {"code": "credit_balance_exhausted"},
        {"code": "organization_usage_limit_exceeded"},
        {"code": "project_spend_limit_exceeded"},
    ],
)
def test_an_empty_account_stops_the_run_at_once(run, openai, fault):
    openai.judge = lambda *_: Response(429, {"error": {"message": "See your plan.", **fault}})
    result = run(fine(9), "--concurrency", 1)
    assert (result.code, len(openai.calls)) == (3, 1)
    assert "The quota is spent" in result.json["sets"][0]["reasons"][0]


FILTERED = {"content_filter_result": {"hate": {"filtered": False}, "jailbreak": {"filtered": True}}}
FLAGGED = {"code": 403, "message": "Your input was flagged.", "metadata": {"reasons": ["harassment"]}}


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (error(429, "Request too large for gpt-6-luna on tokens per min (TPM).", "rate_limit_exceeded"), "too large"),
        (error(400, "The maximum context length is 8192 tokens.", "context_length_exceeded"), "context length"),
        (Response(403, {"error": FLAGGED}), "flagged"),
        (Response(200, {"error": FLAGGED}), "flagged"),
        (Response(400, {"error": {"message": "No. " * 99, "code": "content_filter", "innererror": FILTERED}}), "jailb"),
    ],
)
def test_a_fault_of_some_cases_fails_only_those(run, repo, openai, response, said):
    openai.judge = on("bad", response)
    run([*(f"bad {number}" for number in range(6)), "fine"], "--concurrency", 1)
    *bad, good = repo.judgements()
    assert (good["status"], len(openai.calls)) == ("ok", 7)
    assert all(said in each["error"] and "API_KEY" not in each["error"] for each in bad)


@pytest.mark.parametrize(("inner", "calls", "code"), [({"code": 502}, 2, 0), ({"code": 402}, 1, 3), (None, 2, 0)])
def test_an_error_inside_a_200_is_no_answer(run, repo, openai, inner, calls, code):
    broken = completion({"passed": False, "explanation": "Half"}, "error")
    if inner:
        broken.body["choices"][0]["error"] = {"message": "The provider failed.", **inner}
    openai.judge = lambda prompt, request: broken if len(openai.calls) == 1 else by_keywords(prompt, request)
    assert (run(["fine"]).code, len(openai.calls)) == (code, calls)
    assert repo.judgements()[0].get("score") != 0


def test_the_same_refusal_of_every_call_stops_the_run(run, openai):
    openai.judge = lambda *_: error(400, f"The operation is not allowed. Request {len(openai.calls)}.")
    result = run(fine(100), "--concurrency", 4)
    assert result.code == 3 and len(openai.calls) <= 12
    assert "not allowed" in result.json["sets"][0]["reasons"][0]


def test_quick_refusals_do_not_stop_a_judge_that_answers_slowly_or_has_answered(run, repo, openai):
    def judge(prompt, request):
        return error(400, "No.") if "bad" in prompt else time.sleep(0.3) or by_keywords(prompt, request)

    openai.judge = judge
    for _ in ("fresh", "with the good ones cached"):
        run(["fine", *(f"bad {number}" for number in range(8)), "fine too"])
        assert [each["status"] for each in repo.judgements()] == ["ok", *["error"] * 8, "ok"]
        assert not any("alike" in str(each["error"]) for each in repo.judgements())


def test_timeouts_lower_the_calls_in_flight(run, openai, monkeypatch):
    """Like a server that takes one call at a time, it cannot answer in time while many are waiting."""
    monkeypatch.setattr(pacing, "RETRY_SECONDS", 60)
    monkeypatch.setattr(pacing, "ATTEMPTS", 4)
    monkeypatch.setenv("MIZAN_JUDGE_TIMEOUT", "0.5")
    arrivals = []

    def judge(prompt, request):
        arrivals.append(now := time.monotonic())
        time.sleep(0.1)
        crowded = sum(abs(each - now) < 0.09 for each in arrivals) > 4
        return (lambda handler: handler.rfile.read(1)) if crowded else by_keywords(prompt, request)

    openai.judge = judge
    monkeypatch.setattr(pacing, "_backoff", lambda *_: 0)
    assert run(fine(8), "--concurrency", 8).code == 0


@pytest.mark.parametrize(("text", "tokens"), [(LONG, 4096), (LONG, 2050), (LONG[:20_000], 4096), ("包裹" * 9000, 4096)])
def test_a_prompt_that_the_server_cut_is_an_error(run, repo, openai, text, tokens):
    openai.judge = counting(tokens)
    assert run([text]).code == 3
    assert "cut" in repo.judgements()[0]["error"]


@pytest.mark.parametrize(("text", "tokens"), [(LONG, 8400), (LONG, 0), (" " * 50_000 + "-" * 50_000, 2048)])
def test_a_long_prompt_that_was_read_whole_is_judged(run, openai, text, tokens):
    openai.judge = counting(tokens)
    assert run([f"a{text}z"]).code == 0


def test_a_cached_verdict_on_a_cut_prompt_is_not_used(run, openai, monkeypatch):
    openai.judge = counting(4096)
    with monkeypatch.context() as patch:
        patch.setattr(backend.OpenAIJudge, "check_reply", lambda *_: None, raising=False)
        assert run([LONG]).code == 0
    openai.judge = counting(8400)
    assert run([LONG]).json["calls"] == {"made": 1, "cached": 0}


@pytest.mark.parametrize(("key", "kept"), [("anything", True), ("not-needed", True), ("sk-0a1b2c3d4e5f", False)])
def test_a_key_that_is_a_word_stays_in_answers(run, repo, openai, monkeypatch, key, kept):
    monkeypatch.setattr("tests.fakes.openai.KEY", key)
    monkeypatch.setenv("OPENAI_API_KEY", key)
    openai.judge = lambda *_: {"passed": False, "explanation": f"It says {key}."}
    run(["fine"])
    assert repo.judgements()[0]["explanation"] == f"It says {key if kept else '***'}."


@pytest.mark.parametrize("start", ["<reasoning>Is {this} good?</reasoning>", "Is {this} good?</think>"])
def test_reasoning_before_a_verdict_is_passed_over(run, openai, start):
    openai.judge = lambda *_: start + '{"passed": true, "explanation": "Good."}'
    assert (run(["fine"]).code, len(openai.calls)) == (0, 1)


@pytest.mark.parametrize(
    "endless", [completion('{"explanation": "So so', "length"), lambda handler: handler.rfile.read(1)]
)
def test_an_explanation_without_end_is_bounded_when_asked_for_again(run, openai, monkeypatch, endless):
    def judge(prompt, request):
        bounded = "maxLength" in str(request["response_format"])
        return endless if "loop" in prompt and not bounded else by_keywords(prompt, request)

    monkeypatch.setenv("MIZAN_JUDGE_TIMEOUT", "1")
    openai.judge = judge
    assert run(["loop", "fine"], "--concurrency", 1).code == 0
    assert sum("maxLength" in str(request) for request in openai.requests) == 1


def test_a_refused_temperature_is_said_once(run, openai):
    refusal = error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    openai.judge = lambda prompt, request: refusal if "temperature" in request else by_keywords(prompt, request)
    assert run(fine(4)).stderr.count("may vary") == 1


def test_criteria_with_quotes_keep_their_schema(run, repo, openai):
    repo.template(kind="rubric", rubricGroups={"tone": ['Never says "no".']})
    repo.evalset(members=[{"metric": "demo/good", "detail": True}], rows=responses("fine"))
    assert repo.run().code == 0
    assert [request["response_format"]["type"] for request in openai.requests] == ["json_schema"]


def test_a_model_that_is_shut_down_is_named_in_validation(run, repo):
    repo.evalset(rows=responses("fine"), model="openai:gpt-5-mini")
    result = mizan("validate")
    assert "retired-model" in result.stdout and "gpt-6-luna" in result.stdout


def test_a_coming_shutdown_is_told_once(run, openai, monkeypatch):
    openai.shutdowns["gpt-4.1"] = "2027-01-14"
    assert "2027-01-14" in mizan("doctor", "--model", "openai:gpt-4.1").stdout
    monkeypatch.setattr(backend, "DEFAULT_BASE_URL", f"{openai.url}/v1")
    assert run(fine(3), "--model", "openai:gpt-4.1").stderr.count("2027-01-14") == 1
    assert "shut" not in run(fine(3), "--model", "openai:gpt-6-luna").stderr


def test_a_known_model_needs_no_price(run):
    record = run(fine(2), "--model", "openai:gpt-6.1-terra", "--max-cost", 1).json
    assert record["cost"] == pytest.approx(2 * (100 * 1 + 20 * 5) / 1e6)
