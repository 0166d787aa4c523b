"""`mizan ci` as the plan, shard and merge jobs of one workflow run, each on a machine of its own."""

import json
import shutil

import pytest

FINE = [f"Fine {number}." for number in range(12)]


class Workflow:
    """As on GitHub, every job starts from the saved cache, and only the merge saves it."""

    def __init__(self, hosted, folder):
        self.hosted, self.parts, self.saved, self._restored = hosted, folder / "parts", folder / "saved", folder / "own"
        self.saved.mkdir()
        self.job = hosted.on_pull_request

    def _unsaved(self, *flags):
        shutil.rmtree(self._restored, ignore_errors=True)
        return self.job(*flags, MIZAN_CACHE_DIR=shutil.copytree(self.saved, self._restored))

    def plan(self, most, calls):
        return self._unsaved(f"--plan-shards={most}", f"--calls-per-shard={calls}")

    def shards(self, count, *flags):
        shutil.rmtree(self.parts, ignore_errors=True)
        return [self._unsaved(f"--shard={i}/{count}", f"--out={self.parts}/{i}", *flags) for i in range(1, count + 1)]

    def merge(self, *flags):
        return self.job(f"--merge={self.parts}", *flags, MIZAN_CACHE_DIR=self.saved)


@pytest.fixture
def workflow(hosted, tmp_path):
    hosted.answer(*FINE)
    hosted.propose()
    return Workflow(hosted, tmp_path)


@pytest.mark.parametrize(
    ("most", "calls", "shards"), [(8, 5, ["1/3", "2/3", "3/3"]), (2, 1, ["1/2", "2/2"]), (8, 14, [])]
)
def test_the_plan_follows_the_calls_to_make(workflow, github, openai, most, calls, shards):
    plan = workflow.plan(most, calls)
    assert (plan.code, plan.outputs) == (0, {"shards": json.dumps(shards), "shard-count": str(len(shards) or "")})
    assert (openai.calls, github.comments, github.checks, plan.summary) == ([], [], [], "")


def test_only_the_merge_publishes_and_its_cache_serves_any_number_of_shards(workflow, hosted, github, openai):
    hosted.answer(*FINE, "A rude one.", "More rude.")
    hosted.propose()
    shards = workflow.shards(2)
    assert [(shard.code, list(shard.outputs), shard.summary) for shard in shards] == [(0, ["run-folder"], "")] * 2
    assert (github.comments, github.checks) == ([], [])
    merged = workflow.merge()
    assert (merged.code, merged.outputs["verdict"], merged.outputs["artifact"]) == (1, "FAILED", "mizan-run")
    assert (len(github.comments), [check["conclusion"] for check in github.checks]) == (1, ["failure"])

    paid = len(openai.calls)
    assert workflow.plan(8, 1).outputs["shards"] == "[]"
    workflow.shards(3)
    whole = hosted.on_pull_request(MIZAN_CACHE_DIR=workflow.saved)
    assert (len(openai.calls), whole.record["sets"]) == (paid, merged.record["sets"])


def test_a_crashed_shard_is_incomplete_and_what_it_paid_for_is_kept(workflow, github):
    workflow.shards(2)
    (workflow.parts / "2/run.json").unlink()
    merged = workflow.merge()
    assert (merged.code, merged.outputs["verdict"], github.checks[0]["conclusion"]) == (3, "INCOMPLETE", "failure")
    assert "Missing 1 shard: 2/2" in github.comments[0]["body"]
    assert "0 calls to make" in workflow.plan(8, 1).stderr


def test_with_no_shard_at_all_the_merge_still_posts(workflow, github):
    assert (workflow.merge().code, "No shard has finished" in github.comments[0]["body"]) == (3, True)


def test_a_damaged_cache_of_a_shard_costs_no_verdict(workflow):
    workflow.shards(2)
    (workflow.parts / "1/cache/replies-v1.sqlite").write_text("Not a database. " * 100)
    merged = workflow.merge()
    assert (merged.outputs["verdict"], "Cannot add" in merged.stderr) == ("PASSED", True)


def test_a_validation_error_plans_no_shards_and_fails_a_merge(workflow, hosted):
    hosted.origin.template(version="one")
    hosted.propose()
    plan = workflow.plan(8, 1)
    assert (plan.code, plan.outputs["shard-count"]) == (0, "")
    workflow.shards(1)
    assert (workflow.merge().code, "validation error" in hosted.github.comments[0]["body"]) == (1, True)


def test_the_shards_share_one_budget(workflow, openai):
    assert [shard.code for shard in workflow.shards(2, "--max-calls=5")] == [3, 3]
    assert len(openai.calls) == 4


@pytest.mark.parametrize(
    ("budget", "verdict", "calls"), [(1000, "FAILED", 24 + 12 * 2 * 7), (48, "FAILED", 48), (30, "INCOMPLETE", 30)]
)
def test_the_merge_confirms_a_regression_with_what_is_left(workflow, hosted, openai, budget, verdict, calls):
    hosted.origin.git("checkout", "--quiet", "-B", "main")
    hosted.base = hosted.origin.commit()
    hosted.answer(*(f"{text} But rude." for text in FINE))
    hosted.propose()
    workflow.shards(2)
    assert (workflow.merge(f"--max-calls={budget}").outputs["verdict"], len(openai.calls)) == (verdict, calls)


def test_a_job_has_one_part(workflow):
    result = workflow.job("--shard=1/2", "--plan-shards=2")
    assert (result.code, "its own job" in result.stderr) == (2, True)
