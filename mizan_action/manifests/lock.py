"""mizan.lock: the commit and the templates that each import stands for."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError

from mizan_action.manifests.base import Model
from mizan_action.manifests.content_hash import content_hash
from mizan_action.manifests.loader import Loaded
from mizan_action.manifests.template import MetricTemplate
from mizan_action.manifests.text_files import open_text
from mizan_action.manifests.writer import dump_yaml
from mizan_action.manifests.yaml_reader import read_yaml
from mizan_action.support.findings import Place, Unreadable

LOCK_FILE = "mizan.lock"
RELOCK = "Run 'mizan lock' and commit mizan.lock."
_HEADING = "# Written by 'mizan lock' from the imports in mizan.yaml. Commit it, and do not edit it.\n"


class Fingerprint(Model):
    """Equal for templates that say the same. The hash alone cannot tell an absent flip from a false one."""

    content_hash: str
    flip_enabled: bool = True

    @classmethod
    def of(cls, template: MetricTemplate) -> Self:
        return cls.model_validate({"contentHash": content_hash(template), "flipEnabled": template.spec.flips})


class Pin(Model):
    source: str
    """The URL in full, without credentials."""
    ref: str = ""
    commit: str = Field(pattern=r"^[0-9a-f]{40}$")
    templates: dict[str, Fingerprint]


class Lock(Model):
    format: Literal[1]
    imports: list[Pin]


def lock_yaml(lock: Lock) -> str:
    return _HEADING + dump_yaml(lock.model_dump(by_alias=True, exclude_defaults=True))


def read_lock(path: Path) -> Loaded[Lock]:
    """Raises `Unreadable`."""
    data = None
    try:
        with open_text(path, LOCK_FILE) as stream:
            data, _ = read_yaml(stream.read(), LOCK_FILE)
        return Loaded(Lock.model_validate(data), path, LOCK_FILE, data)
    except Unreadable as unreadable:
        place, reason = Place(LOCK_FILE, unreadable.finding.line), unreadable.finding.message
    except ValidationError:
        place, reason = Place(LOCK_FILE), "It is not as 'mizan lock' writes it."
    if isinstance(data, dict) and isinstance(version := data.get("format"), int) and version > 1:
        message = f"The lock is in format {version}, from a newer release."
        raise Unreadable(place.error("lock-invalid", message, "Upgrade mizan-action, or run 'mizan lock' again."))
    raise Unreadable(place.error("lock-invalid", f"The lock cannot be read. {reason}", RELOCK))
