"""Kind pairwise: which of two answers is better, asked in both orders."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from mizan_action.cases.values import as_text
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import Labels, Request
from mizan_action.manifests.template import MetricTemplate, TemplateSpec
from mizan_action.metrics.base import Fields, Metric, MetricError, Options, Rules, Template, Verdict
from mizan_action.metrics.replies import option_in
from mizan_action.metrics.rules import undeclared_input, unusable
from mizan_action.metrics.service import OnService, ServicePrompt
from mizan_action.metrics.structured import PAIR, PROMPT, PROMPT_EXTRAS, StructuredMetric
from mizan_action.metrics.verdict_types import PREFERENCE_SCORES, Preference, Value
from mizan_action.support.findings import Finding

_OPPOSITE = {"BASELINE": "CANDIDATE", "CANDIDATE": "BASELINE", "TIE": "TIE"}
_OUTCOMES = {"BASELINE": "the baseline won", "CANDIDATE": "the candidate won", "TIE": "it was a tie"}
_LEAST_PROBABILITY = 1e-9
_CLEAR_LEAD = 1.05
_PAIRWISE_SAMPLES = 4
_FLIP_WARNING = (
    "pairwise flip is enabled: the Choice is the authoritative verdict, but the explanation comes from one sample, "
    "which may have seen the answers swapped and so may name the wrong side. "
    "With flipEnabled: false (--flip-enabled=false) it keeps your order, and the judge's position bias."
)


def _check_sides(template: Template) -> Iterator[Finding]:
    spec = template.value.spec
    names = (spec.candidate_field_name, spec.baseline_field_name)
    undeclared = [
        finding
        for key, name in zip(PAIR, names, strict=True)
        if name
        for finding in undeclared_input(template, name, template.at("spec", key), key)
    ]
    yield from undeclared
    if all(names) and spec.metric_prompt_template.strip() and not undeclared:
        fix = "Name two different inputs, and put both in the prompt."
        yield from unusable(Pairwise, template, template.at("spec", PROMPT), fix)


class Pairwise(StructuredMetric):
    kind = "pairwise"
    aliases = ("compare",)
    needs = (PROMPT, *PAIR)
    allows = (*PROMPT_EXTRAS, "rubricGroups", "responseSchema", "heuristic")
    rules: ClassVar[Rules] = {_check_sides: "spec.inputs spec.metricPromptTemplate spec.systemInstruction"}
    compares_answers = True
    verdict_key = "selection"
    verdict_type = Preference()
    counted_by_default = False

    def __init__(self, template: MetricTemplate, options: Options) -> None:
        super().__init__(template, options)
        self.baseline, self.candidate = self.spec.baseline_field_name, self.spec.candidate_field_name
        if self.baseline == self.candidate or not {self.baseline, self.candidate} <= set(self.fields):
            raise MetricError(
                f"The prompt of {template.id} must reference the baseline {{{{{self.baseline}}}}} "
                f"and the candidate {{{{{self.candidate}}}}} as two placeholders."
            )

    @classmethod
    def variant(cls, spec: TemplateSpec, options: Options) -> type[Metric]:
        return ServicePairwise if options.engine == "evaluation-service" else cls

    def _sides(self) -> str:
        baseline_first = self.fields.index(self.baseline) < self.fields.index(self.candidate)
        baseline, candidate = ("first", "second") if baseline_first else ("second", "first")
        return f"BASELINE is the answer that appears {baseline} above, and CANDIDATE the {candidate}"

    def verdict_schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(PREFERENCE_SCORES)}

    def verdict_wording(self) -> str:
        return f"the better answer, BASELINE or CANDIDATE, or TIE if neither is better. {self._sides()}"

    def labels(self) -> Labels:
        return Labels(self.verdict_key, tuple(PREFERENCE_SCORES), self._sides())

    def value_in(self, reply: dict[str, Any]) -> Value:
        return option_in(reply, self.verdict_key, PREFERENCE_SCORES)

    def requests(self, fields: Fields) -> Sequence[Request]:
        if not self.spec.flips:
            return super().requests(fields)
        swapped = {
            **fields,
            self.baseline: _renamed(fields[self.candidate], self.baseline),
            self.candidate: _renamed(fields[self.baseline], self.candidate),
        }
        each = (self.samples + 1) // 2
        return [*self.chats(fields, each), *self.chats(swapped, each)]

    def conclude(self, verdicts: Sequence[Verdict], fields: Fields) -> Verdict:
        verdict = self._both_orders(verdicts, fields) if self.spec.flips else super().conclude(verdicts, fields)
        return self.with_length_bias(verdict, fields)

    def _both_orders(self, verdicts: Sequence[Verdict], fields: Fields) -> Verdict:
        # The reasons come from the given order, where "baseline" and "candidate" mean what the reader expects.
        half = len(verdicts) // 2
        given = super().conclude(verdicts[:half], fields)
        swapped = _OPPOSITE[str(super().conclude(verdicts[half:], fields).value)]
        if given.value == swapped:
            return replace(given, order_consistent=True)
        if weighed := _weighed(given, verdicts[half]):
            return weighed
        explanation = (
            f"A tie, because the order mattered: as given {_OUTCOMES[str(given.value)]}, "
            f"and swapped {_OUTCOMES[swapped]}. {given.explanation and 'As given: ' + given.explanation}"
        )
        return Verdict("TIE", explanation.strip(), order_consistent=False)

    def with_length_bias(self, verdict: Verdict, fields: Fields) -> Verdict:
        baseline, candidate = fields[self.baseline], fields[self.candidate]
        if verdict.value == "TIE" or isinstance(baseline, Media) or isinstance(candidate, Media):
            return verdict
        extra = len(as_text(candidate)) - len(as_text(baseline))
        return replace(verdict, longer_won=(extra > 0) == (verdict.value == "CANDIDATE") if extra else None)


def _weighed(given: Verdict, swapped: Verdict) -> Verdict | None:
    """Where a judge gives each order's probabilities, their product cancels its liking for one position."""
    first, second = ((verdict.output or {}).get("probabilities", {}) for verdict in (given, swapped))
    try:
        weights = {
            value: math.sqrt(max(first[value], _LEAST_PROBABILITY) * max(second[opposite], _LEAST_PROBABILITY))
            for value, opposite in (("BASELINE", "CANDIDATE"), ("CANDIDATE", "BASELINE"))
        }
    except (KeyError, TypeError):
        return None
    best, other = sorted(weights, key=weights.__getitem__, reverse=True)
    if weights[best] < _CLEAR_LEAD * weights[other]:
        return None
    return Verdict(best, confidence=round(weights[best] / sum(weights.values()), 3), order_consistent=False)


