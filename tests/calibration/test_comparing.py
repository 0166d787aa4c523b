"""Judges side by side, through the command line."""

import json
import time
from collections import Counter

import pytest
from jsonschema import validate
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from mizan_action.calibration.record import Calibration
from mizan_action.calibration.report.page import calibration_page
from tests.calibration.judges import PRICES, by_model, calibrate, flags, labelled_rows, number_in, wrong_on
from tests.fakes.openai import completion, error
from tests.repos import PROJECT_ROOT, mizan


@pytest.fixture(autouse=True)
def labelled_set(repo, openai):
    repo.write("mizan.yaml", PRICES)
    repo.template()
    repo.evalset(rows=labelled_rows())
    openai.judge = wrong_on()


def member_of(*models, **options):
    return calibrate(*models, **options).json["members"][0]


def test_the_cheapest_judge_that_is_not_measurably_worse_is_named_with_the_gap_that_may_hide(repo, openai):
    openai.judge = wrong_on(strong=[0], cheap=[0, 1, 2, 3])
    result = calibrate("strong", "cheap")
    (member,) = result.json["members"]
    strong, cheap = member["judges"]
    assert (result.code, strong["standing"], cheap["standing"]) == (0, "best", "not-worse")
    assert (cheap["gap"]["lost"], cheap["gap"]["gained"], cheap["gap"]["p"]) == (3, 0, 0.125)
    assert cheap["interval"] == pytest.approx(stats.binomtest(36, 40).proportion_ci(method="wilson"))
    labels = [n % 2 for n in range(40)]
    assert cheap["agreement"]["kappa"] == pytest.approx(cohen_kappa_score(labels, [1, 0, 1, 0, *labels[4:]]))
    assert (strong["cost_per_thousand"], cheap["cost_per_thousand"]) == (2, 0.2)
    assert (member["recommendation"]["model"], member["recommendation"]["basis"]) == ("openai:cheap", "cheapest")
    validate(result.json, json.loads((PROJECT_ROOT / "schemas/calibration.schema.json").read_text()))
    assert json.loads((repo.root / "mizan-out/calibration.json").read_text()) == result.json
    printed = mizan("calibrate", "demo/set", *flags("strong", "cheap")).stdout
    assert "use openai:cheap (90% agreement), the cheapest" in printed
    assert "could still trail openai:strong by up to 17 points" in printed


def test_a_tie_on_few_cases_is_not_passed_off_as_equality(repo):
    repo.evalset(rows=labelled_rows(12))
    choice = member_of("strong", "cheap")["recommendation"]
    assert (choice["model"], choice["rival"]) == ("openai:cheap", "openai:strong")
    assert choice["possible_gap"] == pytest.approx(0.198, abs=0.001)


def test_a_measurably_worse_judge_is_passed_over_after_holm(openai):
    openai.judge = wrong_on(cheap=range(8), other=range(5))
    member = member_of("cheap", "other", "strong")
    judges = by_model(member)
    assert judges["cheap"]["gap"]["p"] == pytest.approx(2 * stats.binomtest(0, 8, alternative="less").pvalue)
    assert judges["other"]["gap"]["p"] == pytest.approx(stats.binomtest(0, 5, alternative="less").pvalue)
    assert [each["standing"] for each in member["judges"]] == ["worse", "worse", "best"]
    assert member["recommendation"]["model"] == "openai:strong"


def test_erring_on_the_hard_cases_is_no_way_to_win(openai):
    honest = wrong_on(strong=[0, 1])
    openai.judge = lambda prompt, request: (
        "Hmm." if request["model"] == "cheap" and number_in(prompt) < 10 else honest(prompt, request)
    )
    result = calibrate("cheap", "strong")
    cheap = result.json["members"][0]["judges"][0]
    assert (cheap["agreement"]["accuracy"], cheap["accuracy"], cheap["errors"]) == (1, 0.75, 10)
    assert (result.code, cheap["standing"]) == (0, "worse")


def test_a_judge_at_chance_is_never_recommended(repo, openai):
    repo.evalset(rows=[{"response": f"answer {2 * n + (n >= 4)}", "expected": n >= 4} for n in range(40)])
    openai.judge = wrong_on(cheap=range(0, 8, 2))
    member = member_of("cheap", "strong")
    cheap = member["judges"][0]
    assert (cheap["accuracy"], cheap["standing"], cheap["gap"]["p"] > 0.05) == (0.9, "chance", True)
    assert member["recommendation"]["model"] == "openai:strong"
    alone = member_of("cheap")
    assert (alone["recommendation"], alone["threshold"]) == (None, None)


@pytest.mark.parametrize(("rows", "said"), [(labelled_rows()[1::2], "every label"), (labelled_rows(2), "Label more")])
def test_a_perfect_score_on_labels_that_prove_nothing_earns_no_recommendation(repo, rows, said):
    repo.evalset(rows=rows)
    assert member_of("cheap")["recommendation"] is None
    assert said in mizan("calibrate", "demo/set", *flags("cheap")).stdout


