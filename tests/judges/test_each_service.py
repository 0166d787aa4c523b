"""What is particular to one hosted back end."""

import json

import pytest

from mizan_action.judges.backends import Judges
from mizan_action.support.settings import load_settings
from tests.fakes import anthropic, bedrock
from tests.fakes.anthropic import FakeAnthropic
from tests.fakes.bedrock import FakeBedrock
from tests.fakes.compatible import CheckedOpenAI, Compatible, FakeAzure, FakeOllama, FakeOpenRouter
from tests.fakes.openai import error
from tests.repos import mizan, responses

GOOD = {"passed": True, "explanation": "Good."}
STOPS, FAILS, RETRIES = ["error", "error"], ["error", "ok"], ["ok", "ok"]


@pytest.fixture
def run(repo):
    def run(*flags, texts=("one", "two")):
        repo.evalset(rows=responses(*texts))
        return repo.run(*flags)

    return run


@pytest.mark.parametrize(
    ("kind", "first", "statuses"),
    [
        (FakeAnthropic, anthropic.error(529, "Overloaded", kind="overloaded_error"), RETRIES),
        (FakeAnthropic, anthropic.error(429, "Slow down.", kind="rate_limit_error"), RETRIES),
        (FakeAnthropic, anthropic.error(429, "No.", "enforced_spend_limit_reached"), STOPS),
        (FakeAnthropic, anthropic.error(400, "No.", "organization_on_hold"), STOPS),
        (FakeAnthropic, anthropic.error(400, "You have reached your specified API usage limits."), STOPS),
        (FakeAnthropic, anthropic.error(400, "Your credit balance is too low to access the API."), STOPS),
        (FakeAnthropic, anthropic.error(413, "Too big.", kind="request_too_large"), FAILS),
        (FakeAnthropic, anthropic.error(400, "Too wide.", "image_dimensions_too_large"), FAILS),
        (FakeBedrock, bedrock.error(429, "Throttling", "Too many requests."), RETRIES),
        (FakeBedrock, bedrock.error(408, "ModelTimeout", "Late."), RETRIES),
        (FakeBedrock, bedrock.error(403, "AccessDenied", "No."), STOPS),
        (FakeBedrock, bedrock.error(424, "ModelError", "Broke."), FAILS),
        (FakeBedrock, bedrock.error(400, "Validation", "Input is too long."), FAILS),
        (FakeOpenRouter, error(402, "Insufficient credits.", 402), STOPS),
        (FakeOpenRouter, error(403, "Not for this input.", 403), FAILS),
    ],
)
def test_a_refusal_is_retried_or_fails_its_case_or_stops_the_run(serve, run, repo, kind, first, statuses):
    server = serve(kind)
    server.judge = lambda *_: first if len(server.calls) == 1 else GOOD
    run("--concurrency", 1)
    assert [each["status"] for each in repo.judgements()] == statuses
    assert len(server.calls) == 1 + statuses.count("ok")


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        *((FakeAnthropic, anthropic.message(GOOD, why)) for why in ("max_tokens", "refusal", "pause_turn")),
        *((FakeBedrock, bedrock.message(GOOD, why)) for why in ("max_tokens", "guardrail_intervened")),
    ],
)
def test_an_unfinished_reply_is_paid_for_and_is_no_verdict(serve, run, kind, reply):
    serve(kind).judge = lambda *_: reply
    record = run(texts=["one"]).json
    assert (record["verdict"], record["cost"]) == ("INCOMPLETE", pytest.approx(2 * 20e-6))


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        (FakeAnthropic, anthropic.message(GOOD, cache_read_input_tokens=60_000)),
        (FakeBedrock, bedrock.message(GOOD, cacheReadInputTokens=60_000)),
    ],
)
def test_each_call_is_priced_alone_with_its_cached_tokens(serve, run, kind, reply):
    """The tokens of these calls together would be in a dearer tier."""
    serve(kind).judge = lambda *_: reply
    record = run(texts="abcde").json
    assert record["judges"][0]["input_tokens"] == 5 * 60_100
    assert record["cost"] == pytest.approx(5 * (20e-6 + 60_000 * 0.01e-6))


