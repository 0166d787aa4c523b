"""JSON Schemas that authors embed in templates."""

from collections.abc import Callable, Iterator
from typing import Any

from mizan_action.metrics.base import MetricError
from mizan_action.support.findings import Finding, Place

_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_DATA = ("enum", "const", "default", "examples")


def normalised(schema: Any) -> Any:
    """Gemini's dialect (upper-case types, `nullable`) as plain JSON Schema. Refuses a $ref to elsewhere."""
    if isinstance(schema, list):
        return [normalised(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    plain: dict[str, Any] = {}
    for key, value in schema.items():
        if key in ("$ref", "$dynamicRef") and not str(value).startswith("#"):
            raise MetricError(f"The schema refers to '{value}'; only references that start with '#' are allowed.")
        if key in _NAMED_SCHEMAS and isinstance(value, dict):
            plain[key] = {name: normalised(item) for name, item in value.items()}
        elif key == "type":
            plain[key] = [str(name).lower() for name in value] if isinstance(value, list) else str(value).lower()
        else:
            plain[key] = value if key in _DATA else normalised(value)
    if plain.pop("nullable", False) is True and isinstance(plain.get("type"), str):
        plain["type"] = [plain["type"], "null"]
    return plain


def compile_schema(schema: Any) -> Callable[[Any], str]:
    """A function that gives a value's first fault, or an empty string. Raises `MetricError`."""
    import jsonschema
    import referencing
    from referencing.exceptions import Unresolvable

    schema = normalised(schema)
    if not isinstance(schema, dict | bool):
        raise MetricError("The schema is not a JSON object.")
    dialect = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    try:
        dialect.check_schema(schema)  # type: ignore[arg-type]
    except jsonschema.SchemaError as error:
        raise MetricError(f"The schema is not valid at {error.json_path}: {error.message[:200]}.") from None
    validator = jsonschema.validators.extend(dialect, {"pattern": _linear_pattern})(  # type: ignore[no-untyped-call]
        schema, registry=referencing.Registry()
    )

    def first_fault(value: Any) -> str:
        try:
            error = jsonschema.exceptions.best_match(validator.iter_errors(value))
        except (Unresolvable, RecursionError):
            raise MetricError("The schema has a $ref that leads nowhere, or only to itself.") from None
        return f"{error.json_path}: {error.message[:200]}" if error else ""

    return first_fault


def compile_pattern(pattern: str) -> Any:
    """Compiles with RE2, so that no pattern takes more than linear time on any text."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode() if isinstance(error.args[0], bytes) else error.args[0]
        raise MetricError(
            f"The pattern is not valid RE2 ({reason}). RE2 has no lookaround or backreferences."
        ) from None


def literal_pattern(text: str) -> str:
    """A pattern that matches just this text, as one group, so that a quantifier after it repeats it whole."""
    import re2

    return f"(?:{re2.escape(text)})"


def _linear_pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if isinstance(instance, str) and not compile_pattern(pattern).search(instance):
        yield ValidationError(f"does not match the pattern {pattern!r}")


def dangling_references(schema: Any, place: Place, rule: str) -> Iterator[Finding]:
    """Finds each $ref that leads nowhere, which a validator would meet only in the middle of a run."""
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
