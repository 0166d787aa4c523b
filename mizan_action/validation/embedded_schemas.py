"""Rules on the JSON Schemas that templates hold."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from mizan_action.metrics.base import MetricError
from mizan_action.metrics.json_schemas import compile_schema, normalised
from mizan_action.support.findings import Finding, Place
from mizan_action.validation.prompts import Template


def response_schema(template: Template) -> Iterator[Finding]:
    if not (schema := template.value.spec.response_schema):
        return
    place = template.at("spec", "responseSchema")
    try:
        compile_schema(schema)
    except MetricError as error:
        yield place.error("response-schema", str(error), "Write a JSON Schema that is whole in itself.")
    else:
        yield from _dangling_references(schema, place, "response-schema")


def heuristic_references(template: Template) -> Iterator[Finding]:
    heuristic = template.value.spec.heuristic
    if heuristic and heuristic.type == "json-schema-valid":
        with suppress(MetricError, ValueError, RecursionError):  # The rule on heuristics reports these.
            compile_schema(schema := json.loads(heuristic.json_schema))
            yield from _dangling_references(schema, template.at("spec", "heuristic", "schema"), "heuristic")


def _dangling_references(schema: Any, place: Place, rule: str) -> Iterator[Finding]:
    """A validator would meet these only in the middle of a run."""
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    root = Resource.from_contents(normalised(schema), default_specification=DRAFT202012)
    pending = [(root, Registry().resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        if not isinstance(resource.contents, dict):
            continue
        pending += [(inner, resolver.in_subresource(inner)) for inner in resource.subresources()]
        try:
            resolver.lookup(reference := resource.contents.get("$ref", "#"))
        except (Unresolvable, ValueError, TypeError):
            yield place.error(rule, f"The $ref '{reference}' leads nowhere.", "Point it at a part of the same schema.")