def test_a_given_price_wins_and_a_self_hosted_model_has_none(serve, run, repo):
    serve(CheckedOpenAI), serve(Compatible)
    for judge in ("openai:gpt-oss-20b", "lab:gpt-6-luna"):
        assert run("--model", judge, "--max-cost", 1).code == 2
    repo.write("mizan.yaml", {"prices": {"openai:gpt-6-luna": {"input": 1e4, "output": 0}}})
    assert run("--model", "openai:gpt-6-luna").json["cost"] == pytest.approx(2)


def test_a_range_that_anthropic_cannot_enforce_is_checked_here(serve, run, repo):
    serve(FakeAnthropic)
    schema = {"type": "object", "properties": {"stars": {"type": "integer", "maximum": 5}}, "required": ["stars"]}
    repo.template(kind="custom_schema", responseSchema=schema)
    result = run(texts=["score=4", "score=9"])
    assert [each["status"] for each in repo.judgements()] == ["ok", "error"]
    assert result.stderr.count("may vary") == 1


def test_an_open_object_is_asked_for_in_the_prompt_alone(serve, run, repo):
    server = serve(FakeAnthropic)
    server.judge = lambda *_: {"counts": {"a": 1}}
    repo.template(kind="custom_schema", responseSchema={"type": "object", "properties": {"counts": {"type": "object"}}})
    assert run().code == 0 and "output_config" not in server.requests[0]


def test_anthropic_may_change_the_case_of_an_option(serve, run, repo):
    serve(FakeAnthropic).judge = lambda *_: {"explanation": "So.", "selection": "Warm"}
    repo.template(kind="choice", choices=["warm", "cold"])
    assert run().code == 0


def test_anthropic_takes_a_token_headers_and_a_url_with_v1(serve, run, monkeypatch):
    server = serve(FakeAnthropic)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", server.key)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{server.url}/v1/")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: search\nX-Cost: a:b")
    assert run().code == 0
    assert {"authorization": f"Bearer {server.key}", "x-cost": "a:b"}.items() <= server.calls[0].headers.items()


@pytest.mark.parametrize(
    ("model", "calls"),
    [("amazon.nova-lite-v1:0", 3), ("arn:aws:bedrock:eu-west-1:1:application-inference-profile/a", 3)],
)
def test_bedrock_learns_what_a_model_refuses(serve, run, model, calls):
    server = serve(FakeBedrock)
    assert (run("--model", f"bedrock:{model}", "--concurrency", 1).code, len(server.calls)) == (0, calls)


def test_bedrock_signs_in_with_a_key_from_the_env_file_or_with_a_profile(serve, run, home, monkeypatch):
    server = serve(FakeBedrock)
    # GitHub gives secrets that are not set as empty variables.
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_BEARER_TOKEN_BEDROCK"):
        monkeypatch.setenv(name, "")
    assert Judges(load_settings()).get(server.model).missing_credentials() == "there are no AWS credentials"
    assert "needs AWS credentials" in run().json["sets"][0]["reasons"][0]
    (home / ".env").write_text(f"AWS_BEARER_TOKEN_BEDROCK={server.token}\n")
    monkeypatch.setenv("MIZAN_ENV_FILE", str(home / ".env"))
    assert run("--no-cache").code == 0
    monkeypatch.delenv("MIZAN_ENV_FILE")
    monkeypatch.delenv("AWS_REGION")
    assert "Set AWS_REGION" in run().json["sets"][0]["reasons"][0]
    monkeypatch.setenv("AWS_PROFILE", "team")
    assert "(team) could not be found" in run().json["sets"][0]["reasons"][0]
    (home / ".aws").mkdir()
    profile = f"[profile team]\nregion=eu-west-1\naws_access_key_id=id\naws_secret_access_key={server.key}\n"
    (home / ".aws/config").write_text(profile)
    assert run().code == 0


