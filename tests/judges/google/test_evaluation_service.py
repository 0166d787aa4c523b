import json

import pytest

from mizan_action.manifests.native import NATIVE_METRICS
from tests.fakes.server import Response
from tests.fakes.vertex import error
from tests.judges.google.asking import PAIR, evaluate, in_turn
from tests.repos import mizan, responses

PREBUILT = {name: metric for name, metric in NATIVE_METRICS.items() if metric.kind == "prebuilt"}
ENGINES = pytest.mark.parametrize("engine", ["vertex", "genai"])


def prebuilt(repo, metric, roles=(), **native):
    inputs = [{"name": name, "modality": "text"} for name in ("response", *roles)]
    native = {"metric": metric, **{f"{role}Field": role for role in roles}, **native}
    repo.template(kind="prebuilt", prompt="", inputs=inputs, native=native)


@pytest.mark.parametrize("score", [0.95, 0, 4.7])
def test_a_score_comes_back_as_it_was_given(repo, vertex, score):
    repo.template(kind="pointwise", autorater={"samplingCount": 7})
    result = evaluate(response=f"score={score}").json
    assert (result["Score"], result["CustomOutput"], result["RawOutput"]) == (score, None, None)
    assert "token_usage" not in result["Stats"]
    [seen] = vertex.seen
    model = "projects/test-project/locations/global/publishers/google/models/gemini-3.5-flash"
    assert seen.body["autoraterConfig"] == {"autoraterModel": model, "samplingCount": 7}
    assert seen.prompt == f"Is it good? score={score}"


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ({"explanation": "No idea."}, "gave no 'score'"),
        (Response(200, {}), "gave no 'score'"),
        (Response(200, {"pointwiseMetricResult": {"score": "NaN"}}), "not a number"),
        (Response(200, b"<html>Sign in to the network</html>"), "ParseError"),
        ({"score": 6}, "outside the scale 1 to 5"),
        (error(400, "Error parsing JSON. Input: {* STEP 1"), "could not read its judge's reply"),
    ],
)
def test_a_bad_result_is_asked_for_again_and_is_then_an_error(repo, vertex, result, said):
    repo.template(kind="pointwise", scale={"min": 1, "max": 5})
    vertex.judge = in_turn(result)
    done = evaluate()
    assert (done.code, done.stdout, len(vertex.seen)) == (1, "", 2)
    assert said in done.stderr


def test_a_rubric_lists_its_criteria_and_detail_goes_to_structured_output(repo, vertex):
    repo.template(kind="rubric", rubricGroups={"tone": ["Polite"], "form": ["Is {json}"]})
    assert evaluate().json["Score"] == 5
    assert len(evaluate("--rubric-detail").json["CustomOutput"]["per_criterion"]) == 2
    assert [seen.method for seen in vertex.seen] == ["evaluateInstances", "generateContent"]
    assert all("## form\n- Is {json}\n\n## tone\n- Polite" in seen.prompt for seen in vertex.seen)


@pytest.mark.parametrize(("autorater", "flips"), [({}, True), ({"flipEnabled": False}, False)])
def test_the_service_flips_a_pair_and_the_explanation_gets_a_warning(repo, vertex, autorater, flips):
    repo.template(kind="pairwise", autorater=autorater, **PAIR)
    sides = ("--baseline", "old=No.", "--candidate", "new=pick=CANDIDATE")
    done = mizan("eval", "pairwise", "--metric", "demo/good", *sides, "-o", "json")
    assert (done.json["PairwiseChoice"], done.json["Score"]) == ("CANDIDATE", None)
    assert ("may name the wrong side" in done.stderr, "warnings" in done.json) == (flips, flips)
    [seen] = vertex.seen
    assert (seen.body["autoraterConfig"]["flipEnabled"], seen.body["autoraterConfig"]["samplingCount"]) == (flips, 4)


def test_an_unspecified_choice_is_an_error(repo, vertex):
    repo.template(kind="pairwise", **PAIR)
    vertex.judge = in_turn({"pairwiseChoice": "PAIRWISE_CHOICE_UNSPECIFIED"})
    assert "gave no 'selection'" in evaluate(old="a", new="b").stderr


def test_too_many_samples_are_refused_before_any_call(repo, vertex):
    repo.template(kind="pointwise", autorater={"samplingCount": 99})
    assert "Use 1 to 32" in evaluate().stderr
    assert not vertex.calls


@ENGINES
def test_braces_and_odd_placeholders_reach_the_judge_as_written(repo, vertex, engine):
    prompt = 'Like {"a": {"b": 1}} or {response}: {{ response }} {{{text_0}}} {{1st}} }{'
    repo.template(kind="pointwise", prompt=prompt)
    assert evaluate("--engine", engine, response="{{1st}}", text_0="{x}", **{"1st": "é"}).code == 0
    assert vertex.seen[0].prompt.startswith('Like {"a": {"b": 1}} or {response}: {{1st}} {{x}} é }{')


