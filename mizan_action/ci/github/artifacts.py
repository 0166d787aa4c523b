"""Reading a run record from another run's artifact. Whoever opened the pull request chose every byte of it."""

import io
import zipfile
import zlib
from urllib.parse import quote

from pydantic import ValidationError

from mizan_action.ci.github.api import BODY_BYTES, Api
from mizan_action.ci.github.payloads import ArtifactList, parsed
from mizan_action.records.folder import RECORD_FILE
from mizan_action.records.run import RunRecord
from mizan_action.support import limits
from mizan_action.support.errors import MizanError

RECORD_BYTES = 8 * limits.MIB


class BadArtifact(MizanError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The run's artifact {fault}, so no scorecard was posted.")


def artifact_name(key: str) -> str:
    return f"mizan-run-{quote(key, safe='')}" if key else "mizan-run"


def uploaded_record(api: Api, run_id: int, key: str) -> RunRecord | None:
    """The record that a run uploaded. None if it uploaded nothing, or was stopped before it had a record."""
    name = artifact_name(key)
    listed = parsed(ArtifactList, api.get(f"actions/runs/{run_id}/artifacts", name=name, per_page=100)).artifacts
    if not (attempts := [item for item in listed if item.name == name and not item.expired]):
        return None
    latest = max(attempts, key=lambda item: item.id)
    if latest.size_in_bytes > BODY_BYTES:
        raise BadArtifact(f"is larger than {BODY_BYTES // limits.MIB} MiB")
    if (content := _record_bytes(api.download(f"actions/artifacts/{latest.id}/zip"))) is None:
        return None
    try:
        # The published run schema is generated from this model; strict mode accepts no more than it does.
        return RunRecord.model_validate_json(content, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]["type"]
        raise BadArtifact(f"has a {RECORD_FILE} that does not match the run schema ({fault})") from None


def _record_bytes(archive: bytes) -> bytes | None:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            # zipfile bounds what it inflates at a time for these two methods only.
            if files.getinfo(RECORD_FILE).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BadArtifact("is compressed in a way that upload-artifact does not use")
            with files.open(RECORD_FILE) as stream:
                content = stream.read(RECORD_BYTES + 1)
    except KeyError:
        return None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise BadArtifact("is not a readable zip file") from None
    if len(content) > RECORD_BYTES:
        raise BadArtifact(f"has a {RECORD_FILE} larger than {RECORD_BYTES // limits.MIB} MiB")
    return content
