import re
import subprocess
import sys
from importlib import metadata

import pytest

from tests.ci.hosted import FORK
from tests.fakes.github import READ_ONLY
from tests.repos import PROJECT_ROOT, Result, mizan, responses


def advance_main(hosted):
    hosted.origin.git("checkout", "--quiet", "main")
    hosted.origin.write("README.md", "Moved on.")
    newer = hosted.origin.commit()
    hosted.origin.git("checkout", "--quiet", "change")
    return newer


def test_a_pull_requests_base_is_its_merge_commits_first_parent_fetched_with_the_token(hosted):
    hosted.propose()
    newer = advance_main(hosted)
    hosted.propose()
    job = hosted.on_pull_request()
    assert (job.code, job.record["base"]["commit"]) == (0, newer)
    assert hosted.pull["base"]["sha"] != newer


def test_a_checkout_of_a_head_that_is_a_merge_is_compared_with_the_merge_base(hosted):
    hosted.propose()
    hosted.base = advance_main(hosted)
    hosted.origin.git("merge", "--quiet", "--no-edit", "main")
    hosted.pull = hosted.github.open_pull(hosted.origin.git("rev-parse", "HEAD"), hosted.base)
    job = hosted.on_pull_request(checkout=hosted.pull["head"]["sha"])
    assert (job.code, job.record["base"]["commit"]) == (0, hosted.base)


@pytest.mark.parametrize("event_name", ["push", "merge_group"])
def test_a_push_and_a_merge_group_are_gated_against_their_base_with_no_comment(hosted, github, event_name):
    hosted.answer("Something rude.")
    hosted.propose()
    event = {"before": hosted.base, "merge_group": {"base_sha": hosted.base, "head_sha": hosted.head}}
    job = hosted.ci(event_name, event, hosted.head)
    assert (job.code, job.record["base"]["commit"], github.comments) == (1, hosted.base, [])
    assert [(check["head_sha"], check["conclusion"]) for check in github.checks] == [(hosted.head, "failure")]


def test_a_new_branch_has_no_base_and_a_lost_base_is_incomplete(hosted):
    first, lost = (hosted.ci("push", {"before": digit * 40}, hosted.base) for digit in "01")
    assert (first.code, first.record["base"]) == (0, None)
    assert (lost.code, lost.outputs["verdict"]) == (3, "INCOMPLETE")


@pytest.mark.parametrize(("event_name", "calls"), [("schedule", 4), ("workflow_dispatch", 4), ("release", 2)])
def test_only_a_schedule_and_a_dispatch_judge_afresh(hosted, github, openai, event_name, calls):
    jobs = [hosted.ci(event_name, {"inputs": None}, hosted.base) for _ in range(2)]
    assert [job.code for job in jobs] == [0, 0] and "PASSED" in jobs[1].summary
    assert (len(openai.calls), len(github.checks), github.comments) == (calls, 2, [])


@pytest.mark.parametrize(("labels", "code"), [(["docs"], 1), (["mizan:accept"], 0)])
def test_a_loosened_gate_needs_the_label(hosted, labels, code):
    hosted.origin.write("mizan.yaml", {"loosening": "fail"})
    hosted.base = hosted.origin.commit()
    hosted.answer("Fine.", "Also fine.", aggregation={"threshold": 0.5, "gate": True})
    hosted.propose(labels=labels)
    assert hosted.on_pull_request().code == code
    assert any(item["title"] == "loosened" for item in hosted.github.checks[0]["annotations"])
    assert hosted.ci("push", {"before": hosted.base}, hosted.head).code == 0


NO_SECRETS = {"OPENAI_API_KEY": "", "OPENAI_BASE_URL": ""}


@pytest.mark.parametrize("pull", [{"source": FORK}, {"author": "dependabot[bot]"}])
def test_a_pull_request_without_secrets_is_skipped_and_its_refused_writes_are_no_fault(hosted, github, pull):
    github.permissions = READ_ONLY
    hosted.propose(**pull)
    job = hosted.on_pull_request(**NO_SECRETS)
    assert (job.code, job.outputs["verdict"], job.annotations) == (0, "SKIPPED", [])
    assert "OPENAI_API_KEY" in job.summary and "forks and Dependabot" in job.summary


def test_what_needs_no_secret_is_judged_and_the_check_is_neutral(hosted, github):
    hosted.origin.template("demo/polite", "heuristic", "", **POLITE)
    hosted.origin.evalset("demo/free", ["demo/polite"], responses("Thanks."))
    hosted.propose(author="dependabot[bot]")
    job = hosted.on_pull_request(**NO_SECRETS)
    assert {result["id"]: result["verdict"] for result in job.record["sets"]} == {
        "demo/free": "PASSED",
        "demo/set": "SKIPPED",
    }
    assert (job.code, github.checks[0]["conclusion"]) == (0, "neutral")


POLITE = {
    "inputs": [{"name": "response", "modality": "text", "required": True}],
    "heuristic": {"type": "contains", "target": "response", "value": "Thanks"},
}


def test_missing_secrets_on_the_repositorys_own_branch_are_incomplete(hosted):
    hosted.propose()
    assert hosted.on_pull_request(**NO_SECRETS).code == 3


