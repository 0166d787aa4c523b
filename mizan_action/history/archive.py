"""Stores runs as files on the branch, named <series>/<year-month>/<id>.<part>."""

import gzip
import hashlib
import logging
import re
import zlib
from collections.abc import Iterable
from io import BytesIO
from typing import NamedTuple, TypeVar

from pydantic import ValidationError

from mizan_action.history.branch import BRANCH, Branch
from mizan_action.history.past_runs import RUN_ID, PastCases, PastRun, PastTexts, RunKind, Series
from mizan_action.records.judgement import Record
from mizan_action.support import limits

_PATH = re.compile(rf"(?P<series>[a-z0-9-]+)/\d{{4}}-\d\d/(?P<id>{RUN_ID})\.(?P<part>[a-z]+)\.json(\.gz)?")
_LARGEST_PART = 512 * limits.MIB

Part = TypeVar("Part", bound=Record)

log = logging.getLogger("mizan")


class Snapshot(NamedTuple):
    run: PastRun
    cases: PastCases
    texts: PastTexts | None = None


def folder_of(series: Series) -> str:
    if series == Series():
        return "default"
    words = re.findall("[a-z0-9]+", f"{series.path} {series.key}".lower())
    digest = hashlib.sha256(f"{series.path}\0{series.key}".encode(errors="replace")).hexdigest()
    return "-".join([*(word[:20] for word in words[:4]), digest[:8]])


def files_of(snapshot: Snapshot) -> dict[str, bytes]:
    run = snapshot.run
    stem = f"{folder_of(run.series)}/{run.started_at[:7]}/{run.id}"
    files = {f"{stem}.{run.kind}.json": _json(run) + b"\n"}
    for name, part in (("cases", snapshot.cases), ("texts", snapshot.texts)):
        if part:
            files[f"{stem}.{name}.json.gz"] = gzip.compress(_json(part), mtime=0)
    return files


class Archive:
    """Finds runs by their files' names, and reads only those that are asked for. What cannot be read is skipped."""

    def __init__(self, branch: Branch, series: Series | None = None) -> None:
        self._branch = branch
        self._files: dict[tuple[str, str], tuple[str, str]] = {}
        """By run id and part, the path and the content's id."""
        self._runs: dict[str, dict[str, str]] = {}
        """By the series' folder, the kind of each run."""
        for path, content in branch.files(*([folder_of(series)] if series else [])).items():
            if found := _PATH.fullmatch(path):
                is_run = found["part"] in ("night", "push")
                self._files[found["id"], "run" if is_run else found["part"]] = path, content
                if is_run:
                    self._runs.setdefault(found["series"], {})[found["id"]] = found["part"]

    def ids(self, kind: RunKind | None = None) -> list[list[str]]:
        """The run ids of each series, oldest first."""
        every = (self._runs[folder] for folder in sorted(self._runs, key=lambda folder: (folder != "default", folder)))
        return [sorted(run for run, found in kinds.items() if kind in (None, found)) for kinds in every]

    def runs(self, ids: Iterable[str]) -> dict[str, PastRun]:
        return {name: run.model_copy(update={"id": name}) for name, run in self._read(ids, "run", PastRun).items()}

    def cases(self, ids: Iterable[str]) -> dict[str, PastCases]:
        return self._read(ids, "cases", PastCases)

    def texts(self, ids: Iterable[str]) -> dict[str, PastTexts]:
        return self._read(ids, "texts", PastTexts)

    def _read(self, ids: Iterable[str], part: str, model: type[Part]) -> dict[str, Part]:
        wanted = {run: self._files[run, part] for run in ids if (run, part) in self._files}
        contents, parts = self._branch.read([content for _, content in wanted.values()]), {}
        for (run, (path, _)), content in zip(wanted.items(), contents, strict=True):
            try:
                whole = gzip.GzipFile(fileobj=BytesIO(content)).read(_LARGEST_PART) if path.endswith(".gz") else content
                parts[run] = model.model_validate_json(whole)
            except (ValidationError, OSError, EOFError, zlib.error) as error:
                log.warning("Skipped %s:%s, which %s.", BRANCH, path, _fault(error), extra={"once": True})
        return parts


def _fault(error: Exception) -> str:
    is_newer = isinstance(error, ValidationError) and any(fault["loc"] == ("format",) for fault in error.errors())
    return "a newer release wrote. Upgrade mizan-action to read it" if is_newer else "is damaged"


def _json(part: Record) -> bytes:
    return part.model_dump_json(exclude_none=True).encode()
