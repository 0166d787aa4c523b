"""The drift tests on their own, night by night."""

import numpy as np
import pytest
from scipy import stats

from mizan_action.gate.statistics import t_below
from mizan_action.history.drift import FALSE_ALARMS, DriftLimits, next_night, unstable_cases
from mizan_action.history.night_comparison import gap_between
from mizan_action.history.past_runs import Watch


def noisy(levels, cases=60, shift=0.0, seed=0):
    random = np.random.default_rng(seed)
    quality = random.normal(0, 0.8, cases)
    return [level + quality + random.normal(0, shift) + random.normal(0, 0.5, cases) for level in levels]


def steps(nights, **limits):
    watch, by_id = Watch(), {str(number): np.array(night, dtype=float) for number, night in enumerate(nights)}
    for night in by_id:
        step = next_night(watch, night, by_id, DriftLimits(**limits))
        watch = step.watch
        yield step


def statuses(nights, **limits):
    return "".join(step.status[0] for step in steps(nights, **limits))


@pytest.mark.parametrize("degrees", [1, 2, 5, 27])
def test_students_t_matches_scipy(degrees):
    values = [-30, -3.7, -0.2, 0, 2]
    assert [t_below(value, degrees) for value in values] == pytest.approx(stats.t.cdf(values, degrees), abs=1e-12)


def test_the_gap_is_a_two_sample_t_test_on_the_nights_means():
    nights = noisy([4] * 10 + [3.8] * 4, shift=0.3)
    gap, means = gap_between(nights[:10], nights[10:]), np.mean(nights, 1)
    expected = stats.ttest_ind(means[10:], means[:10])
    assert (gap.delta / gap.error, gap.degrees) == pytest.approx((expected.statistic, expected.df))


def test_a_drop_stays_open_however_long_it_lasts_and_ends_when_it_is_mended():
    assert statuses(noisy([4] * 10 + [3] * 80 + [3.5] * 5 + [4] * 2)) == "ll" + "s" * 8 + "d" * 85 + "rs"


def test_a_slide_too_slow_for_any_one_night_is_caught_against_the_first_nights():
    found = list(steps(noisy([4] * 30 + [4 - 0.002 * night for night in range(200)])))
    first = next(step for step in found if step.status == "drifted")
    assert (first.kind, first.reference[0], found[-1].status) == ("slide", "0", "drifted")


def test_a_drop_that_the_first_nights_cannot_prove_is_caught_within_a_week():
    assert statuses(noisy([4] * 2 + [3.2] * 7)) == "llssssssd"


def test_a_rise_becomes_the_level_that_a_slide_is_held_against():
    found = statuses(noisy([3] * 30 + [4] * 40 + [4 - 0.003 * night for night in range(150)]))
    assert "d" not in found[:70] and found.endswith("d")


def test_nights_that_shift_every_case_together_stay_within_the_budget():
    found = "".join(statuses(noisy([4] * 50, cases=300, shift=0.2, seed=seed)) for seed in range(30))
    assert found.count("d") / len(found) <= FALSE_ALARMS


@pytest.mark.parametrize(("fallen", "members", "last"), [(4, 1, "s"), (5, 1, "d"), (6, 5, "s"), (7, 5, "d")])
def test_a_judge_that_never_varies_needs_as_many_fallen_cases_as_a_pull_request(fallen, members, last):
    assert statuses([[1] * 20] * 3 + [[0] * fallen + [1] * (20 - fallen)], members=members) == "lls" + last


def test_a_drop_within_the_tolerance_is_no_drift():
    nights = [[4] * 20] * 3 + [[3.8] * 20]
    assert [statuses(nights, tolerance=each)[-1] for each in (0.1, 0.2)] == ["d", "s"]


def test_hard_new_cases_and_unscored_easy_ones_are_no_drop():
    before, nan = [5] * 10 + [2] * 10, np.nan
    assert statuses([before + [nan] * 10] * 4 + [before + [1] * 10] * 9 + [[nan] * 10 + [2] * 10 + [1] * 10]) == (
        "ll" + "s" * 12
    )


def test_a_set_whose_cases_are_all_new_starts_again():
    old, new = [np.nan] * 10, [np.nan] * 10
    assert statuses([[5] * 10 + new] * 3 + [[1] * 10 + new] + [old + [1] * 10] * 3) == "llsdlls"


def test_a_case_is_unstable_if_it_flips_three_times():
    cases = [[1, 1, 1, 1, 1], [1, 0, 1, 1, 1], [1, 0, 1, 0, 0], [1, 0, 1, 0, 1], [1, 0.8, 1, 0.8, 1]]
    assert unstable_cases(list(np.array(cases, dtype=float).T), 1) == [3, 2]
