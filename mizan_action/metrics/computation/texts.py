"""The measures of a text against its reference, or against a list of them."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import TYPE_CHECKING, Any

from mizan_action.cases.values import as_json
from mizan_action.manifests.template import Native
from mizan_action.metrics.base import MetricError, Verdict
from mizan_action.metrics.computation.answers import accepted, answer_in, has_other_parts, parsed
from mizan_action.metrics.computation.rouge import OVERLAPS
from mizan_action.metrics.computation.words import spaced, split_words
from mizan_action.metrics.json_values import comparable

if TYPE_CHECKING:
    from sacrebleu.metrics.bleu import BLEU

# It names no case, so that a run says it once.
LIST_AS_TEXT = (
    "A reference is text that holds a list, so it was compared whole. To accept any of its items, write it as a list "
    "in a JSON, JSONL or YAML case file."
)


def _warnings(response: Any, reference: Any) -> tuple[str, ...]:
    is_list = isinstance(reference, str) and reference.lstrip().startswith(('["', "['"))
    return (LIST_AS_TEXT,) if is_list and not isinstance(parsed(answer_in(response)), list) else ()


def _meaning(value: Any) -> Hashable:
    value = parsed(answer_in(parsed(value)))
    return comparable(value if isinstance(value, list | dict) else as_json(value).strip())


def exact_match(response: Any, reference: Any) -> Verdict:
    references = accepted(reference, answer_in(parsed(response)))
    equal = _meaning(response) in map(_meaning, references)
    said = f"{'equals' if equal else 'differs from'} the reference"
    if len(references) > 1:
        said = f"equals {'one' if equal else 'none'} of the {len(references):,} references"
    return Verdict(float(equal), f"The response {said}.", warnings=_warnings(response, reference))


def _texts(response: Any, reference: Any) -> tuple[str, list[str]]:
    answer = answer_in(response)
    references = accepted(reference, answer)
    for side, values in (("response", [answer]), ("reference", references)):
        if any(map(has_other_parts, values)):
            raise MetricError(f"The {side} has a part that is not text. Give its text alone, or use a judge.")
    return as_json(answer), list(map(as_json, references))


@cache
def _sentence_bleu() -> "BLEU":
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(tokenize="13a", smooth_method="exp", effective_order=True)


def bleu(response: Any, reference: Any) -> Verdict:
    text, references = _texts(response, reference)
    result = _sentence_bleu().sentence_score(spaced(text), list(map(spaced, references)))
    shared = ", ".join(f"{count}/{total}" for count, total in zip(result.counts, result.totals, strict=True))
    return Verdict(
        min(result.score / 100, 1.0),  # A perfect match comes back a rounding error above 100.
        f"Shared 1- to 4-grams: {shared}. Brevity penalty {result.bp:.2f}.",
        warnings=_warnings(response, reference),
    )


def rouge(native: Native) -> Callable[[Any, Any], Verdict]:
    name = native.rouge_type or "rougeL"
    if name not in OVERLAPS or native.use_stemmer:
        raise MetricError(f"ROUGE is computed without stemming, and its rougeType is one of: {', '.join(OVERLAPS)}.")

    def measure(response: Any, reference: Any) -> Verdict:
        text, references = _texts(response, reference)
        overlap = max((OVERLAPS[name](text, each) for each in references), key=lambda each: each.f_measure)
        if not overlap.shared and not any(each.isascii() or split_words(each) for each in references):
            raise MetricError("The reference has only symbols, and ROUGE counts words. Use exact_match or a judge.")
        return Verdict(
            overlap.f_measure,
            f"{name}: precision {overlap.precision:.2f}, recall {overlap.recall:.2f}.",
            warnings=_warnings(response, reference),
        )

    return measure
