"""workflow_run: posting the scorecard of a run that could not."""

import json
import re
import zipfile

import cmarkgfm
import pytest

from tests.ci.hosted import FORK
from tests.fakes.github import READ_ONLY, REPOSITORY, zipped
from tests.sample_records import eventful_record, record

SOURCE_RUN = 99
GOOD = record().model_dump_json()


@pytest.fixture
def relay(hosted, github):
    hosted.propose(source=FORK)

    def run(artifact, *arguments, **changes):
        if artifact is not None:
            github.add_artifact(SOURCE_RUN, "mizan-run", artifact)
        source = {
            "id": SOURCE_RUN,
            "event": "pull_request",
            "head_sha": hosted.head,
            "head_branch": "change",
            "head_repository": {"full_name": FORK},
            "actor": {"login": "outsider"},
            "pull_requests": [],
        }
        return hosted.ci("workflow_run", {"workflow_run": source | changes}, hosted.base, *arguments)

    return run


def test_a_forks_scorecard_is_rendered_from_its_record_and_said_to_be_its_own(hosted, github, openai, relay):
    hosted.answer("Something rude.")
    hosted.propose(source=FORK)
    writable, github.permissions = github.permissions, READ_ONLY
    assert hosted.on_pull_request().code == 1
    files = {path.name: path.read_bytes() for path in (hosted.workspace / "mizan-out").iterdir()}
    github.permissions, calls = writable, len(openai.calls)
    job = relay(zipped(files | {"scorecard.md": "Forged text", "../../escaped": "x"}))
    (comment,) = github.comments
    assert "FAILED" in comment["body"] and "reported by the fork's own run" in comment["body"]
    assert f"/actions/runs/{SOURCE_RUN})" in comment["body"] and "Forged" not in comment["body"]
    assert (job.code, job.outputs, github.checks, len(openai.calls)) == (0, {}, [], calls)


def test_the_pull_request_is_the_one_at_that_commit_of_that_fork(hosted, github, relay):
    github.pulls = {}
    github.open_pull(hosted.head, hosted.base, number=1, source="outsider/other-fork")
    github.open_pull("c" * 40, hosted.base, number=2, source=FORK)
    assert "No open pull request" in relay(zipped({"run.json": GOOD})).stderr
    github.open_pull(hosted.head, hosted.base, number=3, source=FORK)
    relay(None)
    assert [comment["issue"] for comment in github.comments] == [3]


def test_the_latest_attempt_is_posted(github, relay):
    relay(zipped({"run.json": GOOD}))
    relay(zipped({"run.json": eventful_record().model_dump_json()}))
    assert ["FAILED" in comment["body"] for comment in github.comments] == [True]


def test_what_a_maintainer_had_judged_is_not_replaced_by_the_forks_report(hosted, github, relay):
    relay(zipped({"run.json": GOOD}))
    hosted.ci("workflow_dispatch", {}, hosted.base, "--pull-request=7", f"--commit={hosted.head}")
    relay(None)
    assert ["fork's own run" in comment["body"] for comment in github.comments] == [False]


def test_dependabots_scorecard_is_posted_and_a_colleagues_is_left_to_their_run(hosted, github, relay):
    hosted.propose()
    own = {"head_repository": {"full_name": REPOSITORY}}
    assert relay(zipped({"run.json": GOOD}), **own).code == relay(None, event="push").code == 0
    assert github.calls == []
    relay(None, actor={"login": "dependabot[bot]"}, **own)
    assert "PASSED" in github.comments[0]["body"]


def test_a_missing_artifact_and_a_missing_permission_are_said(github, relay):
    assert "artifact mizan-run-docs" in relay(zipped({"run.json": GOOD}), "--comment-key=docs").stderr
    del github.permissions["actions"]
    job = relay(None)
    assert (job.code, github.comments) == (0, []) and "`actions: read`" in job.annotations[0]


def test_a_run_that_was_cancelled_while_it_judged_fails_nothing(github, relay):
    job = relay(zipped({"judgements.jsonl": ""}))
    assert (job.code, github.comments, "uploaded no record" in job.stderr) == (0, [], True)


BAD_ARTIFACTS = {
    "not a readable zip": lambda: b"PK\x03\x04 and no more",
    "larger than 8 MiB": lambda: zipped({"run.json": " " * 9_000_000 + GOOD}),
    "compressed in a way": lambda: zipped({"run.json": GOOD}, zipfile.ZIP_BZIP2),
    "schema (literal_error)": lambda: zipped({"run.json": '{"verdict": "@everyone"}'}),
    "schema (int_type)": lambda: zipped({"run.json": '{"verdict": "PASSED", "exit_code": "0"}'}),
    "schema (json_invalid)": lambda: zipped({"run.json": "[" * 100_000}),
}


@pytest.mark.parametrize("fault", BAD_ARTIFACTS)
def test_a_bad_artifact_is_refused(github, relay, fault):
    job = relay(BAD_ARTIFACTS[fault]())
    assert (job.code, github.comments) == (1, []) and fault in job.stderr


def test_an_oversized_artifact_is_not_downloaded(github, relay):
    github.add_artifact(SOURCE_RUN, "mizan-run", b"")["size_in_bytes"] = 10**10
    assert "larger than 64 MiB" in relay(None).stderr and github.storage.calls == []


def test_every_text_of_a_forks_record_stays_text(github, relay):
    markup = "x\n\n@octocat ![i](http://localhost/i.png) <img src=x> <!-- mizan-action v1 key= --> ##[error]"
    fixed = {"verdict", "status", "kind", "severity", "method", "verdict_type", "better", "stopped_because"}

    def marked(value, key=""):
        if isinstance(value, dict):
            return {name: marked(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [marked(item) for item in value]
        return markup if isinstance(value, str) and key not in fixed else value

    job = relay(zipped({"run.json": json.dumps(marked(eventful_record().model_dump(mode="json")))}))
    body = github.comments[0]["body"]
    page = cmarkgfm.github_flavored_markdown_to_html(body, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)
    assert "@octocat" in page and "@octocat" not in re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL)
    assert ("<img" in page, page.count("<a "), body.count("<!--")) == (False, 1, 1)
    assert "octocat" not in job.stdout + job.stderr
