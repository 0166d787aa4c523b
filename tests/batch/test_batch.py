"""`mizan run --batch`, through the real SDKs."""

import shutil
import subprocess
import threading

import pytest

from mizan_action.batch import rows as batch_rows
from tests.fakes.server import Response
from tests.fakes.vertex import error, generation, like_a_model
from tests.judges.google.asking import PAIR, PNG, media_input
from tests.repos import MIZAN, mizan, responses

TEXTS = ("Fine.", "Something rude.", "Good.", "Fair.")
BATCH_PRICE = (100 * 1.5 + 50 * 9) / 1e6 / 2


@pytest.fixture
def cases(repo, batch):
    repo.template()
    repo.evalset(rows=responses(*TEXTS), aggregation={"threshold": 0.7, "gate": True})
    return repo


@pytest.fixture
def lose_cache(home):
    return lambda: shutil.rmtree(home / "cache")


def online(vertex):
    return [call.path.rpartition(":")[2] for call in vertex.calls if ":" in call.path]


def said(result):
    return " ".join([*result.json["notices"], *result.json["sets"][0]["reasons"]])


def test_a_job_is_submitted_awaited_and_collected_under_the_online_keys(cases, vertex, batch):
    first = cases.run("--batch")
    assert (first.code, first.json["verdict"], first.json["cost"]) == (3, "INCOMPLETE", 0)
    assert "Submitted 4 requests, for about $" in said(first) and "Waiting for 1 batch job" in said(first)
    waiting = cases.run("--batch")
    assert (waiting.code, "is pending" in said(waiting), "Submitted" in said(waiting)) == (3, True, False)

    batch.finish()
    collected = cases.run("--batch").json
    assert (collected["verdict"], collected["calls"]) == ("PASSED", {"made": 4, "cached": 0})
    assert collected["cost"] == pytest.approx(4 * BATCH_PRICE)
    assert [collected["judges"][0][key] for key in ("input_tokens", "output_tokens")] == [400, 200]
    assert [(line["case"], line["score"]) for line in cases.judgements()] == [
        ("c0", 1),
        ("c1", 0),
        ("c2", 1),
        ("c3", 1),
    ]
    assert "structured output" in (cases.root / "mizan-out/scorecard.md").read_text(encoding="utf-8")
    assert (batch.sizes, online(vertex)) == ([4], [])

    vertex.calls.clear()
    assert [cases.run(*flags).json["calls"] for flags in ([], ["--batch"])] == [{"made": 0, "cached": 4}] * 2
    assert vertex.calls == []


def test_each_kind_goes_by_structured_output_but_prebuilt_and_other_judges(repo, vertex, batch, openai):
    repo.template(
        "demo/point", "pointwise", "Rate {{response}} and {{photo}}", inputs=[{"name": "response"}, media_input()]
    )
    repo.template("demo/pair", "pairwise", **PAIR)
    repo.template("demo/fluent", "prebuilt", "", inputs=[{"name": "response"}], native={"metric": "fluency"})
    repo.template()
    repo.write("evalsets/a.png", PNG)
    members = ["demo/point", "demo/pair", "demo/fluent", {"metric": "demo/good", "model": "openai:judge"}]
    rows = responses("Fine.", "Fine.", old="A", new="B", photo="a.png")
    repo.evalset(members=members, rows=rows, model="gemini-3.5-flash")
    assert repo.run("--batch").code == 3
    assert (batch.sizes, online(vertex), len(openai.calls)) == ([3], ["evaluateInstances"], 1)
    batch.finish()
    result = repo.run("--batch")
    assert (result.code, "service: demo/point, demo/pair." in said(result)) == (0, True)
    assert [seen.media for seen in vertex.seen if seen.media] == [[("image/png", PNG)]]


def test_with_no_vertex_judge_the_run_is_online_and_says_so(cases, batch, openai):
    result = cases.run("--batch")
    assert (result.code, "Nothing went to batch" in said(result), batch.jobs) == (0, True, {})


def test_a_lost_cache_pays_for_nothing_twice(cases, batch, lose_cache):
    cases.run("--batch")
    lose_cache()
    cases.evalset(rows=responses("New.", *TEXTS))
    assert "Waiting for 2 batch jobs" in said(cases.run("--batch"))
    batch.finish()
    for _ in range(2):
        lose_cache()
        assert cases.run("--batch").code == 0
    assert batch.sizes == [4, 1]


def test_a_job_too_old_to_be_collected_is_not_taken_for_the_new_one(cases, batch, lose_cache):
    cases.run("--batch")
    batch.finish()
    for job in batch.jobs.values():
        job["createTime"] = "2020-01-01T00:00:00Z"
    lose_cache()
    cases.run("--batch")
    batch.finish()
    lose_cache()
    assert (cases.run("--batch").code, batch.sizes) == (0, [4, 4])


def test_a_run_killed_before_it_recorded_its_job_is_not_paid_for_twice(cases, batch):
    created, killed = threading.Event(), threading.Event()
    batch.on_created = lambda job: created.set() or (killed.wait() and Response(200, job))
    with subprocess.Popen([*MIZAN, "run", "--batch"]) as process:
        assert created.wait(120)
        process.kill()
    killed.set()
    batch.finish()
    assert (cases.run("--batch").code, batch.sizes) == (0, [4])


