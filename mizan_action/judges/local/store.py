"""The folder of prepared models. Each is made once, is whole or absent, and needs nothing outside itself."""

import json
import logging
import re
import shutil
import subprocess
import tempfile
from datetime import date
from pathlib import Path

from filelock import FileLock, Timeout

from mizan_action.judges.local import children, parts
from mizan_action.judges.local.failures import reason, require_room
from mizan_action.judges.local.memory import require_memory
from mizan_action.judges.local.source import Source, digest, lacking, model_files
from mizan_action.judges.protocol import Unusable

log = logging.getLogger("mizan")

# Raise it with a runtime that cannot load what the last one wrote: models are then quantised afresh.
FORMAT = 1
_MOST_SIZE_AFTER_QUANTISING = 0.55
_TODAY = re.compile(r"""strftime_now\((["'])(.*?)\1\)""")
_FIXED_DAY = date(2025, 7, 1)


def prepared(source: Source, models: Path) -> Path:
    """The model's folder, after downloading it, and quantising a general one, if this is its first use."""
    label = re.sub(r"[^\w.-]", "-", source.folder.name if source.folder else source.name.rpartition("/")[2])
    folder = models.resolve() / f"{label[:80]}-v{FORMAT}-{digest(source.identity)}"
    try:
        if not folder.is_dir():
            _make_once(source, folder)
    except OSError as error:
        raise Unusable(
            f"Cannot keep the embedded model in {models}: {error.strerror}. "
            "Set MIZAN_MODEL_DIR to a folder that you can write to."
        ) from None
    return folder


def _make_once(source: Source, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another process that is preparing %s", source.name)
        lock.acquire()
    try:
        if not folder.is_dir():
            _make(source, folder)
    finally:
        lock.release()


def _make(source: Source, folder: Path) -> None:
    unfinished = f"{folder.name}.unfinished-"
    for left_by_a_kill in folder.parent.glob(f"{unfinished}*"):
        shutil.rmtree(left_by_a_kill, ignore_errors=True)
    weights = _weights(source)
    size = _size_of(weights)
    # The quantised parts lie beside first an unquantised one, and then the joined result.
    room = size * _MOST_SIZE_AFTER_QUANTISING + (parts.PART_BYTES if size > parts.PART_BYTES else 0)
    require_room(folder.parent, size if source.task else room, "MIZAN_MODEL_DIR")
    with tempfile.TemporaryDirectory(prefix=unfinished, dir=folder.parent, ignore_cleanup_errors=True) as staging:
        made = Path(staging) / "model"
        made.mkdir()
        if source.task:
            for path in model_files(weights):
                shutil.copyfile(path, made / path.name)
        else:
            log.info("Quantising %s (once, a minute or two) into %s", source.name, folder.parent)
            _quantise_in_parts(source, weights, made)
            _fix_the_date(made / "tokenizer_config.json")
        made.rename(folder)


def _size_of(weights: Path) -> int:
    return sum(path.stat().st_size for path in model_files(weights))


def _weights(source: Source) -> Path:
    if not source.folder:
        from mizan_action.judges.local.download import download

        return download(source)
    if not source.folder.is_dir():
        raise Unusable(f"There is no folder {source.folder}. Use local:./FOLDER, or local:OWNER/MODEL for the hub.")
    if missing := lacking([path.name for path in model_files(source.folder)]):
        raise Unusable(f"{source.folder} has no {missing}. Name the folder of a chat model in safetensors.")
    require_memory(source, _size_of(source.folder))
    return source.folder


def _quantise_in_parts(source: Source, weights: Path, destination: Path) -> None:
    try:
        made = {layers: destination.with_name(f"from-{layers.start}") for layers in parts.layers_of_parts(weights)}
        for layers, folder in made.items():
            folder.mkdir()
            with tempfile.TemporaryDirectory(dir=destination.parent) as part:
                parts.write_part(weights, layers, Path(part))
                _quantise(source, Path(part), folder)
    except (ValueError, KeyError) as error:
        raise Unusable(
            f"Cannot quantise {source.name}: {reason(error)}. Check that the files in {weights} are whole."
        ) from None
    if made:
        parts.join_parts(weights, made, destination)
    else:
        _quantise(source, weights, destination)


def _fix_the_date(tokenizer_config: Path) -> None:
    """A chat template that tells the model today's date would move verdicts from one day to the next."""
    config = json.loads(tokenizer_config.read_bytes()) if tokenizer_config.exists() else {}
    if isinstance(template := config.get("chat_template"), str) and _TODAY.search(template):
        config["chat_template"] = _TODAY.sub(lambda call: json.dumps(_FIXED_DAY.strftime(call[2])), template)
        tokenizer_config.write_text(json.dumps(config))


def _quantise(source: Source, weights: Path, destination: Path) -> None:
    child = children.start(
        "quantise", weights, destination, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace"
    )
    complaint = child.communicate()[1].strip().rpartition("\n")[2].rstrip(".")
    if child.returncode < 0:
        raise Unusable(
            f"Quantising {source.name} was ended by signal {-child.returncode}, most likely for lack of memory: "
            "free some, or copy MIZAN_MODEL_DIR from a larger machine."
        )
    if child.returncode:
        raise Unusable(
            f"Cannot quantise {source.name}: {complaint}. Check that the disk has room, that the files in "
            f"{weights} are whole, and that they are a text chat model that mistral.rs can load."
        )
