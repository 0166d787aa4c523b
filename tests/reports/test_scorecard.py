"""What the scorecard says, in the terminal and in Markdown alike."""

import re

import pytest

from mizan_action.reports import numbers
from mizan_action.reports.markdown import render_markdown
from mizan_action.reports.scorecard.opening import title
from mizan_action.reports.terminal import print_scorecard
from tests.sample_records import POLICY, eval_set, eventful_record, highlight, member, record


@pytest.fixture(params=["terminal", "markdown"])
def scorecard(request, capsys):
    def lines_of(run):
        if request.param == "markdown":
            text = re.sub(r"</?\w+( open)?>|\|", " ", re.sub(r"[`*\\]", "", render_markdown(run)))
        else:
            print_scorecard(run)
            text = capsys.readouterr().out
        return "\n".join(" ".join(row.split()) for row in text.splitlines())

    return lines_of


def test_the_first_three_lines_say_whether_why_and_where(scorecard):
    verdict, why, where = scorecard(eventful_record()).splitlines()[:3]
    assert verdict.endswith("FAILED: 1 of 3 eval sets failed, 1 skipped; the gate was loosened")
    assert why.startswith("Why: support/replies: support/helpful regressed by 1.00")
    assert where == "Look at: case refund-late at evalsets/replies.csv:12: support/helpful fell from 5.00 to 1.00"


def test_a_comparison_is_told_in_full_and_in_order(scorecard):
    text, at = scorecard(eventful_record()), 0
    for fact in [
        *("The threshold fell from 4 to 3.5.", "The base has no set", "mizan.yaml:2 It is retired."),
        *("support/replies FAILED", "40 of 40 cases scored", "1.2.0 9f2c41d0", "missed", "2 errors"),
        *("38 cases paired, 2 added, 1 removed", "4.10 3.10 -1.00", "-1.42 to -0.58", "inconclusive"),
        *("held when the base was judged afresh", "36 cases can detect a drop of about 0.18"),
        *("84% of 38 labels (95% CI 70% to 93%) · kappa 0.68", "The judge changed.", "false 14 4", "true 2 18"),
        *("(base)", "Sorry, no", "(head)", "No. Read the terms.", "The reply is curt", "12 more", "HTTP 503"),
        *("said true, labelled false", "refunds 2.20 18 11", "Stays polite when refusing 2.60", "rag/answers PASSED"),
        *("1.1.0 → 1.2.0 yes", "+Does it follow the policy?", "40 judge calls, 80 cached", "18,250 2,400 $0.0213"),
        "mizan run --base origin/main --tag 'two words'",
    ]:
        at = text.index(fact, at)


def test_a_passing_scorecard_is_short_and_shows_nothing_absent(scorecard):
    text = scorecard(record())
    assert text.splitlines()[1] == "Score: support/replies 4.20 (needs 3.5)"
    assert len([row for row in text.splitlines() if row]) <= 17
    assert not re.search("None|base|Agreement|Threshold|Why|template|smoke|—", text)


@pytest.mark.parametrize(
    ("verdict", "fields", "expected"),
    [
        ("PASSED", {}, "PASSED: 1 eval set passed"),
        ("PASSED", {"sets": []}, "PASSED: the manifests are valid; nothing was judged"),
        ("PASSED", {"sets": [eval_set(), eval_set("a/b", "SKIPPED")]}, "PASSED: 1 of 2 eval sets passed, 1 skipped"),
        ("SKIPPED", {"sets": [eval_set(verdict="SKIPPED")]}, "SKIPPED: no eval set was judged in full"),
        ("INCOMPLETE", {"sets": [eval_set(verdict="INCOMPLETE")]}, "INCOMPLETE: 1 eval set left unfinished"),
        ("FAILED", {"sets": [eval_set(verdict="FAILED")]}, "FAILED: 1 eval set failed"),
        ("FAILED", {"sets": [eval_set(verdict="FAILED", gate=False)]}, "FAILED (does not block): 1 eval set failed"),
        ("FAILED", {"sets": [eval_set(verdict="FAILED", gate=False)], "exit_code": 1}, "FAILED: 1 eval set failed"),
    ],
)
def test_headline(verdict, fields, expected):
    assert title(record(verdict, **fields)) == expected


def test_validation_errors_lead(scorecard):
    finding = {"rule": "typo", "severity": "error", "file": "a.yaml", "line": 7, "message": "No key.", "fix": "Add it."}
    text = scorecard(record("FAILED", sets=[], findings=[finding] * 2))
    assert "2 validation errors\nWhy: No key. (and 1 more below)\nLook at: a.yaml:7\n" in text
    assert "a.yaml:7 No key. Add it. (typo)" in text


