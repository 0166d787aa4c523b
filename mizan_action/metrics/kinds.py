"""The table of kinds."""

from mizan_action.manifests.template import MetricTemplate
from mizan_action.metrics.base import Metric, MetricError, Options
from mizan_action.metrics.boul import Boul
from mizan_action.metrics.choice import Classification
from mizan_action.metrics.computation.metric import Computation
from mizan_action.metrics.custom_schema import CustomSchema
from mizan_action.metrics.heuristic import HeuristicMetric
from mizan_action.metrics.pairwise import Pairwise
from mizan_action.metrics.pointwise import Pointwise
from mizan_action.metrics.prebuilt import Prebuilt
from mizan_action.metrics.rubric import Rubric
from mizan_action.metrics.score import Score

_TABLE: list[type[Metric]] = [
    Pointwise,
    Pairwise,
    Rubric,
    CustomSchema,
    HeuristicMetric,
    Boul,
    Classification,
    Score,
    Computation,
    Prebuilt,
]
KINDS = {each.kind: each for each in _TABLE}
COMPUTED_KINDS = tuple(name for name, each in KINDS.items() if not each.judged)


def kind_of(template: MetricTemplate) -> type[Metric]:
    """The class that declares the traits of the template's kind."""
    return KINDS[template.spec.kind]


def metric_for(template: MetricTemplate, options: Options | None = None) -> Metric:
    """Raises `MetricError` if the template cannot be applied with these options."""
    options, kind, spec = options or Options(), kind_of(template), template.spec
    if options.detail and not (kind.takes_criteria and spec.rubric_groups):
        raise MetricError(f"Rubric detail needs a rubric with criteria, but {template.id} is of kind {spec.kind}.")
    if options.select and not kind.free_form:
        raise MetricError(f"'select' is for {CustomSchema.kind} templates, but {template.id} is of kind {spec.kind}.")
    return kind.variant(spec, options)(template, options)
