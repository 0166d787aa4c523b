"""What can be calibrated, and what is said of what cannot."""

import json

import pytest

from tests.calibration.judges import calibrate, labelled_rows, wrong_on
from tests.repos import PROJECT_ROOT, mizan

GOOD_ROW = {"metric": "demo/good", "fields": {"response": "fine"}, "expected": "PASS"}


def lines(*rows):
    return "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows)


def test_the_rows_of_the_original_name_their_metrics(repo, openai, tmp_path):
    repo.template()
    repo.template("demo/score", "score", "Is {{response}} true to {{source}}?")
    repo.template("demo/pair", "pairwise", "{{a}} or {{b}}?", baselineFieldName="a", candidateFieldName="b")
    notes = {"id": "same", "tier": "easy", "category": "tone", "source": "made up"}
    rows = lines(
        "# A comment, and an empty line",
        "",
        {**GOOD_ROW, **notes},
        {**GOOD_ROW, "fields": {"response": "rude"}, "expected": "yes"},
        {**notes, "metric": "demo/score", "fields": {"response": "score=4", "source": "the page"}, "expected": 4},
        {"metric": "demo/pair", "fields": {"a": "x", "b": "y"}, "expected": "B"},
        {"metric": "demo/good", "fields": {"response": "no label"}},
    )
    outside = tmp_path / "rows [1].jsonl"
    outside.write_text(rows)
    members = calibrate("a", name=outside).json["members"]
    figures = [(each["metric"], each["labelled"], each["judges"][0]["accuracy"]) for each in members]
    assert figures == [("demo/good", 2, 0.5), ("demo/score", 1, 1), ("demo/pair", 1, 0)]
    assert (members[0]["disagreements"][0]["case"], members[2]["judges"][0]["position_consistency"]) == ("line-4", 0)
    assert any("true to the page?" in prompt for prompt in openai.prompts)
    assert not any("no label" in prompt for prompt in openai.prompts)


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("{broken", "JSON"),
        ({"fields": {"response": "x"}, "expected": True}, "names no metric"),
        ({**GOOD_ROW, "metric": "demo/god"}, "Did you mean 'demo/good'?"),
        ({**GOOD_ROW, "expected": "perhaps"}, "is no verdict"),
        ({**GOOD_ROW, "fields": {"answer": "x"}}, "{{response}}"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line_before_any_call(repo, openai, row, said):
    repo.template()
    repo.write("data/rows.jsonl", lines(GOOD_ROW, row))
    result = calibrate("a", name="data/rows.jsonl")
    assert (result.code, result.stdout, openai.calls) == (1, "", [])
    assert "data/rows.jsonl:2: error" in result.stderr and said in result.stderr


def test_a_pairwise_member_with_no_baseline_is_not_blamed_on_the_judge(repo, openai):
    repo.template("demo/pair", "pairwise", "{{a}} or {{b}}?", baselineFieldName="a", candidateFieldName="b")
    repo.evalset(members=["demo/pair"], rows=[{"b": "y", "expected": "B"}])
    result = calibrate("a")
    assert result.code == 2 and "Add a column 'a'" in result.stderr


def test_a_shipped_set_works_from_any_folder(repo, openai):
    repo.write("templates/chart.yaml", "{{ not: [a manifest")
    result = calibrate("a", "b", name="quality/helpfulness")
    (member,) = result.json["members"]
    assert (result.code, member["metric"], len(openai.calls)) == (0, "quality/helpfulness", 2 * member["labelled"])
    assert member["labelled"] >= 12


def test_a_broken_copy_of_a_shipped_template_is_not_passed_over(repo, openai):
    repo.write("packs/quality/templates/helpfulness.yaml", "spec: [")
    result = calibrate("a", name="quality/helpfulness")
    assert result.code == 1 and "packs/quality/templates/helpfulness.yaml:" in result.stderr


def test_every_shipped_set_is_named_for_its_file():
    paths = sorted(PROJECT_ROOT.glob("packs/*/evalsets/*.yaml"))
    assert paths
    assert [path for path in paths if f"id: {path.parents[1].name}/{path.stem}\n" not in path.read_text()] == []


def test_only_labelled_cases_with_the_tag_are_judged_by_the_sets_own_judge(repo, openai):
    openai.judge = wrong_on()
    repo.template()
    repo.template("demo/other", prompt="Other? {{response}}")
    rows = [{"response": f"answer {n}", "expected.demo/good": n % 2, "tags": f"t{n // 6}"} for n in range(12)]
    repo.evalset(members=["demo/good", "demo/other"], rows=[*rows, {"response": "x", "tags": "t1"}], model="openai:own")
    record = calibrate(name="evalsets/set.yaml", extra=["--tag", "t1", "--out", "elsewhere"]).json
    assert [(each["labelled"], each["judges"][0]["model"]) for each in record["members"]] == [(6, "openai:own")]
    assert (len(openai.calls), record["notices"]) == (6, ["demo/other was left out: no case has a label for it."])
    assert sorted(path.name for path in repo.root.glob("elsewhere/*")) == ["calibration.html", "calibration.json"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["demo/bare"], "has a label"),
        (["demo/empty"], "names no cases"),
        (["demo/live"], "has a target"),
        (["demo/sett"], "Did you mean 'demo/set'?"),
        (["absent.jsonl"], "neither an eval set nor"),
        (["empty.jsonl"], "holds no rows"),
        (["demo/set", "--tag", "none"], "No case has the tag"),
        (["demo/set", "--model", "opnai:x"], "not a judge's name"),
        (["demo/set", "--repeats", "0"], "--repeats"),
        (["demo/set", "--out", "empty.jsonl"], "must be a folder"),
    ],
)
def test_wrong_usage_exits_2_before_any_call(repo, openai, arguments, said):
    repo.template()
    repo.evalset(rows=labelled_rows(4))
    repo.evalset("demo/bare", rows=[{"response": "x"}])
    repo.evalset("demo/empty")
    repo.evalset("demo/live", rows=labelled_rows(4), target={"command": ["cat"]})
    repo.write("empty.jsonl", "")
    result = mizan("calibrate", *arguments)
    assert (result.code, openai.calls) == (2, [])
    assert said in result.stderr


def test_a_set_that_does_not_load_says_why(repo, openai):
    repo.template()
    repo.evalset(rows=labelled_rows(4), agrement={"min": 1})
    result = calibrate("a")
    assert result.code == 1 and "evalsets/set.yaml:" in result.stderr and "agreement" in result.stderr
