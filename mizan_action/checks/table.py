"""The checks that there are, and the JSON Schema of an assertion."""

from typing import Any

from mizan_action.checks import code, judge, metric, similar, text, tools, usage, values
from mizan_action.checks.base import Check

_ALL: tuple[type[Check], ...] = (
    text.Contains,
    text.ContainsAny,
    text.ContainsAll,
    text.StartsWith,
    text.Matches,
    values.Equals,
    values.OneOf,
    values.IsJson,
    values.AtLeast,
    values.AtMost,
    tools.CallsTool,
    tools.CallsTools,
    judge.JudgeCheck,
    metric.MetricCheck,
    similar.Similar,
    code.PythonCheck,
    code.CommandCheck,
    usage.MaxLatency,
    usage.MaxCost,
    usage.MaxTokens,
)
CHECKS = {check.key: check for check in _ALL}

OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"type": "string", "description": "What the reports call this assertion."},
    "field": {"type": "string", "description": "What is tested. By default the target's output, or else response."},
    "path": {"type": "string", "description": "A JMESPath into a JSON answer. One that finds nothing fails."},
    "ignoreCase": {"type": "boolean", "description": "Upper and lower case count as the same."},
    "min": {"type": ["number", "boolean"], "description": "The least score that passes."},
    "model": {"type": "string", "description": "For similar: a model of the hub, a folder, or openai:<id>."},
}


def assertion_schema(reference: str) -> dict[str, Any]:
    """`reference` is where the result will stand, which `not` refers to."""
    checks = {key: {**check.schema, "description": check.__doc__} for key, check in CHECKS.items()}
    negation = {"$ref": reference, "description": "Holds if the assertion inside it fails. An error stays an error."}
    return {
        "type": "object",
        "description": "One check of a case's answer.",
        "properties": {**checks, "not": negation, **OPTIONS},
        "additionalProperties": False,
        "oneOf": [{"required": [key]} for key in (*checks, "not")],
    }
