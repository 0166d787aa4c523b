"""What each key of a manifest declares about itself: whether it is hashed, and whether a change loosens the gate.

A key that declares neither fails a test, so a new one cannot weaken the gate or the cache unnoticed.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic.fields import FieldInfo

E = TypeVar("E", bound=Enum)


class Hashed(Enum):
    """A template's hashed keys make its content hash, and a target's are part of the cache key of its answers."""

    YES = auto()
    NO = auto()


class Loosens(Enum):
    """When a change to the key is listed as a loosening. A key that is taken away counts as lowered and as raised."""

    NEVER = auto()
    IF_LOWERED = auto()
    IF_RAISED = auto()
    IF_CHANGED = auto()
    BY_RULE = auto()
    """The values alone do not tell, so `runner/loosening.py` has a rule for it."""


def declared(field: FieldInfo, what: type[E]) -> E | None:
    return next((each for each in field.metadata if isinstance(each, what)), None)


def hashed_keys(model: type[BaseModel]) -> set[str]:
    return {name for name, field in model.model_fields.items() if declared(field, Hashed) is Hashed.YES}


def looser_keys(before: BaseModel, after: BaseModel) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    """Each key that has been loosened, by its path as it is spelt in files, with its old and its new value."""
    for name, field in type(after).model_fields.items():
        key, loosens = field.alias or name, declared(field, Loosens)
        old, new = getattr(before, name), getattr(after, name)
        if loosens is None and isinstance(old, BaseModel) and isinstance(new, BaseModel):
            yield from (((key, *path), was, now) for path, was, now in looser_keys(old, new))
        elif old != new and _is_looser(loosens, old, new):
            yield (key,), old, new


def _is_looser(loosens: Loosens | None, old: Any, new: Any) -> bool:
    if loosens in (Loosens.IF_LOWERED, Loosens.IF_RAISED):
        return old is not None and (new is None or (new < old if loosens is Loosens.IF_LOWERED else new > old))
    return loosens is Loosens.IF_CHANGED
