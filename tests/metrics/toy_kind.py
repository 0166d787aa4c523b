"""Kind brevity: is the answer short enough?"""

from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar

from mizan_action.cases.values import as_text
from mizan_action.manifests.base import Model
from mizan_action.manifests.effects import Hashed, Loosens
from mizan_action.metrics.base import ComputedMetric, Fields, Rules, Template, Verdict
from mizan_action.metrics.rules import undeclared_input
from mizan_action.metrics.verdict_types import Boolean
from mizan_action.support.findings import Finding


class BrevityKeys(Model):
    most_words: Annotated[int | None, Hashed.YES, Loosens.BY_RULE] = None
    """The most words that an answer may have."""


def _check_input(template: Template) -> Iterator[Finding]:
    yield from undeclared_input(template, "response", template.at("spec", "inputs"), "The answer")


class Brevity(ComputedMetric):
    kind = "brevity"
    aliases = ("short",)
    added_keys = BrevityKeys
    needs = ("mostWords",)
    rules: ClassVar[Rules] = {_check_input: "spec.inputs"}
    verdict_type = Boolean()

    @property
    def fields(self) -> Sequence[str]:
        return ["response"]

    def compute(self, fields: Fields) -> Verdict:
        assert isinstance(self.spec, BrevityKeys)
        words, most = len(as_text(fields["response"]).split()), self.spec.most_words or 0
        return Verdict(words <= most, f"The answer has {words} words, and may have {most}.")
