"""What every kind of metric offers the runner."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from mizan_action.cases.values import EMPTY_CELL
from mizan_action.judges.protocol import Request
from mizan_action.manifests.base import Scale
from mizan_action.manifests.native import role_inputs
from mizan_action.manifests.template import MetricTemplate, TemplateSpec
from mizan_action.metrics.verdict_types import UNIT_SCALE, Value, VerdictType
from mizan_action.support.errors import MizanError

Fields = Mapping[str, Any]
"""By placeholder: text, a list or mapping, or `Media`."""
_PASS_SLACK = 1e-6
_ANSWER_NAMES = ("response", "prediction", "completion", "output", "reply", "answer")


class MetricError(MizanError):
    """The template cannot be applied as it is, or to these fields."""


class Criterion(NamedTuple):
    group: str
    criterion: str
    score: float
    rationale: str


@dataclass(slots=True)
class Verdict:
    value: Value | None
    """None only for a custom_schema with nothing selected."""
    explanation: str = ""
    passed: bool | None = None
    confidence: float | None = None
    criteria: tuple[Criterion, ...] = ()
    output: dict[str, Any] | None = None
    """The whole reply, parsed."""
    warnings: tuple[str, ...] = ()
    order_consistent: bool | None = None
    """Pairwise with flip: both orders gave the same winner."""
    longer_won: bool | None = None
    """Pairwise on text, unless tied or equally long."""
    raw: str = ""
    """The reply that `output` was parsed from."""

    def held_to(self, pass_threshold: float | None) -> "Verdict":
        """With a native metric's pass mark applied, if it has one."""
        if pass_threshold is None:
            return self
        passed = float(self.value or 0) + _PASS_SLACK >= pass_threshold
        output = {**(self.output or {}), "pass_threshold": pass_threshold, "passed": passed}
        return replace(self, passed=passed, output=output)


@dataclass(frozen=True)
class Options:
    """How a member, or a command's flags, apply a template."""

    detail: bool = False
    select: str = ""
    scale: Scale | None = None
    engine: Literal["structured", "evaluation-service"] = "structured"


class Metric(ABC):
    """A template that is ready to be applied. Each kind is a subclass, whose attributes declare its traits."""

    kind: ClassVar[str]
    """The value of spec.kind."""
    aliases: ClassVar[tuple[str, ...]] = ()
    needs: ClassVar[tuple[str, ...]] = ()
    """The keys of spec that a template must set, as they are spelt in files."""
    allows: ClassVar[tuple[str, ...]] = ()
    """The keys that it may set too. It is refused any other key that some kind needs or allows."""

    judged = True
    """It calls a judge."""
    counted_by_default = True
    """It joins the set's score unless the member says otherwise."""
    text_only = False
    """It cannot be given a media file."""
    compares_answers = False
    """It compares the inputs that candidateFieldName and baselineFieldName name."""
    vertex_only = False
    """Only Vertex AI's evaluation service can judge it."""
    batchable = True
    """Its judge calls can go to batch prediction."""
    takes_criteria = False
    """It judges by the template's rubricGroups, so a member may ask for detail."""
    free_form = False
    """The author shapes the reply, so judgements keep all of it and a member may select its score."""

    # The single-eval commands keep the original Mizan's output, which differs by kind in these ways.
    is_native = False
    """The template names a ready-made metric in spec.native, so --engine has nothing to choose."""
    reports_passed = False
    """The verdict is also shown as `passed`."""
    shows_output = False
    """The verdict's `output` is shown, because it holds more than the score and the explanation."""
    ignores_extra_fields = False
    """A --field that the template does not read is no error."""

    def __init__(self, template: MetricTemplate, options: Options) -> None:
        self.template = template
        self.spec = template.spec
        self.options = options

    @classmethod
    def variant(cls, spec: TemplateSpec, options: Options) -> type["Metric"]:
        """The class that applies this template, for a kind that has more than one way to run."""
        return cls

    @property
    def on_service(self) -> bool:
        """Whether its calls go to Vertex AI's evaluation service."""
        return False

    @property
    def flips(self) -> bool:
        """Whether it judges two answers in both orders."""
        return self.compares_answers and self.spec.flips

    @property
    @abstractmethod
    def fields(self) -> Sequence[str]:
        """The names that need a value."""

    @cached_property
    def tested(self) -> frozenset[str]:
        """The fields without which there is nothing to judge, whether or not the template requires them."""
        if self.compares_answers:
            return frozenset({self.spec.candidate_field_name, self.spec.baseline_field_name})
        if self.spec.native:
            return frozenset(name for role, name in role_inputs(self.spec.native).items() if role == "response")
        named = [name for name in _ANSWER_NAMES if name in self.fields]
        return frozenset(named[:1] or (self.fields if len(self.fields) == 1 else ()))

    @property
    @abstractmethod
    def verdict_type(self) -> VerdictType: ...

    @property
    def declared_scale(self) -> Scale | None:
        """The member's or the flag's, else the template's."""
        return self.options.scale or self.spec.declared_scale

    @property
    def scale(self) -> Scale | None:
        """Of the member's score. Kinds whose verdict is no number score from 0 to 1."""
        declared = self.declared_scale
        if self.verdict_type.name in ("number", "object"):
            return declared
        return Scale(min=0, max=1, better=declared.better) if declared else UNIT_SCALE

    @abstractmethod
    def requests(self, fields: Fields) -> Sequence[Request]:
        """The judge calls that one judgement takes."""

    @abstractmethod
    def read(self, reply: str, fields: Fields) -> Verdict:
        """One reply's verdict. Raises `BadReply`."""

    @abstractmethod
    def conclude(self, verdicts: Sequence[Verdict], fields: Fields) -> Verdict:
        """The judgement, from the verdicts of `requests` in their order. Raises `MetricError`."""


class ComputedMetric(Metric):
    """A metric that calls no judge."""

    judged = False
    text_only = True

    @cached_property
    def tested(self) -> frozenset[str]:
        return frozenset(self.fields)

    @abstractmethod
    def compute(self, fields: Fields) -> Verdict: ...

    def requests(self, fields: Fields) -> Sequence[Request]:
        return ()

    def read(self, reply: str, fields: Fields) -> Verdict:
        return self.compute(fields)

    def conclude(self, verdicts: Sequence[Verdict], fields: Fields) -> Verdict:
        verdict = self.compute(fields)
        empty = [name for name, value in fields.items() if value is EMPTY_CELL]
        if empty and (scale := self.scale) and verdict.value != (scale.max if scale.better == "low" else scale.min):
            raise MetricError(
                f"The cell for {{{{{empty[0]}}}}} is empty, and a value that may be missing cannot pass. "
                'Fill it in: [] says that no tool was called, and "" in JSON or YAML that the answer was empty.'
            )
        return verdict
