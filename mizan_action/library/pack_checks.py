"""The findings that `mizan pack validate` reports."""

from mizan_action.sources.repository import Repository, pack_folders
from mizan_action.support.errors import MizanError
from mizan_action.support.findings import Finding
from mizan_action.validation.validate import validate


def pack_findings(repository: Repository) -> list[Finding]:
    """As in the original Mizan, a pack with nothing in it yet passes."""
    if not pack_folders(repository.root):
        raise MizanError(f"no packs found in {repository.root / 'packs'}. Make one with 'mizan pack init'.")
    return [
        finding.model_copy(update={"severity": "warning"}) if finding.rule == "no-manifests" else finding
        for finding in validate(repository)
    ]