def test_an_unknown_cost_is_never_the_cheapest(openai):
    member = member_of("unpriced", "strong")
    assert member["judges"][0]["cost_per_thousand"] is None
    choice = member["recommendation"]
    assert (choice["model"], choice["unpriced"]) == ("openai:strong", ["openai:unpriced"])

    def without_token_counts(prompt, request):
        response = completion(wrong_on(cheap=[0])(prompt, request))
        del response.body["usage"]
        return response

    openai.judge = without_token_counts
    choice = member_of("cheap", "unpriced")["recommendation"]
    assert (choice["model"], choice["basis"]) == ("openai:unpriced", "accuracy")


def test_cost_counts_every_sample_and_outlasts_the_cache_but_latency_does_not(repo):
    repo.template(autorater={"samplingCount": 2})
    first, second = calibrate("cheap").json, calibrate("cheap").json
    fresh, cached = (each["members"][0]["judges"][0] for each in (first, second))
    assert (fresh["cost_per_thousand"], cached["cost_per_thousand"]) == (0.4, 0.4)
    assert (fresh["latency"]["calls"], cached["latency"]) == (79, None)
    assert (second["calls"], second["cost"]) == ({"made": 0, "cached": 80}, 0)
    assert repo.run("--model", "openai:cheap").json["calls"]["made"] == 0


def test_latency_leaves_out_the_wait_for_a_turn(repo, openai):
    repo.template(autorater={"samplingCount": 10})
    repo.evalset(rows=labelled_rows(2))
    openai.judge = lambda prompt, request: time.sleep(0.005) or wrong_on()(prompt, request)
    record = calibrate("cheap", extra=["--concurrency", 1]).json
    latency = record["members"][0]["judges"][0]["latency"]
    # Half the calls took the median or longer, and one at a time they cannot outlast the whole.
    assert 0.005 <= latency["p50"] <= record["seconds"] / 9


def test_repeats_are_fresh_calls_that_leave_the_cache_alone(openai):
    asked = Counter()

    def wavering(prompt, request):
        asked[prompt] += 1
        if asked[prompt] == 3 and number_in(prompt) == 39:
            return error(400, "No.")
        return wrong_on(cheap=range(7) if asked[prompt] == 2 else ())(prompt, request)

    openai.judge = wavering
    assert member_of("cheap")["judges"][0]["stability"] is None
    (cheap,) = member_of("cheap", extra=["--repeats", 3])["judges"]
    assert set(asked.values()) == {3}
    assert (cheap["accuracy"], cheap["errors"], cheap["stability"]["share"]) == (1, 0, 0.8)
    assert member_of("cheap")["judges"][0]["accuracy"] == 1


def test_a_judge_that_cannot_be_used_exits_3_and_the_others_are_still_compared(openai):
    result = calibrate("no-such-model", "strong", extra=["--repeats", 2])
    (member,) = result.json["members"]
    assert (result.code, member["judges"][0]["standing"], member["judges"][0]["accuracy"]) == (3, "unusable", None)
    assert (member["recommendation"]["basis"], member["disagreement_count"]) == ("alone", 0)
    printed = mizan("calibrate", "demo/set", *flags("no-such-model")).stdout
    assert printed.startswith("INCOMPLETE") and "does not exist" in printed


def test_a_spent_budget_is_not_held_against_a_judge(openai):
    result = calibrate("strong", "cheap", extra=["--max-calls", 70])
    assert (result.code, len(openai.calls)) == (3, 70)
    assert [each["standing"] for each in result.json["members"][0]["judges"]] == ["best", "unusable"]
    result = calibrate("strong", "cheap", extra=["--max-calls", 15, "--repeats", 2])
    strong, cheap = result.json["members"][0]["judges"]
    assert (result.code, strong["stability"]["cases"], strong["stability"]["share"]) == (3, 5, 1)
    assert (cheap["accuracy"], cheap["stability"]) == (1, None)
    assert calibrate("unpriced", extra=["--max-cost", 1]).code == 2


def test_disagreements_come_with_each_reason_and_the_unanimous_first(openai):
    openai.judge = wrong_on(strong=[9], cheap=[2, 9])
    unanimous, single = member_of("strong", "cheap")["disagreements"]
    assert (unanimous["case"], unanimous["file"], unanimous["line"]) == ("c9", "evalsets/set.jsonl", 10)
    assert [(said["agrees"], said["explanation"]) for said in single["judges"]] == [
        (True, "So thinks strong of 2."),
        (False, "So thinks cheap of 2."),
    ]
    assert mizan("calibrate", "demo/set", *flags("strong", "cheap")).stdout.count("check the label") == 1


def test_a_record_of_format_1_still_opens():
    calibration = Calibration.model_validate_json((PROJECT_ROOT / "tests/samples/calibration/1.json").read_bytes())
    assert b"use <code>openai:cheap</code>" in b"".join(calibration_page(calibration))


def test_the_evaluation_service_reports_no_tokens_so_a_listed_price_gives_no_cost(repo, vertex):
    repo.template(kind="pointwise", scale={"min": 1, "max": 5})
    repo.evalset(rows=[{"response": f"{n} score={n % 5 + 1}", "expected": n % 5 + 1} for n in range(10)])
    result = calibrate(extra=["--model", "gemini-3.5-flash"])
    (judge,) = result.json["members"][0]["judges"]
    assert (result.code, judge["errors"], judge["latency"]["calls"], judge["cost_per_thousand"]) == (0, 0, 9, None)
