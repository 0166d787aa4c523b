"""The validation rules for spec.native, which two kinds share."""

from collections.abc import Iterator

from mizan_action.manifests.native import NATIVE_METRICS, ROUGE_TYPES, NativeMetric, role_inputs
from mizan_action.manifests.template import Native
from mizan_action.metrics.base import Rules, Template
from mizan_action.metrics.rules import non_text_input, undeclared_input
from mizan_action.support.findings import Finding, did_you_mean


def _check_native(template: Template) -> Iterator[Finding]:
    kind, native = template.value.spec.kind, template.value.spec.native
    if native is None:
        return
    place = template.at("spec", "native", "metric")
    if (metric := NATIVE_METRICS.get(native.metric)) is None:
        known = [name for name, other in NATIVE_METRICS.items() if other.kind == kind]
        fix = did_you_mean(native.metric, known, f"Use one of: {', '.join(known)}.")
        yield place.error("native-metric", f"'{native.metric}' is not a {kind} metric.", fix)
        return
    if metric.kind != kind:
        message = f"'{native.metric}' is a {metric.kind} metric, but the template's kind is {kind}."
        yield place.error("native-metric", message, f"Set spec.kind to {metric.kind}.")
    yield from _roles(template, native, metric)
    for key, message, fix in _option_faults(native, metric):
        yield template.at("spec", "native", key).error("native-option", message, fix)


def _roles(template: Template, native: Native, metric: NativeMetric) -> Iterator[Finding]:
    inputs = role_inputs(native)
    for role in metric.required:
        if role not in inputs:
            message = f"'{native.metric}' needs an input in the role of {role}."
            yield template.at("spec", "native").error("native-role", message, f"Name it in '{role}Field'.")
    roles: dict[str, str] = {}
    for role, name in inputs.items():
        key = "promptField" if role == "instruction" and not native.instruction_field else f"{role}Field"
        place = template.at("spec", "native", key)
        if role not in ("response", *metric.required, *metric.optional):
            yield place.error("native-role", f"'{native.metric}' does not use the role {role}.", f"Remove '{key}'.")
        elif (first := roles.setdefault(name, role)) != role:
            message = f"The input '{name}' has two roles, {first} and {role}."
            yield place.error("native-role", message, "Give each role an input of its own.")
        else:
            yield from undeclared_input(template, name, place, key)
            yield from non_text_input(template, name, place)


def _option_faults(native: Native, metric: NativeMetric) -> Iterator[tuple[str, str, str]]:
    if native.prompt_field and native.instruction_field:
        yield "promptField", "promptField is another name for instructionField, and both are set.", "Keep one."
    if native.rouge_type and native.metric != "rouge":
        yield "rougeType", "rougeType is only for the metric rouge.", "Remove it."
    elif native.rouge_type and native.rouge_type not in ROUGE_TYPES:
        yield "rougeType", f"'{native.rouge_type}' is no rougeType.", f"Use one of: {', '.join(ROUGE_TYPES)}."
    if native.use_stemmer:
        yield "useStemmer", "Stemming is not supported.", "Remove useStemmer."
    if native.metric == "trajectory_single_tool_use":
        if not native.tool_name:
            yield "toolName", f"'{native.metric}' needs toolName.", "Name the tool to look for."
    elif native.tool_name:
        yield "toolName", "toolName is only for the metric trajectory_single_tool_use.", "Remove it."
    if native.pass_threshold is not None and metric.scale is None:
        yield "passThreshold", f"'{native.metric}' gives a choice, not a score to hold to a threshold.", "Remove it."


NATIVE_RULES: Rules = {_check_native: "spec.inputs spec.native"}
