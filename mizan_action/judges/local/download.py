"""Fetching a model's files into the Hugging Face cache, with the size said first."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import tqdm

from mizan_action.judges.local.failures import reason, require_room, size_text
from mizan_action.judges.local.memory import require_memory
from mizan_action.judges.local.source import Source, is_model_file, lacking
from mizan_action.judges.protocol import Unusable

log = logging.getLogger("mizan")


def download(source: Source) -> Path:
    """The folder that holds the model's files."""
    try:
        return _download(source)
    except Unusable:
        raise
    except Exception as error:  # The hub's client lets through the errors of whichever transport it uses.
        raise Unusable(f"Cannot download {source.name}: {reason(error)}. {_fix(error)}") from None


def _download(source: Source) -> Path:
    info = hub.model_info(source.name, revision=source.revision, files_metadata=True, timeout=30)
    sizes = {file.rfilename: file.size for file in info.siblings or () if is_model_file(file.rfilename)}
    if not source.task and (missing := lacking(list(sizes))):
        raise Unusable(f"{source.name} has no {missing}. Name a chat model whose weights are safetensors.")
    absent = [name for name in sizes if not hub.try_to_load_from_cache(source.name, name, revision=info.sha)]
    known = {name: size or _size_of(source.name, name, info.sha) for name, size in sizes.items()}
    total = sum(known[name] for name in absent)
    _require_all(
        partial(require_memory, source, sum(known.values())),
        partial(require_room, Path(constants.HF_HUB_CACHE), total, "HF_HOME"),
    )
    if absent:
        log.info("Downloading %s (%s, once) into %s", source.name, size_text(total), constants.HF_HUB_CACHE)
    # One by one: the client's own pool of threads would keep the process alive after Ctrl-C.
    progress = _progress_lines(total)
    paths = [hub.hf_hub_download(source.name, name, revision=info.sha, tqdm_class=progress) for name in sizes]
    return Path(paths[0]).parent


def _require_all(*checks: Callable[[], None]) -> None:
    """Name everything that is lacking at once, so that nobody frees a disk for a model that cannot run."""
    lacks = []
    for check in checks:
        try:
            check()
        except Unusable as lack:
            lacks.append(str(lack))
    if lacks:
        raise Unusable(" ".join(lacks))


def _size_of(model: str, file: str, revision: str | None) -> int:
    """For a mirror whose list of files has no sizes."""
    return hub.get_hf_file_metadata(hub.hf_hub_url(model, file, revision=revision), timeout=30).size or 0


def _progress_lines(total: int) -> Any:
    """A bar that logs a line for each tenth, which reads as well in a CI log as in a terminal."""
    done = 0

    class Lines(tqdm):
        def __init__(self, *_: Any, initial: int = 0, **options: Any) -> None:
            super().__init__(total=options.get("total"), disable=True)  # type: ignore[no-untyped-call]
            self.update(initial)

        def update(self, n: int = 1) -> None:
            nonlocal done
            before, done = done, min(done + n, total)
            if total and 10 * done // total > 10 * before // total:
                log.info("Downloaded %s of %s (%d%%)", size_text(done), size_text(total), 100 * done // total)

    return Lines


def _fix(error: Exception) -> str:
    if isinstance(error, errors.GatedRepoError):
        return "Accept the model's terms on the hub, and set HF_TOKEN."
    if isinstance(error, errors.RepositoryNotFoundError | errors.RevisionNotFoundError | errors.HFValidationError):
        return "Check the name: local:OWNER/MODEL[@REVISION], or local:./FOLDER. A private model needs HF_TOKEN."
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "Or name a folder that holds the model, as local:./FOLDER."
    return (
        f"Check the connection to the hub (HF_ENDPOINT) and that {constants.HF_HUB_CACHE} (HF_HOME) can be written, "
        "then run again. Or name a folder that holds the model, as local:./FOLDER."
    )
