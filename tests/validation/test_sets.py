import tracemalloc

import pytest

from mizan_action.cases.reader import read_cases, read_defaults
from mizan_action.sources.repository import load_repository
from mizan_action.support import limits
from tests.repos import evalset_data, responses
from tests.validation.findings import findings_of, only_finding, rules_of

PNG = b"\x89PNG\r\n\x1a\n" + bytes(30)
ROWS = responses("x")
COMMAND = {"command": ["python", "bot.py"]}
TWO = ["demo/good", "demo/stars"]


@pytest.fixture(autouse=True)
def templates(repo):
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}, "why": {"type": "string"}}}
    optional = [{"name": "response", "modality": "text"}, {"name": "note", "modality": "text"}]
    repo.template()
    repo.template("demo/stars", "score", scale={"min": 1, "max": 5})
    repo.template("demo/open", "pointwise", "{{response}} {{note}}", inputs=optional)
    repo.template("demo/topic", "choice", choices=["billing", "hours"])
    repo.template("demo/facts", "custom_schema", responseSchema=schema)
    repo.template(
        "demo/pair", "pairwise", "{{old}} {{response}}", baselineFieldName="old", candidateFieldName="response"
    )
    repo.template("demo/photo", prompt="{{photo}}", inputs=[{"name": "photo", "modality": "image", "required": True}])
    repo.template("demo/safe", "prebuilt", "", inputs=[{"name": "response"}], native={"metric": "safety"})
    repo.write("evalsets/a.png", PNG)
    repo.write("evalsets/notes.txt", "text")
    repo.write("ask.md", "Answer {{question}}")


def member(slug="good", **keys):
    return {"members": [{"metric": f"demo/{slug}", **keys}]}


def rows(**columns):
    return {"rows": responses("x", **columns)}


@pytest.mark.parametrize(
    "spec",
    [
        {"rows": None, **member("photo")},
        {"rows": [{"answer": "x"}], "inputs": {"answer": "response"}},
        {"rows": [{"answer": "x"}], **member(bind={"answer": "response"})},
        {"rows": [{"id": "a"}], "defaults": {"response": {"file": "notes.txt"}}},
        {"rows": [{"id": "a"}], "defaults": {"photo": {"file": "a.png"}}, **member("photo")},
        {"rows": [{"photo": "a.png"}, {"gcs": {"photo": "gs://b/a.jpg"}}], **member("photo")},
        {"rows": [{"response": "x", "note": ""}, {"response": ""}], **member("open")},
        {"rows": [{"q": "x"}], "target": {"command": ["./my bot.sh", "a b"]}},
        {"rows": [{"Question": "x"}], "target": {"model": "local", "prompt": "ask.md"}},
        {"rows": [{"q": "x"}], "target": {**COMMAND, "watch": ["packs/**", "ask.md"]}, **member("pair")},
        {**rows(expected="hours"), "target": {"http": "MIZAN_TARGET_URL"}, **member("topic", threshold=0.9)},
        {**rows(expected="4,5", metric="demo/stars"), "members": TWO, "agreement": {"min": 0.8}},
        {**rows(**{"expected": "PASS", "expected.demo/stars": 4}), "members": TWO},
        {**rows(mustPass=True), **member("facts", select="ok", threshold=1)},
        {"members": TWO, "aggregation": {"threshold": 0.5, "normalize": True}},
        {"members": TWO, "aggregation": {"threshold": 2.5}},
        {"model": "gpt-oss-120b-maas"},
    ],
)
def test_valid_sets(repo, spec):
    repo.evalset(**{"rows": ROWS, **spec})
    assert findings_of(repo) == []


