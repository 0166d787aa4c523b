"""GitHub fails under `mizan ci`: one comment at the end, and the exit code is still the gate's."""

import threading

import pytest

from mizan_action.ci.github import api
from tests.fakes.github import TOKEN, error, lost_answer
from tests.fakes.server import Response

FAULTS = {
    "401": error(401, f"Bad credentials: {TOKEN}"),
    "403": error(403, f"Forbidden for {TOKEN}\n::error::planted"),
    "422": error(422, "Validation Failed"),
    "limit": error(429, "Slow down", retry_after="3600"),
    "500": Response(500, b"<html>Unicorn!</html>"),
    "reset": lambda serve: lambda handler: None,
    "odd": Response(200, "neither a list nor an object"),
}


@pytest.mark.parametrize(("fault", "answer", "code"), [*((name, "Fine.", 0) for name in FAULTS), ("500", "rude", 1)])
def test_no_fault_of_githubs_changes_the_exit_code_or_shows_the_token(hosted, github, fault, answer, code):
    hosted.answer(answer)
    hosted.propose()
    github.fail("*", FAULTS[fault], times=100)
    job = hosted.on_pull_request()
    assert job.code == code and job.outputs["verdict"] in job.summary
    assert sum(line.startswith("::warning file=.github/workflows/mizan.yml") for line in job.annotations) == 2
    written = [path.read_text(errors="replace") for path in hosted.workspace.parent.rglob("*") if path.is_file()]
    assert not any(TOKEN in text for text in [job.stdout, job.stderr, *written])
    assert "\n::error::planted" not in job.stdout + job.stderr


def test_every_write_failing_once_after_it_was_done_leaves_one_comment_and_one_check(hosted, github):
    hosted.propose()
    for handler in ("get_user", "graphql", "list_comments", "get_pull", "create_comment", "create_check"):
        github.fail(handler, lost_answer)
        github.fail(handler, error(502, "Bad Gateway"))
    job = hosted.on_pull_request()
    assert (job.code, len(github.comments), len(github.checks), job.annotations) == (0, 1, 1, [])


@pytest.mark.parametrize(
    ("fault", "pause"),
    [
        (error(403, "You have exceeded a secondary rate limit.", retry_after="17"), 17),
        (error(429, "Too many requests", retry_after="5"), 5),
        (error(503, "Unavailable"), 1),
    ],
)
def test_a_passing_fault_is_waited_out_and_the_gate_still_fails(hosted, github, pauses, fault, pause):
    hosted.answer("Something rude.")
    hosted.propose()
    for handler in ("create_comment", "create_check"):
        github.fail(handler, fault)
    job = hosted.on_pull_request()
    (comment,), (check,) = github.comments, github.checks
    assert (job.code, check["conclusion"], job.annotations, pauses) == (1, "failure", [], [pause, pause])
    assert "FAILED" in comment["body"]


@pytest.mark.parametrize("status", [403, 422])
def test_a_refused_edit_adds_no_second_comment_and_a_re_run_mends_it_for_free(hosted, github, openai, status):
    hosted.propose()
    hosted.on_pull_request()
    hosted.answer("Fine.", "Something rude.")
    hosted.propose()
    github.fail("update_comment", error(status, "Not this time"))
    job = hosted.on_pull_request()
    (warning,) = job.annotations
    assert (job.code, len(github.comments), github.checks[-1]["conclusion"]) == (1, 1, "failure")
    assert f"HTTP {status} Not this time" in warning and "FAILED" in job.summary
    paid = len(openai.calls)
    assert (hosted.on_pull_request().code, len(openai.calls)) == (1, paid)
    assert ["FAILED" in comment["body"] for comment in github.comments] == [True]


def test_a_comment_that_was_written_but_timed_out_is_not_written_twice(hosted, github, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 1)
    over = threading.Event()
    hosted.answer("Something rude.")
    hosted.propose()
    github.fail("create_comment", lambda serve: serve() and (lambda handler: over.wait(60)))
    job = hosted.on_pull_request()
    over.set()
    assert (job.code, job.annotations) == (1, [])
    assert ["FAILED" in comment["body"] for comment in github.comments] == [True]
