"""Case files as people save them give the clean file's cases, or a message that names the cause."""

import csv
import io
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from mizan_action.cases import json_files
from mizan_action.cases.columns import Columns
from mizan_action.cases.reader import read_case_file
from mizan_action.cases.values import as_json, as_text
from mizan_action.support import limits

CLEAN = 'id,response,expected\na,"Yes, café",1\nb,"two\nlines",0\n'
CASES = [("a", {"response": "Yes, café"}, {"": "1"}), ("b", {"response": "two\nlines"}, {"": "0"})]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")

    def read(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        findings = []
        return list(read_case_file(folder / name, name, Columns(["response"]), findings.append)), findings

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        'id;response;expected\na;Yes, café;1\nb;"two\nlines";0\n',
        'id\tresponse\texpected\na\tYes, café\t1\nb\t"two\nlines"\t0\n',
        'sep=;\nid;response;expected\na;Yes, café;1\nb;"two\nlines";0\n',
        'id, response, expected\na, "Yes, café", 1\nb, "two\nlines", 0\n',
        'id, response, expected, tags\na, "Yes, café", 1, "x,y"\nb, "two\nlines", 0, z\n',
        'id, response, expected\na,"Yes, café", 1\nb, "two\nlines", 0\n',
        CLEAN.replace("id,response,expected", " ID ,Response , Expected"),
        "\n,,\n" + CLEAN.replace("\nb", "\n\n , ,\nb") + "\n\n",
        "Replies; March\nExported:,today\n\n" + CLEAN,
        "Response,,\n" + CLEAN,
        ',id,response,expected,,\n0,a,"Yes, café",1,,\n1,b,"two\nlines",0,,\n',
        CLEAN.replace("\nb", "\nid,response,expected\nb"),
    ],
)
def test_a_table_gives_the_clean_result(read, content):
    cases, findings = read("cases.csv", content)
    assert ([(case.id, case.values, case.labels) for case in cases], findings) == (CASES, [])


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.csv", 'Title\n\nid,response\n,"x\ny"\n\n,z\n', [4, 7]),
        ("a.jsonl", '# note\n{"response": "x"}\n\n{"response": "z"}\n', [2, 4]),
        ("a.json", '[\n  {\n "response": "x"},\n\n  {"response": "z"}\n]', [2, 5]),
        ("a.yaml", "# note\n- response: x\n---\n- response: z\n", [2, 4]),
    ],
)
def test_a_case_without_an_id_is_named_for_its_line(read, name, content, lines):
    assert [case.id for case in read(name, content)[0]] == [f"line-{line}" for line in lines]


