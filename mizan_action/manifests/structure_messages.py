"""Wording each fault of structure as a plain message with a fix."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, get_args, get_origin

from mizan_action.manifests.base import Model
from mizan_action.manifests.structure import Fault, branches, is_model, key_paths, keys_of
from mizan_action.manifests.yaml_values import KeyPath
from mizan_action.support.findings import did_you_mean
from mizan_action.support.text import one_line

_TYPE_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "true or false", list: "a list"}


class Wording(NamedTuple):
    rule: str
    message: str
    fix: str
    meant: KeyPath = ()
    """For an unknown key: the key that it was probably meant to be."""


def describe(fault: Fault, model: type[Model]) -> Wording:
    name, kind, value = dotted(fault.path), fault.error["type"], fault.error["input"]
    if kind == "extra_forbidden":
        return _unknown_key(fault, model)
    if kind == "missing":
        return Wording("missing-key", f"{name} is missing.", f"Add '{fault.path[-1]}': {_wanted(fault.expected)}.")
    if kind == "literal_error":
        fix = did_you_mean(_shown(value), _options(fault.expected), f"Use {_wanted(fault.expected)}.")
        return Wording("bad-value", f"{name} cannot be {_found(value)}.", fix)
    if kind.endswith("_type"):
        message = f"{name} must be {_wanted(fault.expected)}, but is {_found(value)}."
        return Wording("wrong-type", message, _type_fix(fault))
    reason = fault.error["msg"].removeprefix("Value error, ").replace(" after validation", "")
    reason = reason.split(" ", 1)[1] if reason.startswith(("Input ", "String ", "List ")) else f"is wrong: {reason}"
    return Wording("limit" if kind.endswith("too_long") else "bad-value", f"{name} {reason}.", "Change it to fit.")


def dotted(path: KeyPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:] or "The manifest"


def _unknown_key(fault: Fault, model: type[Model]) -> Wording:
    holder, typed = fault.path[:-1], _shown(fault.path[-1])
    message = f"'{typed}' is not a key of {dotted(holder) if holder else 'this manifest'}."
    known = list(keys_of(fault.parent))
    homes = [path for path in key_paths(model) if path[-1] == typed]
    containing = [key for key in known if len(typed) > 3 and typed.casefold() in key.casefold()]
    hint = did_you_mean(typed, known)
    meant = next((key for key in known if f"'{key}'" in hint), containing[0] if len(containing) == 1 else "")
    if meant:
        return Wording("unknown-key", message, f"Did you mean '{meant}'?", (*holder, meant))
    if homes:
        places = " or ".join(dotted(path[:-1]).replace("[0]", "[]") if path[1:] else "no other key" for path in homes)
        return Wording("unknown-key", message, f"It belongs under {places}.", homes[0] if len(homes) == 1 else ())
    return Wording("unknown-key", message, f"Remove it. The keys here are: {', '.join(known)}.")


def _type_fix(fault: Fault) -> str:
    value, allowed = fault.error["input"], branches(fault.expected)
    if str in allowed and isinstance(value, int | float):
        return 'Write three numbers, such as "1.0.0".' if fault.path[-1] == "version" else "Put it in quotes."
    if str in allowed and isinstance(value, dict):
        return "Put text that holds ': ' in quotes, or write it as a '|' block."
    if bool in allowed:
        return "Write true or false, without quotes: yes, no, on and off are text."
    if int in allowed or float in allowed:
        return "Write the number without quotes or a unit, and with a point for decimals."
    if any(get_origin(branch) is list for branch in allowed):
        return "Write [a, b], or one item a line, each after '- '."
    if is_model(allowed[0]):
        return f"Write 'key: value' lines, indented alike. The keys here are: {', '.join(keys_of(allowed[0]))}."
    return f"Write {_wanted(fault.expected)}."


def _options(annotation: Any) -> list[str]:
    literals = (branch for branch in branches(annotation) if get_origin(branch) is Literal)
    return [option for literal in literals for option in get_args(literal) if option]


def _wanted(annotation: Any) -> str:
    names = (_TYPE_NAMES.get(get_origin(branch) or branch, "a mapping") for branch in branches(annotation))
    return _either(_options(annotation) or dict.fromkeys(names))


def _either(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


def _found(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if isinstance(value, bool):
        return str(value).lower()
    return "empty" if value is None else f"'{_shown(value)}'" if isinstance(value, str) else f"the number {value}"


def _shown(value: Any) -> str:
    return str(value) if len(str(value)) <= 80 else one_line(str(value), 80)
