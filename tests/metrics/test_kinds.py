"""What each kind asks, and what it makes of the replies."""

import base64
import itertools
import json

import pytest

from tests.fakes.openai import by_keywords
from tests.repos import responses

PAIR = {"kind": "pairwise", "prompt": "A: {{old}}\nB: {{new}}", "baselineFieldName": "old", "candidateFieldName": "new"}
RUBRIC = {"kind": "rubric", "rubricGroups": {"tone": ["Polite"], "facts": ["True", "Whole"]}}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(32)
WAV = b"RIFF\x24\0\0\0WAVEfmt " + bytes(32)


@pytest.fixture
def judge_one(repo, openai):
    """Runs one case under one template, and gives its line of judgements.jsonl."""

    def run(row=None, member=None, **template):
        repo.template(**template)
        repo.evalset(members=[{"metric": "demo/good", **(member or {})}], rows=[row or {"response": "fine"}])
        result = repo.run("--concurrency", 1)
        assert result.json["sets"], result.stdout
        return repo.judgements()[0]

    return run


def in_turn(*replies):
    turns = itertools.cycle(replies)
    return lambda *_: next(turns)


def test_the_reason_is_asked_for_before_the_verdict(judge_one, openai):
    assert judge_one({"response": "score=0.95"}, kind="single")["score"] == 0.95
    schema = openai.requests[0]["response_format"]["json_schema"]
    assert (list(schema["schema"]["properties"]), schema["strict"]) == (["explanation", "score"], True)


def test_values_are_never_templates_and_the_system_text_is_filled(judge_one, openai):
    hostile = r"{{policy}} {# x #} {% raw %} \frac{1}{2} \1"
    judge_one({"response": hostile, "policy": "P"}, systemInstruction="Follow {{policy}}.")
    assert openai.requests[0]["messages"][0] == {"role": "system", "content": "Follow P."}
    assert f"Is it good? {hostile}" in openai.prompts[0]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ({"total": 3, "é": [True]}, '{"total": 3, "é": [true]}'),
        ([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}], "user: Hi\nassistant: Hello"),
    ],
)
def test_structured_values_reach_the_judge_as_json_or_a_transcript(judge_one, openai, value, shown):
    judge_one({"response": value})
    assert shown in openai.prompts[0]


def test_examples_come_first_as_solved_turns(judge_one, openai):
    judge_one(examples=[{"fields": {"response": "Go away"}, "expected": "FAIL", "explanation": "Curt."}])
    asked, answered, _ = openai.requests[0]["messages"]
    assert "Is it good? Go away" in asked["content"]
    assert json.loads(answered["content"]) == {"explanation": "Curt.", "passed": False}


def test_samples_are_averaged_or_voted_and_each_is_its_own_cache_entry(judge_one, openai):
    openai.judge = in_turn(*({"score": score, "explanation": str(score)} for score in (1, 4, 5, 2)))
    line = judge_one(kind="pointwise", autorater={"samplingCount": 3})
    assert (line["score"], line["explanation"]) == (pytest.approx(10 / 3), "4")
    assert judge_one(kind="pointwise", autorater={"samplingCount": 4})["score"] == 3
    assert ["temperature" in request for request in openai.requests] == [True, False, False, False]
    openai.judge = in_turn({"passed": False}, {"passed": True}, {"passed": True})
    assert judge_one(autorater={"samplingCount": 3})["score"] == 1


def prefers(word):
    return lambda prompt, _: {
        "explanation": prompt[:7],
        "selection": "BASELINE" if f"A: {word}" in prompt else "CANDIDATE",
    }


@pytest.mark.parametrize(("winner", "score", "longer"), [("aaaa", 0, True), ("bb", 1, False)])
def test_pairwise_asks_both_orders_and_explains_from_the_given_one(judge_one, openai, winner, score, longer):
    openai.judge = prefers(winner)
    line = judge_one({"old": "aaaa", "new": "bb"}, **PAIR)
    assert (line["score"], line["explanation"], line["order_consistent"]) == (score, "A: aaaa", True)
    assert (line["longer_won"], len(openai.calls)) == (longer, 2)


def test_a_judge_that_follows_position_gives_a_tie(judge_one, openai):
    openai.judge = in_turn({"selection": "BASELINE"})
    line = judge_one({"old": "a", "new": "b"}, **PAIR)
    assert (line["score"], line["verdict"], line["order_consistent"]) == (0.5, "TIE", False)
    assert judge_one({"old": "a", "new": "b"}, **PAIR, autorater={"flipEnabled": False})["score"] == 0


def test_choice_scores_against_its_label(judge_one):
    template = {"kind": "choice", "choices": ["yes", "no", "Unsure?"]}
    assert judge_one({"response": "pick=no", "expected": "NO"}, **template)["score"] == 1
    assert judge_one({"response": "pick=no", "expected": "Unsure?"}, **template)["score"] == 0
    line = judge_one({"response": "pick=no"}, **template)
    assert (line["status"], line["score"], line["verdict"]) == ("ok", None, "no")