@pytest.mark.parametrize(
    ("typed", "version", "path"),
    [
        ("", "", "v1"),
        ("/openai", "", "v1"),
        ("/openai/v1/", "2024-10-21", "v1"),
        ("", "2024-10-21", "deployments/gpt-6-luna"),
        ("/openai/deployments/other/chat/completions?api-version=2025-01-01-preview", "", "deployments/gpt-6-luna"),
    ],
)
def test_azure_takes_each_url_that_its_portal_shows(serve, run, monkeypatch, typed, version, path):
    server = serve(FakeAzure)
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url + typed)
    monkeypatch.setenv("OPENAI_API_VERSION", version)
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", server.token)
    assert run().code == 0
    assert server.calls[0].path == f"/openai/{path}/chat/completions" and "api-key" not in server.calls[0].headers


@pytest.mark.parametrize(
    ("judge", "variable"),
    [
        ("anthropic:a", "ANTHROPIC_API_KEY"),
        ("azure:a", "AZURE_OPENAI_ENDPOINT"),
        ("openrouter:a/b", "OPENROUTER_API_KEY"),
        ("my-lab:a", "MIZAN_ENDPOINT_MY_LAB_URL"),
    ],
)
def test_a_judge_that_is_not_set_up_names_its_variable_and_borrows_no_other(serve, run, judge, variable):
    other = serve(CheckedOpenAI)
    result = run("--model", judge)
    assert (result.code, other.calls) == (3, []) and f"needs {variable}" in result.json["sets"][0]["reasons"][0]


@pytest.mark.parametrize(
    ("typed", "server"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("box", "http://box:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box/ollama/v1/", "https://box/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, typed, server):
    monkeypatch.setenv("OLLAMA_HOST", typed)
    assert Judges(load_settings()).get("ollama:a").endpoint.url == f"{server}/v1/chat/completions"


def test_ollama_gets_one_call_at_a_time_for_all_its_models(serve, repo):
    server = serve(FakeOllama)
    repo.template("demo/other")
    members = ["demo/good", {"metric": "demo/other", "model": "ollama:other"}]
    repo.evalset(members=members, rows=responses(*"abcdef"))
    assert (repo.run().code, server.most_at_once) == (0, 1)


@pytest.mark.parametrize("judge", ["ollama:qwen3:8b", "openai:qwen3:8b"])
@pytest.mark.parametrize(("example", "case", "code"), [(1, 300, 0), (1, 520, 3), (300, 300, 3)])
def test_ollama_is_asked_whether_it_cut_the_prompt(serve, run, repo, monkeypatch, judge, example, case, code):
    server = serve(FakeOllama)
    server.window = 512
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", server.key)
    repo.template(examples=[{"fields": {"response": "so " * example}, "expected": True, "explanation": "Kind."}])
    result = run("--model", judge, texts=["so " * case])
    assert (result.code, "OLLAMA_CONTEXT_LENGTH" in json.dumps(repo.judgements())) == (code, bool(code))


def test_a_named_endpoint_may_be_kept_in_the_users_config(serve, run, monkeypatch):
    server = serve(Compatible)
    server.key_header = "x-lab-key"
    for name in server.environment:
        monkeypatch.delenv(name)
    for part, value in {"url": f"{server.url}/v1?sig=0123456789", "key": server.key, "header": "X-Lab-Key"}.items():
        assert mizan("config", "set", f"endpoint-lab-{part}", value).code == 0
    result = run()
    assert result.code == 0 and "unknown env var" not in result.stderr
    for form in ("table", "json"):
        shown = mizan("config", "show", "-o", form).stdout
        assert f"{server.url}/v1" in shown and "0123456789" not in shown


def test_a_repository_cannot_set_an_endpoint(serve, run, repo, monkeypatch):
    server = serve(Compatible)
    monkeypatch.delenv("MIZAN_ENDPOINT_LAB_URL")
    repo.write(".env", f"MIZAN_ENDPOINT_LAB_URL={server.url}/v1\n")
    assert (run().code, server.calls) == (3, [])


def test_a_slip_in_a_prefix_is_refused_unless_an_endpoint_has_that_name(serve, run, monkeypatch):
    server = serve(Compatible)
    for typed in ("antropic:a", "Anthropic:a"):
        refused = run("--model", typed)
        assert refused.code == 2 and "'anthropic:a'" in refused.stderr
    for name, value in server.environment.items():
        monkeypatch.setenv(name.replace("LAB", "OPENAI2"), value)
    assert run("--model", "openai2:a").code == 0
