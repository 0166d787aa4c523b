"""Kind choice: pick one of the template's options."""

from functools import cached_property
from typing import Any

from mizan_action.judges.protocol import Labels
from mizan_action.metrics.replies import option_in
from mizan_action.metrics.structured import PROMPT, StructuredMetric
from mizan_action.metrics.verdict_types import Choice, Value


class Classification(StructuredMetric):
    kind = "choice"
    aliases = ("classify",)
    needs = (PROMPT, "choices")
    verdict_key = "selection"
    counted_by_default = False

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
