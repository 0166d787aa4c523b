"""The first step of everything: load the repository and its base, and validate."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from mizan_action.errors import UsageError
from mizan_action.findings import Finding, has_errors
from mizan_action.gate.record import Base, Loosening
from mizan_action.pipeline.options import RunOptions
from mizan_action.sources.git import GitError
from mizan_action.sources.repository import Repository, load_repository
from mizan_action.sources.revisions import checked_out, fetch_commit, merge_base
from mizan_action.sources.submodules import add_submodules
from mizan_action.terminal_text import one_line
from mizan_action.validation.changes import version_findings
from mizan_action.validation.validate import in_order, validate


@dataclass
class Baseline:
    """The base as far as it could be had, and what comparing with it has turned up."""

    base: Base
    repository: Repository | None = None
    """None if the base could not be fetched."""
    loosened: list[Loosening] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass
class Validated:
    repository: Repository
    findings: list[Finding]
    baseline: Baseline | None


def check(options: RunOptions) -> Validated:
    """For a caller that only validates, to whom a base that cannot be fetched is a `UsageError`."""
    with validated(replace(options, validate_only=True)) as checked:
        if checked.baseline and checked.baseline.base.failure:
            raise UsageError(checked.baseline.base.failure)
        return checked


@contextmanager
def validated(options: RunOptions) -> Iterator[Validated]:
    """The temporary checkouts last as long as the context."""
    with ExitStack() as cleanup:
        root = options.root
        if options.revision:
            commit = fetch_commit(root.resolve(), options.revision)
            root = cleanup.enter_context(checked_out(root.resolve(), commit, trusted=False))
        repository = load_repository(root)
        findings = validate(repository)
        baseline = _open_baseline(options, repository, cleanup) if options.base else None
        if baseline and baseline.repository:
            findings = in_order([*findings, *version_findings(baseline.repository, repository)])
        yield Validated(repository, findings, baseline)


def _open_baseline(options: RunOptions, head: Repository, cleanup: ExitStack) -> Baseline:
    root = options.root.resolve()
    try:
        commit = fetch_commit(root, options.base)
        if not options.exact_base:
            commit = merge_base(root, commit, options.revision or "HEAD")
        repository = _load_base(options, commit, _has_commands(head), cleanup)
        if _has_commands(repository) and not _has_commands(head):
            repository = _load_base(options, commit, True, cleanup)
    except GitError as error:
        return Baseline(Base(ref=options.base, failure=f"The base {options.base} cannot be fetched. {error}"))
    baseline = Baseline(Base(ref=options.base, commit=commit), repository)
    if has_errors(repository.findings):
        first = next(finding for finding in repository.findings if finding.severity == "error")
        where = f"{first.file}:{first.line}: {one_line(first.message, 200)}"
        baseline.notices.append(f"The base is not valid ({where}), so what fails to load there is not compared.")
    return baseline


def _has_commands(repository: Repository) -> bool:
    """A command may reach for files outside the folder of the manifests, so it needs the whole repository."""
    return any(each.value.spec.target and each.value.spec.target.command for each in repository.sets.values())


def _load_base(options: RunOptions, commit: str, whole: bool, cleanup: ExitStack) -> Repository:
    """Raises `GitError`."""
    root = options.root.resolve()
    earlier = cleanup.enter_context(checked_out(root, commit, whole=whole))
    # An untrusted head is read without its submodules, and validation runs nothing.
    absent = [] if options.revision or options.validate_only else add_submodules(root, commit, earlier, whole=whole)
    repository = load_repository(earlier)
    if absent and has_errors(validate(repository)):
        # Its sets would pass as not valid at the base, when they only lack the submodule's files.
        raise GitError(absent[0].absence)
    return repository