@pytest.mark.parametrize(
    ("spec", "expected", "words"),
    [
        ({"aggregation": {"treshold": 1}}, "unknown-key", "Did you mean 'threshold'?"),
        ({"aggregation": {"method": "weighted_mean"}}, "bad-value", "Did you mean 'weighted-mean'?"),
        ({"threshold": 1}, "unknown-key", "spec.aggregation"),
        ({"members": []}, "missing-key", "neither"),
        ({"members": ["demo/good"] * 257}, "limit", "256"),
        (member(weight=-1), "bad-value", "weight"),
        ({"rows": None, "cases": 3}, "wrong-type", "text or a list"),
        ({"rows": None, "cases": ["a.csv", 3]}, "wrong-type", "spec.cases[1] must be text or a mapping"),
        (member("god"), "warning missing-template", "Did you mean 'demo/good'?"),
        ({"members": ["good"]}, "id-format", "namespace/slug"),
        (member(detail=True), "member-option", "rubric"),
        (member(select="ok"), "member-option", "custom_schema"),
        (member("facts", select="okk"), "member-option", "Did you mean 'ok'?"),
        (member("facts", select="why"), "member-option", "neither"),
        (member(bind={"response": "answer"}), "member-option", "{{answer}}"),
        (member(bind={"response": "answer"}), "member-option", "as 'column: placeholder'"),
        (member("facts", counted=True), "no-score", "select"),
        (member(model="gpt 5"), "judge-name", "gpt 5"),
        ({"model": "gemini:gemini-1.5-pro"}, "warning retired-model", "retired"),
        ({"model": "local", **member("safe")}, "prebuilt-judge", "Vertex"),
        ({"inputs": {"answer": "respons"}}, "warning no-effect", "Did you mean 'response'?"),
        ({"defaults": {"tags": "a"}}, "warning no-effect", "reserved"),
        ({"members": ["demo/good", {"metric": "demo/stars", "weight": 2}]}, "warning no-effect", "weighted-mean"),
        (member("stars", threshold=0.9), "warning threshold-range", "cannot fail"),
        (member(threshold=3), "warning threshold-range", "cannot pass"),
        ({"members": TWO, "aggregation": {"threshold": 3.5}}, "warning threshold-range", "from 0.5 to 3"),
        ({"members": TWO, "aggregation": {"threshold": 0.9}}, "warning threshold-range", "worst score of demo/stars"),
        ({**member("topic"), "aggregation": {"threshold": 1}}, "warning threshold-range", "No member is counted"),
        ({**rows(note="n"), **member("open"), "aggregation": {"normalize": True}}, "no-scale", "demo/open"),
        (rows(mustPass=True), "warning must-pass", "no threshold"),
        ({"agreement": {"min": 0.8}}, "no-labels", "agreement.min"),
        (member("topic", counted=True), "no-labels", "expected.demo/topic"),
        ({"rows": [{"respnse": "x"}] * 2}, "missing-column", "Did you mean 'respnse'?"),
        (member("open"), "missing-column", "{{note}}"),
        (member("pair"), "warning missing-column", "compares each answer with the base's"),
        ({**member("pair"), "rows": [{"response": "x", "olde": "y"}]}, "missing-column", "Did you mean 'olde'?"),
        ({"rows": [*ROWS, {"id": "b"}], "members": TWO}, "missing-value", "{{response}}"),
        ({"rows": responses("x", "")}, "missing-value", "required"),
        ({"rows": ROWS * 2}, "duplicate-case", "'c0'"),
        ({"rows": []}, "no-cases", "no case"),
        (rows(expected="Paris"), "bad-label", "'reference'"),
        ({**rows(expected=9), **member("stars")}, "bad-label", "from 1 to 5"),
        ({**rows(expected="biling"), **member("topic")}, "bad-label", "Did you mean 'billing'?"),
        ({"rows": responses("x", "y", expected=1), "members": TWO}, "ambiguous-label", "expected.demo/good"),
        (rows(**{"expected.good": 1}), "unknown-member", "Did you mean 'demo/good'?"),
        (rows(metric="demo/stars"), "unknown-member", "no member"),
        ({**rows(photo="b.png"), **member("photo")}, "missing-file", "Did you mean 'a.png'?"),
        ({"defaults": {"note": {"file": "../evalsets/note.txt"}}}, "missing-file", "mean '../evalsets/notes.txt'?"),
        ({**rows(photo="../../a.png"), **member("photo")}, "path-outside", "out of the repository"),
        ({**rows(photo="notes.txt"), **member("photo")}, "media-type", "MIME"),
        ({**rows(photo="gs://b/a.mp3"), **member("photo")}, "warning media-type", "declared as image"),
        ({"rows": [{"id": "a"}], "defaults": {"response": {"file": "ask.md"}}}, "missing-file", "'../ask.md'"),
        ({"defaults": {"response": {"file": "../.git/config"}}}, "path-outside", ".git"),
        ({"rows": None, "cases": "cases/*.csv"}, "empty-glob", "matches no file"),
        ({"rows": None, "cases": "../../**/*.csv"}, "path-outside", "out of"),
        ({"rows": None, "cases": "a\0.csv"}, "missing-file", "no file"),
        ({"rows": None, "cases": "x" * 5000}, "missing-file", "no file"),
        ({"target": {}}, "target", "none"),
        ({"target": {**COMMAND, "http": "MIZAN_TARGET_A"}}, "target", "command and http"),
        ({"target": {"command": "python bot.py"}}, "wrong-type", "a list"),
        ({"target": {"command": ["python bot.py"]}}, "warning target", "Put a comma"),
        ({"target": {**COMMAND, "setup": ["make index"]}}, "warning target", "'make index'"),
        ({"target": {"model": "local"}}, "target", "needs a prompt"),
        ({"target": {"model": "local", "prompt": "notes.txt"}}, "missing-file", "root"),
        ({"target": {"model": "local", "prompt": "ask.md"}}, "missing-column", "{{question}}"),
        ({"target": {"http": "OPENAI_BASE_URL"}}, "target-variable", "MIZAN_TARGET_"),
        ({"target": {"http": "MIZAN_TARGET_A", "baseHttp": "HOME"}}, "target-variable", "baseHttp"),
        *(
            ({"target": {**COMMAND, "env": [name]}}, "target-variable", name)
            for name in ("GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN")
        ),
        ({"target": {**COMMAND, "watch": ["src/**"]}}, "empty-glob", "src/**"),
        ({"target": {**COMMAND, "watch": ["../x"]}}, "path-outside", "../x"),
        ({"target": {**COMMAND, "output": "answer"}}, "warning no-effect", "No member reads"),
        ({"target": COMMAND, "rows": responses("x", "y", expected=True)}, "warning no-effect", "ignored"),
    ],
)
def test_one_fault_gives_one_finding(repo, spec, expected, words):
    repo.evalset(**{"rows": ROWS, **spec})
    only_finding(repo, expected, words)


