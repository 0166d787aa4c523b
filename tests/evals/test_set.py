import json

import pytest

from tests.evals.commands import PNG, fields, stored
from tests.library.commands import fails, succeeds
from tests.repos import evalset_data, mizan, template_data

pytestmark = pytest.mark.usefixtures("openai")

SET = ("eval", "run", "--set", "demo/set")
FIVE = {"min": 1, "max": 5}


@pytest.fixture(autouse=True)
def templates(repo):
    for score in (1, 2, 5):
        repo.template(f"demo/s{score}", "score", f"score={score} {{{{response}}}}", scale=FIVE)
    repo.template("demo/errs", "score", "score=9 {{response}}", scale=FIVE)


def scorecard(*flags):
    return mizan(*SET, "-o", "json", *(flags or fields(response="x"))).json


def column(card, key):
    return [member[key] for member in card["Members"]]


def test_the_scorecard_and_its_json(repo):
    members = ["demo/none", {"metric": "demo/s5", "weight": 2}, {"metric": "demo/s2", "weight": 0}]
    repo.evalset(members=members, aggregation={"method": "weighted-mean", "threshold": 4})
    assert succeeds(*SET, *fields(response="x")).stdout.splitlines() == [
        "EvalSet: demo/set (v1.0.0)  asset-class: text",
        "",
        "MEMBER     STATUS   WEIGHT  SCORE  NOTE",
        "demo/none  missing  1       -      registry: template not found",
        "demo/s5    ok       2       5.00",
        "demo/s2    ok       1       2.00",
        "",
        "Aggregate (weighted-mean over 2 scored): 4.00   threshold: 4   PASSED",
    ]
    card = scorecard()
    assert " ".join(card) == "SetID SetName Version AssetClass Members Aggregate Verdict Gate StartedAt Duration"
    assert " ".join(card["Members"][0]) == "MetricID Status Weight Required Score Result Error"
    assert list(card["Aggregate"].values()) == ["weighted-mean", 4, 4, True, 2, 1]
    assert [result["Explanation"] for result in column(card, "Result")] == ["", "It earns 5.", "It earns 2."]
    assert stored() == []


@pytest.mark.parametrize(
    ("aggregation", "score"),
    [
        ({}, 8 / 3),
        ({"method": "weighted-mean"}, 2.25),
        ({"method": "min"}, 1),
        ({"method": "max"}, 5),
        ({"method": "median"}, 2),
        ({"method": "sum"}, 8),
        ({"method": "sum", "normalize": True}, 1.25),
    ],
)
def test_methods(repo, aggregation, score):
    repo.evalset(members=[{"metric": "demo/s1", "weight": 2}, "demo/s2", "demo/s5"], aggregation=aggregation)
    assert scorecard()["Aggregate"].items() >= {"Score": score, "Threshold": None, "Passed": None}.items()


@pytest.mark.parametrize(
    ("members", "aggregation", "verdict"),
    [
        (["demo/s5", "demo/errs", "demo/none"], {"threshold": 5}, "PASSED"),
        (["demo/s5"], {"threshold": 5.01}, "FAILED"),
        (["demo/errs", "demo/none"], {}, "FAILED"),
        (["demo/s5", {"metric": "demo/errs", "required": True}], {}, "FAILED"),
        (["demo/s5", {"metric": "demo/s2", "threshold": 2}], {}, "PASSED"),
        (["demo/s5", {"metric": "demo/s2", "threshold": 3, "counted": False}], {}, "FAILED"),
        (["demo/s5", {"metric": "demo/errs", "threshold": 1}], {}, "FAILED"),
        ([{"metric": "demo/s5", "counted": False}], {"threshold": 1}, "FAILED"),
    ],
)
@pytest.mark.parametrize("gate", [True, False])
def test_verdicts_and_the_gate(repo, members, aggregation, verdict, gate):
    repo.evalset(members=members, aggregation={**aggregation, "gate": gate})
    result, stops = mizan(*SET, *fields(response="x")), gate and verdict == "FAILED"
    assert result.stdout.endswith(f"   {verdict}\n")
    assert (result.code, "eval-set gate failed: FAILED verdict for demo/set" in result.stderr) == (stops, stops)


def test_fail_fast(repo):
    repo.evalset(members=["demo/s5", "demo/errs", "demo/s2", "demo/none"])
    assert column(scorecard(), "Status") == ["OK", "Errored", "OK", "Missing"]
    assert column(scorecard("--fail-fast", *fields(response="x")), "Status") == ["OK", "Errored", "Skipped", "Skipped"]


def test_members_score_as_in_a_run(repo):
    repo.template(
        "demo/pair", "pairwise", "{{old}} {{response}}", baselineFieldName="old", candidateFieldName="response"
    )
    repo.template(
        "demo/json", "custom_schema", responseSchema={"type": "object", "properties": {"ok": {"type": "boolean"}}}
    )
    repo.template("demo/rubric", "rubric", rubricGroups={"g": ["Is clear"]})
    members = [
        {"metric": "demo/s2", "scale": {**FIVE, "better": "low"}},
        {"metric": "demo/s1", "counted": False},
        {"metric": "demo/json", "select": "ok", "counted": True},
        {"metric": "demo/rubric", "detail": True},
        {"metric": "demo/pair", "counted": True},
    ]
    repo.evalset(members=members, rows=[{"response": "x", "old": "y"}], aggregation={"method": "sum"})
    card, (in_a_run,) = scorecard(*fields(response="x", old="y")), repo.run().json["sets"]
    assert column(card, "Score") == [member["score"] for member in in_a_run["members"]] == [4, 1, 1, 5, 0.5]
    assert card["Aggregate"]["Score"] == in_a_run["score"] == 10.5
    assert (card["Members"][0]["Result"]["Score"], card["Members"][3]["Result"]["rubric_detail"]) == (2, True)
    repo.evalset(members=["demo/pair", "demo/json"])
    assert column(scorecard(*fields(response="x", old="y")), "Score") == [None, None]


