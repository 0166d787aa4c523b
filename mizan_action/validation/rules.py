"""The table of validation rules. A metric kind's own rules are declared in its module."""

from collections.abc import Callable, Iterable

from mizan_action.manifests.template import MetricTemplate
from mizan_action.metrics.base import Rules
from mizan_action.metrics.kinds import KINDS, added_keys, kind_of
from mizan_action.sources.repository import Manifests
from mizan_action.support.findings import Finding
from mizan_action.validation import (
    assertions,
    cases,
    columns,
    conversations,
    kinds,
    layout,
    lints,
    members,
    names,
    prompts,
    targets,
    thresholds,
)

_PROMPT = "spec.inputs spec.metricPromptTemplate spec.systemInstruction"
_GATE = "spec.members spec.aggregation"

REPOSITORY_RULES: tuple[Callable[[Manifests], Iterable[Finding]], ...] = (layout.no_manifests, layout.ignored_files)
PROJECT_RULES: Rules = {names.project_judges: ""}
PACK_RULES: Rules = {names.pack_name: "metadata.name", names.version_format: "metadata.version"}
IDENTITY_RULES: Rules = {names.id_format: "metadata.id", names.version_format: "metadata.version"}
_TEMPLATE_RULES: Rules = {
    prompts.undeclared_placeholders: "spec.inputs.*.name",
    prompts.unused_inputs: " ".join([_PROMPT, "spec.heuristic spec.native", *(f"spec.{key}" for key in added_keys())]),
    prompts.constant_prompt: _PROMPT,
    prompts.duplicate_inputs: "spec.inputs.*.name",
    prompts.unlisted_modalities: "spec.modalities",
    prompts.examples: f"spec.kind {_PROMPT} spec.examples spec.choices spec.scale",
    lints.description_and_license: "",
    lints.judge: "",
    lints.no_judge: "spec.kind spec.autorater.model",
    lints.sampling_count: "",
    lints.detail_scale: "spec.rubricDetail",
    lints.provenance_time: "",
}
# Each variant is held to these too.
TARGET_RULES: Rules = {
    targets.rules_of_the_kinds: "",
    targets.output_names: "spec.target",
    targets.target_variables: "",
    targets.target_watch: "spec.target.watch",
    targets.target_prompt: "spec.defaults spec.target.messages spec.conversation",
    targets.idle_repeats: "spec.target",
    targets.unjudged_outputs: "spec.target.output spec.inputs",
    conversations.target_in_conversation: "spec.conversation spec.target",
}
SET_RULES: Rules = {
    # These two come first: the others read what they find.
    members.bind_members: "",
    cases.check_cases: "spec.cases",
    assertions.tests_something: "spec.members spec.assert spec.cases",
    assertions.limits_need_a_target: "spec.target",
    cases.reserved_defaults: "",
    members.judges: "",
    members.scoreless_members: "",
    columns.unused_mappings: "spec.target spec.regression",
    columns.literal_placeholders: "",
    columns.group_column: "spec.inputs",
    cases.quarantine: "spec.quarantine",
    thresholds.member_thresholds: "",
    thresholds.set_threshold: _GATE,
    thresholds.turned_thresholds: _GATE,
    thresholds.normalize_needs_scales: "",
    thresholds.ignored_weights: "spec.aggregation.method spec.members.*.weight",
    thresholds.must_pass_needs_threshold: _GATE,
    thresholds.labels_needed: "",
    conversations.conversation_keys: "spec.conversation spec.target",
    **TARGET_RULES,
}


def template_rules(template: MetricTemplate) -> Rules:
    own = {rule: f"spec.kind {reads}" for rule, reads in kind_of(template).rules.items()}
    on_keys = {rule: reads for kind in KINDS.values() for rule, reads in kind.key_rules.items()}
    return {**IDENTITY_RULES, kinds.keys_of_the_kind: "spec.kind", **own, **on_keys, **_TEMPLATE_RULES}
