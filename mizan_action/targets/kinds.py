"""The table of kinds of target. The loader, validation, the runner and the JSON Schema all learn the kinds here."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from pydantic import create_model

from mizan_action.manifests.base import Model
from mizan_action.manifests.structure import keys_of
from mizan_action.manifests.target import TargetSpec
from mizan_action.support.findings import Finding
from mizan_action.targets.base import TargetKind
from mizan_action.targets.command import Command
from mizan_action.targets.endpoint import EndpointKeys
from mizan_action.targets.http import HttpTarget
from mizan_action.targets.model import ModelTarget
from mizan_action.targets.python import PythonFunction
from mizan_action.targets.serve import Server
from mizan_action.targets.worker import CommandWorker
from mizan_action.validation.checked_set import CheckedSet

# Keep the order: it is that of the keys, which are hashed in order.
KINDS: list[type[TargetKind]] = [
    Command,
    ModelTarget,
    HttpTarget,
    PythonFunction,
    CommandWorker,
    Server,
]


@cache
def spec_model() -> type[Model]:
    """The model of a target block, with the keys of every kind."""
    bases: tuple[type[Model], ...] = (TargetSpec, *(kind.added_keys for kind in reversed(KINDS)))
    summary = f"What produces the answers: one of {_choices()}."
    # It has no source, so it must not pass for a class of ours when descriptions are read for the JSON Schema.
    return create_model("TargetSpec", __base__=bases, __doc__=summary, __module__="pydantic")


def kind_of(spec: TargetSpec) -> type[TargetKind]:
    """The kind that a block chooses. A base is not validated, so its block may choose none or several."""
    return (_chosen(spec) or KINDS[:1])[-1]


def kind_faults(checked: CheckedSet, spec: TargetSpec) -> Iterator[Finding]:
    """Checks that the block chooses one kind, and then each kind's own rules."""
    keys = [kind.key for kind in _chosen(spec)]
    if len(keys) != 1 and checked.is_sound("target"):
        message = f"A target is one of {_choices()}, but this has {' and '.join(keys) or 'none'}."
        yield checked.at("target", kind_of(spec).key).error("target", message, "Give exactly one.")
    for kind in _not_replaced(spec):
        yield from kind.faults(checked, spec, has_kind=bool(keys))


def displaced_keys(target: Mapping[str, Any], variant: Mapping[str, Any]) -> set[str]:
    """The keys of a target block that do not carry over to this variant of it, both as they were written."""
    keys = {key for kind in KINDS if any(map(variant.get, kind.alternatives)) for key in kind.alternatives}
    named, former = ({kind.replaces or kind.key for kind in KINDS if each.get(kind.key)} for each in (variant, target))
    if named <= former:
        return keys
    kept = [kind for kind in KINDS if (kind.replaces or kind.key) in named]
    keys |= {key for kind in KINDS if kind not in kept for key in keys_of(kind.added_keys)}
    if not any(kind.runs_code for kind in kept):
        keys |= {"watch", "env", "setup"}
    return keys - keys_of(EndpointKeys).keys() if any(kind.posts for kind in kept) else keys


def _not_replaced(spec: TargetSpec) -> list[type[TargetKind]]:
    replaced = {kind.replaces for kind in KINDS if getattr(spec, kind.key)}
    return [kind for kind in KINDS if kind.key not in replaced]


def _chosen(spec: TargetSpec) -> list[type[TargetKind]]:
    return [kind for kind in _not_replaced(spec) if getattr(spec, kind.key)]


def _choices() -> str:
    *others, last = (kind.key for kind in KINDS if not kind.replaces)
    return f"{', '.join(others)} and {last}"
