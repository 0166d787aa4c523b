"""Images, audio and video that lie inside a value, as content parts or data URLs, taken out to be sent as media."""

import base64
import json
import re
from contextlib import suppress
from typing import Any

from mizan_action.cases.chats import text_of
from mizan_action.judges.media import Media, MediaError, inline_media

_BASE64 = r"[A-Za-z0-9+/_=\r\n-]+"
_DATA_URL = rf"data:(?:image|audio|video)/[\w.+-]+(?:;[\w-]+=[\w-]+)*;base64,{_BASE64}"
# How PNG, JPEG, GIF and WebP or WAV start in base 64.
_SIGNATURES = r"iVBORw0KGg|[/_]9j[/_][24-9]|R0lGOD[dl]|UklGR"
_ENCODED = re.compile(rf"{_DATA_URL}|(?:{_SIGNATURES}){_BASE64}")
_IN_MARKDOWN = re.compile(rf"(?<=\]\(){_DATA_URL}(?=\))")
_WORTH_PARSING = re.compile(rf'base64|image|audio|video|(inline|file)_?(data|id)|"({_SIGNATURES})', re.IGNORECASE)
_PAYLOAD_KEYS = ("data", "bytes", "base64")
_FIX = "Save it as a file, and name that in a media input: one that the template declares with its modality."


def with_media_apart(name: str, value: Any) -> tuple[Any, list[Media]]:
    """The value with a mention in the place of each file, and the files. Raises `MediaError`.

    A value with no media comes back as it is, so that its request keeps its place in the cache.
    """
    found = _MediaFinder(name)
    with suppress(RecursionError):
        rest = found.taken_from(_parsed(value))
        if found.media:
            return rest, found.media
    return value, []


def _parsed(value: Any) -> Any:
    """A table's cell and a target's answer hold their parts as text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")) and _WORTH_PARSING.search(value):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _is_media_part(part: dict[str, Any]) -> bool:
    match part:
        case (
            {"type": "image_url" | "input_image" | "output_image" | "video_url" | "audio_url"}
            | {"type": "input_audio" | "input_file"}
            | {"type": "file", "file": {"file_data": _} | {"file_id": _}}
            | {"type": "image", "source": {"type": _}}
            | {"type": "document", "source": {"type": "base64" | "file"}}
            | {"type": "image", "image": str()}
            | {"type": "image" | "audio" | "video" | "file" | "media", "data": str()}
            | {"type": "image" | "audio" | "video" | "file", "base64": str()}
            | {"type": "file", "mediaType": str()}
            | {"inlineData": {"data": _}}
            | {"inline_data": {"data": _}}
            | {"fileData": {"fileUri": _}}
            | {"file_data": {"file_uri": _}}
        ):
            return True
    kinds = [kind for kind in ("image", "audio", "video", "document") if isinstance(part.get(kind), dict)]
    return len(part) == len(kinds) == 1 and {"format", "source"} <= part[kinds[0]].keys()  # Bedrock


class _MediaFinder:
    def __init__(self, name: str) -> None:
        self.name = name
        self.media: list[Media] = []

    def taken_from(self, value: Any, in_part: bool = False) -> Any:
        before = len(self.media)
        if isinstance(value, str):
            if _ENCODED.fullmatch(value.strip()):
                return self.mention(value.strip())
            return _IN_MARKDOWN.sub(lambda url: self.mention(url[0]), value) if "](data:" in value else value
        if isinstance(value, list):
            items = [self.taken_from(item, in_part) for item in value]
            return (len(self.media) > before and text_of(items)) or items
        if not isinstance(value, dict):
            return value
        is_part = not in_part and _is_media_part(value)
        rest = {
            key: self.mention(item)
            if (in_part or is_part) and key in _PAYLOAD_KEYS and isinstance(item, str)
            else self.taken_from(item, in_part or is_part)
            for key, item in value.items()
        }
        if is_part and len(self.media) == before:
            raise MediaError(f"'{self.name}' has a media part that is a link or a document, which is not sent. {_FIX}")
        return self.media[-1].mention if is_part else rest

    def mention(self, encoded: str) -> str:
        header, _, data = encoded.rpartition(";base64,")
        try:
            content = base64.b64decode("".join(data.split()).rstrip("=") + "==", "-_")
            declared = header.removeprefix("data:").partition(";")[0]
            self.media.append(inline_media(f"{self.name}.{len(self.media) + 1}", content, declared))
        except (ValueError, MediaError):
            raise MediaError(f"'{self.name}' has a part that is no image, audio or video in base 64. {_FIX}") from None
        return self.media[-1].mention
