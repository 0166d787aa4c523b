"""Kind custom_schema: the author's own reply shape, of which a member may select one value as the score."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from mizan_action.judges.protocol import BadReply
from mizan_action.manifests.template import Example, MetricTemplate
from mizan_action.metrics.base import Fields, MetricError, Options, Rules, Template, Verdict
from mizan_action.metrics.json_schemas import compile_schema, dangling_references, normalised
from mizan_action.metrics.replies import boolean_in, number_in
from mizan_action.metrics.structured import DATA_NOT_ORDERS, PAIR, PROMPT, PROMPT_EXTRAS, StructuredMetric
from mizan_action.metrics.verdict_types import Boolean, Number, Value, VerdictType
from mizan_action.support.findings import Finding, did_you_mean


def _check_schema(template: Template) -> Iterator[Finding]:
    if not (schema := template.value.spec.response_schema):
        return
    place = template.at("spec", "responseSchema")
    try:
        compile_schema(schema)
    except MetricError as error:
        yield place.error("response-schema", str(error), "Write a JSON Schema that is whole in itself.")
    else:
        yield from dangling_references(schema, place, "response-schema")


class CustomSchema(StructuredMetric):
    kind = "custom_schema"
    needs = (PROMPT, "responseSchema")
    allows = (*PROMPT_EXTRAS, *PAIR, "rubricGroups", "heuristic")
    key_rules: ClassVar[Rules] = {_check_schema: ""}
    free_form = True
    shows_output = True
    counted_by_default = False

    def __init__(self, template: MetricTemplate, options: Options) -> None:
        super().__init__(template, options)
        if not self.spec.response_schema:
            raise MetricError(f"{template.id} has no responseSchema.")
        self._schema: dict[str, Any] = normalised(self.spec.response_schema)
        self._first_fault = compile_schema(self._schema)
        self._path = self._selected_path()

    @classmethod
    def check_flags(cls, template: MetricTemplate) -> None:
        if template.spec.response_schema is None:
            raise cls.requires("a response schema. Give --response-schema or --response-schema-file")
        compile_schema(template.spec.response_schema)

    def _selected_path(self) -> list[str]:
        select = self.options.select
        if not select:
            return []
        return [select] if select in self._schema.get("properties", {}) else select.split(".")

    @cached_property
    def verdict_type(self) -> VerdictType:
        if not self._path:
            return VerdictType()
        declared = self.verdict_schema().get("type")
        types = set(declared if isinstance(declared, list) else [declared]) - {"null"}
        if types == {"boolean"}:
            return Boolean()
        if types and types <= {"number", "integer"}:
            return Number(self.declared_scale)
        raise MetricError(f"'{self.options.select}' in {self.template.id} is neither a number nor a boolean.")

    def verdict_schema(self) -> dict[str, Any]:
        schema = self._schema
        for name in self._path:
            properties = schema.get("properties", {})
            if not isinstance(properties.get(name), dict):
                hint = did_you_mean(name, properties)
                raise MetricError(f"The responseSchema of {self.template.id} has no '{name}'. {hint}".strip())
            schema = properties[name]
        return schema

    def schema(self) -> dict[str, Any]:
        return self._schema

    def bare_schema(self) -> None:
        return None

    def verdict_wording(self) -> str:
        return f"this JSON Schema: {json.dumps(self._schema, ensure_ascii=False)}"

    def reply_format(self) -> str:
        return f"{DATA_NOT_ORDERS} Answer with one JSON object and nothing else, which fits {self.verdict_wording()}"

    def example_reply(self, example: Example) -> Mapping[str, Any]:
        if not isinstance(example.expected, dict) or self._first_fault(example.expected):
            raise MetricError(f"An example of {self.template.id} must expect an object that fits responseSchema.")
        return example.expected

    def value_in(self, reply: dict[str, Any]) -> Value | None:
        if fault := self._first_fault(reply):
            raise BadReply(f"The judge's reply does not fit the schema at {fault}")
        if not self._path:
            return None
        *parents, key = self._path
        for name in parents:
            reply = reply.get(name) or {}
        return boolean_in(reply, key) if isinstance(self.verdict_type, Boolean) else number_in(reply, key, self.scale)

    def conclude(self, verdicts: Sequence[Verdict], fields: Fields) -> Verdict:
        if self._path:
            return super().conclude(verdicts, fields)
        # Objects cannot be averaged, so the vote goes to the sample that shares most values with the others.
        return max(verdicts, key=lambda one: sum(_shared(one, other) for other in verdicts))


def _shared(one: Verdict, other: Verdict) -> int:
    return sum((other.output or {}).get(key) == value for key, value in (one.output or {}).items())
