import pytest

from mizan_action.judges.google.routing import base_url, route_of
from mizan_action.judges.protocol import Chat, Evaluation
from mizan_action.support.settings import load_settings
from tests.fakes.vertex import error
from tests.judges.google.asking import evaluate, in_turn
from tests.repos import responses

NATIVE, PREBUILT, GENAI = Evaluation("pointwise_metric", {}, {}, {}), Evaluation("safety", {}, {}), Chat("")
RESOURCE = "projects/test-project/locations/europe-west4/publishers/google/models/gemini-3.1-flash-lite"


def locations_called(vertex):
    return [call.path.split("/")[5].partition(":")[0] for call in vertex.calls if call.path != "/sts"]


@pytest.mark.parametrize(
    ("model", "request_", "location", "endpoint", "host"),
    [
        ("gemini-3.1-flash-lite", NATIVE, "us-central1", "", "us-central1-aiplatform"),
        ("gemini-3.5-flash", NATIVE, "us-central1", "", "aiplatform"),
        ("models/gemini-4-hydrogen", NATIVE, "us-central1", "", "aiplatform"),
        ("gemini-3.5-flash", NATIVE, "eu", "", "aiplatform.eu.rep"),
        ("gemini-3.5-flash", PREBUILT, "europe-west4", "", "europe-west4-aiplatform"),
        ("gemini-3.1-flash-lite", GENAI, "us-central1", "", "aiplatform"),
        ("gemini-3.5-flash", GENAI, "us", "", "aiplatform.us.rep"),
        (RESOURCE, GENAI, "us-central1", "", "europe-west4-aiplatform"),
        ("gemini-3.5-flash", NATIVE, "us-central1", "aiplatform-mine.p.googleapis.com", "aiplatform-mine.p"),
        ("gemini-3.5-flash", NATIVE, "us-central1", "us-central1-aiplatform.googleapis.com", "aiplatform"),
        ("gemini-3.5-flash", GENAI, "us-central1", "aiplatform-mine.p.googleapis.com", "aiplatform"),
    ],
)
def test_the_host_of_a_request(monkeypatch, model, request_, location, endpoint, host):
    """Only worked out: no client is made."""
    monkeypatch.setenv("MIZAN_API_ENDPOINT", endpoint)
    settings = load_settings({"location": location})
    assert base_url(route_of(model, request_, settings), settings) == f"https://{host}.googleapis.com"


@pytest.mark.parametrize(
    ("kind", "model", "called", "line", "notice"),
    [
        ("pointwise", "gemini-3.5-flash", ["global"], "location=global (src=global-route)", "is global-only"),
        ("pointwise", "gemini-3.1-flash-lite", ["us-central1"], "location=us-central1 (src=default)", ""),
        ("pointwise", RESOURCE, ["europe-west4"], "(src=model) location=europe-west4 (src=model)", ""),
        (
            "pointwise",
            "gemini-9-future",
            ["us-central1", "global"],
            "(path=native)",
            "retrying this eval on the global",
        ),
        ("boul", "gemini-3.1-flash-lite", ["global"], "location=global (src=global-path)", ""),
    ],
)
def test_where_an_eval_goes_is_said(repo, vertex, kind, model, called, line, notice):
    repo.template(kind=kind)
    done = evaluate("--model", model)
    assert (done.code, locations_called(vertex)) == (0, called)
    preflight, *notices = done.stderr.splitlines()
    assert line in preflight
    assert [notice in each for each in notices] == ([True] if notice else [])


def test_a_run_learns_the_route_once_and_still_finds_its_cache(repo, vertex):
    repo.template(kind="pointwise")
    repo.evalset(rows=responses(*"abc"), model="gemini-9-future")
    done = repo.run("--concurrency", "1")
    assert locations_called(vertex) == ["us-central1", "global", "global", "global"]
    assert done.stderr.count("retrying") == 1
    assert repo.run().json["calls"]["made"] == 0


def test_another_404_is_not_rerouted(repo, vertex):
    repo.template(kind="pointwise")
    vertex.judge = in_turn(error(404, "Metric template not found."))
    assert evaluate("--model", "gemini-3.1-flash-lite").code == 1
    assert locations_called(vertex) == ["us-central1"]


@pytest.mark.parametrize("kind", ["pointwise", "boul"])
@pytest.mark.parametrize("prefix", ["", "gemini:"])
def test_a_retired_model_names_its_successor(repo, kind, prefix):
    repo.template(kind=kind)
    done = evaluate("--model", f"{prefix}gemini-2.5-flash")
    assert done.code == 1 and f"is retired. Use --model {prefix}gemini-3.5-flash" in done.stderr


@pytest.mark.parametrize("model", ["gemini 3", "gemini:a/../b", "gemini:a?b", "projects/p/locations/a.b/models/m"])
def test_a_malformed_model_is_refused_before_any_call(repo, vertex, model):
    repo.template()
    done = evaluate("--model", model)
    assert done.code == 1 and model in done.stderr and not vertex.calls


def test_the_judge_is_chosen_by_flag_then_template_then_default(repo, vertex, monkeypatch):
    repo.template()
    repo.template("demo/pinned", autorater={"model": "gemini-3.5-flash-lite"})
    evaluate()
    monkeypatch.setenv("MIZAN_DEFAULT_MODEL", "gemini-3.1-flash-lite")
    evaluate()
    evaluate(metric="demo/pinned")
    evaluate("--model", "gemini-9-future", metric="demo/pinned")
    expected = ["gemini-3.5-flash", "gemini-3.1-flash-lite", "gemini-3.5-flash-lite", "gemini-9-future"]
    assert [seen.model for seen in vertex.seen] == expected
