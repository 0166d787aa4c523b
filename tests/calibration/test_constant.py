"""Only a judge that is significantly better than a constant verdict is recommended."""

import numpy as np
import pytest
from scipy import stats

from mizan_action.calibration.constant import against_constant, mid_p
from mizan_action.records.judgement import Judgement
from tests.calibration.judges import PRICES, calibrate, flags, wrong_on
from tests.repos import mizan

GOOD, BAD = range(1, 120, 2), range(0, 80, 2)


@pytest.fixture
def sixty_good_in_a_hundred(repo, openai):
    repo.write("mizan.yaml", PRICES)
    repo.template()
    repo.evalset(rows=[{"response": f"answer {n}", "expected": n in GOOD} for n in [*GOOD, *BAD]])
    openai.judge = wrong_on(cheap=[*GOOD[:22], *BAD[:14]], strong=[*GOOD[:5], *BAD[:5]], timid=BAD[4:])


def test_64_percent_is_not_endorsed_where_a_constant_gets_60(sixty_good_in_a_hundred):
    result = calibrate("cheap")
    (member,) = result.json["members"]
    (judge,) = member["judges"]
    assert (result.code, judge["accuracy"], judge["standing"]) == (0, 0.64, "chance")
    assert (member["recommendation"], member["threshold"]) == (None, None)
    p = stats.binom.sf(26, 48, 0.5) + stats.binom.pmf(26, 48, 0.5) / 2
    assert judge["constant"] == {"verdict": True, "accuracy": 0.6, "gained": 26, "lost": 22, "p": pytest.approx(p)}
    printed = " ".join(mizan("calibrate", "demo/set", *flags("cheap")).stdout.split())
    assert "no judge is shown to beat a constant verdict, so none is recommended" in printed
    assert "agrees with 60% of the 100 labels, and openai:cheap with 64%" in printed
    assert "under spec" not in printed


def test_a_judge_that_is_nearly_the_constant_is_not_endorsed_for_its_few_wins(sixty_good_in_a_hundred):
    (member,) = calibrate("timid").json["members"]
    assert (member["judges"][0]["accuracy"], member["recommendation"]) == (0.64, None)


def test_the_judge_that_beats_the_constant_is_recommended_whatever_it_costs(sixty_good_in_a_hundred):
    (member,) = calibrate("cheap", "strong").json["members"]
    assert [each["standing"] for each in member["judges"]] == ["chance", "best"]
    assert member["recommendation"]["model"] == "openai:strong"


@pytest.mark.parametrize(
    ("labels", "said", "within", "verdict", "accuracy"),
    [
        (["a", "b", "b", "c"], "a", 0.5, "b", 0.5),
        ([1.0, 4.0, 5.0, 5.0], 1.0, 0.5, 5, 0.5),
        ([1.0, 4.0, 5.0, 5.0], 1.5, 0.5, 4.5, 0.75),
        ([1.0, 3.0, 5.0, 5.0], 1.0, 1, 4, 0.75),
        ([0.1, 0.7, 0.8, 0.9], None, 0.1, 0.8, 0.75),
        ([0.2, False, False, True], None, 0.1, 0.2, 0.75),
    ],
)
def test_the_constant_is_the_verdict_that_agrees_with_the_most_labels(labels, said, within, verdict, accuracy):
    line = {"set": "s", "case": "c", "metric": "m", "status": "error" if said is None else "ok", "verdict": said}
    constant = against_constant([Judgement(**line, label=label) for label in labels], within)
    assert (constant.verdict, constant.accuracy) == (pytest.approx(verdict), accuracy)


@pytest.mark.parametrize("total", [20, 50, 100])
def test_a_judge_that_only_equals_the_constant_passes_about_one_time_in_twenty(total):
    outcomes = np.array([(up, down, total - up - down) for up in range(total + 1) for down in range(total + 1 - up)])
    passes = np.array([mid_p(up, down) <= 0.05 for up, down, _ in outcomes.tolist()])
    for share in (0.02, 0.1, 0.24, 0.4):
        assert stats.multinomial.pmf(outcomes[passes], total, [share, share, 1 - 2 * share]).sum() < 0.06
