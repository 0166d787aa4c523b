"""The Pack manifest, mizan-pack.yaml."""

from typing import Annotated, Literal

from pydantic import Field

from mizan_action.manifests.base import ApiVersion, Model, Version
from mizan_action.manifests.effects import Hashed, Loosens

PACK_FILE = "mizan-pack.yaml"
NAMESPACE_PATTERN = r"^[a-z0-9-]+$"


class PackMetadata(Model):
    name: str = Field(json_schema_extra={"pattern": NAMESPACE_PATTERN})
    """The namespace of the pack's ids."""
    version: Version = ""
    description: str = ""
    maintainers: list[str] = []
    license: str = ""


class PackSpec(Model):
    requires_api_version: ApiVersion | None = None


class Pack(Model):
    """A folder of templates and eval sets."""

    api_version: Annotated[ApiVersion, Hashed.NO, Loosens.NEVER]
    kind: Annotated[Literal["Pack"], Hashed.NO, Loosens.NEVER]
    metadata: Annotated[PackMetadata, Hashed.NO, Loosens.NEVER]
    spec: Annotated[PackSpec | None, Hashed.NO, Loosens.NEVER] = None
