"""The parts of GitHub's events and answers that we read."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from mizan_action.ci.github.api import GitHubError

DEPENDABOT = "dependabot[bot]"
COMMIT_PATTERN = r"^[0-9a-f]{40}$"

Commit = Annotated[str, Field(pattern=COMMIT_PATTERN)]
Payload = TypeVar("Payload", bound=BaseModel)


class User(BaseModel):
    login: str = ""


class GitHubRepository(BaseModel):
    full_name: str = ""


class CommitReference(BaseModel):
    sha: Commit
    repo: GitHubRepository | None = GitHubRepository()
    """None once a fork is deleted."""


class Label(BaseModel):
    name: str


class PullRequest(BaseModel):
    number: int
    head: CommitReference
    base: CommitReference
    user: User | None = None
    labels: list[Label] = []

    def is_from_fork_of(self, repository: str) -> bool:
        return self.head.repo is None or self.head.repo.full_name not in ("", repository)


class MergeGroup(BaseModel):
    base_sha: Commit
    head_sha: Commit
    head_ref: str = ""


class WorkflowRun(BaseModel):
    id: int
    event: str
    head_sha: Commit
    head_branch: str | None = None
    head_repository: GitHubRepository | None = None
    actor: User | None = None


class RepositorySettings(BaseModel):
    default_branch: str = "main"


class Event(BaseModel):
    """The file at GITHUB_EVENT_PATH."""

    action: str | None = None
    label: Label | None = None
    """The label that was added or taken off."""
    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None
    workflow_run: WorkflowRun | None = None
    before: Commit | None = None
    inputs: dict[str, Any] | None = None
    ref: str | None = None
    repository: RepositorySettings = RepositorySettings()


class Post(BaseModel):
    """A comment or an issue. Ours are known by their author and a hidden marker at the start."""

    body: str | None = None
    user: User | None = None

    def is_marked(self, author: str, marker: str) -> bool:
        return self.user == User(login=author) and (self.body or "").startswith(marker)


class Comment(Post):
    id: int
    body: str = ""


class Issue(Post):
    number: int
    pull_request: dict[str, Any] | None = None
    """Set if this is a pull request, which GitHub lists among the issues."""


class CheckOutput(BaseModel):
    annotations_count: int = 0


class CheckRun(BaseModel):
    id: int
    external_id: str | None = None
    output: CheckOutput = CheckOutput()


class CheckRunList(BaseModel):
    check_runs: list[CheckRun]


class Artifact(BaseModel):
    id: int
    name: str
    size_in_bytes: int
    expired: bool = False


class ArtifactList(BaseModel):
    artifacts: list[Artifact]


def parsed(model: type[Payload], answer: Any) -> Payload:
    try:
        return model.model_validate(answer)
    except ValidationError:
        raise GitHubError(f"the answer is not the expected {model.__name__}") from None
