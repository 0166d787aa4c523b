"""The label mizan:accept-regression, and re-running a job."""

import pytest

from tests.ci.hosted import FORK
from tests.fakes.github import READ_ONLY
from tests.fakes.openai import by_keywords
from tests.repos import responses

LABEL = "mizan:accept-regression"


@pytest.fixture
def two_sets(hosted):
    def answer(name, word):
        rows = responses(*(f"{word} {name}{at}" for at in range(8)))
        hosted.origin.evalset(f"demo/{name}", rows=rows, aggregation={"gate": True})

    def on(action, labels=(LABEL,), label=None, **pull):
        hosted.propose(labels=labels, **pull)
        event = {"action": action, "pull_request": hosted.pull, "label": label and {"name": label}}
        return hosted.ci("pull_request", event, hosted.merge)

    answer("a", "fine")
    answer("b", "fine")
    hosted.base, hosted.write, hosted.on = hosted.origin.commit(), answer, on
    answer("a", "rude")
    return hosted


def test_the_label_covers_what_was_there_when_it_was_added(two_sets, github):
    assert two_sets.on("opened", labels=()).code == 1
    job = two_sets.on("labeled", label=LABEL)
    assert (job.code, job.outputs["verdict"], github.checks[-1]["conclusion"]) == (0, "FAILED", "neutral")
    assert two_sets.on("synchronize").code == 0
    two_sets.write("b", "rude")
    for action, label in [("synchronize", None), ("synchronize", None), ("labeled", "docs"), ("reopened", None)]:
        job = two_sets.on(action, label=label)
        assert (job.code, [reason[:6] for reason in job.record["accepted"]]) == (1, ["demo/a"])
    assert two_sets.on("labeled", label=LABEL).code == 0
    assert two_sets.on("unlabeled", labels=(), label=LABEL).code == 1


def test_with_no_earlier_scorecard_a_push_is_not_covered(two_sets):
    assert two_sets.on("synchronize").code == 1


def test_a_pull_request_that_is_opened_with_the_label_is_covered(two_sets):
    assert two_sets.on("opened").code == 0


def test_a_fork_that_cannot_comment_is_covered_by_the_labelling_alone(two_sets, github):
    github.permissions = READ_ONLY
    assert two_sets.on("labeled", label=LABEL, source=FORK).code == 0
    assert two_sets.on("synchronize", source=FORK).code == 1


def test_the_merge_queue_honours_the_label(two_sets):
    def queued():
        group = {"base_sha": two_sets.base, "head_sha": two_sets.head}
        group["head_ref"] = f"refs/heads/gh-readonly-queue/main/pr-7-{two_sets.base}"
        return two_sets.ci("merge_group", {"merge_group": group}, two_sets.head).code

    two_sets.on("opened", labels=())
    assert queued() == 1
    two_sets.on("labeled", label=LABEL)
    assert queued() == 0


def test_a_re_run_refreshes_and_no_cache_judges_afresh(hosted, openai):
    hosted.answer("Fine.", "Reworded.")
    hosted.propose()
    verdicts = iter([False])
    openai.judge = lambda prompt, request: (
        {"passed": next(verdicts, True)} if "Reworded." in prompt else by_keywords(prompt, request)
    )
    assert (hosted.on_pull_request().code, hosted.on_pull_request().code) == (1, 1)
    again = hosted.on_pull_request(GITHUB_RUN_ATTEMPT=2)
    assert (again.code, again.record["sets"][0]["flaky"]) == (0, ["c1"])
    assert hosted.on_pull_request("--no-cache").record["calls"]["made"] == 3
