"""The images, audio and video that the HTML report carries."""

import base64
from collections.abc import Iterable, Iterator
from pathlib import Path

from mizan_action.judges.media import mime_type_of
from mizan_action.manifests.text_files import resolve_inside
from mizan_action.support.errors import MizanError
from mizan_action.support.findings import Place
from mizan_action.support.limits import MIB

FILE_BYTES = 4 * MIB
TOTAL_BYTES = 16 * MIB


def embedded_media(locations: Iterable[str], root: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each location with its data URL, or with why it has none. One file is in memory at a time."""
    root, room = root.resolve(), TOTAL_BYTES
    for location in dict.fromkeys(locations):
        if location.startswith("gs://"):
            yield location, {"absent": "in Cloud Storage"}
            continue
        try:
            path = resolve_inside(root, root, location, Place(location))
            # The type is the file's own, so that a journal cannot pass off another kind of file as media.
            mime_type, size = mime_type_of(path), path.stat().st_size
            content = path.read_bytes() if size <= min(room, FILE_BYTES) else None
        except (MizanError, OSError):
            yield location, {"absent": "not a media file of this repository"}
            continue
        if content is None:
            why = "too large to embed" if size > FILE_BYTES else "past the report's room for media"
            yield location, {"absent": why}
        else:
            room -= size
            yield location, {"url": f"data:{mime_type};base64,{base64.b64encode(content).decode()}"}
