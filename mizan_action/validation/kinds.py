"""The rule that a template has the keys that its kind needs, and none that belong to other kinds."""

from collections.abc import Iterator

from mizan_action.metrics.base import Template
from mizan_action.metrics.kinds import KINDS, kind_of
from mizan_action.metrics.structured import PROMPT, PROMPT_EXTRAS
from mizan_action.support.findings import Finding


def keys_of_the_kind(template: Template) -> Iterator[Finding]:
    spec, kind = template.value.spec, kind_of(template.value)
    keys = [PROMPT, *PROMPT_EXTRAS, *(key for each in KINDS.values() for key in each.needs + each.allows)]
    for key in dict.fromkeys(keys):
        place, is_set = template.at("spec", key), spec.has(key)
        if key in kind.needs and not is_set and template.is_sound("spec", key):
            message = f"A template of kind {spec.kind} needs spec.{key}."
            yield place.error("no-prompt" if key == PROMPT else "kind-needs", message, f"Add '{key}' under spec.")
        elif is_set and key not in kind.needs + kind.allows:
            owners = [name for name, other in KINDS.items() if key in other.needs and key != PROMPT]
            fix = f"Remove it, or use kind {' or '.join(owners)}." if owners else "Remove it."
            yield place.error("kind-forbids", f"A template of kind {spec.kind} cannot have spec.{key}.", fix)
