"""Labels and thresholds are read on the member's own scale."""

import pytest

from tests.repos import mizan, responses


def scorecard(repo):
    return (repo.root / "mizan-out/scorecard.md").read_text().replace("\\", "")


@pytest.mark.parametrize(
    ("top", "bottom", "said", "labels", "agreement", "accuracy"),
    [
        (1, 0, 0.5, [0, 1], {}, 0),
        (1, 0, 0.9, [0, 1], {}, 0.5),
        (5, 1, 3.5, [3, 4.1], {}, 0.5),
        (100, 0, 80, [70, 95], {}, 0.5),
        (1, 0, 0.5, [0, 1], {"within": 0.5}, 1),
    ],
)
def test_the_default_within_follows_the_scale(repo, openai, top, bottom, said, labels, agreement, accuracy):
    repo.template(kind="score", scale={"min": bottom, "max": top})
    rows = [{"response": f"score={said} {label}", "expected": label} for label in labels]
    repo.evalset(rows=rows, agreement={"min": 0.9, **agreement})
    (result,) = repo.run().json["sets"]
    assert (result["members"][0]["agreement"]["accuracy"], result["verdict"] == "PASSED") == (accuracy, accuracy == 1)
    assert mizan("calibrate", "demo/set", "-o", "json").json["members"][0]["judges"][0]["accuracy"] == accuracy


def test_writing_out_a_wider_within_than_the_scales_is_a_loosening(repo, openai):
    repo.template(kind="score", scale={"min": 0, "max": 1})
    repo.evalset(rows=responses("score=1", expected=1))
    repo.commit()
    repo.evalset(rows=responses("score=1", expected=1), agreement={"within": 0.3})
    assert "within went from 0.125 to 0.3" in repo.run("--base", "main").json["loosened"][0]["message"]


def test_a_labelled_sets_scorecard_leads_with_agreement(repo, openai):
    repo.template()
    repo.evalset(rows=[{"response": "fine", "expected": True}, {"response": "rude", "expected": False}])
    repo.run()
    assert scorecard(repo).splitlines()[1].startswith("**Agreement:** `demo/good` 100% of 2 labels")


def test_where_low_is_better_the_scorecard_speaks_in_the_judges_terms(repo, openai):
    repo.template(kind="score", scale={"min": 1, "max": 5, "better": "low"})
    repo.evalset(members=[{"metric": "demo/good", "threshold": 2}], rows=responses("score=4"))
    assert repo.run().json["verdict"] == "PASSED"
    assert ("the judge's own: 4.00" in scorecard(repo), "passes at 4 or lower" in scorecard(repo)) == (True, True)
    repo.evalset(members=[{"metric": "demo/good", "threshold": 4}], rows=responses("score=4"))
    assert "own mean is 4, and it passes at 2 or lower" in repo.run().json["sets"][0]["reasons"][0]
    repo.evalset(rows=responses("score=4"), aggregation={"threshold": 0.25, "normalize": True})
    repo.run()
    assert "the set passes at 4 or lower" in scorecard(repo)