@ENGINES
@pytest.mark.parametrize("policy", ["Be brief.", "Answer {in braces}."])
def test_a_system_instruction_is_filled(repo, vertex, engine, policy):
    repo.template(kind="pointwise", systemInstruction="Policy: {{policy}}")
    assert evaluate("--engine", engine, response="Hi.", policy=policy).code == 0
    [seen] = vertex.seen
    assert (seen.system or seen.prompt).startswith(f"Policy: {policy}")
    assert seen.system or "{" in policy


def test_examples_and_the_scale_reach_the_service(repo, vertex):
    example = {"fields": {"response": "Go {away}."}, "expected": 1, "explanation": "It is curt."}
    repo.template(kind="pointwise", examples=[example], scale={"min": 1, "max": 5})
    evaluate()
    before, _, case = vertex.seen[0].prompt.partition("Now judge this case.")
    assert "Is it good? Go {away}." in before and "a score of 1. It is curt." in before
    assert case.split("\n\n")[1:] == ["Is it good? Hello.", "The score is a number from 1 to 5."]


def test_a_pairwise_example_names_the_winner_by_position(repo, vertex):
    repo.template(kind="pairwise", examples=[{"fields": {"old": "x", "new": "y"}, "expected": "CANDIDATE"}], **PAIR)
    evaluate(old="a", new="b")
    assert "A: x B: y\n\nThe right verdict: the second answer (CANDIDATE) is better." in vertex.seen[0].prompt


def test_structured_values_reach_the_service_as_text(repo, vertex):
    repo.template(kind="pointwise")
    repo.evalset(rows=responses({"city": "Bern"}, [{"role": "user", "content": "Hi"}]))
    assert repo.run().code == 0
    assert sorted(seen.prompt for seen in vertex.seen) == ["Is it good? user: Hi", 'Is it good? {"city": "Bern"}']


@pytest.mark.parametrize("name", PREBUILT)
def test_every_prebuilt_metric_runs_in_the_configured_region(repo, vertex, name):
    metric = PREBUILT[name]
    roles = (*metric.required, *metric.optional)
    prebuilt(repo, name, roles)
    result = evaluate(response="score=1 pick=TIE", **{role: f"The {role}." for role in roles}).json
    assert (result["Score"], result["PairwiseChoice"]) == ((1, "") if metric.scale else (None, "TIE"))
    assert result["CustomOutput"].items() >= {"metric": name, "judge": "vertex-service-default"}.items()
    [seen] = vertex.seen
    assert seen.location == "us-central1"
    assert all(f"The {role}." in seen.prompt for role in roles)
    assert ('"useReference": true' in json.dumps(seen.body)) == ("reference" in roles)


def test_a_prebuilt_pass_threshold_and_confidence(repo, vertex):
    prebuilt(repo, "fluency", passThreshold=3.7)
    vertex.judge = in_turn({"score": 3.7, "confidence": 0.9}, {"score": 3})
    first, second = evaluate().json, evaluate().json
    assert (first["passed"], first["confidence"], second["passed"]) == (True, 0.9, False)


@pytest.mark.parametrize("model", ["openai:judge", "gemini:gemini-3.5-flash", "local"])
def test_prebuilt_on_another_judge_is_one_message(repo, vertex, openai, model):
    prebuilt(repo, "safety")
    repo.evalset(rows=responses("a", "b"))
    done = repo.run("--model", model)
    [reason] = done.json["sets"][0]["reasons"]
    assert done.code == 3 and "only Vertex AI's evaluation service runs" in reason
    assert not vertex.calls and not openai.calls


def test_the_cost_of_the_service_is_unknown(repo, vertex):
    repo.template(kind="pointwise")
    repo.evalset(rows=responses("a", "b"))
    assert mizan("plan", "-o", "json").json["cost"] is None
    refused = repo.run("--max-cost", "5")
    assert refused.code == 2 and "reports no tokens" in refused.stderr and not vertex.calls
    [use] = repo.run().json["judges"]
    assert (use["calls"], use["cost"], use["input_tokens"]) == (2, None, None)


def test_identical_requests_share_a_judgement_whatever_surrounds_them(repo, vertex, monkeypatch):
    repo.template(kind="pointwise")
    repo.template("demo/twin", kind="pointwise", version="2.0.0")
    repo.evalset(members=["demo/good", "demo/twin"], rows=responses("a", "a"))
    assert repo.run().json["calls"] == {"made": 1, "cached": 3}
    monkeypatch.setenv("MIZAN_PROJECT_ID", "another-project")
    assert repo.run("--model", "publishers/google/models/gemini-3.5-flash").json["calls"]["made"] == 0
    monkeypatch.setenv("MIZAN_PROJECT_ID", "test-project")
    assert repo.run("--model", "gemini-3.5-flash-lite").json["calls"]["made"] == 1
    repo.template(kind="pointwise", autorater={"samplingCount": 2})
    assert repo.run().json["calls"]["made"] == 1
