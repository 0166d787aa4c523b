"""Reading an imported template as leniently as the original Mizan does."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mizan_action.manifests.base import API_VERSION, ID_PATTERN
from mizan_action.manifests.loader import Loaded, read_document
from mizan_action.manifests.model_names import bare_model, parse_judge_name
from mizan_action.manifests.structure import faults_in
from mizan_action.manifests.structure_messages import describe
from mizan_action.manifests.template import MetricTemplate
from mizan_action.manifests.yaml_values import line_of
from mizan_action.support.findings import Place, Unreadable, refuse

_OLD_BOOLEANS = {"y": True, "yes": True, "on": True, "n": False, "no": False, "off": False}


def load_leniently(path: Path, file: str) -> Loaded[MetricTemplate]:
    """Unknown keys are ignored, the version may be absent, and a number keeps its text. Raises `Unreadable`."""
    data, findings = read_document(path, file)
    refuse(*findings)
    if not isinstance(data, dict) or data.get("kind") not in (None, "MetricTemplate"):
        fix = "Keep only templates in templates/; eval sets belong in evalsets/."
        raise Unreadable(Place(file, line_of(data, ["kind"])).error("manifest-kind", "Not a MetricTemplate.", fix))
    data |= {"apiVersion": API_VERSION, "kind": "MetricTemplate"}
    if isinstance(metadata := data.get("metadata"), dict) and metadata.get("version") is None:
        metadata["version"] = ""
    loaded = Loaded(_parse(data, file), path, file, data)
    if not is_portable_id(loaded.value.id):
        message = f"The id '{loaded.value.id}' is not namespace/slug in lower-case letters, digits and hyphens."
        raise Unreadable(loaded.at("metadata", "id").error("bad-value", message))
    return Loaded(portable_template(loaded), path, file, data)


def portable_template(loaded: Loaded[MetricTemplate]) -> MetricTemplate:
    """`with_portable_model`, for a template that has a file. Raises `Unreadable`."""
    try:
        return with_portable_model(loaded.value)
    except ValueError as error:
        raise Unreadable(loaded.at("spec", "autorater", "model").error("bad-value", str(error))) from None


def is_portable_id(template_id: str) -> bool:
    return re.fullmatch(ID_PATTERN, template_id) is not None


def with_portable_model(template: MetricTemplate) -> MetricTemplate:
    """Keeps only a Vertex model's id, so that no template chooses a project. Raises `ValueError`."""
    name = template.spec.autorater.model
    if not name:
        return template
    if name.startswith("projects/") or (".." in name and ":" not in name):
        raise ValueError(f"The model '{name}' must be a model's id, with no project and no '..'.")
    parse_judge_name(bare_model(name) or name)
    return with_autorater(template, model=bare_model(name))


def with_autorater(template: MetricTemplate, **changes: Any) -> MetricTemplate:
    autorater = template.spec.autorater.model_copy(update=changes)
    return template.model_copy(update={"spec": template.spec.model_copy(update={"autorater": autorater})})


def _parse(data: Any, file: str) -> MetricTemplate:
    while True:
        try:
            return MetricTemplate.model_validate(data, extra="ignore")
        except ValidationError as error:
            if [fault for fault in error.errors() if _retype(data, fault)]:
                continue
            fault = faults_in(error, MetricTemplate)[0]
        rule, message, fix, _ = describe(fault, MetricTemplate)
        raise Unreadable(Place(file, line_of(data, fault.path)).error(rule, message, fix))


def _retype(data: Any, fault: Any) -> bool:
    """Give a scalar the type that its key wants, if it can be read as that."""
    *parents, key = fault["loc"]
    try:
        for step in parents:
            data = data[step]
        if fault["type"] == "string_type" and isinstance(data[key], int | float):
            data[key] = data.typed[key]
        elif fault["type"] == "bool_type" and isinstance(data[key], str):
            data[key] = _OLD_BOOLEANS[data[key].lower()]
        else:
            return False
    except (KeyError, TypeError):
        return False
    return True
