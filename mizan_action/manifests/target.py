"""The `target` block of an eval set."""

from importlib import import_module
from typing import Annotated, Any

from pydantic import Field, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from mizan_action.manifests.base import Model
from mizan_action.manifests.effects import Hashed, Loosens


def target_kinds() -> Any:
    """The module with the table of kinds. It lies in a higher layer, so it is looked up when a target is first read."""
    return import_module("mizan_action.targets.kinds")


class TargetSpec(Model):
    """The keys that all kinds of target share. Each kind adds its own."""

    output: Annotated[str | list[str], Hashed.YES, Loosens.NEVER] = "response"
    """The field that the answer fills. With a list, the answer is a JSON object of them."""
    watch: Annotated[list[str] | None, Hashed.YES, Loosens.BY_RULE] = None
    """The files that decide the answer. Absent means the whole repository."""
    env: Annotated[list[str], Hashed.YES, Loosens.NEVER] = []
    """Variables passed on to the command."""
    setup: Annotated[list[str], Hashed.YES, Loosens.NEVER] = []
    """A command that runs once in each checkout."""
    timeout: Annotated[float, Hashed.YES, Loosens.NEVER] = Field(default=120, gt=0)
    """Seconds for one answer."""
    concurrency: Annotated[int, Hashed.YES, Loosens.NEVER] = Field(default=4, ge=1)
    typed: Annotated[bool, Hashed.YES, Loosens.NEVER] = False
    """The target gets a case's numbers and booleans as such, and not as text."""
    strip_thinking: Annotated[bool, Hashed.YES, Loosens.NEVER] = False
    """Leave out a <think> block at the start of the answer."""

    @property
    def outputs(self) -> list[str]:
        return [self.output] if isinstance(self.output, str) else self.output

    @classmethod
    def in_full(cls) -> type[Model]:
        model: type[Model] = target_kinds().spec_model()
        return model

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        # A function and not the full model's schema, so that validating a set with no target imports no kind.
        if cls is not TargetSpec:
            return handler(source)
        return core_schema.no_info_plain_validator_function(
            lambda block: cls.in_full().model_validate(block), ref=cls.__name__
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        cls.in_full().model_rebuild()
        return handler(cls.in_full().__pydantic_core_schema__ if cls is TargetSpec else schema)
