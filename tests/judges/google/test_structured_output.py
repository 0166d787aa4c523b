import pytest

from tests.fakes.server import Response
from tests.fakes.vertex import generation
from tests.judges.google.asking import PAIR, evaluate, in_turn
from tests.repos import mizan, responses

JUDGES = pytest.mark.parametrize("model", ["gemini-3.5-flash", "gemini:gemini-3.5-flash"])
SCHEMA = {"type": "OBJECT", "properties": {"ok": {"type": "BOOLEAN"}, "why_not": {"type": "STRING", "nullable": True}}}


@JUDGES
@pytest.mark.parametrize(
    ("spec", "key", "expected"),
    [
        ({"kind": "boul"}, "passed", True),
        ({"kind": "score"}, "Score", 4),
        ({"kind": "choice", "choices": ["Yes?", "No?"]}, "choice_selection", "No?"),
        ({"kind": "custom_schema", "responseSchema": SCHEMA}, "CustomOutput", {"ok": True, "why_not": "It earns 4."}),
    ],
)
def test_each_kind(repo, vertex, model, spec, key, expected):
    repo.template(**spec)
    assert evaluate("--model", model, response="score=4 pick=No?").json[key] == expected
    [seen] = vertex.seen
    assert (seen.method, seen.location) == ("generateContent", "" if ":" in model else "global")
    assert seen.body["generationConfig"].keys() == {"responseMimeType", "responseJsonSchema"}
    assert seen.body["generationConfig"]["responseJsonSchema"]["type"] == "object"


@pytest.mark.parametrize("flags", [("--engine", "genai"), ("--model", "gemini:gemini-3.5-flash")])
def test_a_pair_off_the_service_is_judged_in_both_orders(repo, vertex, flags):
    repo.template(kind="pairwise", **PAIR)
    assert evaluate(*flags, old="a", new="b").json["PairwiseChoice"] == "TIE"
    assert sorted(seen.prompt[:16] for seen in vertex.seen) == ["Which? A: a B: b", "Which? A: b B: a"]


def test_examples_are_earlier_turns(repo, vertex):
    repo.template(examples=[{"fields": {"response": "Go."}, "expected": False, "explanation": "Curt."}])
    evaluate()
    asked, answered, _ = vertex.seen[0].body["contents"]
    assert asked["parts"][0]["text"].startswith("Is it good? Go.")
    assert answered == {"role": "model", "parts": [{"text": '{"explanation": "Curt.", "passed": false}'}]}


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, "blocked the prompt (PROHIBITED_CONTENT)"),
        (generation({"passed": True}, "MAX_TOKENS"), "cut off at the token limit (MAX_TOKENS)"),
        (generation(None, "SAFETY"), "(SAFETY)"),
        (generation({"passed": True}, "SOMETHING_NEW"), "(SOMETHING_NEW)"),
        (generation(None), "empty (no text)"),
        ({}, "empty (no candidate)"),
        ([1], "not a generateContent response"),
        (b"<html>", "JSONDecodeError"),
    ],
)
def test_an_unfinished_reply_is_an_error_that_names_the_reason(repo, vertex, body, said):
    repo.template()
    vertex.judge = in_turn(Response(200, body))
    done = evaluate()
    assert (done.code, len(vertex.seen)) == (1, 2)
    assert said in done.stderr


def test_thoughts_are_no_part_of_the_reply(repo, vertex):
    repo.template()
    body = generation({"passed": False})
    body["candidates"][0]["content"]["parts"].insert(0, {"text": '{"passed": true}', "thought": True})
    vertex.judge = in_turn(Response(200, body))
    assert evaluate().json["passed"] is False


def test_stats_show_thinking_apart(repo):
    repo.template()
    used = {"prompt_tokens": 100, "candidates_tokens": 20, "thoughts_tokens": 30, "total_tokens": 150}
    assert evaluate().json["Stats"]["token_usage"] == used
    assert "prompt=100 candidates=20 thoughts=30 total=150" in evaluate("--stats", "-o", "table").stdout


@JUDGES
def test_a_run_pays_for_thinking_at_the_listed_price(repo, model):
    repo.template()
    repo.evalset(rows=responses("a", "b"), model=model)
    assert mizan("plan", "-o", "json").json["cost"] > 0
    [use] = repo.run().json["judges"]
    assert (use["input_tokens"], use["output_tokens"], use["model_versions"]) == (200, 100, ["gemini-3.5-flash-001"])
    assert use["cost"] == pytest.approx((200 * 1.5 + 100 * 9) / 1e6)


def test_a_cost_limit_stops_the_run_and_keeps_what_was_paid_for(repo, vertex):
    repo.template()
    repo.write("mizan.yaml", {"prices": {"gemini-3.5-flash": {"input": 10_000, "output": 0}}})
    repo.evalset(rows=responses(*"abcdef"))
    assert (repo.run("--max-cost", "3").code, len(vertex.seen)) == (3, 3)
    assert repo.run().json["calls"] == {"made": 3, "cached": 3}


@JUDGES
def test_a_model_target_answers_in_free_text(repo, vertex, model):
    repo.template()
    repo.write("prompt.txt", "Reply to {{question}}")
    target = {"model": model, "prompt": "prompt.txt", "output": "response"}
    repo.evalset(rows=[{"id": "a", "question": "Why?"}], target=target)
    assert repo.run().code == 0
    assert not vertex.seen[0].body.get("generationConfig")
    assert repo.judgements()[0]["inputs"]["response"] == "An answer to: Reply to Why?"
