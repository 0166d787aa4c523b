"""Rules on a template's placeholders, inputs and examples."""

from collections.abc import Iterator

from mizan_action.manifests.native import NATIVE_METRICS, role_inputs
from mizan_action.manifests.placeholders import PLACEHOLDER, placeholders
from mizan_action.metrics.base import MetricError, Template
from mizan_action.metrics.kinds import KINDS, metric_for
from mizan_action.metrics.structured import StructuredMetric
from mizan_action.support.findings import Finding, did_you_mean


def undeclared_placeholders(template: Template) -> Iterator[Finding]:
    spec = template.value.spec
    declared = [item.name for item in spec.inputs]
    seen = set(declared)
    texts = {"metricPromptTemplate": spec.metric_prompt_template, "systemInstruction": spec.system_instruction}
    for key, text in texts.items():
        for match in PLACEHOLDER.finditer(text):
            if (name := match[1]) not in seen:
                seen.add(name)
                message = f"The prompt references undeclared placeholder {{{{{name}}}}}."
                fix = did_you_mean(name, declared[:200], f"Add '- name: {name}' to spec.inputs.")
                yield template.at("spec", key, offset=match.start()).error("undeclared-placeholder", message, fix)


def unused_inputs(template: Template) -> Iterator[Finding]:
    spec = template.value.spec
    used = {name for kind in KINDS.values() for name in kind.inputs_in_keys(spec)}
    if not (spec.metric_prompt_template.strip() or spec.native or used):
        return  # The missing part is the fault.
    if spec.native and spec.native.metric not in NATIVE_METRICS:
        return  # Its roles are unknown.
    used |= set(placeholders(spec.metric_prompt_template, spec.system_instruction))
    used |= set(role_inputs(spec.native).values()) if spec.native else set()
    for index, item in enumerate(spec.inputs):
        if item.required and item.name not in used:
            how = "mapped by spec.native" if spec.native else "referenced"
            fix = "Use it, remove it, or drop 'required'."
            if f"{{{item.name}}}" in spec.metric_prompt_template:
                fix = f"A placeholder has two braces: write {{{{{item.name}}}}}."
            message = f"The required input '{item.name}' is never {how}."
            yield template.at("spec", "inputs", index).error("unused-input", message, fix)


def constant_prompt(template: Template) -> Iterator[Finding]:
    spec = template.value.spec
    if spec.metric_prompt_template.strip() and not (
        spec.heuristic
        or any(item.required for item in spec.inputs)
        or placeholders(spec.metric_prompt_template, spec.system_instruction)
    ):
        message = "The prompt has no placeholder, so the judge sees nothing of a case."
        fix = "Add one, such as {{response}}, with two braces."
        yield template.at("spec", "metricPromptTemplate").warning("no-placeholder", message, fix)


def duplicate_inputs(template: Template) -> Iterator[Finding]:
    seen = set()
    for index, item in enumerate(template.value.spec.inputs):
        if item.name in seen:
            message = f"The input '{item.name}' is declared twice."
            yield template.at("spec", "inputs", index).warning("duplicate-input", message, "Keep one of them.")
        seen.add(item.name)


def unlisted_modalities(template: Template) -> Iterator[Finding]:
    spec = template.value.spec
    listed = {"", *spec.modalities}
    for index, item in enumerate(spec.inputs):
        if item.modality not in listed:
            message = f"The modality '{item.modality}' of '{item.name}' is not listed in spec.modalities."
            fix = f"Add '{item.modality}' to spec.modalities."
            yield template.at("spec", "inputs", index, "modality").error("unlisted-modality", message, fix)


def examples(template: Template) -> Iterator[Finding]:
    spec = template.value.spec
    try:
        metric = metric_for(template.value) if spec.examples else None
    except MetricError:
        return  # Another rule says why.
    if not isinstance(metric, StructuredMetric):
        return
    media = {item.name for item in spec.inputs if item.is_media}
    required = {item.name for item in spec.inputs if item.required} - media
    for index, example in enumerate(spec.examples):
        at = ("spec", "examples", index)
        for name in example.fields:
            place = template.at(*at, "fields", name)
            if name in media:
                yield place.error("example", f"An example cannot attach media, as '{name}' is.", "Remove this field.")
            # A required input that the prompt lacks is the prompt's fault, and has its own finding.
            elif name not in metric.fields and name not in required:
                otherwise = f"Use only: {', '.join(metric.fields)}." if metric.fields else "Put it in the prompt."
                fix = did_you_mean(name, metric.fields, otherwise)
                yield place.error("example", f"The prompt has no placeholder {{{{{name}}}}}.", fix)
        if missing := [name for name in metric.fields if name in required and name not in example.fields]:
            message = f"The example has no value for: {', '.join(missing)}."
            yield template.at(*at, "fields").error("example", message, "Give every required input.")
        try:
            metric.example_reply(example)
        except MetricError as error:
            yield template.at(*at, "expected").error("example", str(error), "Write the verdict that is right for it.")
