"""Single cases and tags that get worse while the mean hides it."""

import pytest

from tests.repos import mizan, responses


def scores(*values, **columns):
    return responses(*(f"score={value} n{at}" for at, value in enumerate(values)), **columns)


def stored(app, before, after, members=("demo/score",), flags=(), **spec):
    app.repo.evalset(members=members, rows=before, aggregation={"gate": True}, **spec)
    app.release()
    app.repo.evalset(members=members, rows=after, aggregation={"gate": True}, **spec)
    return app.pull_request(*flags)


def test_four_of_forty_that_stop_passing_a_check_fail_the_set(app):
    app.evalset(40, ["demo/fine"])
    app.release()
    app.prompt({f"q{at}": "rude" for at in range(4)})
    result = app.pull_request()
    assert (result.code, result.change["status"], result.change["broken"]) == (1, "regressed", ["q0", "q1", "q2", "q3"])
    assert "`q0`, `q1`, `q2`, `q3`" in app.first_lines
    assert app.in_shards().json["sets"] == result.json["sets"]


@pytest.mark.parametrize(
    ("broke", "fixed", "regression", "code"),
    [(1, 0, {}, 1), (2, 1, {}, 0), (3, 1, {}, 1), (3, 0, {"broken": "warn"}, 0), (3, 0, {"tolerance": 0.1}, 0)],
)
def test_stored_answers_and_a_check_need_no_repeat(app, broke, fixed, regression, code):
    before = responses(*["fine"] * (40 - fixed), *["rude"] * fixed)
    result = stored(
        app, before, responses(*["rude"] * broke, *["fine"] * (40 - broke)), ["demo/fine"], regression=regression
    )
    assert (result.code, len(result.change["broken"]), len(result.change["fixed"])) == (code, broke, fixed)
    assert [line for line in app.repo.judgements() if "purpose" in line] == []


@pytest.mark.parametrize(("regression", "code"), [({}, 0), ({"broken": "fail"}, 1)])
def test_judged_cases_that_break_are_named_whatever_the_verdict(app, regression, code):
    result = stored(app, scores(*[5] * 200), scores(1, 1, 1, 3, *[5] * 196), regression=regression)
    assert (result.code, result.change["broken"]) == (code, ["c0", "c1", "c2"]), "5 to 3 is only half the scale"
    assert "**Broken:** `demo/set` on `c0`, `c1`, `c2`" in app.first_lines
    assert "3 broken" in app.scorecard


def test_an_answer_that_was_bad_once_is_not_broken(app):
    app.evalset(10, ["demo/fine"])
    app.release()
    app.prompt(q3="next")
    (app.shared / "next").write_text("rude rude")
    result = app.pull_request()
    assert (result.code, result.change["broken"], result.change["moved"]) == (0, [], 1)
    (again,) = [line["again"] for line in app.repo.judgements() if "again" in line]
    assert again == {"head": [0, 1], "base": [1, 1]}


def test_twenty_are_tried_each_way_and_the_rest_are_counted(app):
    result = stored(app, scores(*[5] * 30), scores(*[2] * 10, *[1] * 20))
    assert result.change["broken"] == [f"c{at}" for at in range(10, 30)]
    assert "10 more cases fell" in result.change["note"]


def test_repeats_count_against_the_budget_and_stay_within_the_plans_bound(app, openai):
    app.evalset(6)
    app.release()
    assert mizan("plan", "--base", "main", "-o", "json").json["repeat_calls_at_most"] == 0
    app.prompt(q0="rude", q1="rude")
    plan, asked = mizan("plan", "--base", "main", "-o", "json").json, len(app.asked)
    assert "adds at most" in mizan("plan", "--base", "main").stdout
    short = app.pull_request("--max-calls", plan["calls"]["made"] + 3)
    assert (short.code, "budget" in short.set["reasons"][0]) == (3, True)
    made = short.json["calls"]["made"] + app.pull_request().json["calls"]["made"]
    assert plan["calls"]["made"] < made <= plan["calls"]["made"] + plan["repeat_calls_at_most"]
    assert len(app.asked) - asked <= plan["target_calls"] + plan["repeat_target_calls_at_most"]


def test_a_tag_that_falls_fails_the_member_though_the_others_rise(app):
    def rows(billing, rest):
        values = scores(*[billing] * 12, *[rest] * 24)
        return [{**row, "tags": "billing" if at < 12 else "other"} for at, row in enumerate(values)]

    result = stored(app, rows(4, 4), rows(3, 5))
    assert (result.code, result.change["status"], result.change["tags"]) == (1, "regressed", ["billing"])
    assert result.change["delta"] > 0
    assert "regressed on the tag billing, from 4 to 3" in app.first_lines


def test_cases_of_one_group_are_one_piece_of_evidence(app):
    def rows(score):
        return [{**row, "Thread": f"t{at // 6}"} for at, row in enumerate(scores(*[score] * 12))]

    assert stored(app, rows(4), rows(3)).code == 1
    app.repo.evalset(members=["demo/score"], rows=rows(3), regression={"groupBy": "Thread"}, aggregation={"gate": True})
    result = app.pull_request()
    assert (result.code, result.change["p"], result.change["delta"]) == (0, 0.25, -1)
    assert "groupBy" in result.json["loosened"][0]["message"]


def test_all_the_sets_of_a_run_share_one_alpha(app):
    def write(score, sets):
        for name in sets:
            rows = scores(*[score] * 5, name=name)
            app.repo.evalset(f"demo/{name}", ["demo/score"], rows, aggregation={"gate": True})

    write(4, "abc")
    app.release()
    write(3, "a")
    assert app.pull_request().change["p"] == 2**-5, "sets in which nothing moved cannot raise an alarm"
    write(5, "bc")
    result = app.pull_request()
    assert (result.code, result.change["p"]) == (0, pytest.approx(3 * 2**-5))


@pytest.mark.parametrize(("says", "code"), [([1, 5, 4], 0), ([1, 5, 2], 1), ([4], 0)])
def test_a_must_pass_case_that_falls_short_gets_the_median_of_three(app, openai, says, code):
    replies = iter(says)
    openai.judge = lambda *_: {"explanation": "So it seems.", "score": next(replies)}
    rows = responses("fine", mustPass=True)
    app.repo.evalset(members=[{"metric": "demo/score", "threshold": 4}], rows=rows, aggregation={"gate": True})
    result = app.release()
    assert (result.code, len(openai.calls), result.json["sets"][0]["score"]) == (
        code,
        len(says),
        sorted(says)[len(says) // 2],
    )
    assert (app.pull_request().change["status"], len(openai.calls)) == ("unchanged", len(says))
