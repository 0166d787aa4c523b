"""The repository's own settings, mizan.yaml."""

from typing import Literal

from pydantic import Field

from mizan_action.manifests.base import Model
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

    default_model: str = ""
    concurrency: int | None = Field(default=None, ge=1)
    """Judge calls in flight at once."""
    max_calls: int | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, ge=0)
    """US dollars for one run."""
    imports: list[Import] = []
    require_version_bump: bool = True
    """A template that changes must get a higher version."""
    loosening: Literal["warn", "fail"] = "warn"
    """What a pull request that loosens a gate does."""
    prices: dict[str, Price] = {}
    """By judge name. Overrides the built-in table."""
