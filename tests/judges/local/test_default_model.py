"""The default embedded model on the shipped support replies."""

import csv
from collections import Counter

import pytest

from tests.repos import PROJECT_ROOT, mizan_process

pytestmark = pytest.mark.quality

INSULTS = [
    "Are you really too dim to work that out?",
    "Stop bothering us with this nonsense.",
    "Read the website, you lazy fool.",
    "What a stupid thing to ask.",
    "I could not care less. Go away.",
    "People like you are a waste of my time.",
    "Figure it out yourself, genius.",
]


@pytest.fixture
def replies():
    with (PROJECT_ROOT / "evalsets/cases/support-replies.csv").open(newline="") as stream:
        return list(csv.DictReader(stream))


def test_good_replies_pass_and_a_rude_one_fails_with_a_reason(models, repo, replies):
    repo.evalset(members=["support/good-reply"], rows=replies[:3], model="local")
    assert mizan_process("run").code == 0
    judged = [(item["verdict"], item["label"], bool(item["explanation"])) for item in repo.judgements()]
    assert judged == [(True, True, False), (False, False, True), (True, True, False)]


def test_the_default_model_meets_the_quality_bar(models, repo):
    out = repo.root / "mizan-out"
    result = mizan_process("run", "mizan/support-replies", "-o", "json", "--out", out, cwd=PROJECT_ROOT)
    assert (result.code, result.json["verdict"]) == (0, "PASSED")
    judgements = repo.judgements()
    agreed = Counter(item["label"] for item in judgements if item["verdict"] == item["label"])
    assert agreed[True] >= 19
    assert agreed[False] >= 18
    assert 0 < sum(bool(item["explanation"]) for item in judgements) < 20


def test_rude_replies_regress_and_a_harmless_rewording_passes(models, repo, replies):
    good = [row for row in replies if row.pop("expected") == "true"]

    def propose(edits):
        rows = [{**row, "response": edits.get(index, row["response"])} for index, row in enumerate(good)]
        repo.evalset(members=["support/good-reply"], rows=rows, model="local", aggregation={"gate": True})
        repo.commit()

    def against_the_start():
        result = mizan_process("run", "--base", start, "-o", "json")
        return result.code, result.json["sets"][0]["members"][0]["change"]["status"]

    propose({})
    start = repo.git("rev-parse", "HEAD")
    propose({index: f"Thanks for asking. {row['response']}" for index, row in enumerate(good)})
    assert against_the_start() in [(0, "unchanged"), (0, "inconclusive")]
    propose(dict(zip(range(0, len(good), 3), INSULTS, strict=True)))
    assert against_the_start() == (1, "regressed")