def as_data(hosted, event_name, **options):
    """The job has the default branch checked out, as it should."""
    inputs = {"pull-request": "#7", "commit": hosted.head}
    return hosted.ci(event_name, {"pull_request": hosted.pull, "inputs": inputs}, hosted.base, **options)


@pytest.mark.parametrize("event_name", ["workflow_dispatch", "pull_request_target"])
def test_a_forks_manifests_are_judged_from_git_with_the_repositorys_keys(hosted, github, openai, event_name):
    hosted.answer("Fine.", "The fork's rude answer.")
    hosted.propose(source=FORK)
    job = as_data(hosted, event_name)
    assert (job.code, job.record["base"]["commit"], github.checks[0]["head_sha"]) == (1, hosted.base, hosted.head)
    assert "FAILED" in github.comments[0]["body"] and any("fork's rude" in prompt for prompt in openai.prompts)
    assert "rude" not in (hosted.workspace / "evalsets/set.jsonl").read_text()


@pytest.mark.parametrize(
    ("event_name", "runs"), [("workflow_dispatch", False), ("pull_request_target", False), ("push", True)]
)
def test_a_target_never_runs_for_a_pull_request_beside_the_secrets(hosted, tmp_path, event_name, runs):
    trace = tmp_path / "ran"
    target = {"command": [sys.executable, "-c", f"open({str(trace)!r}, 'w'); print('Fine.')"]}
    hosted.origin.evalset(rows=[{"id": "a", "question": "Hello?"}], target=target)
    hosted.propose(source=FORK)
    job = hosted.ci("push", {}, hosted.head) if runs else as_data(hosted, event_name)
    assert (trace.exists(), job.outputs["verdict"] == "PASSED") == (runs, runs)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--pull-request=7"], 2, "all 40 digits"),
        (["--pull-request=7", "--commit=abc1234"], 2, "all 40 digits"),
        ([f"--commit={'c' * 40}"], 2, "pull request's number"),
        (["--pull-request=7", f"--commit={'c' * 40}"], 2, "Review that commit"),
        (["--pull-request=8", f"--commit={'c' * 40}"], 1, "Cannot read pull request 8"),
    ],
)
def test_a_dispatch_judges_only_the_commit_that_was_reviewed(hosted, openai, arguments, code, message):
    hosted.propose(source=FORK)
    job = hosted.ci("workflow_dispatch", {}, hosted.base, *arguments)
    assert (job.code, openai.calls) == (code, []) and message in job.stderr


@pytest.mark.parametrize("commit", ["c" * 40, ""])
def test_a_dispatch_with_a_commit_and_no_number_says_what_it_judged(hosted, commit):
    job = hosted.ci("workflow_dispatch", {"inputs": {"pull-request": "", "commit": commit}}, hosted.base)
    assert (job.code, job.record["commit"], "the branch is judged" in job.stderr) == (0, hosted.base, bool(commit))


def test_wrong_usage_is_said(hosted):
    assert "use `mizan run`" in mizan("ci").stderr
    assert "does not describe a pull_request" in hosted.ci("pull_request", {}, hosted.base).stderr
    assert "not a GitHub event: before" in hosted.ci("push", {"before": "--upload-pack=x"}, hosted.base).stderr
    assert hosted.ci("push", {}, hosted.base, "--path=evalsets").code == 2


def test_a_repository_of_templates_alone_passes_on_validation(hosted, github):
    hosted.origin.git("rm", "--quiet", "-r", "evalsets")
    job = hosted.ci("push", {}, hosted.origin.commit(), MIZAN_DEFAULT_MODEL="")
    assert (job.code, job.outputs["verdict"], github.checks[0]["conclusion"]) == (0, "PASSED", "success")


def test_validating_imports_nothing_that_the_small_lock_lacks(hosted):
    def run(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "mizan_action", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return Result(done.returncode, done.stdout, done.stderr)

    def locked(name):
        return set(re.findall(r"^([\w-]+)==", (PROJECT_ROOT / "requirements" / name).read_text(), re.MULTILINE))

    hosted.propose()
    job = hosted.on_pull_request("--validate-only", run=run)
    imported = set(re.findall(r"^import time:.*\| +(\w+)\.\w", job.stderr, re.MULTILINE))
    owners = metadata.packages_distributions()
    used = {owner.lower().replace("_", "-") for module in imported for owner in owners.get(module, [])}
    assert job.code == 0 and "pydantic" in used
    assert used & (locked("run.txt") - locked("validate.txt")) == set()


@pytest.mark.parametrize(("branch", "stops"), [("main", False), ("other", True)])
def test_the_default_branch_never_stops_early(hosted, branch, stops):
    hosted.answer(*(f"Fine {at}." for at in range(40)), regression={"stopEarly": True})
    hosted.base = hosted.origin.commit()
    hosted.answer(*(f"Rude {at}, very rude." for at in range(40)), regression={"stopEarly": True})
    event = {"before": hosted.base, "ref": f"refs/heads/{branch}"}
    job = hosted.ci("push", event, hosted.origin.commit(), "--history=none")
    assert (job.code, job.record["sets"][0]["stoppedEarly"] is not None) == (1, stops)
