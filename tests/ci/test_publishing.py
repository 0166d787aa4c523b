"""What a pull request gets, with and without the permissions for it."""

import pytest

from tests.ci.hosted import RUN_ID
from tests.fakes.github import PERSONAL_TOKEN, READ_ONLY, REPOSITORY, lost_answer
from tests.repos import template_data


def places(check):
    return {(item["path"], item["start_line"], item["annotation_level"]) for item in check["annotations"]}


def test_a_passing_pull_request_gets_a_comment_a_check_a_summary_and_outputs(hosted, github):
    hosted.propose()
    job = hosted.on_pull_request()
    assert job.code == 0, job.stderr
    (comment,), (check,) = github.comments, github.checks
    assert (check["name"], check["head_sha"], check["conclusion"]) == ("Mizan", hosted.head, "success")
    for text in (comment["body"], check["output"]["summary"], job.summary):
        assert "PASSED" in text and f"/{REPOSITORY}/actions/runs/{RUN_ID})" in text
    assert (job.outputs["verdict"], job.outputs["score"]) == ("PASSED", "1")
    assert job.outputs["run-folder"] == str(hosted.workspace / "mizan-out")
    assert "PASSED" in job.stdout and job.annotations == []


def test_a_failing_commit_edits_the_comment_and_annotates_the_yaml_and_the_case(hosted, github):
    hosted.propose()
    hosted.on_pull_request()
    hosted.answer("Fine.", "Something rude.")
    hosted.propose()
    job = hosted.on_pull_request()
    assert (job.code, job.outputs["verdict"], job.outputs["score"]) == (1, "FAILED", "0.5")
    (comment,), check = github.comments, github.checks[-1]
    assert "FAILED" in comment["body"] and check["conclusion"] == "failure"
    threshold = (hosted.workspace / "evalsets/set.yaml").read_text().splitlines().index("    threshold: 0.9") + 1
    assert places(check) == {("evalsets/set.yaml", threshold, "failure"), ("evalsets/set.jsonl", 2, "failure")}


@pytest.mark.parametrize(
    ("spec", "arguments", "expected"),
    [
        ({"aggregation": {"threshold": 0.9}}, [], (0, "FAILED", "neutral")),
        ({}, ["--max-calls=1", "--model=openai:other"], (3, "INCOMPLETE", "failure")),
        ({}, ["--validate-only"], (0, "PASSED", "success")),
    ],
)
def test_the_check_follows_the_gate(hosted, github, spec, arguments, expected):
    hosted.answer("Fine.", "Something rude.", **spec)
    hosted.propose()
    job = hosted.on_pull_request(*arguments)
    assert (job.code, job.outputs["verdict"], github.checks[0]["conclusion"]) == expected


def test_a_cost_limit_stops_the_run(hosted, openai):
    hosted.origin.write("mizan.yaml", {"concurrency": 1, "prices": {"openai:judge": {"input": 1000, "output": 0}}})
    hosted.answer(*(f"Answer {number}." for number in range(20)))
    hosted.propose()
    job = hosted.on_pull_request("--max-cost=0.35")
    assert (job.code, job.outputs["verdict"]) == (3, "INCOMPLETE")
    assert len(openai.calls) < 6


def test_two_keys_keep_two_comments_and_checks(hosted, github):
    hosted.propose()
    outputs = [hosted.on_pull_request(f"--comment-key={key}").outputs for key in ("a/b", "c", "a/b")]
    assert len(github.comments) == 2
    assert [check["name"] for check in github.checks] == ["Mizan (a/b)", "Mizan (c)", "Mizan (a/b)"]
    assert [item["artifact"] for item in outputs[:2]] == ["mizan-run-a%2Fb", "mizan-run-c"]


def test_many_findings_in_a_subfolder_arrive_once_each_with_paths_from_the_git_root(hosted, github, openai):
    for number in range(120):
        hosted.origin.write(
            f"evals/packs/demo/templates/t{number}.yaml", template_data(f"demo/t{number}", version="one")
        )
    hosted.propose()
    github.fail("create_check", lost_answer)
    github.fail("update_check", lost_answer)
    job = hosted.on_pull_request("--path=evals")
    (check,) = github.checks
    assert (job.code, check["conclusion"], openai.calls) == (1, "failure", [])
    failures = sorted(item["path"] for item in check["annotations"] if item["annotation_level"] == "failure")
    assert failures == sorted(f"evals/packs/demo/templates/t{number}.yaml" for number in range(120))


def test_a_huge_scorecard_is_cut_to_fit_and_points_to_the_report(hosted, github):
    for number in range(12):
        rows = [{"id": f"c{case}", "response": f"rude {case} " + "漢" * 900} for case in range(6)]
        hosted.origin.evalset(f"demo/s{number}", rows=rows, aggregation={"threshold": 0.9, "gate": True})
    hosted.propose()
    job = hosted.on_pull_request()
    assert len(job.summary.encode()) > 65_536 and job.outputs["score"] == ""
    for text in (github.comments[0]["body"], github.checks[0]["output"]["summary"]):
        assert "Left out to fit" in text and "[full report](" in text


def test_refused_writes_fall_back_to_the_summary_and_the_log_and_name_the_permissions(hosted, github):
    github.permissions = READ_ONLY
    hosted.answer("Something rude.")
    hosted.propose()
    job = hosted.on_pull_request()
    assert (job.code, github.comments, github.checks) == (1, [], [])
    for permission in ("pull-requests: write", "checks: write"):
        assert f"`{permission}`" in job.summary
        assert any(
            line.startswith("::warning file=.github/workflows/mizan.yml,") and permission in line
            for line in job.annotations
        )
    assert "FAILED" in job.summary
    assert any(line.startswith("::error file=evalsets/set.jsonl,line=1,") for line in job.annotations)


def test_a_personal_token_comments_and_is_told_why_it_has_no_check(hosted, github):
    hosted.propose()
    job = hosted.on_pull_request("--validate-only", GITHUB_TOKEN=PERSONAL_TOKEN)
    assert (len(github.comments), github.checks) == (1, [])
    assert "authenticate via a GitHub App" in job.annotations[0]


def test_without_a_token_the_gate_still_runs(hosted, github):
    job = hosted.ci("push", {"before": "0" * 40}, hosted.base, GITHUB_TOKEN="")
    assert (job.code, github.calls) == (0, [])
    assert "GITHUB_TOKEN is not set" in job.annotations[0]
