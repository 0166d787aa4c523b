"""A comparison that did not happen is not a pass."""

import json

import pytest

from tests.fakes.openai import by_keywords, error
from tests.repos import mizan, responses


def asked(count, answer="fine", prefix="c"):
    return [{"id": f"{prefix}{at}", "question": f"q{at}", "response": f"{answer} {at}"} for at in range(count)]


def store(app, rows, set_id="demo/set", **aggregation):
    return app.repo.evalset(set_id, ["demo/score"], rows, aggregation={"gate": True, **aggregation})


@pytest.mark.parametrize(("allowed", "code"), [(0, 3), (0.05, 3), (0.1, 0)])
def test_base_answers_that_the_judge_refuses_count_against_the_error_rate(app, openai, allowed, code):
    openai.judge = lambda prompt, request: error(400, "Too long.") if "huge" in prompt else by_keywords(prompt, request)
    store(app, [*asked(12, "huge"), *asked(200)[12:]], maxErrorRate=allowed)
    app.release()
    store(app, [*asked(12, "rude"), *asked(200)[12:]], maxErrorRate=allowed)
    result = app.pull_request()
    assert (result.code, result.change["uncompared"]) == (code, 12)
    assert "an error on one side or both in 12 cases" in app.first_lines
    assert ("Too long." in app.scorecard, "12 not compared" in app.scorecard) == (True, True)
    assert ("--accept-regression" in app.first_lines) == bool(code)


def test_errors_within_the_allowed_rate_are_in_the_first_lines(app, openai):
    openai.judge = lambda prompt, request: "?" if "odd" in prompt else by_keywords(prompt, request)
    store(app, responses("odd", *["fine"] * 9), maxErrorRate=0.1)
    assert (app.release().code, "left 1 judgement unscored" in app.first_lines) == (0, True)


def test_a_column_that_the_stored_base_lacks_does_not_block_a_new_member(app):
    store(app, asked(3))
    app.release()
    app.repo.template("demo/grounded", prompt="{{context}} {{response}}")
    app.repo.evalset(members=["demo/grounded", "demo/score"], rows=[{**row, "context": "c"} for row in asked(3)])
    result = app.pull_request()
    assert (result.code, result.change["status"]) == (0, "not-compared")


def test_a_target_that_newly_keeps_failing_fails_the_set_whatever_the_error_rate(app):
    app.evalset(20, aggregation={"maxErrorRate": 0.1})
    app.release()
    app.prompt(q4="crash", q9="crash")
    result = app.pull_request("--accept-regression")
    assert (result.code, result.json["verdict"], result.change["broken"]) == (1, "FAILED", ["q4", "q9"])
    assert "It crashed." in app.first_lines
    assert app.in_shards().json["sets"] == result.json["sets"]


def test_a_target_that_crashed_once_stays_within_the_error_rate(app):
    app.evalset(20, aggregation={"maxErrorRate": 0.1})
    app.release()
    app.prompt(q4="next")
    (app.shared / "next").write_text("crash crash")
    result = app.pull_request()
    assert (result.code, result.change["broken"], result.change["uncompared"]) == (0, [], 1)


@pytest.mark.parametrize(("crashes", "code", "fixed"), [(2, 0, ["q0", "q1"]), (6, 3, [])])
def test_a_few_cases_on_which_only_the_base_crashes_are_fixed(app, crashes, code, fixed):
    app.evalset(10)
    app.prompt({f"q{at}": "crash" for at in range(crashes)})
    app.release()
    app.prompt()
    result = app.pull_request()
    assert (result.code, result.change["fixed"]) == (code, fixed)


def test_a_base_that_crashed_once_is_compared_after_all(app):
    app.evalset(10)
    app.prompt(q0="next")
    app.repo.commit()
    (app.shared / "next").write_text("crash")
    app.prompt()
    result = app.pull_request()
    assert (result.code, result.change["pairs"], result.change["fixed"]) == (0, 10, [])


@pytest.mark.parametrize(
    ("member", "installed"), [("demo/score", {"*": "score=3"}), ("demo/fine", {"q1": "rude", "q2": "rude"})]
)
def test_a_base_that_falls_with_the_new_dependency_clears_nothing(app, member, installed):
    app.evalset(8, [member])
    app.release()
    app.repo.write("requirements.txt", "retriever==2\n")
    (app.shared / "installed").write_text(json.dumps(installed))
    for _ in range(2):
        result = app.pull_request()
        assert (result.code, "requirements.txt" in result.set["reasons"][0]) == (3, True)


def test_a_base_that_falls_far_with_no_dependency_file_changed_clears_nothing_either(app):
    app.evalset(20)
    app.release()
    app.prompt(unused="fine")
    (app.shared / "installed").write_text(json.dumps({"*": "score=3"}))
    result = app.pull_request()
    assert (result.code, "today's dependencies and services" in result.set["reasons"][0]) == (3, True)


def test_watched_files_that_change_no_answer_are_remarked(app):
    app.evalset(3)
    app.release()
    assert app.pull_request().json["notices"] == []
    app.prompt(unused="rude")
    assert "target.setup" in app.pull_request().json["notices"][0]


def test_cases_whose_ids_changed_pair_by_content(app):
    store(app, asked(10))
    app.release()
    store(app, asked(10, "rude", prefix="new-"))
    result = app.pull_request()
    assert (result.code, result.change["pairs"], result.json["loosened"]) == (1, 10, [])


@pytest.mark.parametrize("new_id", ["other/set", "other/name"])
def test_a_set_whose_id_changed_is_still_compared_even_in_another_file(app, new_id):
    first = store(app, asked(10))
    app.release()
    first.unlink()
    store(app, asked(10, "rude"), new_id)
    result = app.pull_request()
    assert (result.code, result.change["status"], result.json["loosened"]) == (1, "regressed", [])