def test_binding_defaults_and_judges(repo, openai):
    repo.template("demo/both", prompt="{{policy}}|{{response}}|")
    repo.write("evalsets/policy.md", "Be kind")
    members = [
        "demo/both",
        {"metric": "demo/both", "bind": {"answer": "policy", "draft": "response"}, "model": "openai:m"},
    ]
    repo.evalset(
        members=members, model="openai:s", inputs={"answer": "response"}, defaults={"policy": {"file": "policy.md"}}
    )
    assert column(scorecard(*fields(answer="A")), "Status") == ["OK", "Errored"]
    openai.calls.clear()
    assert column(scorecard(*fields(answer="A", draft="D")), "Status") == ["OK", "OK"]
    assert [prompt.split("|")[:2] for prompt in openai.prompts] == [["Be kind", "A"], ["A", "D"]]
    assert [request["model"] for request in openai.requests] == ["s", "m"]


def test_media_is_named_for_its_placeholder(repo, openai):
    repo.write("cat.png", PNG)
    repo.evalset(members=["demo/s5"], inputs={"photo": "response"})
    succeeds(*SET, "--file", "photo=cat.png")
    assert "photo" not in json.dumps(openai.requests)
    assert '[attached image: "response"]' in openai.prompts[0]


@pytest.mark.parametrize(
    ("member", "spec", "given", "message"),
    [
        ({}, {}, {"extra": "x"}, "[extra] are not referenced by any member placeholder or bind mapping"),
        ({"bind": {"a": "nothing"}}, {}, {}, "'bind' aims at {{nothing}}"),
        (
            {"bind": {"a": "response"}},
            {"inputs": {"b": "response"}},
            {"a": 1, "b": 2},
            "b and a both fill {{response}}",
        ),
        ({"weight": -1}, {}, {}, "evalsets/set.yaml:12: "),
        ({"detail": True}, {}, {}, "needs a rubric"),
        ({"metric": "demo/free"}, {"aggregation": {"normalize": True}}, {}, "needs a scale for demo/free"),
        ({}, {"aggregation": {"method": "mode"}}, {}, "cannot be"),
    ],
)
def test_faults_come_before_any_call(repo, openai, member, spec, given, message):
    repo.template("demo/free", "pointwise")
    repo.evalset(members=["demo/s5", {"metric": "demo/s2", **member}], **spec)
    assert message in fails(*SET, *fields(response="x", **given))
    assert openai.calls == []


def test_a_broken_template_is_one_members_error(repo):
    repo.template("demo/blank", "pointwise", "")
    repo.template("demo/odd", tone="kind")
    repo.evalset(members=["demo/blank", "demo/odd", "demo/s5"])
    card = scorecard(*fields(response="x", other="y"))
    assert column(card, "Status") == ["Errored", "Errored", "OK"]
    assert "empty metric prompt template" in card["Members"][0]["Error"]


@pytest.mark.parametrize(
    ("pack", "sets"), [("", "evalsets"), ("packs/far", "evalsets"), ("packs/far", "packs/b/evalsets")]
)
def test_a_set_elsewhere_finds_the_templates_beside_it_and_here(repo, pack, sets):
    repo.write(f"../other/{pack}/templates/t.yaml", template_data("far/t"))
    path = repo.write(f"../other/{sets}/set.yaml", evalset_data(members=["far/t", "demo/s2"]))
    card = succeeds("eval", "run", "--set", path, "-o", "json", *fields(response="x")).json
    assert column(card, "Score") == [1, 2]


def test_a_set_is_read_laxly(repo):
    repo.write(
        "loose.yaml", "metadata: {id: a/b, version: 1.10}\nspec:\n  members: [{metric: demo/s5}]\n  colour: red\n"
    )
    result = succeeds("eval", "run", "--set", "loose.yaml", "--stats", *fields(response="x"))
    assert result.stdout.startswith("EvalSet: a/b (v1.10)")
    assert "loose.yaml:4: 'colour' is not a key" in result.stderr
    assert "--set ignores" in result.stderr
    assert "Not an EvalSet" in fails("eval", "run", "--set", "packs/demo/templates/s1.yaml")
    assert "neither a file nor an eval set's id" in fails(*SET)


@pytest.mark.parametrize(
    ("name", "code", "ending"),
    [
        ("", 0, "3   PASSED"),
        ("-badmember", 0, "3   PASSED"),
        ("-strict-gate", 1, "FAILED"),
        ("-strict-nogate", 0, "FAILED"),
    ],
)
def test_the_original_quickstart(needs, name, code, ending):
    pack = needs.option("--corpus") / "evalset-quickstart"
    succeeds("registry", "import", pack)
    given = fields(prompt="Why?", response="score=4")
    result = mizan("eval", "run", "--set", pack / f"evalsets/answer-quality{name}.yaml", "--model", "openai:j", *given)
    assert result.code == code
    assert "(weighted-mean over 2 scored): 4.00" in result.stdout
    assert result.stdout.endswith(f"{ending}\n")
