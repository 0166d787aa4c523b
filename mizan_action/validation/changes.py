"""Templates that differ from the base's, and the rule that a changed one needs a higher version."""

import difflib
from collections.abc import Iterator

from mizan_action.manifests.lock import Fingerprint
from mizan_action.manifests.template import MetricTemplate
from mizan_action.manifests.versions import is_strict_version, version_order
from mizan_action.sources.repository import Manifests
from mizan_action.support.findings import Finding


def changed_ids(base: Manifests, head: Manifests) -> list[str]:
    shared = sorted(base.templates.keys() & head.templates.keys())
    return [name for name in shared if differ(base.templates[name].value, head.templates[name].value)]


def differ(one: MetricTemplate, other: MetricTemplate) -> bool:
    return Fingerprint.of(one) != Fingerprint.of(other)


def version_findings(base: Manifests, head: Manifests) -> Iterator[Finding]:
    if not head.project.require_version_bump:
        return
    for name in changed_ids(base, head):
        before, template = base.templates[name].value.metadata.version, head.templates[name]
        if _is_not_above(template.value.metadata.version, before):
            message = f"{name} changed, but its version is not above the base's {before}, so importers get a conflict."
            fix = "Raise metadata.version, or set 'requireVersionBump: false' in mizan.yaml."
            yield template.at("metadata", "version").error("version-bump", message, fix)


def _is_not_above(version: str, before: str) -> bool:
    """A malformed version is another rule's to report."""
    return is_strict_version(version) and is_strict_version(before) and version_order(version, before) in (-1, 0)


def prompt_diff(before: MetricTemplate, after: MetricTemplate) -> str:
    lines = list(difflib.unified_diff(_wording(before), _wording(after), lineterm="", n=2))
    return "\n".join(lines[2:])


def _wording(template: MetricTemplate) -> list[str]:
    spec = template.spec
    criteria = [f"[{group}] {text}" for group, texts in sorted((spec.rubric_groups or {}).items()) for text in texts]
    return [*spec.system_instruction.splitlines(), *spec.metric_prompt_template.splitlines(), *criteria, *spec.choices]
