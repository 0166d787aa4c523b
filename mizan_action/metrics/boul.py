"""Kind boul: does a proposition hold?"""

from typing import Any

from mizan_action.judges.protocol import Labels
from mizan_action.metrics.replies import boolean_in
from mizan_action.metrics.structured import StructuredMetric
from mizan_action.metrics.verdict_types import Boolean, Value


class Boul(StructuredMetric):
    kind = "boul"
    aliases = ("bool", "boolean")
    reports_passed = True
    verdict_key = "passed"
    verdict_type = Boolean()

    def verdict_schema(self) -> dict[str, Any]:
        return {"type": "boolean"}

    def verdict_wording(self) -> str:
        return "true if the statement above holds or the answer to the question is yes, otherwise false"

    def labels(self) -> Labels:
        return Labels(self.verdict_key, (True, False))

    def value_in(self, reply: dict[str, Any]) -> Value:
        return boolean_in(reply, self.verdict_key)
