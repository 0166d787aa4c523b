"""regression.stopEarly"""

import random

import pytest

from mizan_action.gate.early_stop import Falling, MeanAbove
from tests.fakes.openai import by_keywords
from tests.repos import mizan

CASES = 200


def write(repo, score, members=({"metric": "demo/score"},), extra=None, **regression):
    rows = [{"id": f"c{at}", "response": f"score={score} n{at}", **(extra or {}).get(at, {})} for at in range(CASES)]
    regression = {"tolerance": 0.3, "stopEarly": True, **regression}
    repo.evalset(members=members, rows=rows, regression=regression, aggregation={"gate": True})


@pytest.fixture
def large(repo, openai):
    repo.template("demo/score", "score", scale={"min": 1, "max": 5})
    write(repo, 4)
    repo.commit()
    assert repo.run().json["sets"][0]["stoppedEarly"] is None, "with no base, every case is judged"
    openai.calls.clear()
    return repo


def pull_request(repo, *flags):
    result = repo.run("--base", "main", *flags)
    return result.code, result.json["sets"][0]


def test_a_drop_stops_the_set_once_it_is_confirmed(large, openai):
    write(large, 3)
    code, result = pull_request(large)
    assert (code, result["stoppedEarly"], result["members"][0]["change"]["confirmed"]) == (
        1,
        {"judged": 16, "of": CASES},
        True,
    )
    assert len(openai.calls) == 3 * 16


def test_a_harmless_change_stops_at_the_same_case_at_any_pace_and_says_what_it_left(large, openai):
    write(large, 4.0)
    code, result = pull_request(large, "--concurrency", 1)
    cases, calls = {line["case"] for line in large.judgements()}, len(openai.calls)
    assert (code, calls) == (0, result["stoppedEarly"]["judged"]) and calls < CASES / 3
    assert (pull_request(large)[1], len(openai.calls)) == (result, calls)
    pull_request(large, "--no-cache", "--concurrency", 50)
    assert {line["case"] for line in large.judgements()} == cases
    said = mizan("run", "--base", "main").stdout
    assert f"judged {calls} of {CASES} cases" in said and "single broken cases" in said and "paired" not in said


def test_a_lucky_base_does_not_stop_the_set(large, openai):
    write(large, 4.0)
    openai.judge = lambda prompt, request: by_keywords("score=3", request)
    code, result = pull_request(large)
    assert (code, result["stoppedEarly"], result["members"][0]["change"]["confirmed"]) == (0, None, False)


def test_cases_that_must_pass_or_have_assertions_always_run(large):
    extra = {at: {"mustPass": True} if at % 2 else {"assert": [{"contains": "score"}]} for at in range(0, CASES, 5)}
    write(large, 4.0, extra=extra)
    assert pull_request(large)[1]["stoppedEarly"]["judged"] < CASES
    assert {line["case"] for line in large.judgements()} >= {f"c{at}" for at in extra}


def test_a_threshold_that_is_not_shown_to_be_met_keeps_the_set_going(large):
    write(large, 4.0, [{"metric": "demo/score", "threshold": 4}])
    assert pull_request(large)[1]["stoppedEarly"] is None
    write(large, 4.0, [{"metric": "demo/score", "threshold": 3}])
    assert pull_request(large)[1]["stoppedEarly"]["judged"] < CASES


@pytest.mark.parametrize(("flags", "why"), [(("--shard", "1/1"), "a shard"), (("--accept-regression",), "is accepted")])
def test_where_it_cannot_stop_it_judges_every_case_and_says_why(large, flags, why):
    write(large, 4.0)
    record = large.run("--base", "main", *flags).json
    assert (record["sets"][0]["scored"], why in record["notices"][0]) == (CASES, True)


def test_both_bets_keep_their_promise_however_often_they_are_looked_at():
    chance, false_drops, false_passes = random.Random(1), 0, 0
    for _ in range(200):
        falling, above, ever = Falling(4), MeanAbove(-0.2, -4, 0.2, 0.05), False
        for _ in range(200):
            falling.add(chance.choice([-2, -1, 0, 1, 2]))
            ever = ever or falling.is_shown(0.05, 0)
            above.add(-4 if chance.random() < 0.05 else 0)
        false_drops, false_passes = false_drops + ever, false_passes + above.is_shown
    assert 0 < false_drops <= 14 and 0 < false_passes <= 14
