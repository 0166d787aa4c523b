"""Handing the runtime a model a few layers at a time, since it holds all that it quantises in memory, twice.

Tensors are only renamed and copied, byte for byte. The runtime quantises each by itself, so the result is the same.
"""

import json
import math
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mizan_action.judges.local.source import model_files

PART_BYTES = 2_500_000_000
# In these, a layer's tensors have the same names and shapes wherever it stands.
_DIVISIBLE = ("llama", "smollm3")
_LAYER = re.compile(r"(?<=^model\.layers\.)\d+")
_RESIDUAL = "residual.safetensors"


class Tensor(NamedTuple):
    file: Path
    start: int
    size: int
    dtype: str
    shape: list[int]


def layers_of_parts(weights: Path) -> list[range]:
    """Empty if the model is quantised whole."""
    config = json.loads((weights / "config.json").read_bytes())
    total = config["num_hidden_layers"] if config.get("model_type") in _DIVISIBLE else 1
    count = min(math.ceil(sum(path.stat().st_size for path in model_files(weights)) / PART_BYTES), total)
    return [range(total * part // count, total * (part + 1) // count) for part in range(count)] if count > 1 else []


def write_part(weights: Path, layers: range, part: Path) -> None:
    """A model of those layers alone, numbered from 0."""
    for path in model_files(weights):
        if "safetensors" not in path.name:
            shutil.copyfile(path, part / path.name)
    config = json.loads((weights / "config.json").read_bytes())
    total = config["num_hidden_layers"]
    config |= {
        key: value[layers.start : layers.stop]
        for key, value in config.items()
        if isinstance(value, list) and len(value) == total
    }
    (part / "config.json").write_text(json.dumps(config | {"num_hidden_layers": len(layers)}))
    tensors, _ = _read(weights.glob("model*.safetensors"))
    kept = {name: each for name, each in tensors.items() if not (at := _LAYER.search(name)) or int(at[0]) in layers}
    _write(part / "model.safetensors", _renumbered(kept, -layers.start), {})


def join_parts(weights: Path, quantised: Mapping[range, Path], destination: Path) -> None:
    for path in next(iter(quantised.values())).iterdir():
        if path.suffix in (".json", ".jinja") and path.name != "uqff_report.json":
            shutil.copyfile(path, destination / path.name)
    shutil.copyfile(weights / "config.json", destination / "config.json")
    for pattern, name in (("*.uqff", "model-0.uqff"), (_RESIDUAL, _RESIDUAL)):
        whole: dict[str, Tensor] = {}
        for layers, folder in quantised.items():
            tensors, metadata = _read(folder.glob(pattern))
            whole |= _renumbered(tensors, layers.start)
        _write(destination / name, whole, metadata)


def _renumbered(tensors: Mapping[str, Tensor], by: int) -> dict[str, Tensor]:
    return {_LAYER.sub(lambda at: str(int(at[0]) + by), name): each for name, each in tensors.items()}


def _read(files: Iterable[Path]) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Only the index. The safetensors package would read the data too, and cannot hold bfloat16 without torch."""
    tensors, metadata = {}, {}
    for file in sorted(files):
        with file.open("rb") as stream:
            length = int.from_bytes(stream.read(8), "little")
            index = json.loads(stream.read(min(length, file.stat().st_size)))
        metadata = index.pop("__metadata__", {})
        for name, entry in index.items():
            start, end = entry["data_offsets"]
            tensors[name] = Tensor(file, 8 + length + start, end - start, entry["dtype"], entry["shape"])
    return tensors, metadata


def _write(path: Path, tensors: Mapping[str, Tensor], metadata: Mapping[str, str]) -> None:
    index: dict[str, Any] = {"__metadata__": metadata}
    end = 0
    for name, tensor in tensors.items():
        index[name] = {"dtype": tensor.dtype, "shape": tensor.shape, "data_offsets": [end, end := end + tensor.size]}
    header = json.dumps(index).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as out:
        out.write(len(header).to_bytes(8, "little") + header)
        for tensor in tensors.values():
            with tensor.file.open("rb") as stream:
                stream.seek(tensor.start)
                out.write(stream.read(tensor.size))