def test_a_misspelt_key_does_not_hide_the_cases_faults(repo):
    repo.evalset(rows=[*ROWS, {"expected": "perhaps"}], aggregation={"gated": True}, **member(weight="heavy"))
    assert [(finding.file, finding.rule) for finding in findings_of(repo)] == [
        ("evalsets/set.jsonl", "bad-label"),
        ("evalsets/set.jsonl", "missing-value"),
        ("evalsets/set.yaml", "wrong-type"),
        ("evalsets/set.yaml", "unknown-key"),
    ]


def test_an_unreadable_case_file_is_the_only_finding(repo):
    repo.write("evalsets/a.csv", "response\ncafé".encode("cp1252"))
    repo.evalset(cases="a.csv", agreement={"min": 0.5})
    only_finding(repo, "not-utf8", "UTF-8")


def test_a_link_that_leaves_the_repository_is_refused(repo, tmp_path):
    (tmp_path / "outside.csv").write_text("response\nx\n")
    (repo.root / "evalsets/a.csv").symlink_to(tmp_path / "outside.csv")
    repo.evalset(cases="*.csv")
    only_finding(repo, "path-outside", "a.csv")


def test_several_sources_give_each_case_once_with_an_id_of_its_own(repo):
    for name in ("a", "deep/er/b", ".hidden"):
        repo.write(f"evalsets/cases/{name}.csv", "response\nx\n")
    repo.write("evalsets/beside.yaml", "- response: x\n")
    cases = ["cases/**", "cases/a.csv", "beside.yaml", {"id": 7, "response": 1.5}]
    repo.evalset(cases=cases, defaults={"policy": {"file": "notes.txt"}, "limit": 3})
    assert findings_of(repo) == []
    evalset = load_repository().sets["demo/set"]
    assert [case.id for case in read_cases(evalset, repo.root, ["response"])] == [
        "evalsets/cases/a.csv:line-2",
        "evalsets/cases/deep/er/b.csv:line-2",
        "evalsets/beside.yaml:line-1",
        "7",
    ]
    assert read_defaults(evalset, repo.root) == {"policy": "text", "limit": "3"}


def test_set_ids_are_unique(repo):
    repo.evalset()
    repo.write("packs/demo/evalsets/copy.yaml", evalset_data())
    assert rules_of(repo) == ["duplicate-id"]


@pytest.mark.parametrize(("name", "form"), [("a.csv", "response\n%s"), ("a.json", "[%s{}]")])
def test_a_set_holds_only_so_many_cases(repo, monkeypatch, name, form):
    monkeypatch.setattr(limits, "CASES_PER_SET", 5)
    row = '"two\nlines"\n' if name == "a.csv" else '{"response": "x"},'
    repo.evalset(cases=name)
    repo.write(f"evalsets/{name}", form % (row * 5))
    assert findings_of(repo) == []
    repo.write(f"evalsets/{name}", form % (row * 6))
    only_finding(repo, "limit", "at most 5 cases")


def test_many_faulty_rows_are_counted_and_not_kept(repo):
    repo.evalset(rows=responses(*["x" * 10_000] * 1000, expected="perhaps"))
    findings_of(repo)
    tracemalloc.start()
    findings = findings_of(repo)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [finding.line for finding in findings] == [*range(1, 21), 20]
    assert "980 more" in findings[-1].message
    assert peak < (repo.root / "evalsets/set.jsonl").stat().st_size / 3


def test_a_misspelt_placeholder_is_not_blamed_on_the_column(repo):
    repo.template(prompt="{{response}} {{respons}}", inputs=[{"name": "response", "modality": "text"}])
    repo.evalset(rows=ROWS)
    fixes = {finding.rule: finding.fix for finding in findings_of(repo)}
    assert fixes["missing-column"] == "Did you mean 'response'? Correct the placeholder in the template."
