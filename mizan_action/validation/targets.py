"""Rules on an eval set's target block."""

import re
from collections.abc import Iterator

from mizan_action.cases.reader import target_placeholders
from mizan_action.manifests.target import TargetSpec
from mizan_action.manifests.text_files import matches
from mizan_action.support.findings import Finding, Unreadable, did_you_mean
from mizan_action.validation.checked_set import CheckedSet
from mizan_action.validation.names import judge_faults

_URL_VARIABLE = re.compile(r"MIZAN_TARGET_[A-Za-z0-9_]+")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_JOB_SECRET = re.compile(r"GITHUB_TOKEN|GH_TOKEN|ACTIONS_.*", re.IGNORECASE)


def target_keys(checked: CheckedSet) -> Iterator[Finding]:
    if target := checked.spec.target:
        for key, message, fix in _key_faults(target):
            yield checked.at("target", key).error("target", message, fix)
        yield from judge_faults(target.model, checked.at("target", "model"))


def _key_faults(target: TargetSpec) -> Iterator[tuple[str, str, str]]:
    ways = [key for key in ("command", "model", "http") if getattr(target, key)]
    if len(ways) != 1:
        message = f"A target is one of command, model and http, but this has {' and '.join(ways) or 'none'}."
        yield ways[-1] if ways else "command", message, "Give exactly one."
    if target.command and not target.command[0].strip():
        yield "command", "The command names no program.", "Write it as in [python, bot.py]."
    if target.model and not target.prompt:
        yield "model", "A model target needs a prompt.", "Name the prompt's file in 'prompt'."
    if target.prompt and ways and not target.model:
        yield "prompt", "Only a model target has a prompt.", "Remove it, or list the file under 'watch'."
    if target.base_http and not target.http:
        yield "baseHttp", "Only an http target has baseHttp.", "Remove it."
    if not target.outputs or not all(map(str.strip, target.outputs)):
        yield "output", "The target's output needs a name.", "Name the column that it fills, such as response."


def unsplit_commands(checked: CheckedSet) -> Iterator[Finding]:
    for key in ("command", "setup"):
        program = (getattr(checked.spec.target, key, None) or [""])[0].strip()
        # A path may hold a space.
        if " " in program and "/" not in program.split()[0]:
            message = f"'{program}' is taken as one program's name, since no shell splits it."
            fix = "Put a comma between the program and each argument, as in [python, bot.py]."
            yield checked.at("target", key).warning("target", message, fix)


def target_variables(checked: CheckedSet) -> Iterator[Finding]:
    if not (target := checked.spec.target):
        return
    # These values are never repeated in a message, since a URL or NAME=value may hold a secret.
    for key, name in (("http", target.http), ("baseHttp", target.base_http)):
        if name and not _URL_VARIABLE.fullmatch(name):
            fix = "Put the URL in a variable such as MIZAN_TARGET_URL, and write that name here."
            yield checked.at("target", key).error("target-variable", f"{key} must name a MIZAN_TARGET_* variable.", fix)
    for index, name in enumerate(target.env):
        place = checked.at("target", "env", index)
        if not _VARIABLE.fullmatch(name):
            yield place.error("target-variable", "env lists only the names of variables.", "Set values in the job.")
        elif _JOB_SECRET.fullmatch(name):
            message = f"{name} belongs to the job, and is never passed to a target."
            yield place.error("target-variable", message, "Give the target a token of its own, under another name.")


def target_watch(checked: CheckedSet) -> Iterator[Finding]:
    root, target = checked.repository.root, checked.spec.target
    for index, pattern in enumerate((target and target.watch) or []):
        place = checked.at("target", "watch", index)
        try:
            if not any(matches(root, root, pattern, place)):
                fix = "A target's paths start from the repository's root."
                yield place.error("empty-glob", f"'{pattern}' matches no file.", fix)
        except Unreadable as unreadable:
            yield unreadable.finding


def target_prompt(checked: CheckedSet) -> Iterator[Finding]:
    try:
        names = target_placeholders(checked.manifest, checked.repository.root)
    except Unreadable as unreadable:
        yield unreadable.finding
        return
    supplied = {"id", "tags", *checked.contents.counts.columns, *checked.spec.defaults}
    columns = checked.contents.columns
    supplied |= {name for key, name in columns.inputs.items() if key in supplied and key not in columns.meanings}
    for name in names:
        if checked.contents.whole and name not in supplied:
            message = f"No column or default supplies {{{{{name}}}}} in the target's prompt."
            fix = did_you_mean(name, supplied, f"Add a column '{name}'.")
            yield checked.at("target", "prompt").error("missing-column", message, fix)


def idle_repeats(checked: CheckedSet) -> Iterator[Finding]:
    if checked.spec.repeats > 1 and not checked.spec.target:
        message = "'repeats' has a target answer each case again, but this set stores its answers."
        fix = "To have the judge asked several times, set autorater.samplingCount in the template."
        yield checked.at("repeats").warning("no-effect", message, fix)


def unjudged_outputs(checked: CheckedSet) -> Iterator[Finding]:
    read = {column for member in checked.members.values() for names in member.columns.values() for column in names}
    target = checked.spec.target
    if target and checked.all_bound and read.isdisjoint(target.outputs):
        message = f"No member reads what the target fills: {', '.join(target.outputs)}."
        fix = f"Set 'output' to one of: {', '.join(sorted(read))}."
        yield checked.at("target", "output").warning("no-effect", message, fix)
