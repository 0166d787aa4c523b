"""The MetricTemplate manifest."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema

from mizan_action.manifests.base import ApiVersion, ManifestId, Model, Scale, Version
from mizan_action.support import limits

Kind = Literal[
    "pointwise",
    "pairwise",
    "rubric",
    "custom_schema",
    "heuristic",
    "boul",
    "choice",
    "score",
    "computation",
    "prebuilt",
]
KIND_ALIASES: dict[str, Kind] = {
    "single": "pointwise",
    "compare": "pairwise",
    "bool": "boul",
    "boolean": "boul",
    "classify": "choice",
    "grade": "score",
}
Modality = Literal["text", "image", "audio", "video", "music"]
HeuristicType = Literal["contains", "equals", "regex", "json-valid", "json-schema-valid"]


def canonical_kind(spelling: Any) -> Any:
    return KIND_ALIASES.get(spelling, spelling) if isinstance(spelling, str) else spelling


class Author(Model):
    name: str = ""
    email: str = ""


class TemplateMetadata(Model):
    id: ManifestId
    """namespace/slug, in lower case."""
    name: str = ""
    description: str = ""
    version: Version
    """MAJOR.MINOR.PATCH. Raise it with every change."""
    authors: list[Author] = []
    maintainers: list[str] | None = None
    license: str = ""
    tags: list[str] | None = None


class Input(Model):
    name: str
    """The {{placeholder}} that this input fills."""
    modality: Modality | Literal[""] = ""
    required: bool = False

    @property
    def is_media(self) -> bool:
        return self.modality not in ("", "text")


class DetailScale(Model):
    min: int = 0
    max: int = 0

    @property
    def is_usable(self) -> bool:
        return 0 <= self.min < self.max <= limits.LARGEST_NUMBER


class RubricDetail(Model):
    scale: DetailScale | None = None


class RubricMeta(Model):
    group: str = Field(default="", max_length=128)
    criterion: str = Field(default="", max_length=4096)
    type: str = Field(default="", max_length=128)
    importance: str = Field(default="", max_length=128)
    origin: Literal["", "adaptive-generated", "hand-authored"] = ""


class RubricProvenance(Model):
    """How a generated rubric came about."""

    method: str = Field(default="", max_length=256)
    generator_model: str = Field(default="", max_length=256)
    recipe: str = Field(default="", max_length=256)
    prompt_template: str = Field(default="", max_length=8192)
    sample_input_ref: str = Field(default="", max_length=4096)
    generated_at: str = Field(default="", json_schema_extra={"format": "date-time"})
    api_version: str = Field(default="", max_length=256)
    rubric_meta: list[RubricMeta] = []


class Heuristic(Model):
    """A check that needs no judge."""

    type: HeuristicType
    target: str
    """The input to check."""
    value: str = ""
    """The text, or the RE2 pattern, to look for."""
    case_insensitive: bool = False
    json_schema: str = Field(default="", alias="schema")
    """A JSON Schema, as a string that holds JSON."""


class Native(Model):
    """A computed metric, or one of Vertex AI's prebuilt metrics."""

    metric: str
    prompt_field: str = ""
    response_field: str = ""
    reference_field: str = ""
    context_field: str = ""
    instruction_field: str = ""
    baseline_field: str = ""
    rouge_type: str = ""
    use_stemmer: bool = False
    tool_name: str = ""
    pass_threshold: float | None = None


class Autorater(Model):
    model: str = ""
    """The judge, such as gemini-3.5-flash, openai:gpt-5-mini or local."""
    sampling_count: int = 0
    """Calls for each judgement, averaged or voted."""
    flip_enabled: bool | None = None
    """Judge a pair in both orders. Absent means true."""


class Example(Model):
    """A solved case, shown to the judge before the real one."""

    fields: dict[str, Any]
    expected: bool | int | float | str | dict[str, Any]
    explanation: str = ""


class TemplateSpec(Model):
    kind: Annotated[
        Kind,
        BeforeValidator(canonical_kind),
        WithJsonSchema({"type": "string", "enum": [*get_args(Kind), *KIND_ALIASES]}),
    ]
    modalities: list[Modality] = []
    inputs: list[Input] = []
    metric_prompt_template: str = ""
    """What the judge is asked, with a {{placeholder}} for each input."""
    system_instruction: str = ""
    candidate_field_name: str = ""
    baseline_field_name: str = ""
    choices: list[str] = []
    rubric_groups: dict[str, list[str]] | None = None
    """Criteria, by group."""
    response_schema: dict[str, Any] | None = None
    """The JSON Schema of the judge's reply."""
    rating_rubric: dict[str, dict[str, str]] | None = None
    rubric_detail: RubricDetail | None = None
    rubric_provenance: RubricProvenance | None = None
    heuristic: Heuristic | None = None
    native: Native | None = None
    autorater: Autorater = Field(default_factory=Autorater)
    scale: Scale | None = None
    examples: list[Example] = []

    @property
    def flips(self) -> bool:
        return self.autorater.flip_enabled is not False

    @property
    def declared_scale(self) -> Scale | None:
        detail = self.rubric_detail.scale if self.rubric_detail else None
        return self.scale or (Scale(min=detail.min, max=detail.max) if detail and detail.is_usable else None)


class MetricTemplate(Model):
    """One question for a judge, or one computed check."""

    api_version: ApiVersion
    kind: Literal["MetricTemplate"]
    metadata: TemplateMetadata
    spec: TemplateSpec

    @property
    def id(self) -> str:
        return self.metadata.id
