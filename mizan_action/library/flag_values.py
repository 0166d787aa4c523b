"""Parsing the values of the template flags: inputs, rubric groups and JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mizan_action.manifests.text_files import open_text
from mizan_action.metrics.replies import strict_json
from mizan_action.support import limits
from mizan_action.support.errors import MizanError

_REQUIRED = {"true": True, "t": True, "1": True, "required": True, "false": False, "f": False, "0": False, "": False}


def read_flag_file(name: str) -> str:
    with open_text(Path(name), name) as stream:
        text = stream.read(limits.MANIFEST_BYTES + 1)
    if len(text) > limits.MANIFEST_BYTES:
        raise MizanError(f"{name} holds more than 1 MiB.")
    return text


def json_object(text: str, what: str) -> dict[str, Any]:
    try:
        value = strict_json(text)
    except ValueError as error:
        raise MizanError(f"{what} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise MizanError(f"{what} must be a JSON object.")
    return value


def parse_inputs(declarations: Sequence[str]) -> list[dict[str, Any]]:
    inputs: dict[str, dict[str, Any]] = {}
    for declaration in filter(None, declarations):
        name, modality, required, *_ = [part.strip() for part in declaration.split(":", 2)] + ["", ""]
        if not name or not modality or required.lower() not in _REQUIRED:
            raise MizanError(f"--input '{declaration}' is not name:modality[:required], such as response:text:true.")
        if name in inputs:
            raise MizanError(f"--input: duplicate input '{name}'.")
        inputs[name] = {"name": name, "modality": modality, "required": _REQUIRED[required.lower()]}
    return list(inputs.values())


def parse_rubric_groups(declarations: Sequence[str], file: str | None) -> dict[str, Any]:
    groups: dict[str, list[str]] = {}
    for declaration in filter(None, declarations):
        name, _, listed = declaration.partition("=")
        criteria = [criterion.strip() for criterion in listed.split(";") if criterion.strip()]
        if not name.strip() or not criteria:
            raise MizanError(f"--rubric-group '{declaration}' is not \"name=criterion one;criterion two\".")
        groups.setdefault(name.strip(), []).extend(criteria)
    return (json_object(read_flag_file(file), file) if file else {}) | groups
