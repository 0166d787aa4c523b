"""Equal answers are equal and different ones differ, in every script and however they are wrapped."""

import json

import pytest

from mizan_action.manifests.native import ROUGE_TYPES
from mizan_action.metrics.base import MetricError
from mizan_action.metrics.computation.texts import LIST_AS_TEXT
from mizan_action.metrics.computation.words import split_words
from tests.metrics.computing import computation, compute

TEXT_MEASURES = ("exact_match", "bleu", "rouge")
PARTS = [{"type": "text", "text": "Oslo"}]
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
SENTENCES = [
    ("ร้านเปิดเก้าโมง", "ร้านเปิดสิบโมง"),
    ("店は九時に開きます", "店は十時に開きます"),
    ("商店九点开门。", "商店十点开门。"),
    ("ຮ້ານເປີດເກົ້າໂມງ", "ຮ້ານເປີດສິບໂມງ"),
    ("ហាងបើកម៉ោងប្រាំបួន", "ហាងបើកម៉ោងដប់"),
    ("ဆိုင်ကိုးနာရီဖွင့်သည်", "ဆိုင်ဆယ်နာရီဖွင့်သည်"),
    ("ཚོང་ཁང་དགུ་ལ་ཕྱེ།", "ཚོང་ཁང་བཅུ་ལ་ཕྱེ།"),
    ("가게는 아홉 시에 엽니다", "가게는 열 시에 엽니다"),
    ("दुकान नौ बजे खुलती है।", "दुकान दस बजे खुलती है।"),
    ("يفتح المتجر في التاسعة", "يفتح المتجر في العاشرة"),
    ("cửa hàng bán cá", "cửa hàng bán cà"),
]


@pytest.mark.parametrize(
    ("response", "reference", "equal"),
    [
        ("Oslo", ["Oslo", "Christiania"], 1),
        ("Bergen", ["Oslo", "Christiania"], 0),
        ("7", [6, 7], 1),
        ("null", [None, "Oslo"], 0),
        ("", [], 0),
        ({"a": 1}, [{"a": 2}, {"a": 1}], 1),
        (["Oslo"], ["Oslo", "Christiania"], 0),
        (["Christiania", "Oslo"], ["Oslo", "Christiania"], 0),
        ('["Oslo","Christiania"]', ["Oslo", "Christiania"], 1),
        ('{"b":2,"a":1}', {"a": 1, "b": 2}, 1),
        ('{"b":2,"a":1.0}', '{"a": 1, "b": 2}', 1),
        ('{"a":true}', {"a": 1}, 0),
        ('{"a":"1"}', {"a": 1}, 0),
        ('{"a":2,"a":1}', {"a": 1}, 0),
        ("1.10", "1.1", 0),
        (json.dumps(PARTS), "Oslo", 1),
        (PARTS, ["Christiania", "Oslo"], 1),
        ([*PARTS, IMAGE], "Oslo", 0),
        ("Oslo", [*PARTS, IMAGE], 0),
        ([{"type": "text", "text": '{"b":2,"a":1}'}], {"a": 1, "b": 2}, 1),
        ([{"text": "Oslo", "id": 1}], [{"text": "Oslo", "id": 2}], 0),
        ([{**PARTS[0], "bold": True}], PARTS, 0),
        ({"role": "assistant", "content": "Oslo", "tool_calls": [{"name": "a"}]}, "Oslo", 0),
        ({"cafe\u0301": ["e\u0301"]}, {"caf\u00e9": ["\u00e9"]}, 1),
        ("cafe", "caf\u00e9", 0),
        ("x\u00b2", "x2", 0),
    ],
)
def test_exact_match(response, reference, equal):
    assert compute("exact_match", response, reference).value == equal


@pytest.mark.parametrize("metric", TEXT_MEASURES)
@pytest.mark.parametrize(
    ("one", "other"),
    [
        (PARTS, "Oslo"),
        (PARTS[0], "Oslo"),
        ([{"type": "thinking", "thinking": "Bergen?"}, {"type": "text", "text": "Oslo", "citations": None}], "Oslo"),
        ([{"type": "output_text", "text": text, "annotations": []} for text in ("Os", "lo")], "Oslo"),
        ({"role": "model", "parts": [{"text": "Bergen?", "thought": True}, {"text": "Oslo"}]}, "Oslo"),
        ({"role": "assistant", "content": "Oslo"}, "Oslo"),
        ("cafe\u0301", "caf\u00e9"),
        ("\u1112\u1161\u11ab", "\ud55c"),
    ],
)
def test_parts_and_unicode_forms_are_seen_through_on_either_side(metric, one, other):
    assert [compute(metric, *pair).value for pair in ((one, other), (other, one))] == pytest.approx([1, 1])


@pytest.mark.parametrize(("text", "near"), SENTENCES)
def test_bleu_and_rouge_work_in_every_script(text, near):
    for metric, native in [("bleu", {}), *(("rouge", {"rougeType": name}) for name in ROUGE_TYPES)]:
        same = compute(metric, text, text, **native)
        assert (same.value, same.warnings) == (pytest.approx(1), ())
        assert 0.2 < compute(metric, near, text, **native).value < 0.95


def test_scores_in_other_scripts():
    assert compute("rouge", "Заказ 12 отправлен", "Возврат 12 отклонён").value == pytest.approx(1 / 3)
    assert compute("bleu", *SENTENCES[1]).value == pytest.approx((8 / 9 * 6 / 8 * 4 / 7 * 3 / 6) ** 0.25)


def test_words_keep_their_marks_and_lose_their_case():
    assert split_words("Заказ Straße दुकान, iPhone15を買う") == [
        "заказ",
        "strasse",
        "दुकान",
        "iphone15",
        "を",
        "買",
        "う",
    ]


def test_a_list_of_references_is_scored_as_the_reference_packages_do():
    from rouge_score.rouge_scorer import RougeScorer
    from sacrebleu import sentence_bleu

    response, references = "the shop opens at nine today", ["the shop opens at ten", "we open at nine today"]
    best = RougeScorer(["rougeL"]).score_multi(references, response)["rougeL"].fmeasure
    assert compute("rouge", response, references).value == best
    assert compute("bleu", response, references).value == sentence_bleu(response, references).score / 100


def test_what_has_no_words_to_count_is_an_error():
    with pytest.raises(MetricError, match="only symbols"):
        compute("rouge", "👍", "👍")
    assert compute("rouge", "👍", "yes").value == compute("rouge", "...", "...").value == 0
    for metric in ("bleu", "rouge"):
        with pytest.raises(MetricError, match="The response has a part that is not text"):
            compute(metric, [*PARTS, IMAGE], "Oslo")


def test_a_run_takes_a_list_of_references_and_says_once_that_text_is_no_list(repo):
    repo.template(**computation("exact_match"))
    references = [["Oslo", "Christiania"], '["Oslo", "Christiania"]', "['Oslo']"]
    repo.evalset(rows=[{"response": "Oslo", "reference": each} for each in references])
    assert repo.run().json["notices"] == [f"demo/good: {LIST_AS_TEXT}"]
    assert [line["score"] for line in repo.judgements()] == [1, 0, 0]
