"""The short form of an eval set: a file in evalsets/ that holds the `spec` alone."""

from pathlib import Path
from typing import Any

from mizan_action.manifests.base import API_VERSION
from mizan_action.manifests.yaml_values import YamlMap


def is_short_form(data: Any, path: Path) -> bool:
    """A mapping with `spec` or `metadata` is the long form with its first lines missing, and is told so."""
    is_mapping = isinstance(data, YamlMap) and bool(data)
    return (
        is_mapping and path.parent.name == "evalsets" and not data.keys() & {"apiVersion", "kind", "spec", "metadata"}
    )


def in_long_form(spec: Any, path: Path) -> YamlMap:
    """The same set as the long form would give it. Its keys keep their lines."""
    if (aggregation := spec.get("aggregation")) is None:
        aggregation = spec["aggregation"] = YamlMap()
    if isinstance(aggregation, dict) and aggregation.get("gate") is None:
        aggregation["gate"] = True
    if isinstance(target := spec.get("target"), dict) and target.get("typed") is None:
        target["typed"] = True
    whole = YamlMap()
    metadata = {"id": f"evals/{path.stem}", "name": path.stem, "version": "0.0.0", "assetClass": "answer"}
    whole.update(apiVersion=API_VERSION, kind="EvalSet", metadata=metadata, spec=spec)
    whole.lines["spec"] = 1
    return whole
