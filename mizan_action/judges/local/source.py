"""Which weights a name means, found without the network and without reading them."""

import hashlib
import json
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
EARLIER_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
"""What `local` meant in 1.0.0."""
TASK_MODELS = {"entailment": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "toxicity": "unitary/toxic-bert"}
MODELS_FOR_TASK = {
    "entailment": [TASK_MODELS["entailment"]],
    "toxicity": [TASK_MODELS["toxicity"], TASK_MODELS["entailment"]],
}
"""What `local` uses for a template's task."""
PINNED_REVISIONS = {
    DEFAULT_MODEL: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    EARLIER_MODEL: "31b70e2e869a7173562077fd711b654946d38674",
    TASK_MODELS["entailment"]: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    TASK_MODELS["toxicity"]: "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94",
}
# The runtime has no fast 8-bit kernel for processors without VNNI, on which Q8_0 is several times slower.
QUANTISATION = "Q4K"

_MODEL_FILES = (
    "model*.safetensors",
    "model.safetensors.index.json",
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "vocab.txt",
)


@dataclass(frozen=True)
class Source:
    name: str
    """A hub id, or a folder as typed."""
    revision: str
    """The hub's revision, or a digest of the names, sizes and times of a folder's files."""
    folder: Path | None = None

    @property
    def task(self) -> str:
        """The one task that it was trained for; empty for a general model."""
        return next((task for task, name in TASK_MODELS.items() if name == self.name and not self.folder), "")

    @property
    def identity(self) -> list[str]:
        return ["folder" if self.folder else self.name, self.revision, "whole" if self.task else QUANTISATION]

    @property
    def version(self) -> str:
        return "@".join(self.identity[:2])


def source_of(model: str) -> Source:
    folder = Path(model).expanduser() if model.startswith("~/") else Path(model)
    if model and (model.startswith((".", "~")) or folder.is_absolute() or folder.is_dir()):
        files = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in model_files(folder)]
        return Source(model, digest(files), folder.resolve())
    name, _, revision = (model or DEFAULT_MODEL).partition("@")
    return Source(name, revision or PINNED_REVISIONS.get(name, "main"))


def is_model_file(name: str) -> bool:
    return "/" not in name and any(fnmatch(name, pattern) for pattern in _MODEL_FILES)


def model_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if is_model_file(path.name) and path.is_file())


def lacking(names: list[str]) -> str:
    """What the runtime needs and these files do not hold; empty if nothing."""
    needed = ("model*.safetensors", "config.json", "tokenizer.json")
    return ", ".join(pattern for pattern in needed if not any(fnmatch(name, pattern) for name in names))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