def test_a_rubric_lists_its_criteria(judge_one, openai):
    assert judge_one({"response": "score=4"}, **RUBRIC)["score"] == 4
    assert "## facts\n- True\n- Whole\n\n## tone\n- Polite" in openai.prompts[0]


def with_criteria(change):
    def judge(prompt, request):
        reply = by_keywords(prompt, request)
        return {**reply, "per_criterion": change(reply["per_criterion"])}

    return judge


def test_rubric_detail_rounds_clamps_and_keeps_extras_with_a_warning(judge_one, openai):
    extra = {"group": "style", "criterion": "Short", "score": 0, "rationale": ""}
    openai.judge = with_criteria(lambda entries: [extra, {**entries[0], "score": 2.5}, *entries[1:]])
    line = judge_one({"response": "score=9"}, {"detail": True}, **RUBRIC)
    assert line["score"] == 5
    assert [(each["criterion"], each["score"]) for each in line["criteria"]] == [
        ("True", 3),
        ("Whole", 5),
        ("Polite", 5),
        ("Short", 1),
    ]
    assert "(style, Short)" in line["warnings"][0]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda entries: entries[1:], "missing (facts, True)"),
        (lambda entries: entries + entries[2:], "duplicated (tone"),
    ],
)
def test_rubric_detail_is_reconciled_strictly(judge_one, openai, change, said):
    openai.judge = with_criteria(change)
    line = judge_one(member={"detail": True}, **RUBRIC)
    assert (line["status"], line["score"]) == ("error", None)
    assert said in line["error"]


SCHEMA = {
    "type": "OBJECT",
    "properties": {"compliant": {"type": "BOOLEAN"}, "risk": {"type": "integer", "maximum": 5}},
    "required": ["compliant"],
}


def test_custom_schema_scores_only_what_is_selected(judge_one):
    template = {"kind": "custom_schema", "responseSchema": SCHEMA}
    line = judge_one({"response": "score=2"}, **template)
    assert (line["score"], line["output"]) == (None, {"compliant": False, "risk": 2})
    assert judge_one({"response": "score=2"}, {"select": "risk"}, **template)["score"] == 2
    assert judge_one({"response": "score=4"}, {"select": "compliant"}, **template)["score"] == 1
    assert "$.risk" in judge_one({"response": "score=6"}, **template)["error"]


@pytest.mark.parametrize(
    ("rule", "passes", "fails"),
    [
        ({"type": "contains", "value": "Refund"}, "A Refund.", "a refund"),
        ({"type": "contains", "value": "Refund", "caseInsensitive": True}, "a refund", "a credit"),
        ({"type": "equals", "value": "007"}, "007", "007 "),
        ({"type": "regex", "value": r"^(a+)+$", "caseInsensitive": True}, "AAA", "a" * 5000 + "!"),
        ({"type": "json-valid"}, '{"a": 1}', "NaN"),
        ({"type": "json-valid"}, {"a": 1}, '```json\n{"a": 1}\n```'),
        ({"type": "json-schema-valid", "schema": '{"required": ["a"]}'}, '{"a": 1}', '{"b": 1}'),
        ({"type": "json-schema-valid", "schema": '{"pattern": "^(a+)+$"}'}, '"aa"', f'"{"a" * 5000}!"'),
    ],
    ids=lambda value: str(value)[:24],
)
def test_heuristics_need_no_judge(repo, rule, passes, fails):
    inputs = [{"name": "response", "modality": "text", "required": True}]
    repo.template(kind="heuristic", prompt="", inputs=inputs, heuristic={"target": "response", **rule})
    repo.evalset(rows=responses(passes, fails))
    assert repo.run().json["sets"][0]["members"][0]["model"] is None
    outcomes = [(line["score"], line["explanation"].split(":")[0]) for line in repo.judgements()]
    assert outcomes == [(1, "matched"), (0, "no match")]


def test_images_and_audio_go_inline_and_a_changed_file_misses_the_cache(judge_one, repo, openai):
    inputs = [{"name": "photo", "modality": "image"}, {"name": "voice", "modality": "audio"}]
    template, row = {"prompt": "{{photo}} {{voice}}", "inputs": inputs}, {"photo": "a.png", "voice": "a.wav"}
    repo.write("evalsets/a.png", PNG)
    repo.write("evalsets/a.wav", WAV)
    assert judge_one(row, **template)["media"]["photo"] == {"location": "evalsets/a.png", "mime_type": "image/png"}
    _, image, _, audio, text = openai.requests[0]["messages"][0]["content"]
    assert image["image_url"]["url"] == "data:image/png;base64," + base64.b64encode(PNG).decode()
    assert audio["input_audio"] == {"data": base64.b64encode(WAV).decode(), "format": "wav"}
    assert text["text"].startswith('[attached image: "photo"] [attached audio: "voice"]')
    repo.write("evalsets/moved.png", PNG)
    judge_one({**row, "photo": "moved.png"}, **template)
    assert len(openai.calls) == 1
    repo.write("evalsets/a.png", PNG + b"!")
    judge_one(row, **template)
    assert len(openai.calls) == 2