def test_cases_on_one_line_get_ids_of_their_own(read):
    cases, _ = read("a.json", json.dumps([{"response": "x"}] * 3))
    assert [case.id for case in cases] == ["line-1", "line-1.2", "line-1.3"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,a,b,c\n007,1.10,no,1e3\n"),
        ("a.jsonl", '{"id": "007", "a": 1.10, "b": "no", "c": 1e3}'),
        ("a.json", '[{"id": "007", "fields": {"a": 1.10, "b": "no", "c": 1e3}}]'),
        ("a.yaml", "- {id: 007, x: &n 1.10, a: *n, b: no, c: 1e3}"),
    ],
)
def test_cells_are_never_retyped(read, name, content):
    (case,), _ = read(name, content)
    assert [case.id, *map(case.values.get, "abc")] == ["007", "1.10", "no", "1e3"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.yaml"])
def test_a_structured_answer_reaches_the_judge_as_typed_json(read, name):
    answer = '{"price": 1.10, "tags": [true, null, 3], "é": "x"}'
    (case,), _ = read(name, f'{"- " * name.endswith("yaml")}{{"response": {answer}}}')
    assert as_text(case.values["response"]) == answer


def test_a_conversation_is_a_transcript_for_a_judge_and_json_for_a_computation():
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    assert as_text(turns) == "user: Hi\nassistant: Hello"
    assert json.loads(as_json(turns)) == turns


def test_the_nested_form_and_reserved_columns(read):
    row = {"metric": "a/b", "fields": {"Response": "x"}, "files": {"clip": "c.mp3"}, "Must Pass": True}
    (case,), _ = read("a.jsonl", json.dumps({**row, "tags": ["eu", 7], "Expected.A/B": False}))
    assert (case.values, case.media_columns) == ({"response": "x", "clip": "c.mp3"}, {"clip"})
    assert (case.metric, case.must_pass, case.tags, case.labels) == ("a/b", True, ("eu", "7"), {"a/b": "false"})


def test_json_and_template_syntax_in_an_unquoted_cell_stay_as_typed(read):
    cells = ['{"a": "b"}', "{{x}} {% if %} {# \\frac{1}{2}"]
    cases, findings = read("a.csv", "id,response\n" + "".join(f",{cell}\n" for cell in cells))
    assert ([case.values["response"] for case in cases], findings) == (cells, [])


def test_nul_and_lone_surrogates_become_replacement_characters(read):
    (case,), _ = read("a.jsonl", r'{"id": "a\u0000", "response": {"k\udc00": "\ud83d \ud83d\ude00"}}')
    assert (case.id, case.values["response"]) == ("a\ufffd", {"k\ufffd": "\ufffd \U0001f600"})


@pytest.mark.parametrize(("name", "form"), [("a.csv", "response\n%s\n"), ("a.json", '[{"response": "%s"}]')])
def test_a_field_holds_4_mib_and_no_more(read, name, form):
    (case,), _ = read(name, form % ("x" * limits.FIELD_BYTES))
    assert len(case.values["response"]) == limits.FIELD_BYTES
    for too_long in ("x" * (limits.FIELD_BYTES + 9), "é" * (limits.FIELD_BYTES // 2 + 1)):
        cases, (finding,) = read(name, form % too_long)
        assert (cases, finding.rule) == ([], "limit")


BOMB = "- a0: &a0 [x, x]\n" + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("name", "content", "rule", "line", "words"),
    [
        ("a.csv", CLEAN.encode("cp1252"), "not-utf8", 1, "UTF-8"),
        ("a.csv", CLEAN.encode("utf-16"), "not-utf8", 1, "UTF-8"),
        ("a.csv", "id,response\n".encode("utf-16-le"), "not-utf8", 1, "UTF-16"),
        ("a.csv", b"PK\x03\x04rest", "workbook", 1, "workbook"),
        ("a.xlsx", b"PK\x03\x04rest", "workbook", 1, "workbook"),
        ("a.jsonl", "version https://git-lfs.github.com/spec/v1\n", "lfs-pointer", 1, "LFS"),
        ("a.txt", "response\nx\n", "case-format", 1, "no case format"),
        ("a.csv", 'id,response\na,x\nb,{"a": 1, "b": 2}\n', "case-format", 3, "3 cells"),
        ("a.csv", "id,response,,\na,Hello, world,\n", "case-format", 2, "header has 2"),
        ("a.csv", "question\nHello, world\n", "case-format", 2, "2 cells"),
        ("a.csv", 'id,response\na,"Hi" she said\n', "case-format", 2, "quote"),
        ("a.csv", 'id,response\na,x\nb,"open\nc,y\n', "case-format", 3, "quote"),
        ("a.csv", "id,response\na\n", "short-row", 2, "only 1"),
        ("a.csv", "Title\nid,response,Response\n", "duplicate-key", 2, "two columns"),
        ("a.csv", "response,mustPass\nx,maybe\n", "case-format", 2, "maybe"),
        ("a.csv", "```csv\nid,response\na,b\n```\n", "case-format", 1, "code fence"),
        ("a.jsonl", '```json\n{"a": 1}\n```\n', "case-format", 1, "code fence"),
        ("a.jsonl", '{"a": 1}\n{"a": }\n{"a": 2}\n', "case-format", 2, "Not valid JSON"),
        ("a.jsonl", '{"a": 1, "a": 2}', "duplicate-key", 1, "twice"),
        ("a.jsonl", '{"response": 1, "fields": {"response": 2}}', "duplicate-key", 1, "twice"),
        ("a.jsonl", '[\n{"a": 1},\n]', "case-format", 1, "not JSON Lines"),
        ("a.jsonl", '"text"', "case-format", 1, "not a mapping"),
        ("a.jsonl", '{"a": ' + "[" * 200 + "]" * 200 + "}", "limit", 1, "deep"),
        ("a.json", "[" * 50_000, "limit", 1, "deep"),
        ("a.json", '{"cases": [{"a": 2}]}', "case-format", 1, "not a list"),
        ("a.json", '{\n"response": "x"\n}', "case-format", 1, "not a list"),
        ("a.json", '{"a": 1}\n{"a": }\n{"a": 2}', "case-format", 2, "Not valid JSON"),
        ("a.json", '[{"a": 1},\n{"a":\n oops}]', "case-format", 3, "Not valid JSON"),
        ("a.json", '[{"a": 1}\n{"a": 2}]', "case-format", 2, "expecting ','"),
        ("a.json", '[{"a": 1}]\n[{"a": 2}]', "case-format", 2, "more after"),
        ("a.yaml", "cases:\n- a: 1\n", "case-format", 1, "not a list"),
        ("a.yaml", "- a: 1\n  a: 2\n", "duplicate-key", 2, "twice"),
        ("a.yaml", BOMB, "limit", 15, "aliases"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_line(read, name, content, rule, line, words):
    _, (finding,) = read(name, content)
    assert (finding.rule, finding.file, finding.line) == (rule, name, line)
    assert words in finding.message
    assert finding.fix


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\r\0") | st.sampled_from(',;\t"\n {}\\'), max_size=20)
ROWS = st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=6).map(
    lambda pairs: [{"id": f"c{index}", "response": a, "note": b} for index, (a, b) in enumerate(pairs)]
)


def as_rows(result):
    cases, findings = result
    assert findings == []
    return [{"id": case.id, **case.values} for case in cases]


@given(ROWS, st.sampled_from(",;\t"), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff", "A title\n\n"]))
def test_any_text_survives_a_table(read, rows, delimiter, ending, start):
    saved = io.StringIO()
    writer = csv.DictWriter(saved, list(rows[0]), delimiter=delimiter, lineterminator=ending)
    writer.writeheader()
    writer.writerows(rows)
    assert as_rows(read("a.csv", start + saved.getvalue())) == rows


@given(ROWS, st.booleans(), st.integers(1, 40))
def test_any_text_survives_json_and_yaml(read, rows, escaped, chunk):
    assert as_rows(read("a.jsonl", "\n".join(json.dumps(row, ensure_ascii=escaped) for row in rows))) == rows
    assert as_rows(read("a.yaml", yaml.safe_dump(rows, default_style='"'))) == rows
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_files, "_CHUNK", chunk)
        assert as_rows(read("a.json", json.dumps(rows, ensure_ascii=escaped, indent=1))) == rows


PIECES = [*'[]{}",:;-\n\t &*!|#\0', "id", "response", "tags", "fields", "1.0", "null", "\\ud800", "<<", "sep="]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.binary(max_size=30))
def test_anything_gives_sendable_cases_or_findings(read, content):
    for name in ("a.csv", "a.tsv", "a.jsonl", "a.json", "a.yaml"):
        cases, findings = read(name, content)
        assert all(b"\0" not in (case.id + as_text(case.values)).encode() for case in cases)
        assert all(finding.line >= 1 and finding.model_dump_json() for finding in findings)
