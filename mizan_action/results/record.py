"""One stored result. Its JSON, with the original Mizan's key names, is both what is kept and what is printed."""

import base64
import hashlib
import logging
import platform
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_pascal
from ulid import ULID

from mizan_action.cases.values import as_text
from mizan_action.judges.media import Media
from mizan_action.records.members import MemberRules
from mizan_action.support import limits
from mizan_action.support.build import current_build
from mizan_action.support.settings import Settings

log = logging.getLogger("mizan")

SINGLE, SET_RUN = "single", "set-run"
"""The kinds of result: one evaluation, and a member's mean in `mizan run`."""
RETENTIONS = ("hybrid", "inline", "reference")


def _key(name: str) -> str:
    return re.sub(r"(Id|Uri|Ns)$", lambda initials: initials[0].upper(), to_pascal(name))


class Part(BaseModel):
    """A field that is None is left out. Unknown keys are ignored, so an older release reads a newer one's results."""

    model_config = ConfigDict(alias_generator=_key, validate_by_name=True, defer_build=True)

    def document(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_none=True)


class Release(Part):
    version: str
    commit: str
    date: str


@cache
def _this_release() -> Release:
    return Release(**current_build()._asdict())


class Invocation(Part):
    command: str
    project_id: str = ""
    location: str = ""
    host_label: str = ""
    actor: str = ""


class TemplateRef(Part):
    id: str
    version: str
    content_hash: str
    kind: str
    source: str = ""


class AutoraterRef(Part):
    model: str = ""
    """Empty for a template that needs no judge."""
    sampling_count: int = 0
    flip_enabled: bool = False
    effective_host: str = ""
    location: str = ""
    model_source: str = ""


class RubricRef(Part):
    method: str
    generator_model: str | None = None
    recipe: str | None = None
    origins: list[str] | None = None
    scale_min: float | None = None
    scale_max: float | None = None
    detail_mode: bool = False


class StoredInput(Part):
    field: str
    modality: str
    content_hash: str
    """The SHA-256 of the text, or of a media file's path or URI."""
    mode: str
    inline: str | None = None
    """The text, or a media file in base64."""
    uri: str | None = None
    mime_type: str | None = None
    file_hash: str | None = None
    """The SHA-256 of a local media file's bytes."""


class TokenUsage(Part):
    prompt_tokens: int
    candidates_tokens: int
    total_tokens: int

    @property
    def thoughts_tokens(self) -> int:
        return self.total_tokens - self.prompt_tokens - self.candidates_tokens


class Outcome(Part):
    """A judgement in the original Mizan's terms. The score is the judge's own, not turned by `better: low`."""

    score: float | None = None
    passed: bool | None = None
    selection: str | None = None
    pairwise_choice: str | None = None
    explanation: str | None = None
    raw_output: str = Field(default="", exclude=True)
    custom_output: dict[str, Any] | None = None
    rubric_detail: bool | None = None
    warnings: list[str] | None = None
    duration_ns: int = 0
    token_usage: TokenUsage | None = None

    @property
    def criteria(self) -> list[dict[str, Any]]:
        """The criteria of --rubric-detail, each with its group, criterion, score and rationale."""
        return list((self.custom_output or {}).get("per_criterion", ())) if self.rubric_detail else []


def timestamp(moment: datetime) -> str:
    """The time in UTC, as text of a fixed width, so that sorting the texts sorts the times."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


class Result(Part):
    run_id: str = Field(default_factory=lambda: str(ULID()))
    run_at: str = Field(default_factory=lambda: timestamp(datetime.now(UTC)))
    run_kind: str = SINGLE
    mizan: Release = Field(default_factory=_this_release)
    invocation: Invocation
    template: TemplateRef
    autorater: AutoraterRef = Field(default_factory=AutoraterRef)
    rubric: RubricRef | None = None
    inputs: list[StoredInput] = []
    outcome: Outcome


def invocation_of(command: str, settings: Settings, *, host_label: bool = True) -> Invocation:
    host = platform.node() if host_label else ""
    return Invocation(command=command, host_label=host, actor=settings["author-name"])


def template_ref(member: MemberRules, source: str = "") -> TemplateRef:
    return TemplateRef(
        id=member.metric, version=member.version, content_hash=member.hash, kind=member.kind, source=source
    )


def stored_inputs(fields: Mapping[str, Any], retention: str) -> list[StoredInput]:
    if retention not in RETENTIONS:
        log.warning("results-retention '%s' is none of %s, so it acts as hybrid", retention, ", ".join(RETENTIONS))
    return [
        _stored_media(name, value, inline=retention == "inline")
        if isinstance(value, Media)
        else _stored_text(name, as_text(value), inline=retention != "reference")
        for name, value in sorted(fields.items())
    ]


def _stored_text(name: str, text: str, *, inline: bool) -> StoredInput:
    mode, kept = ("inline", text) if inline else ("reference", None)
    return StoredInput(field=name, modality="text", content_hash=_hash(text), mode=mode, inline=kept)


def _stored_media(name: str, media: Media, *, inline: bool) -> StoredInput:
    kept = None
    if inline and media.path and media.size <= limits.INLINE_MEDIA_BYTES:
        kept = base64.b64encode(media.path.read_bytes()).decode()
    return StoredInput(
        field=name,
        modality=media.kind,
        content_hash=_hash(media.shown_as),
        mode="reference" if kept is None else "inline",
        inline=kept,
        uri=media.shown_as,
        mime_type=media.mime_type,
        file_hash=media.digest if media.path else None,
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
