"""Rules on what each kind of template needs, and what it cannot have."""

import unicodedata
from collections.abc import Iterator

from mizan_action.manifests.template import Kind, TemplateSpec
from mizan_action.metrics.base import MetricError
from mizan_action.metrics.heuristic import value_placeholders
from mizan_action.metrics.kinds import metric_for
from mizan_action.support.findings import Finding, Place, did_you_mean
from mizan_action.validation.names import sentences
from mizan_action.validation.prompts import Template

_PROMPT = "metricPromptTemplate"
_PAIR = ("candidateFieldName", "baselineFieldName")
_OWN_KEYS = (*_PAIR, "rubricGroups", "responseSchema", "choices", "heuristic", "native")
_WORDS = (_PROMPT, "systemInstruction", "examples")
_MAX_CHOICES = 255

NEEDED: dict[Kind, tuple[str, ...]] = {
    "pointwise": (_PROMPT,),
    "pairwise": (_PROMPT, *_PAIR),
    "rubric": (_PROMPT, "rubricGroups"),
    "custom_schema": (_PROMPT, "responseSchema"),
    "boul": (_PROMPT,),
    "choice": (_PROMPT, "choices"),
    "score": (_PROMPT,),
    "heuristic": ("heuristic",),
    "computation": ("native",),
    "prebuilt": ("native",),
}
# Beside these, a kind is refused every key of _OWN_KEYS and _WORDS that it does not need.
_TOLERATED: dict[Kind, tuple[str, ...]] = {
    "pointwise": (*_WORDS, "heuristic"),
    "pairwise": (*_WORDS, "rubricGroups", "responseSchema", "heuristic"),
    "rubric": (*_WORDS, *_PAIR, "responseSchema", "heuristic"),
    "custom_schema": (*_WORDS, *_PAIR, "rubricGroups", "heuristic"),
    "boul": _WORDS,
    "choice": _WORDS,
    "score": (*_WORDS, "rubricGroups"),
    "heuristic": (_PROMPT, "systemInstruction", "choices"),
    "computation": (),
    "prebuilt": (),
}
_ATTRIBUTES = {field.alias: name for name, field in TemplateSpec.model_fields.items()}


def _is_set(spec: TemplateSpec, key: str) -> bool:
    value = getattr(spec, _ATTRIBUTES[key])
    return bool(value.strip() if isinstance(value, str) else value)


def keys_of_the_kind(template: Template) -> Iterator[Finding]:
    spec = template.value.spec
    for key in (*_WORDS, *_OWN_KEYS):
        place, is_set = template.at("spec", key), _is_set(spec, key)
        if key in NEEDED[spec.kind] and not is_set and template.is_sound("spec", key):
            message = f"A template of kind {spec.kind} needs spec.{key}."
            yield place.error("no-prompt" if key == _PROMPT else "kind-needs", message, f"Add '{key}' under spec.")
        elif is_set and key not in NEEDED[spec.kind] + _TOLERATED[spec.kind]:
            owners = [kind for kind, keys in NEEDED.items() if key in keys and key != _PROMPT]
            fix = f"Remove it, or use kind {' or '.join(owners)}." if owners else "Remove it."
            yield place.error("kind-forbids", f"A template of kind {spec.kind} cannot have spec.{key}.", fix)
    if spec.kind == "computation" and any(spec.autorater.model_dump().values()):
        message = "A template of kind computation calls no judge, so it cannot have spec.autorater."
        yield template.at("spec", "autorater").error("kind-forbids", message, "Remove it.")


def undeclared_input(template: Template, name: str, place: Place, what: str) -> Iterator[Finding]:
    declared = [item.name for item in template.value.spec.inputs]
    if name not in declared:
        fix = did_you_mean(name, declared, f"Add '- name: {name}' to spec.inputs.")
        yield place.error("undeclared-input", f"{what} is '{name}', which is not in spec.inputs.", fix)


def non_text_input(template: Template, name: str, place: Place) -> Iterator[Finding]:
    spec = template.value.spec
    if any(item.name == name and item.is_media for item in spec.inputs):
        message = f"A template of kind {spec.kind} reads only text, but '{name}' is media."
        yield place.error("text-only", message, "Use a text input, or a kind that asks a judge.")


def pair(template: Template) -> Iterator[Finding]:
    spec = template.value.spec
    names = (spec.candidate_field_name, spec.baseline_field_name)
    if spec.kind != "pairwise":
        return
    undeclared = [
        finding
        for key, name in zip(_PAIR, names, strict=True)
        if name
        for finding in undeclared_input(template, name, template.at("spec", key), key)
    ]
    yield from undeclared
    if all(names) and _is_set(spec, _PROMPT) and not undeclared:
        yield from _unusable(template, _PROMPT, "pairwise", "Name two different inputs, and put both in the prompt.")


def heuristic(template: Template) -> Iterator[Finding]:
    spec = template.value.spec
    if spec.kind == "heuristic" and spec.heuristic:
        place = template.at("spec", "heuristic", "target")
        yield from undeclared_input(template, spec.heuristic.target, place, "The heuristic's target")
        yield from non_text_input(template, spec.heuristic.target, place)
        for name in value_placeholders(spec):
            yield from non_text_input(template, name, template.at("spec", "heuristic", "value"))
        key = "schema" if spec.heuristic.type == "json-schema-valid" else "value"
        yield from _unusable(template, "heuristic", "heuristic", f"Correct spec.heuristic.{key}.", key)


def _unusable(template: Template, key: str, rule: str, fix: str, *inner: str) -> Iterator[Finding]:
    try:
        metric_for(template.value)
    except MetricError as error:
        yield template.at("spec", key, *inner).error(rule, *sentences(error, fix))


def choices(template: Template) -> Iterator[Finding]:
    options = template.value.spec.choices
    if len(options) == 1 or len(options) > _MAX_CHOICES:
        message = f"A judge chooses among 2 to {_MAX_CHOICES} options, not {len(options)}."
        yield template.at("spec", "choices").error("choices", message, "List each option as an item of its own.")
    seen = set()
    for index, option in enumerate(map(str.strip, options)):
        place = template.at("spec", "choices", index)
        if not option:
            yield place.error("choices", "An option is blank.", "Name it, or remove it.")
        elif option in seen:
            yield place.error("choices", f"The option '{option}' is listed twice.", "Keep one of them.")
        elif any(unicodedata.category(character) == "Cc" for character in option):
            yield place.error("choices", f"The option {option!r} holds a control character.", "Write it on one line.")
        seen.add(option)


def rubric_groups(template: Template) -> Iterator[Finding]:
    groups = template.value.spec.rubric_groups or {}
    report = Place.warning if any(groups.values()) else Place.error
    for group, criteria in groups.items():
        if not criteria:
            place = template.at("spec", "rubricGroups", group)
            yield report(place, "empty-group", f"The group '{group}' has no criteria.", "Add one, or remove it.")
