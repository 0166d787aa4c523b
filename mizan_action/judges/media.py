"""Images, audio and video that a request refers to. Their bytes are read only while being sent."""

import hashlib
import io
import mimetypes
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from mizan_action.support.errors import MizanError

_USUAL_NAMES = {"audio/x-wav": "audio/wav", "audio/x-flac": "audio/flac", "video/x-m4v": "video/mp4"}
_USUAL_NAMES |= {"audio/x-aiff": "audio/aiff", "image/apng": "image/png", "video/3gp": "video/3gpp"}
_USUAL_EXTENSIONS = {"jpeg": "jpg", "mpga": "mp3", "mpeg": "mpg", "oga": "ogg"}
_LFS_POINTER = b"version https://git-lfs"


class MediaError(MizanError):
    """A file cannot be sent to a judge."""


@dataclass(frozen=True, slots=True)
class Media:
    name: str
    """The placeholder that it fills."""
    mime_type: str
    digest: str
    """A local file's SHA-256, or a gs:// object's URI, with its generation once that is pinned."""
    shown_as: str
    """A path from the repository's root, or the URI."""
    path: Path | None = None
    data: bytes | None = field(default=None, repr=False)
    """The bytes of a file that came inside a value, and so has no path."""

    @property
    def is_remote(self) -> bool:
        return self.path is None and self.data is None

    def open(self) -> BinaryIO:
        return self.path.open("rb") if self.path else io.BytesIO(self.data or b"")

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    @property
    def kind(self) -> str:
        return self.mime_type.partition("/")[0]

    @property
    def size(self) -> int:
        """In bytes; zero for a gs:// object, which is never sent inline."""
        return self.path.stat().st_size if self.path else len(self.data or b"")

    @property
    def extension(self) -> str:
        """The same for the same bytes, whatever the file is called."""
        import filetype

        known = (kind for kind in filetype.types if _USUAL_NAMES.get(kind.mime, kind.mime) == self.mime_type)
        return max((f".{kind.extension}" for kind in known), default=Path(self.shown_as).suffix.lower())

    def has_changed(self) -> bool:
        return self.path is not None and local_media(self.name, self.path, self.shown_as).digest != self.digest

    @property
    def label(self) -> str:
        return f'[{self.kind} "{self.name}"]:'

    @property
    def mention(self) -> str:
        """What stands in the prompt in the file's place."""
        return f'[attached {self.kind}: "{self.name}"]'

    def content(self) -> list[str]:
        return [self.name, self.mime_type, self.digest]


def local_media(name: str, path: Path, shown_as: str) -> Media:
    try:
        stat = path.stat()
        return Media(name, mime_type_of(path), _digest(path, stat.st_size, stat.st_mtime_ns), shown_as, path)
    except OSError as error:
        raise MediaError(f"Cannot read '{shown_as}': {error.strerror}.") from None


def inline_media(name: str, data: bytes, declared_type: str) -> Media:
    import filetype

    mime_type = _checked((filetype.guess_mime(data) or declared_type) if data else None, name)
    return Media(name, mime_type, hashlib.sha256(data).hexdigest(), name, data=data)


def remote_media(name: str, uri: str) -> Media:
    return Media(name, _checked(_by_extension(uri), uri), uri, uri)


def mime_type_of(path: Path) -> str:
    import filetype

    head = filetype.get_bytes(path)
    if head.startswith(_LFS_POINTER):
        raise MediaError(f"'{path.name}' is a Git LFS pointer. Run 'git lfs pull', or check out with 'lfs: true'.")
    return _checked(filetype.guess_mime(head) or _by_extension(path.name), path.name)


def _by_extension(name: str) -> str | None:
    """The system's own table comes last, because it differs between machines and the type is in the cache key."""
    import filetype

    extension = Path(name).suffix.lower().removeprefix(".")
    known = filetype.get_type(ext=_USUAL_EXTENSIONS.get(extension, extension))
    return known.mime if known else mimetypes.guess_type(f"file.{extension}")[0]


def _checked(mime_type: str | None, name: str) -> str:
    if not mime_type or not mime_type.startswith(("image/", "audio/", "video/")):
        raise MediaError(
            f"Cannot tell the MIME type of '{name}'. Use an image, audio or video format such as PNG, MP3 or MP4."
        )
    return _USUAL_NAMES.get(mime_type, mime_type)


@lru_cache(maxsize=4096)
def _digest(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