def test_a_lost_answer_to_the_submission_makes_no_second_job(cases, batch):
    batch.on_created = lambda job: error(503, "The service is unavailable.")
    assert ("Submitted 4" in said(cases.run("--batch")), batch.sizes) == (True, [4])


def test_the_record_finds_a_job_that_is_not_listed_and_forgets_one_that_is_deleted(cases, batch):
    cases.run("--batch")
    batch.unlisted = set(batch.jobs)
    assert (cases.run("--batch").code, batch.sizes) == (3, [4])
    batch.jobs.clear()
    assert "Submitted 4" in said(cases.run("--batch"))


@pytest.mark.parametrize(
    ("reply", "tries", "why"),
    [
        ("Not JSON.", 2, "JSON"),
        (Response(200, generation("{", "MAX_TOKENS")), 2, "cut off"),
        (error(400, "The input is too long."), 3, "too long"),
    ],
)
def test_a_bad_row_is_submitted_again_and_then_is_an_error(cases, vertex, batch, lose_cache, reply, tries, why):
    vertex.judge = lambda seen: reply if "Good." in seen.prompt else like_a_model(seen)
    for _ in range(tries):
        assert "Submitted" in said(cases.run("--batch"))
        batch.finish()
    lose_cache()
    result = cases.run("--batch")
    assert (result.code, "Waiting" in said(result), batch.sizes) == (3, False, [4, *[1] * (tries - 1)])
    assert [(line["cause"], why in line["error"]) for line in cases.judgements() if line["error"]] == [("judge", True)]
    vertex.judge = like_a_model
    assert cases.run().json["calls"] == {"made": 1, "cached": 3}


def test_lines_that_cannot_be_read_or_matched_are_no_replies(cases, batch):
    cases.run("--batch")
    junk = [b"\xff{", b"[]", b"", {"request": {"labels": {"mizan_key": "?"}}}]
    batch.finish(rows=lambda rows: [*junk, {**rows[0], "request": {}}, {**rows[1], "response": "?"}, *rows[2:]])
    assert "Submitted 2" in said(cases.run("--batch"))
    batch.finish()
    assert cases.run("--batch").json["sets"][0]["score"] == 0.75


@pytest.mark.parametrize("state", ["FAILED", "EXPIRED", "CANCELLED"])
def test_a_job_that_ended_early_is_said_and_only_its_rest_submitted(cases, batch, state):
    cases.run("--batch")
    batch.finish(state, lambda rows: rows[:1], "It ran out.")
    result = cases.run("--batch")
    assert (f"ended as {state.lower()}. It ran out." in said(result), batch.sizes) == (True, [4, 3])
    assert result.json["cost"] == pytest.approx(BATCH_PRICE)


@pytest.mark.parametrize("limit", ["REQUESTS_PER_JOB", "BYTES_PER_JOB"])
def test_a_run_is_split_at_the_limits_of_a_job(cases, batch, monkeypatch, limit):
    monkeypatch.setattr(batch_rows, limit, 1)
    cases.run("--batch")
    batch.finish()
    assert (cases.run("--batch").code, batch.sizes) == (0, [1] * 4)


@pytest.mark.parametrize("budget", ["--max-calls=3", "--max-cost=0.005"])
def test_the_budget_bounds_what_is_submitted_or_running(cases, batch, budget):
    assert [cases.run("--batch", budget).code for _ in range(2)] == [3, 3] and batch.sizes == [3]
    batch.finish()
    assert "Submitted 1" in said(cases.run("--batch", budget))


def test_a_regression_is_confirmed_online(repo, vertex, batch):
    repo.template()
    repo.evalset(rows=responses(*(f"Fine {n}" for n in range(8))), aggregation={"gate": True})
    repo.commit()
    repo.evalset(rows=responses(*(f"Too rude {n}" for n in range(8))), aggregation={"gate": True})
    repo.run("--batch", "--base=main")
    batch.finish()
    assert (repo.run("--batch", "--base=main").code, batch.sizes, len(online(vertex))) == (1, [16], 8 * 2 * 7)


@pytest.mark.parametrize(
    ("variable", "value", "flags", "advice"),
    [
        ("MIZAN_PROJECT_ID", "other-project", [], "roles/aiplatform.user"),
        ("MIZAN_STAGING_BUCKET", "no-such-bucket", [], "Check that the bucket exists"),
        ("MIZAN_DEFAULT_MODEL", "gemini-0-none", [], "Check the id"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "none.json", ["--no-cache"], "needs Google credentials"),
    ],
)
def test_what_cannot_be_submitted_is_incomplete_with_a_fix(cases, batch, monkeypatch, variable, value, flags, advice):
    monkeypatch.setenv(variable, value)
    result = cases.run("--batch", *flags)
    assert (result.code, advice in result.json["sets"][0]["reasons"][0], batch.jobs) == (3, True, {})


def test_wrong_usage(cases, monkeypatch):
    assert mizan("run", "--batch", "--shard=1/2").code == 2
    monkeypatch.delenv("MIZAN_STAGING_BUCKET")
    result = mizan("run", "--batch")
    assert (result.code, "staging-bucket" in result.stderr) == (2, True)


def test_eval_batch_submits_and_collects_one_template(cases, batch):
    command = ["eval", "batch", "--metric=demo/good", "--dataset=evalsets/set.jsonl", "--batch", "-o", "json"]
    assert mizan(*command).code == 3
    batch.finish()
    assert (mizan(*command).json["sets"][0]["score"], cases.run().json["calls"]["made"]) == (0.75, 0)