def test_cases_that_were_replaced_were_not_compared(app):
    store(app, asked(10))
    app.release()
    store(app, [*asked(4), *responses(*(f"rude {at}" for at in range(30)))[20:]])
    result = app.pull_request()
    assert (result.code, "6 of the base's 10 cases are gone" in result.set["reasons"][0]) == (3, True)
    assert app.pull_request("--accept-regression").code == 0
    store(app, asked(4))
    assert app.pull_request().code == 0, "cases that are only removed are a loosening"


def test_a_set_that_was_moved_to_where_it_is_not_read_is_incomplete(app):
    path = store(app, asked(3))
    store(app, responses("fine"), "demo/other")
    app.release()
    app.repo.write("evalsets/support/replies.yaml", path.read_text())
    path.unlink()
    result = app.pull_request()
    assert (result.code, "evalsets/support/replies.yaml" in result.json["reasons"][0]) == (3, True)
    assert app.pull_request("--accept-regression").code == 0
    app.repo.commit()
    assert app.pull_request().code == 0, "once the base has it there too, it is only a warning"


def questions(count, rewritten):
    return [{"id": f"q{at}", "question": f"{'hard' if at < rewritten else 'q'}{at}"} for at in range(count)]


def test_questions_that_are_rewritten_under_their_ids_are_asked_of_both_sides(app):
    app.evalset(12)
    app.release()
    app.prompt({f"hard{at}": "score=3" for at in range(10)})
    app.evalset(questions(12, 10))
    result = app.pull_request()
    assert (result.code, result.change["moved"]) == (1, 10)
    assert result.json["loosened"][0]["message"].startswith("Edited the question of 10 cases: q0, q1")


def test_harder_questions_are_no_regression_of_an_untouched_bot(app):
    app.evalset(20)
    app.prompt({f"hard{at}": "rude" for at in range(6)})
    app.release()
    app.evalset(questions(20, 6))
    result = app.pull_request()
    assert (result.code, result.change["status"], result.change["base"]) == (0, "unchanged", 3.8)


def test_the_base_still_gets_a_column_that_was_renamed(app):
    app.evalset(3)
    app.repo.commit()
    app.repo.write("bot.py", (app.repo.root / "bot.py").read_text().replace('["question"]', '["query"]'))
    app.evalset([{"id": f"q{at}", "query": f"q{at}"} for at in range(3)])
    result = app.pull_request()
    assert (result.code, result.change["pairs"]) == (0, 3)


def test_a_merge_that_cannot_try_a_case_again_is_incomplete(app, monkeypatch, tmp_path):
    app.evalset(6, ["demo/fine"])
    app.release()
    app.prompt(q0="rude")
    assert app.in_shards().code == 1
    monkeypatch.chdir(app.shared)
    assert mizan("merge", "parts", "--out", tmp_path / "merged").code == 3


def test_crashes_of_the_base_outweigh_no_broken_case(app):
    app.evalset(10, ["demo/fine"])
    app.prompt(q0="crash", q1="crash")
    app.release()
    app.prompt(q0="rude", q1="rude", q2="rude")
    result = app.pull_request()
    assert (result.code, result.change["broken"], "It crashed." in result.json["notices"][0]) == (1, ["q2"], True)


def test_a_base_that_crashes_with_the_heads_dependencies_was_not_fixed(app):
    app.evalset(10)
    app.prompt(q0="crash")
    app.repo.commit()
    app.prompt(q0="rude")
    app.repo.write("requirements.txt", "other-retriever==1\n")
    assert app.pull_request().code == 3


@pytest.mark.parametrize(("member", "cases", "code"), [("demo/fine", 2, 3), ("demo/score", 6, 3), ("demo/score", 2, 0)])
def test_cases_that_fall_on_both_sides_are_not_cleared_by_that(app, member, cases, code):
    app.evalset(10, [member])
    app.release()
    app.prompt(unused="fine")
    (app.shared / "installed").write_text(json.dumps({f"q{at}": "rude" for at in range(cases)}))
    result = app.pull_request()
    assert (result.code, len(result.change["fell_on_both_sides"]), "`q0`, `q1`" in app.first_lines) == (
        code,
        cases,
        True,
    )


def test_one_case_that_was_lucky_in_the_cache_blocks_nothing(app):
    app.evalset(4, ["demo/fine"])
    app.release()
    app.prompt(unused="fine")
    (app.shared / "installed").write_text(json.dumps({"q0": "rude"}))
    assert app.pull_request().code == 0


def test_a_merge_with_other_variables_than_the_shards_confirms_nothing(app, monkeypatch):
    target = {"command": ["printenv", "TONE"], "env": ["TONE"]}
    app.repo.evalset(members=["demo/fine"], rows=questions(2, 0), target=target, aggregation={"gate": True})
    monkeypatch.setenv("TONE", "fine")
    app.release()
    monkeypatch.setenv("TONE", "rude")
    assert app.in_shards().code == 1
    monkeypatch.setenv("TONE", "fine")
    assert mizan("merge", app.shared / "parts").code == 3


def test_a_null_answer_among_several_outputs_is_the_targets_failure(app):
    target = {"command": ["cat", "answer.json"], "output": ["context", "response"]}
    app.repo.write("answer.json", '{"context": null, "response": null}')
    app.repo.evalset(members=["demo/score"], rows=questions(1, 0), target=target)
    assert (app.release().code, app.repo.judgements()[0]["cause"]) == (3, "target")


def test_taking_a_tag_off_is_a_loosening(app):
    store(app, responses("fine", tags="billing"))
    app.release()
    store(app, responses("fine", tags="other"))
    assert app.pull_request().json["loosened"][0]["message"] == "Took a tag off 1 case: c0."
