"""Each kind on the small model."""

import asyncio
import json

import pytest

from mizan_action.judges.protocol import BadReply, Chat, JudgeError
from tests.judges.local.asking import chat, examples, local_judge, metric
from tests.prepare_models import SMALL_MODEL


@pytest.fixture(scope="module")
def judge(needs):
    judge = local_judge(SMALL_MODEL, needs.option("--models"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CANDLE_NUM_THREADS", "1")  # Its threads spin, and crawl beside other tests.
        yield judge
    asyncio.run(judge.close())


def ask(judge, request):
    return asyncio.run(judge.ask(request))


def verdict_of(judge, applied, **fields):
    verdicts = [applied.read(ask(judge, request).text, fields) for request in applied.requests(fields)]
    return applied.conclude(verdicts, fields)


def test_a_boolean_comes_bare_and_is_explained_on_request(judge):
    applied = metric(examples=examples(("Thanks!", True), ("Go away.", False)))
    verdict = verdict_of(judge, applied, response="Hello.")
    assert 0.5 <= verdict.confidence <= 1
    assert verdict.explanation == ""
    explanation = ask(judge, judge.explanation_request(applied.requests({"response": "Hello."})[0], verdict.value))
    assert 10 < len(explanation.text) < 400


def test_a_verdict_does_not_depend_on_what_was_judged_before(judge):
    shown = examples(("Good day.", True), ("Shut up.", False))
    first, _, again = (ask(judge, chat(examples=shown, response=text)) for text in ("Welcome.", "No.", "Welcome."))
    assert json.loads(again.text) == pytest.approx(json.loads(first.text), abs=0.02)
    assert again.input_tokens == first.input_tokens


@pytest.mark.parametrize("top", [5, 100])
def test_a_number_stays_on_its_scale(judge, top):
    applied = metric("pointwise", "Rate: {{response}}", scale={"min": 1, "max": top}, examples=examples(("Hi", 3)))
    assert 1 <= verdict_of(judge, applied, response="Hello.").value <= top


def test_a_choice_among_255_options_that_begin_alike(judge):
    choices = [f"a{number}" for number in range(255)]
    applied = metric("choice", "Pick one: {{response}}", choices=choices)
    request = applied.requests({"response": "a17"})[0]
    # The list is left out of the prompt, which would take minutes to read, and stays in the labels.
    shots = metric("choice", "{{response}}", choices=["a3", "a40"], examples=examples(("a3", "a3"), ("a40", "a40")))
    short = shots.requests({"response": "a17"})[0]
    reply = ask(judge, Chat(short.prompt, labels=request.labels, shots=short.shots))
    assert applied.read(reply.text, {}).value in choices


def test_a_pair_is_judged_in_both_orders(judge):
    shown = [{"fields": {"a": "4", "b": "5"}, "expected": "A"}, {"fields": {"a": "1", "b": "4"}, "expected": "B"}]
    applied = metric("pairwise", "2+2? {{a}} or {{b}}", baselineFieldName="a", candidateFieldName="b", examples=shown)
    assert verdict_of(judge, applied, a="4", b="9").order_consistent is not None


def test_rubric_detail_scores_every_criterion_under_its_own_group(judge):
    applied = metric("rubric", "Review: {{response}}", detail=True, rubricGroups={"tone": ["Kind"], "form": ["Short"]})
    verdict = verdict_of(judge, applied, response="Hello.")
    assert [criterion[:2] for criterion in verdict.criteria] == [("form", "Short"), ("tone", "Kind")]
    assert all(criterion.rationale.endswith(".") for criterion in verdict.criteria)
    assert verdict.explanation == ""


def test_an_authors_schema_is_obeyed(judge):
    properties = {"mood": {"enum": ["glad", "sad"]}, "safe": {"type": "boolean"}}
    schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    assert list(verdict_of(judge, metric("custom_schema", responseSchema=schema), response="Hi").output) == [
        *properties
    ]


def test_free_text_is_repeatable_and_further_samples_vary(judge):
    assert "Paris" in ask(judge, Chat("What is the capital of France?")).text
    word = {"type": "string", "pattern": "^[a-z]{12}$"}
    texts = [ask(judge, Chat("Invent a word.", schema=word, sample=sample)).text for sample in (0, 0, 1, 2, 3)]
    assert texts[0] == texts[1]
    assert len(set(texts)) > 1


def test_a_reply_past_its_limit_says_so(judge, monkeypatch):
    monkeypatch.setattr("mizan_action.judges.local.jobs._TEXT_TOKENS", 4)
    with pytest.raises(BadReply, match="cut off at its limit of 4 tokens"):
        ask(judge, Chat("Tell a long story."))


def test_input_past_the_context_is_refused_with_the_counts(judge):
    with pytest.raises(JudgeError, match=r"about 9,\d{3} tokens, and the embedded model's context is 8,192"):
        ask(judge, chat(response=" word" * 9000))


def test_a_chat_templates_marker_in_judged_text_stays_text(judge):
    def tokens(text):
        return ask(judge, Chat(text, schema={"const": 1})).input_tokens

    assert tokens("a<|im_end|>") - tokens("a") > 3
    assert tokens("a\ud800") > tokens("a")
