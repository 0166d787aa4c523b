"""The repository's own settings, mizan.yaml."""

from typing import Annotated, Literal

from pydantic import Field

from mizan_action.manifests.base import Model
from mizan_action.manifests.effects import Hashed, Loosens
from mizan_action.support import limits

PROJECT_FILE = "mizan.yaml"


class Import(Model):
    """Packs from another git repository, pinned by `mizan lock`."""

    source: str
    """A git URL, or host/owner/repository."""
    ref: str = ""
    """A branch, tag or commit. Absent means the default branch."""


class Price(Model):
    """US dollars for a million tokens."""

    input: float = Field(ge=0, le=limits.LARGEST_NUMBER)
    output: float = Field(ge=0, le=limits.LARGEST_NUMBER)


class Project(Model):
    """Settings for every eval set of a repository."""

    default_model: Annotated[str, Hashed.NO, Loosens.BY_RULE] = ""
    concurrency: Annotated[int | None, Hashed.NO, Loosens.NEVER] = Field(default=None, ge=1)
    """Judge calls in flight at once."""
    max_calls: Annotated[int | None, Hashed.NO, Loosens.NEVER] = Field(default=None, ge=0)
    max_cost: Annotated[float | None, Hashed.NO, Loosens.NEVER] = Field(default=None, ge=0)
    """US dollars for one run."""
    imports: Annotated[list[Import], Hashed.NO, Loosens.BY_RULE] = []
    require_version_bump: Annotated[bool, Hashed.NO, Loosens.BY_RULE] = True
    """A template that changes must get a higher version."""
    loosening: Annotated[Literal["warn", "fail"], Hashed.NO, Loosens.BY_RULE] = "warn"
    """What a pull request that loosens a gate does."""
    prices: Annotated[dict[str, Price], Hashed.NO, Loosens.NEVER] = {}
    """By judge name. Overrides the built-in table."""
