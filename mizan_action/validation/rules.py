"""The table of rules.

Each names the keys that it reads, and is left out where one of them did not load: that fault has its own
finding, and the rule would only add false ones.
"""

from collections.abc import Callable, Iterable
from typing import Any

from mizan_action.sources.repository import Repository
from mizan_action.support.findings import Finding
from mizan_action.validation import (
    cases,
    columns,
    embedded_schemas,
    kinds,
    layout,
    lints,
    members,
    names,
    native,
    prompts,
    targets,
    thresholds,
)

Rules = dict[Callable[[Any], Iterable[Finding]], str]

_PROMPT = "spec.inputs spec.metricPromptTemplate spec.systemInstruction"
_GATE = "spec.members spec.aggregation"

REPOSITORY_RULES: tuple[Callable[[Repository], Iterable[Finding]], ...] = (layout.no_manifests, layout.ignored_files)
PROJECT_RULES: Rules = {names.project_judges: ""}
PACK_RULES: Rules = {names.pack_name: "metadata.name", names.version_format: "metadata.version"}
IDENTITY_RULES: Rules = {names.id_format: "metadata.id", names.version_format: "metadata.version"}
TEMPLATE_RULES: Rules = {
    kinds.keys_of_the_kind: "spec.kind",
    kinds.pair: f"spec.kind {_PROMPT}",
    kinds.heuristic: "spec.kind spec.inputs spec.heuristic",
    embedded_schemas.response_schema: "",
    embedded_schemas.heuristic_references: "",
    kinds.choices: "spec.choices",
    kinds.rubric_groups: "spec.rubricGroups",
    native.native_metric: "spec.kind spec.inputs spec.native",
    prompts.undeclared_placeholders: "spec.inputs.*.name",
    prompts.unused_inputs: f"{_PROMPT} spec.heuristic spec.native",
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
SET_RULES: Rules = {
    # These two come first: the others read what they find.
    members.bind_members: "",
    cases.check_cases: "spec.cases",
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
    targets.rules_of_the_kinds: "",
    targets.output_names: "spec.target",
    targets.target_variables: "",
    targets.target_watch: "spec.target.watch",
    targets.target_prompt: "spec.defaults",
    targets.idle_repeats: "spec.target",
    targets.unjudged_outputs: "spec.target.output spec.inputs",
}
