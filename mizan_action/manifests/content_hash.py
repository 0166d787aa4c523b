"""A template's contentHash, byte for byte as the original Mizan's Go encoder gives it."""

import hashlib
import json
import re
from decimal import Decimal
from typing import Any

from mizan_action.manifests.base import Model
from mizan_action.manifests.effects import hashed_keys
from mizan_action.manifests.model_names import bare_model
from mizan_action.manifests.template import MetricTemplate, RubricProvenance

_GO_ESCAPES = {ord(char): f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"}
_TRAILING_FRACTION_ZEROS = re.compile(r"(\.\d*?)0*(?=Z$|[+-]\d\d:\d\d$)")


def content_hash(template: MetricTemplate) -> str:
    metadata, spec = template.metadata, template.spec
    content = {
        "id": metadata.id,
        "name": metadata.name,
        "description": metadata.description,
        "version": metadata.version,
        "authors": [author.model_dump() for author in metadata.authors] or None,
        "maintainers": metadata.maintainers,
        "license": metadata.license,
        "tags": metadata.tags,
        "kind": spec.kind,
        "modalities": spec.modalities or None,
        "inputs": [declared.model_dump() for declared in spec.inputs] or None,
        "metricPromptTemplate": spec.metric_prompt_template,
        "systemInstruction": spec.system_instruction,
        "candidateFieldName": spec.candidate_field_name,
        "baselineFieldName": spec.baseline_field_name,
        **({"choices": spec.choices} if spec.choices else {}),
        "rubricGroups": sorted_keys(spec.rubric_groups),
        "responseSchema": "" if spec.response_schema is None else canonical_json(spec.response_schema),
        "ratingRubric": sorted_keys(spec.rating_rubric),
        "rubricDetail": spec.rubric_detail and spec.rubric_detail.model_dump(exclude_none=True),
        "rubricProvenance": spec.rubric_provenance and provenance_json(spec.rubric_provenance),
        "heuristic": spec.heuristic and without_empty(spec.heuristic),
        **({"native": without_empty(spec.native)} if spec.native else {}),
        "autoraterModel": bare_model(spec.autorater.model),
        "samplingCount": spec.autorater.sampling_count,
        "flipEnabled": bool(spec.autorater.flip_enabled),
    }
    content |= _additions(template, {*content, "choices", "native", "model"})
    return "sha256:" + hashlib.sha256(_encode(content).encode()).hexdigest()


def canonical_json(value: Any) -> str:
    return _encode(sorted_keys(value))


def without_empty(model: Model, always: tuple[str, ...] = ()) -> dict[str, Any]:
    """The model's keys in order, less those at their default that are not in `always`."""
    present = model.model_dump(by_alias=True, exclude_defaults=True)
    everything = model.model_dump(by_alias=True)
    return {key: value for key, value in everything.items() if key in present or key in always}


def provenance_json(provenance: RubricProvenance) -> dict[str, Any]:
    always = ("method", "generatorModel", "sampleInputRef", "generatedAt", "apiVersion")
    content = without_empty(provenance, always)
    time = re.sub(r"[+-]00:00$", "Z", provenance.generated_at.upper()) or "0001-01-01T00:00:00Z"
    content["generatedAt"] = _TRAILING_FRACTION_ZEROS.sub(lambda match: match[1].rstrip("."), time)
    if provenance.rubric_meta:
        content["rubricMeta"] = [without_empty(meta, ("group", "criterion")) for meta in provenance.rubric_meta]
    return content


def _additions(template: MetricTemplate, originals: set[str]) -> dict[str, Any]:
    """Our own hashed keys: after the original's, sorted, and left out when absent."""
    additions = {}
    for part in (template.metadata, template.spec, template.spec.autorater):
        for name in hashed_keys(type(part)):
            field, value = type(part).model_fields[name], getattr(part, name)
            if field.alias not in originals and value != field.default:
                additions[field.alias] = _as_hashed(value)
    return dict(sorted_keys(additions))


def _as_hashed(value: Any) -> Any:
    if isinstance(value, list):
        return [without_empty(each) if isinstance(each, Model) else each for each in value]
    return value.model_dump(by_alias=True) if isinstance(value, Model) else value


def sorted_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: sorted_keys(value[key]) for key in sorted(value)}
    return [sorted_keys(item) for item in value] if isinstance(value, list) else value


def _encode(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_encode(key)}:{_encode(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_encode, value)) + "]"
    if isinstance(value, float):
        return _go_float(value)
    return json.dumps(value, ensure_ascii=False).translate(_GO_ESCAPES)


def _go_float(number: float) -> str:
    if number == 0 or 1e-6 <= abs(number) < 1e21:
        return format(Decimal(repr(number)).normalize(), "f")
    return repr(number).replace("e-0", "e-")
