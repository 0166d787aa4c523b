"""Accepting a regression, refreshing a flaky case, repeats and quarantine."""

import xml.etree.ElementTree as ET

import pytest

from tests.fakes.openai import by_keywords

BAR = [{"metric": "demo/score", "threshold": 4.9}]


@pytest.fixture
def regressed(app):
    app.evalset(8)
    app.release()
    app.prompt({"*": "score=4"})
    return app


def test_an_accepted_regression_keeps_its_verdict_and_exits_0(regressed):
    red = regressed.pull_request()
    assert (red.code, red.json["accepted"], "--accept-regression" in regressed.scorecard) == (1, [], True)
    result = regressed.pull_request("--accept-regression")
    assert (result.code, result.json["verdict"]) == (0, "FAILED")
    assert result.json["accepted"] == [f"demo/set: {red.set['reasons'][0]}"]
    assert "FAILED (accepted)" in regressed.first_lines
    assert regressed.in_shards("--accept-regression").code == 0


def test_accepting_covers_no_threshold_and_no_unjudged_head(regressed):
    regressed.evalset(8, BAR)
    assert regressed.pull_request("--accept-regression").code == 1
    regressed.evalset(8)
    regressed.prompt({"*": "score=4"}, q0="crash")
    assert regressed.pull_request("--accept-regression").code == 3


def test_a_base_that_cannot_be_fetched_can_be_accepted(regressed):
    result = regressed.repo.run("--base", "no-such-branch", "--accept-regression")
    assert (result.code, result.json["verdict"]) == (0, "INCOMPLETE")


@pytest.mark.parametrize("flags", [(), ("--refresh",)])
def test_a_confirmed_regression_stays_red_however_often_it_is_run(regressed, openai, flags):
    regressed.evalset(8, [{"metric": "demo/score"}], aggregation={"threshold": 4.5})
    first, asked, calls = regressed.pull_request(), len(regressed.asked), len(openai.calls)
    openai.judge = lambda prompt, request: by_keywords("", request)
    again = regressed.pull_request(*flags)
    assert (again.code, again.change, len(regressed.asked), len(openai.calls)) == (1, first.change, asked, calls)


@pytest.fixture
def unlucky(app):
    """The head's first answer to q1 is bad, and its next ones are not."""
    app.evalset(4, BAR)
    app.release()
    app.prompt(q1="next")
    (app.shared / "next").write_text("score=3")
    assert (app.pull_request().code, app.pull_request().code) == (1, 1)
    return app


def test_a_refresh_replaces_the_failing_case_alone_and_calls_it_flaky(unlucky):
    asked = len(unlucky.asked)
    result = unlucky.pull_request("--refresh")
    assert (result.code, result.set["flaky"], unlucky.asked[asked:]) == (0, ["q1"], ["q1"])
    assert "passed `q1` only after a refresh" in unlucky.first_lines
    for later in (unlucky.pull_request(), unlucky.pull_request("--refresh"), unlucky.in_shards()):
        assert (later.code, later.json["sets"][0]["flaky"], unlucky.asked[asked:]) == (0, ["q1"], ["q1"])
    assert [line["score"] for line in unlucky.repo.judgements() if line["case"] == "q1"] == [5, 5]


def test_a_refresh_works_through_shards_and_a_case_that_fails_again_is_not_flaky(unlucky):
    (unlucky.shared / "next").write_text("score=4")
    result = unlucky.in_shards("--refresh")
    assert (result.code, result.json["sets"][0]["refreshed"], result.json["sets"][0]["flaky"]) == (1, 1, [])
    assert unlucky.in_shards("--refresh").code == 0


def test_a_refresh_that_ends_in_an_error_leaves_the_case_as_it_was(unlucky):
    (unlucky.shared / "next").write_text("crash")
    result = unlucky.pull_request("--refresh")
    assert (result.code, result.set["score"]) == (1, 4.5)


def test_each_repeat_is_cached_on_its_own_and_the_score_is_their_mean(app):
    app.prompt(q0="next")
    (app.shared / "next").write_text("score=2")
    app.evalset(1)
    assert app.release().json["sets"][0]["score"] == 2
    app.evalset(1, repeats=3)
    for _ in range(2):
        assert (app.release().json["sets"][0]["score"], app.asked) == (4, ["q0"] * 3)
    (line,) = app.repo.judgements()
    assert (line["repeats"], line["inputs"]) == ([2, 5, 5], {"response": "score=2 q0"})
    assert (app.pull_request().change["status"], app.asked) == ("unchanged", ["q0"] * 3)
    app.evalset(1, repeats=2)
    assert app.pull_request().json["loosened"][0]["message"] == "repeats went from 3 to 2."


def test_a_case_in_quarantine_is_shown_but_never_counted(app):
    app.evalset(4, ["demo/fine"], aggregation={"threshold": 1})
    app.release()
    app.prompt(q0="rude", q1="crash")
    app.evalset(4, ["demo/fine"], aggregation={"threshold": 1}, quarantine={"q0": "new index", "q1": "crashes"})
    result = app.pull_request()
    assert (result.code, result.set["score"], result.change["pairs"]) == (0, 1, 2)
    assert result.set["quarantined"][0] == {"case": "q0", "reason": "new index", "score": 0, "failing": True}
    assert result.json["loosened"][0]["message"] == "Put in quarantine 2 cases: q0, q1."
    assert "does not count `q0`, `q1`" in app.first_lines
    counts = ET.parse(app.repo.root / "mizan-out/junit.xml").getroot().attrib
    assert (counts["skipped"], counts["failures"], counts["errors"]) == ("2", "0", "0")
    assert app.in_shards().json["sets"] == result.json["sets"]


def test_a_set_that_is_all_in_quarantine_does_not_pass(app):
    app.evalset(1, quarantine={"q0": "flaky"})
    assert app.release().code == 3
