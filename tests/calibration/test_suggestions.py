"""Suggested thresholds do what they say once pasted, and the statistics equal SciPy's and scikit-learn's."""

import random
import re

import numpy as np
import pytest
import yaml
from scipy import stats
from sklearn.metrics import roc_curve

from mizan_action.calibration.figures import latency
from mizan_action.calibration.thresholds import rounded_down, suggest_pass_mark
from mizan_action.gate.statistics import paired_share_interval, share_interval
from mizan_action.records.judgement import Judgement
from mizan_action.records.members import MemberRules
from tests.calibration.judges import calibrate, flags, labelled_rows, wrong_on
from tests.repos import mizan


def pasted(*arguments):
    printed = mizan("calibrate", "demo/set", *arguments).stdout
    return [yaml.safe_load(text) for text in re.findall(r"under spec:\n((?:  .*\n)+)", printed)]


def wilson_low(hits, total):
    return stats.binomtest(hits, total).proportion_ci(method="wilson").low


def test_the_pasted_gates_allow_for_false_alarms_and_stop_what_is_worse(repo, openai):
    openai.judge = wrong_on(a=[1, 3], worse=range(12))
    repo.template()
    rows = labelled_rows()
    repo.evalset(rows=rows)
    for_answers, for_labels = pasted(*flags("a"))
    assert for_answers["members"] == [{"metric": "demo/good", "model": "openai:a", "threshold": 0.69}]
    assert (rounded_down(wilson_low(18, 20)), for_labels["agreement"]["min"]) == (
        0.69,
        rounded_down(wilson_low(38, 40)),
    )
    repo.evalset(rows=rows, **for_labels)
    assert [repo.run(*flags(model)).json["verdict"] for model in ("a", "worse")] == ["PASSED", "FAILED"]
    trips_at = calibrate("a").json["members"][0]["threshold"]["trips_at"]
    assert 6 / 26 < trips_at < 7 / 27
    for bad, verdict in ((6, "PASSED"), (7, "FAILED")):
        repo.evalset(rows=rows[1::2] + rows[: 2 * bad : 2], **for_answers)
        assert repo.run().json["verdict"] == verdict


@pytest.mark.parametrize("better", ["high", "low"])
def test_good_is_the_better_half_of_the_scale(repo, openai, better):
    repo.template(kind="score", scale={"min": 1, "max": 5, "better": better})
    labels = [5] * 10 + [4] * 10 + [3] * 3 + [1] * 8
    given = labels if better == "high" else [6 - label for label in labels]
    repo.evalset(rows=[{"response": f"{n} score={label}", "expected": label} for n, label in enumerate(given)])
    threshold = calibrate("a").json["members"][0]["threshold"]
    assert [(threshold[side]["cases"], threshold[side]["mean"]) for side in ("good", "bad")] == [(20, 4.5), (8, 1)]
    assert 1 + 4 * wilson_low(17, 20) < threshold["value"] < 1 + 4 * wilson_low(18, 20)


def test_no_threshold_is_given_where_bad_answers_would_clear_it(repo, openai):
    repo.template(kind="score", scale={"min": 1, "max": 5})
    repo.evalset(rows=[{"response": f"{n} score={at}", "expected": at} for n, at in enumerate([4] + [2, 3] * 8)])
    assert calibrate("a").json["members"][0]["threshold"]["value"] is None
    assert "No threshold" in mizan("calibrate", "demo/set").stdout


def test_a_computed_metric_is_run_once_and_gets_the_pass_mark_that_fits_its_labels(repo, openai):
    inputs = [{"name": name, "modality": "text"} for name in ("response", "reference")]
    native = {"metric": "rouge", "responseField": "response", "referenceField": "reference", "passThreshold": 0.01}
    repo.template(kind="computation", prompt="", inputs=inputs, native=native)
    texts = {"a b c d": "PASS", "a b c x": "PASS", "a b x y": "FAIL", "a x y z": "FAIL"}
    repo.evalset(rows=[{"response": text, "reference": "a b c d", "expected": texts[text]} for text in [*texts] * 3])
    (before,) = calibrate("a", "b").json["members"][0]["judges"]
    (advice,) = pasted()
    repo.template(kind="computation", prompt="", inputs=inputs, native=native | advice["native"])
    (after,) = calibrate("a", "b").json["members"][0]["judges"]
    assert (before["model"], before["accuracy"], after["accuracy"], openai.calls) == (None, 0.5, 1, [])


@pytest.mark.parametrize("seed", range(10))
def test_the_pass_mark_has_the_highest_youden_index(seed):
    chance = random.Random(seed)
    labels = [n % 3 == 0 for n in range(60)]
    scores = [round(chance.gauss(label, 0.7), seed % 3 + 1) for label in labels]
    line = {"set": "s", "case": "c", "metric": "m", "status": "ok"}
    judgements = [Judgement(**line, label=label, score=score) for label, score in zip(labels, scores, strict=True)]
    mark = suggest_pass_mark(MemberRules(metric="m"), judgements)
    false_passes, passes, _ = roc_curve(labels, scores)
    assert mark.passes + mark.stops - 1 == pytest.approx(max(passes - false_passes))
    passed, good = np.array(scores) >= mark.value, np.array(labels)
    assert (passed[good].mean(), 1 - passed[~good].mean()) == pytest.approx((mark.passes, mark.stops))


def test_latency_percentiles_equal_scipys():
    seconds = stats.expon.rvs(size=37, random_state=1)
    measured = latency(list(seconds))
    assert [measured.p50, measured.p95] == pytest.approx(stats.scoreatpercentile(seconds, [50, 95]))


@pytest.mark.parametrize("total", [12, 40, 100])
def test_the_interval_of_a_gap_covers_the_true_gap(total):
    outcomes = [(up, down, total - up - down) for up in range(total + 1) for down in range(total + 1 - up)]
    lows, highs = np.array([paired_share_interval(up, down, total) for up, down, _ in outcomes]).T
    for up, down in [(0.01, 0.01), (0.01, 0.05), (0.02, 0.12), (0.05, 0.25), (0.2, 0.2)]:
        chances = stats.multinomial.pmf(outcomes, total, [up, down, 1 - up - down])
        assert chances[(lows <= up - down) & (up - down <= highs)].sum() >= 0.93
    padded = [1] * 3 + [-1] * 6 + [0] * (total - 7)
    wald = stats.norm.interval(0.95, np.mean(padded), stats.sem(padded, ddof=0))
    assert paired_share_interval(2, 5, total) == pytest.approx(wald)


@pytest.mark.parametrize("total", [6, 20, 50, 200])
@pytest.mark.parametrize("rate", [0.7, 0.8, 0.9, 0.95])
def test_as_many_new_good_answers_clear_the_threshold_nine_times_in_ten(total, rate):
    passes = stats.binom(total, rate)
    needed = [np.ceil(rounded_down(share_interval(hits, total)[0]) * total - 1e-9) for hits in range(total + 1)]
    assert passes.pmf(range(total + 1)) @ passes.sf(np.array(needed) - 1) >= 0.9
