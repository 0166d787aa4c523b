"""Kinds pointwise, rubric and pairwise on Vertex AI's evaluation service, which samples and flips by itself."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mizan_action.cases.values import as_text
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import Evaluation, Request
from mizan_action.manifests.placeholders import fill, placeholders
from mizan_action.metrics.base import Fields, MetricError, Verdict
from mizan_action.metrics.pairwise import Pairwise
from mizan_action.metrics.pointwise import Pointwise
from mizan_action.metrics.replies import read_object
from mizan_action.metrics.rubric import Rubric
from mizan_action.metrics.service_prompt import ServicePrompt, has_braces
from mizan_action.metrics.structured import StructuredMetric, refuse_inline_media

_MOST_SAMPLES = 32
_PAIRWISE_SAMPLES = 4
_FLIP_WARNING = (
    "pairwise flip is enabled: the Choice is the authoritative verdict, but the explanation comes from one sample, "
    "which may have seen the answers swapped and so may name the wrong side. "
    "With flipEnabled: false (--flip-enabled=false) it keeps your order, and the judge's position bias."
)


class OnService(StructuredMetric):
    """The service fills the prompt and asks for its own reply format."""

    def evaluation(self, metric: str, prompt: ServicePrompt, fields: Fields, flipped: Sequence[str] = ()) -> Evaluation:
        count = self.spec.autorater.sampling_count
        if count > _MOST_SAMPLES:
            raise MetricError(f"{self.template.id} has a samplingCount of {count}. Use 1 to {_MOST_SAMPLES}.")
        refuse_inline_media(fields)
        system = self._plain_system(fields, flipped)
        if system is None:
            prompt.add_template(f"{self.spec.system_instruction.rstrip()}\n\n")
        prompt.add_text(self._examples())
        additions = "\n\n".join(filter(None, (self.prompt_suffix(), self.scale_note())))
        prompt.add_template(
            self.spec.metric_prompt_template.rstrip() if additions else self.spec.metric_prompt_template
        )
        prompt.add_text(additions and f"\n\n{additions}")
        spec = {"metric_prompt_template": prompt.template} | ({"system_instruction": system} if system else {})
        return Evaluation(metric, spec, prompt.values, {"sampling_count": count} if count > 0 else {})

    def _plain_system(self, fields: Fields, flipped: Sequence[str]) -> str | None:
        """None if it has to open the prompt instead, where the service attaches, swaps and protects values."""
        values = {name: fields[name] for name in placeholders(self.spec.system_instruction)}
        if any(isinstance(value, Media) or name in flipped for name, value in values.items()):
            return None
        system = fill(self.spec.system_instruction, {name: as_text(value) for name, value in values.items()})
        return None if has_braces(system) else system

    def _examples(self) -> str:
        solved = [
            f"<example>\n{prompt.strip()}\n\nThe right verdict: {self.said(reply[self.verdict_key])}. "
            f"{reply['explanation']}\n</example>\n\n"
            for prompt, reply in self.shots
        ]
        return f"First, some solved examples.\n\n{''.join(solved)}Now judge this case.\n\n" if solved else ""

    def said(self, verdict: Any) -> str:
        return f"a score of {verdict}"

    def scale_note(self) -> str:
        return ""

    def read(self, reply: str, fields: Fields) -> Verdict:
        return replace(self.verdict(read_object(reply)), output=None)


class ServicePointwise(OnService, Pointwise):
    def scale_note(self) -> str:
        return f"The score is {self.verdict_wording()}." if self.scale else ""

    def requests(self, fields: Fields) -> Sequence[Request]:
        return [self.evaluation("pointwise_metric", ServicePrompt(fields), fields)]


class ServiceRubric(ServicePointwise, Rubric):
    pass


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
