"""Kind choice: pick one of the template's options."""

import unicodedata
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

from mizan_action.judges.protocol import Labels
from mizan_action.manifests.template import MetricTemplate
from mizan_action.metrics.base import Rules, Template
from mizan_action.metrics.replies import option_in
from mizan_action.metrics.structured import PROMPT, StructuredMetric
from mizan_action.metrics.verdict_types import Choice, Value
from mizan_action.support.findings import Finding

_MAX_CHOICES = 255


def _check_options(template: Template) -> Iterator[Finding]:
    options = template.value.spec.choices
    if len(options) == 1 or len(options) > _MAX_CHOICES:
        message = f"A judge chooses among 2 to {_MAX_CHOICES} options, not {len(options)}."
        yield template.at("spec", "choices").error("choices", message, "List each option as an item of its own.")
    seen = set()
    for index, option in enumerate(map(str.strip, options)):
        place = template.at("spec", "choices", index)
        if not option:
            yield place.error("choices", "An option is blank.", "Name it, or remove it.")
        elif option in seen:
            yield place.error("choices", f"The option '{option}' is listed twice.", "Keep one of them.")
        elif any(unicodedata.category(character) == "Cc" for character in option):
            yield place.error("choices", f"The option {option!r} holds a control character.", "Write it on one line.")
        seen.add(option)


class Classification(StructuredMetric):
    kind = "choice"
    aliases = ("classify",)
    needs = (PROMPT, "choices")
    key_rules: ClassVar[Rules] = {_check_options: "spec.choices"}
    verdict_key = "selection"
    counted_by_default = False

    @classmethod
    def check_flags(cls, template: MetricTemplate) -> None:
        if len(set(template.spec.choices)) < 2:
            raise cls.requires("at least 2 choices. Give --choices one,two")

    @cached_property
    def verdict_type(self) -> Choice:
        return Choice(tuple(self.spec.choices))

    def prompt_suffix(self) -> str:
        return "Options:\n" + "\n".join(f"- {option}" for option in self.spec.choices)

    def verdict_schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": self.spec.choices}

    def verdict_wording(self) -> str:
        return "exactly one of the options, spelt as listed"

    def labels(self) -> Labels:
        return Labels(self.verdict_key, tuple(self.spec.choices))

    def value_in(self, reply: dict[str, Any]) -> Value:
        return option_in(reply, self.verdict_key, self.spec.choices)