def test_each_reason_of_the_run_is_said_once(scorecard):
    text = scorecard(record("INCOMPLETE", reasons=["The budget is spent.", "The base is gone."]))
    assert (text.count("The budget is spent."), text.count("The base is gone.")) == (1, 1)


def test_a_skipped_set_shows_no_scores(scorecard):
    skipped = eval_set(verdict="SKIPPED", score=None, skipped="A fork has no key.", members=[member(scored=0)])
    text = scorecard(record("SKIPPED", sets=[skipped]))
    assert "Why: support/replies: A fork has no key." in text
    assert "neither passed nor failed" in text
    assert "4.20" not in text


def test_a_weak_judge_is_called_weak(scorecard):
    agreement = {"accuracy": 0.5, "labelled": 20, "spearman": 0.04, "mean_error": 1.3, "no_better_than_chance": True}
    weak = member(agreement=agreement, position_consistency=0.4, longer_wins=0.9)
    judges = [{"name": "local", "smoke_test": True}]
    text = scorecard(record(sets=[eval_set(members=[weak], agreement_min=0.8)], judges=judges))
    assert "50% of 20 labels within 0.5 · below the minimum of 80% · Spearman 0.04 · mean error 1.30" in text.replace(
        "\n", " "
    )
    for fact in (
        "Look at: the judge of",
        "labels no better than chance",
        "both orders in 40%",
        "took 90%",
        "local is a smoke-test judge",
    ):
        assert fact in text.replace("\n", " ")


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        ({"judge_changed": True}, "no labels to test it against"),
        ({"scale": {"min": 0, "max": 1, "better": "low"}}, "here higher is better"),
        ({"relative": True, "scored": 0, "score": None}, "with none to compare, it was left out"),
        ({"change": {"status": "not-compared", "note": "The target failed."}}, "The target failed."),
    ],
)
def test_what_is_unusual_about_a_member_is_noted(scorecard, fields, note):
    assert note in scorecard(record(sets=[eval_set(members=[member(**fields)])]))


def test_an_unknown_cost_is_not_zero(scorecard):
    judge = {"name": "gemini", "calls": 3, "input_tokens": None, "output_tokens": None, "cost": None}
    text = scorecard(record(cost=None, judges=[judge]))
    assert "cost unknown" in text
    assert "gemini 3 unknown unknown unknown" in text


def test_a_template_that_no_case_covers_is_what_to_look_at(scorecard):
    text = scorecard(
        record(sets=[], templates=[{"id": "a/b", "status": "added", "file": "b.yaml", "version": "1.0.0"}])
    )
    assert "Look at: 1 new or changed template that no case covers" in text


@pytest.mark.parametrize(("verdict", "case"), [("INCOMPLETE", "erred"), ("FAILED", "known"), ("PASSED", "news")])
def test_the_case_to_look_at_explains_the_verdict(scorecard, verdict, case):
    highlights = [highlight("error", "erred"), highlight(case="known", label=1), highlight(case="news")]
    assert f"Look at: case {case} at" in scorecard(
        record(verdict, sets=[eval_set("a/b", verdict, highlights=highlights)])
    )


def test_long_answers_are_shown_from_where_they_differ(scorecard):
    opening = "Thank you for writing to us. " * 40
    fell = highlight(
        "fell", inputs={"response": opening + "Go away."}, base_inputs={"response": opening + "Take care."}
    )
    text = scorecard(record(sets=[eval_set(highlights=[fell])])).replace("\n", " ")
    assert "Go away." in text
    assert "Take care." in text


def test_an_input_that_cases_share_is_shown_once(scorecard):
    text = scorecard(record(sets=[eval_set(highlights=[highlight(), highlight(case="other")])]))
    assert text.count(POLICY[:30]) == 1


def test_many_classes_are_listed_by_mistake(scorecard):
    confusion = [{"label": f"L{n}", "verdict": f"L{n}", "count": 5} for n in range(30)]
    agreement = {
        "accuracy": 0.9,
        "labelled": 9,
        "confusion": [*confusion, {"label": "L9", "verdict": "L2", "count": 1}],
    }
    text = scorecard(record(sets=[eval_set(members=[member(agreement=agreement)])]))
    assert text.index("L9 L2 1") < text.index("L0 L0 5")


def test_rounding_never_hides_what_matters():
    assert numbers.number(0.8996, beside=0.9) == "0.8996"
    assert numbers.number(0.1 + 0.2, beside=0.3) == "0.30"
    assert [numbers.signed(value) for value in (0.001, -0.5, -1e-12, 1e-12)] == ["+0.001", "-0.50", "0.00", "0.00"]
    assert [numbers.percent(value) for value in (0, 0.0001, 0.9999, 1)] == ["0%", "0.1%", "99.9%", "100%"]
    assert [numbers.money(value) for value in (0, 1e-6, 1234.5)] == ["$0.00", "$0.0001", "$1,234.50"]
