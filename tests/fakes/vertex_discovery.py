"""Google's published description of Vertex AI, as a check on requests and on the fake's own answers."""

import json
import re
from functools import cache
from importlib.resources import files

import jsonschema

PREFIX = "GoogleCloudAiplatformV1beta1"
USERS_OWN = ("responseJsonSchema", "parametersJsonSchema", "args", "response")


def camel(data, verbatim_keys=False):
    """The SDKs mix the two spellings that the API accepts. The user's own keys stay as they are."""
    if isinstance(data, list):
        return [camel(item) for item in data]
    if not isinstance(data, dict):
        return data
    spelt = {key if verbatim_keys else re.sub("_(.)", lambda m: m[1].upper(), key): item for key, item in data.items()}
    return {
        key: item if key in USERS_OWN else camel(item, key == "values" and not verbatim_keys)
        for key, item in spelt.items()
    }


def _json_schema(described):
    if "$ref" in described:
        return {"$ref": f"#/$defs/{described['$ref']}"}
    if "enum" in described:
        return {"enum": [*described["enum"], *range(len(described["enum"]))]}
    match described["type"]:
        case "any":
            return {}
        case "array":
            return {"type": "array", "items": _json_schema(described["items"])}
        case "object":
            properties = {name: _json_schema(item) for name, item in described.get("properties", {}).items()}
            others = described.get("additionalProperties")
            return {
                "type": "object",
                "properties": properties,
                "additionalProperties": bool(others) and _json_schema(others),
            }
    return {"type": ["string", "integer"] if described.get("format") == "int64" else described["type"]}


@cache
def _definitions():
    document = files("googleapiclient") / "discovery_cache/documents/aiplatform.v1beta1.json"
    return {name: _json_schema(item) for name, item in json.loads(document.read_bytes())["schemas"].items()}


@cache
def _validator(message):
    return jsonschema.Draft202012Validator({"$ref": f"#/$defs/{PREFIX}{message}", "$defs": _definitions()})


def first_fault(message, body):
    """`message` is a name such as EvaluateInstancesRequest."""
    return next((f"{fault.json_path}: {fault.message[:200]}" for fault in _validator(message).iter_errors(body)), None)
