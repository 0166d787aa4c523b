"""spec.inputs: reserved names in both directions, paths, and what a target sees."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mizan_action.cases.columns import Columns
from mizan_action.cases.reader import read_case_file
from mizan_action.cases.values import as_text, with_type
from tests.cases.scoring import exact_match, forbid, heuristic, lines, scores, sent_to_cat
from tests.validation.findings import findings_of, only_finding


@pytest.mark.parametrize(
    ("name", "content", "key"),
    [
        ("a.jsonl", '{"response": "Oslo", "expected": "Oslo"}', "expected"),
        ("a.csv", "Response;Expected\nOslo;Oslo\n", "expected"),
        ("a.csv", "response,__expected\nOslo,Oslo\n", "__expected"),
        ("a.yaml", "- {response: Oslo, id: Oslo}\n- {response: Oslo, id: Oslo}", "id"),
        ("a.jsonl", '{"response": "Oslo", "metric": "Oslo"}', "metric"),
        ("a.jsonl", '{"response": "Oslo", "expected": {"City": "Oslo"}}', "expected.City"),
        ("a.jsonl", '{"response": "Oslo", "answers": {"text": ["Oslo"]}}', "answers.text[0]"),
        ("a.jsonl", '{"response": "Oslo", "answers.text": "Oslo", "answers": {"text": "no"}}', "answers.text"),
        ("a.csv", 'response,Answers\nOslo,"{""text"": [""Oslo""]}"\n', "answers.text[0]"),
        ("a.jsonl", '{"fields": {"response": "Oslo", "a": ["Oslo"]}}', "fields.a[-1]"),
        ("a.yaml", "- {response: Oslo, a: [{t: x, p: 0.10}, {t: Oslo, p: 0.90}]}", "max_by(a, &p).t"),
        ("a.json", '{"response": "Oslo", "gold": "Oslo"}\n{"response": 1.10, "gold": 1.10}\n', "gold"),
    ],
)
def test_any_column_or_path_can_be_the_reference(repo, name, content, key):
    exact_match(repo)
    repo.write(f"evalsets/cases/{name}", content)
    repo.evalset(cases=f"cases/{name}", inputs={key: "reference"})
    assert findings_of(repo) == []
    assert {(line["score"], line.get("label")) for line in lines(repo)} == {(1, None)}


def test_columns_and_paths_map_to_every_reserved_name(repo, openai):
    repo.template()
    row = {"response": "Go away.", "question_id": 7, "id": "old", "is_toxic": True, "tags": "a", "topic": "b"}
    inputs = {"question_id": "id", "is_toxic": "expected", "topic": "tags", "m.level": "tags", "m.vital": "mustPass"}
    rows = [{**row, "m": {"level": ["c"], "vital": True}}]
    repo.evalset(rows=rows, inputs=inputs, agreement={"min": 1}, aggregation={"threshold": 1})
    assert findings_of(repo) == []
    (line,) = lines(repo)
    assert (line["case"], line["label"], line["tags"], line["must_pass"]) == ("7", True, ["a", "b", "c"], True)


def test_a_placeholder_with_a_reserved_name_is_still_filled_by_its_mapping(repo, openai):
    repo.template(prompt="{{response}} against {{expected}}")
    repo.evalset(rows=[{"response": "x", "gold": "Oslo", "expected": False}], inputs={"gold": "expected"})
    assert lines(repo)[0]["label"] is False
    assert openai.prompts[0].startswith("x against Oslo")


ROW = {"qid": "q7", "expected": "Oslo", "bad": True, "input": {"messages": [{"content": "Hi"}], "ok": False}, "n": 3}
INPUTS = {
    "qid": "id",
    "expected": "reference",
    "bad": "expected",
    "input.ok": "expected.demo/good",
    "input.messages[0].content": "question",
    "n": "count",
}


def test_an_untyped_target_sees_the_rows_own_columns_as_text_and_no_label(repo):
    own = {"id": "q7", "qid": "q7", "input": {"messages": [{"content": "Hi"}]}, "n": "3"}
    assert sent_to_cat(repo, rows=[ROW], inputs=INPUTS) == [own]


def test_a_typed_target_sees_both_names_and_no_label(repo):
    own = {"id": "q7", "qid": "q7", "input": {"messages": [{"content": "Hi"}]}, "n": 3, "expected": "Oslo"}
    mapped = {"reference": "Oslo", "question": "Hi", "count": 3}
    assert sent_to_cat(repo, {"typed": True}, rows=[ROW], inputs=INPUTS) == [own | mapped]


@pytest.mark.parametrize("path", ["m.a[?k == 'ok'].v | [0]", "m.a[0].v", "length(m.a[0].v) > `1`", "m.a[:1].v | [0]"])
def test_what_a_label_is_computed_from_is_kept_from_the_target(repo, path):
    rows = [{"m": {"q": "Hi", "a": [{"k": "ok", "v": "yes"}]}}]
    (sent,) = sent_to_cat(repo, rows=rows, inputs={path: "expected"})
    assert (sent["m"]["q"], "yes" in json.dumps(sent)) == ("Hi", False)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"count": 3, "gift": false, "price": 1.50, "zip": "007", "word": "true", "none": null}'),
        ("a.yaml", '- {count: 3, gift: False, price: 1.50, zip: 007, word: "true", none: .nan}'),
    ],
)
def test_typed_gives_numbers_and_booleans_as_such(repo, name, content):
    repo.write(f"evalsets/cases/{name}", content)
    spec = {"cases": f"cases/{name}", "defaults": {"limit": 2}}
    typed = {"limit": 2, "count": 3, "gift": False, "price": 1.5, "zip": "007", "word": "true", "none": None}
    assert json.dumps(sent_to_cat(repo, {"typed": True}, **spec)) == json.dumps([typed])
    (plain,) = sent_to_cat(repo, **spec)
    assert [plain[key] for key in ("limit", "count", "price", "none")] == ["2", "3", "1.50", ""]


def test_a_tables_cells_stay_text_for_a_typed_target(repo):
    repo.write("evalsets/a.csv", "id,count,gift,note\n1,3,false,\n")
    sent = sent_to_cat(repo, {"typed": True}, cases="a.csv")
    assert sent == [{"id": "1", "count": "3", "gift": "false", "note": ""}]


def test_a_models_prompt_may_use_a_mapped_name(repo, openai):
    forbid(repo)
    repo.write("ask.md", "{{question}} {{n}}")
    rows, inputs = [{"turns": ["Hi"], "n": 1.5}], {"turns[0]": "question"}
    repo.evalset(rows=rows, inputs=inputs, target={"model": "openai:bot", "prompt": "ask.md"})
    assert (findings_of(repo), scores(repo), openai.prompts) == ([], [1], ["Hi 1.5"])


def test_a_mapped_stored_answer_is_not_judged_in_place_of_the_targets(repo):
    heuristic(repo, "equals", "stored")
    repo.evalset(rows=[{"answer": "stored"}], inputs={"answer": "response"}, target={"command": ["echo", "new"]})
    only_finding(repo, "warning no-effect", "the target's answer")
    assert scores(repo) == [0]


@pytest.mark.parametrize(
    ("inputs", "expected", "words"),
    [
        ({"a.txt": "response"}, "missing-column", "finds nothing"),
        ({"a.[": "response"}, "missing-column", "nor a valid JMESPath"),
        ({"length(n)": "response"}, "case-format", "cannot be followed"),
        ({"a.text": "response", "is_toxc": "expected"}, "warning no-effect", "Did you mean 'is_toxic'?"),
    ],
)
def test_a_mapping_that_finds_nothing_is_pointed_out(repo, inputs, expected, words):
    forbid(repo)
    repo.evalset(rows=[{"a": {"text": "x"}, "is_toxic": True, "n": 1}], inputs=inputs)
    only_finding(repo, expected, words)


@pytest.mark.parametrize("cell", ["Oslo", "1"])
def test_promptfoos_expected_column_is_named_with_its_fix(repo, cell):
    exact_match(repo)
    repo.write("evalsets/a.csv", f"response,__expected\n{cell},{cell}\n")
    repo.evalset(cases="a.csv")
    findings = findings_of(repo)
    assert sorted(finding.rule for finding in findings) == ["bad-label", "missing-column"]
    assert all("inputs: {__expected: reference}" in finding.fix for finding in findings)


NAMES = st.sampled_from(["id", "tags", "expected", "mustPass", "metric", "fields", "files", "file", "a", "A", "b"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.sampled_from(["[1]", "{"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES | st.text(max_size=2), inner, max_size=4),
    max_leaves=12,
)
KEYS = NAMES | st.sampled_from(
    ["a.b", "a[0]", "a[*].b", "a[?b > `1`]", "a < b", "sum(a)", "ceil(a)", "a[::0]", "@", "*.a", "fields.a", "id.a"]
)


@given(st.lists(VALUES | st.dictionaries(NAMES, VALUES), max_size=3), st.dictionaries(KEYS, NAMES, max_size=3))
def test_any_json_value_under_any_mapping_gives_a_case_or_a_finding(tmp_path_factory, rows, inputs):
    by_line = "\n".join(map(json.dumps, rows))
    for name, content in (("a.jsonl", by_line), ("a.json", by_line), ("a.json", json.dumps(rows)), ("a.yaml", by_line)):
        (path := tmp_path_factory.getbasetemp() / name).write_text(content)
        findings = []
        cases = list(read_case_file(path, name, Columns(inputs=inputs, group_by="b"), findings.append))
        if name == "a.jsonl":
            assert len(cases) + len(findings) == sum(row not in (None, {}) for row in rows)
        assert all(finding.fix and finding.line >= 1 for finding in findings)
        for case in cases:
            seen = case.columns.for_target(case.values, case.added, both_names=True)
            assert as_text({key: with_type(value) for key, value in seen.items()}).encode()
