"""The EvalSet manifest."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from mizan_action.manifests.base import ApiVersion, ManifestId, Model, Scale, Share, Version
from mizan_action.support import limits

Method = Literal["mean", "weighted-mean", "min", "max", "median", "sum"]


class EvalSetMetadata(Model):
    id: ManifestId
    name: str
    description: str = ""
    version: Version
    asset_class: str
    """A free label for what the set judges, such as text-answer."""
    tags: list[str] = []


class Member(Model):
    """One template, as this set applies it."""

    metric: ManifestId
    model: str = ""
    weight: float = Field(default=1, ge=0, le=limits.LARGEST_NUMBER)
    """For weighted-mean. Zero counts as one."""
    required: bool = False
    """The set is INCOMPLETE if this member leaves any case unscored."""
    bind: dict[str, str] = {}
    """Column to placeholder, for this member alone."""
    threshold: float | None = None
    """This member's mean must reach it."""
    counted: bool | None = None
    """Joins the set's score. False by default for pairwise, choice and custom_schema."""
    select: str = ""
    """For custom_schema: the number or boolean in the reply that is the score."""
    scale: Scale | None = None
    detail: bool = False
    """For rubric: a score and a rationale for each criterion."""

    @property
    def effective_weight(self) -> float:
        return self.weight or 1


class Aggregation(Model):
    method: Method = "mean"
    threshold: float | None = None
    gate: bool = False
    """A FAILED verdict exits 1."""
    normalize: bool = False
    """Map each member to 0-1 first. Needs scales."""
    max_error_rate: Share = 0
    """The share of judgements that may stay unscored."""


class Regression(Model):
    tolerance: float = Field(default=0, ge=0)
    """A mean drop up to this size is no regression."""
    alpha: float = Field(default=0.05, gt=0, lt=1)
    """The chance of a false alarm, over all the tests of a run."""
    broken: Literal["fail", "warn"] | None = None
    """With fail, a member that broke more than twice as many cases as it fixed has regressed. That is the default
    for a member that calls no judge, and warn is the default for the rest."""
    group_by: str = ""
    """A column. Cases that share its value are one piece of evidence."""


class AgreementGate(Model):
    min: Share | None = None
    """The share of labelled cases on which each member must agree with the label."""
    within: float | None = Field(default=None, ge=0)
    """How near to its label a number must be to agree. By default an eighth of the scale: 0.5 on 1 to 5."""


class Target(Model):
    """What produces the answers: one of command, model and http."""

    command: list[str] = []
    """Gets the case as JSON on stdin and prints the answer."""
    model: str = ""
    prompt: str = ""
    """With model: the prompt's file."""
    http: str = ""
    """A variable named MIZAN_TARGET_* that holds the URL to post each case to."""
    base_http: str = ""
    """The same, for the base's deployment."""
    output: str | list[str] = "response"
    """The field that the answer fills. With a list, the answer is a JSON object of them."""
    watch: list[str] | None = None
    """The files that decide the answer. Absent means the whole repository."""
    env: list[str] = []
    """Variables passed on to the command."""
    setup: list[str] = []
    """A command that runs once in each checkout."""
    timeout: float = Field(default=120, gt=0)
    """Seconds for one answer."""
    concurrency: int = Field(default=4, ge=1)
    typed: bool = False
    """The target gets a case's numbers and booleans as such, and not as text."""
    strip_thinking: bool = False
    """Leave out a <think> block at the start of the answer."""

    @property
    def outputs(self) -> list[str]:
        return [self.output] if isinstance(self.output, str) else self.output


class Display(Model):
    model_config = ConfigDict(extra="allow")

    order: str = ""


class EvalSetSpec(Model):
    model: str = ""
    """The judge of every member that names none."""
    cases: str | list[str | dict[str, Any]] | None = None
    """A path, a glob, or a list of paths and inline cases."""
    defaults: dict[str, Any] = {}
    """Values for every case that lacks them. {file: PATH} reads one from a file."""
    inputs: dict[str, str] = {}
    """Column to placeholder or reserved name, where they differ. A key may also be a JMESPath into the row."""
    file_values: bool = False
    """In a case, {file: PATH} is the text of that file."""
    target: Target | None = None
    repeats: int = Field(default=1, ge=1, le=limits.REPEATS)
    """The target answers each case this many times, and the case's score is the mean."""
    quarantine: dict[str, str] = {}
    """Case id to the reason. These cases are run and shown, but never counted."""
    members: Annotated[list[Member], Field(min_length=1, max_length=limits.MEMBERS_PER_SET)]
    aggregation: Aggregation = Field(default_factory=Aggregation)
    regression: Regression = Field(default_factory=Regression)
    agreement: AgreementGate = Field(default_factory=AgreementGate)
    display: Display | None = None


class EvalSet(Model):
    """Templates applied to cases, with the gate on their scores."""

    api_version: ApiVersion
    kind: Literal["EvalSet"]
    metadata: EvalSetMetadata
    spec: EvalSetSpec

    @property
    def id(self) -> str:
        return self.metadata.id