def _renamed(value: Any, name: str) -> Any:
    return replace(value, name=name) if isinstance(value, Media) else value


class ServicePairwise(OnService, Pairwise):
    def said(self, verdict: Any) -> str:
        if verdict == "TIE":
            return "a tie"
        is_first = (verdict == "BASELINE") == (self.fields.index(self.baseline) < self.fields.index(self.candidate))
        return f"the {'first' if is_first else 'second'} answer ({verdict}) is better"

    def requests(self, fields: Fields) -> Sequence[Request]:
        prompt = ServicePrompt(fields)
        request = self.evaluation("pairwise_metric", prompt, fields, (self.baseline, self.candidate))
        sides = {
            "baseline_response_field_name": prompt.key_of(self.baseline),
            "candidate_response_field_name": prompt.key_of(self.candidate),
        }
        autorater = {"sampling_count": _PAIRWISE_SAMPLES, **(request.autorater or {}), "flip_enabled": self.spec.flips}
        return [replace(request, spec={**request.spec, **sides}, autorater=autorater)]

    def conclude(self, verdicts: Sequence[Verdict], fields: Fields) -> Verdict:
        verdict = replace(verdicts[0], warnings=(_FLIP_WARNING,) if self.spec.flips else ())
        return self.with_length_bias(verdict, fields)
