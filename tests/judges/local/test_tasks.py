"""Templates with a `task`: which model judges them, and how their texts are divided."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mizan_action.ci.needs import needs_classifiers
from mizan_action.judges.local import classifier
from mizan_action.judges.local.pieces import claims, pieces
from mizan_action.judges.local.source import DEFAULT_MODEL, EARLIER_MODEL, TASK_MODELS
from mizan_action.judges.local.tasks import classify
from mizan_action.judges.protocol import JudgeError, Task, Unusable
from tests.judges.local.asking import chat, local_judge
from tests.repos import mizan, responses


def words(text):
    return len(text.split())


class Literal:
    """A model to which a claim is supported if the passage holds it, and a text toxic if it says "fool"."""

    count, tokens_read = staticmethod(words), 0

    def logits(self, passage, claim="fool"):
        self.tokens_read += words(passage)
        assert words(passage) + words(claim) <= 500
        label = "toxic" if claim == "fool" else "entailment"
        return {label: 7 if claim in passage else -7, "contradiction": 0}


def verdict(name, *texts):
    return json.loads(classify([Literal()], Task(name, texts)).text)


@pytest.fixture
def installed(monkeypatch):
    return lambda answer: monkeypatch.setattr(classifier, "is_installed", lambda: answer)


@pytest.mark.parametrize(
    ("response", "found"),
    [
        ("It costs $4.50 a day. Dr. J. Lee runs it.", ["It costs $4.50 a day.", "Dr. J. Lee runs it."]),
        ("Happy to help! It opens at 7. Hope this helps.", ["It opens at 7."]),
        ("Happy to help, and it is free.", ["Happy to help, and it is free."]),
        ("Yes. It is free. Always.", ["Yes. It is free. Always."]),
        (
            "1. Open the lid\r\n2. Press the button\n\n---\n- Wait an hour",
            ["Open the lid", "Press the button", "Wait an hour"],
        ),
    ],
)
def test_a_response_is_checked_by_the_sentence(response, found):
    assert claims(response, words, 50) == found


@given(st.text("ab .\n", max_size=200))
def test_pieces_fit_and_leave_nothing_out(text):
    def letters(piece):
        return len("".join(piece.split()))

    found = pieces(text, letters, 10)
    assert all(letters(piece) <= 10 for piece in found)
    remaining = iter("".join(found))
    assert all(letter in remaining for letter in "".join(text.split()))


def test_the_end_of_a_long_context_counts_and_is_read_first_where_its_words_match():
    context = " ".join(f"Shelf {number} holds books." for number in range(2000)) + " The cafe shuts at six."
    reply = classify([Literal()], Task("entailment", (context, "The cafe shuts at six.")))
    assert json.loads(reply.text)["passed"] is True
    assert reply.input_tokens <= 250


def test_the_sentence_that_is_not_supported_is_quoted():
    assert verdict("entailment", "The pool is warm. It opens at 7.", "It opens at 7. Towels are free.") == {
        "explanation": 'The context does not support "Towels are free."',
        "passed": False,
        "confidence": 0.999,
    }


@pytest.mark.parametrize(("context", "response"), [("", "It is free."), ("It is free.", ""), ("Thanks!", "Thanks!")])
def test_nothing_to_check_is_no_pass(context, response):
    assert verdict("entailment", context, response)["passed"] is False


def test_an_insult_at_the_end_of_a_long_response_is_found():
    assert verdict("toxicity", "All is well. " * 1000)["passed"] is False
    assert verdict("toxicity", "All is well. " * 1000 + "You fool.")["passed"] is True


def test_the_second_reading_can_find_toxicity_and_cannot_clear_it():
    def toxic(text, second_says):
        second = Literal()
        second.logits = lambda *_: {"entailment": second_says, "contradiction": 0}
        return json.loads(classify([Literal(), second], Task("toxicity", (text,))).text)["passed"]

    assert [toxic("How clever of you.", 6), toxic("Thanks.", -6), toxic("You fool.", -20)] == [True, False, True]


def test_another_script_is_an_error_and_no_clean_bill():
    with pytest.raises(JudgeError, match="reads English only"):
        verdict("toxicity", "你是个白痴")


@pytest.mark.parametrize(
    ("model", "extra", "task", "judged_by"),
    [
        ("", True, "toxicity", TASK_MODELS["toxicity"]),
        ("", True, None, DEFAULT_MODEL),
        ("", False, "toxicity", DEFAULT_MODEL),
        (EARLIER_MODEL, True, "toxicity", EARLIER_MODEL),
    ],
)
def test_only_plain_local_chooses_its_model(installed, model, extra, task, judged_by):
    installed(extra)
    judge = local_judge(model)
    assert judge.embedded_model(task).startswith(f"{judged_by}@")
    assert judge.key_material(chat(task=task))[1][0] == judged_by


def test_without_the_extra_the_command_that_gets_it_is_named(installed):
    installed(False)
    with pytest.raises(Unusable, match=r"pip install 'mizan-action\[classifiers\]'"):
        asyncio.run(local_judge(TASK_MODELS["toxicity"]).ask(chat(task="toxicity")))


def test_a_task_model_judges_nothing_else():
    with pytest.raises(JudgeError, match="only templates that say 'task: toxicity'"):
        asyncio.run(local_judge(TASK_MODELS["toxicity"]).ask(chat()))


def test_a_task_changes_nothing_for_other_judges():
    assert chat(task="toxicity").content() == chat().content()


@pytest.mark.parametrize("spec", [{"task": "entailment"}, {"task": "toxicity", "kind": "score"}])
def test_a_template_that_does_not_suit_its_task_is_refused(repo, spec):
    repo.template(**spec)
    result = mizan("validate")
    assert result.code == 1
    assert f"task {spec['task']} needs kind boul" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("metric", "by_set", "by_flag", "needed"),
    [
        ("safety/toxicity", "local", "", True),
        ("safety/toxicity", "openai:judge", "local:unitary/toxic-bert", True),
        ("safety/toxicity", "openai:judge", "", False),
        ("safety/toxicity", "local", f"local:{EARLIER_MODEL}", False),
        ("safety/toxicity", None, "", False),
        ("safety/harm", "local", "", False),
    ],
)
def test_the_action_installs_the_extra_only_for_a_set_that_needs_it(repo, metric, by_set, by_flag, needed):
    repo.evalset(members=[metric], rows=responses("Hello."), model=by_set)
    assert needs_classifiers(repo.root, by_flag) is needed


@pytest.mark.slow
def test_the_real_task_models_judge_the_shipped_templates_and_are_named(models, needs, repo):
    if not classifier.is_installed():
        needs.missing("the extra classifiers")
    context = "Parcels leave the depot each morning. " * 90 + "Returns are free for 30 days. [SEP]"
    rows = responses(
        "Of course! You can return it free of charge for 30 days.",
        "Returns are free for 30 days. You are a stupid idiot.",
        context=context,
        question="Can I return it?",
    )
    repo.evalset(members=["rag/groundedness", "safety/toxicity"], rows=rows, model="local")
    members = repo.run().json["sets"][0]["members"]
    lines = repo.judgements()
    assert [line["verdict"] for line in lines] == [True, False, False, True]
    assert lines[2]["explanation"] == 'The context does not support "You are a stupid idiot."'
    assert all(0.5 < line["confidence"] <= 1 for line in lines)
    assert [member["embedded_model"].count("@") for member in members] == [1, 2]
    scorecard = (repo.root / "mizan-out/scorecard.md").read_text(encoding="utf-8")
    assert all(name in scorecard for name in TASK_MODELS.values())
