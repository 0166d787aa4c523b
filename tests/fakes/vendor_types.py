"""Checking a request against the types in a vendor's own SDK."""

from functools import cache
from pkgutil import resolve_name

import jsonschema
from pydantic import TypeAdapter

ANTHROPIC = "anthropic.types.message_create_params:MessageCreateParamsNonStreaming"
OPENAI = "openai.types.chat.completion_create_params:CompletionCreateParamsNonStreaming"


@cache
def _validator(place):
    schema = TypeAdapter(resolve_name(place)).json_schema()
    for each in (schema, *schema["$defs"].values()):
        if "properties" in each:  # The services refuse unknown keys, and the types do not say so.
            each["additionalProperties"] = False
    return jsonschema.Draft202012Validator(schema)


def type_fault(place, request):
    fault = jsonschema.exceptions.best_match(_validator(place).iter_errors(request))
    return fault and f"{fault.json_path}: {fault.message[:200]}"
