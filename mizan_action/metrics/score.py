"""Kind score: one number for one answer, and one for each criterion if the template has any."""

from typing import ClassVar

from mizan_action.manifests.template import TemplateSpec
from mizan_action.metrics.base import Metric, Options
from mizan_action.metrics.pointwise import Rating
from mizan_action.metrics.rubric import RubricDetail
from mizan_action.metrics.structured import PROMPT_EXTRAS


class Score(Rating):
    kind = "score"
    aliases = ("grade",)
    allows: ClassVar[tuple[str, ...]] = (*PROMPT_EXTRAS, "rubricGroups")
    takes_criteria = True

    @classmethod
    def variant(cls, spec: TemplateSpec, options: Options) -> type[Metric]:
        return ScoreDetail if spec.rubric_groups else cls


class ScoreDetail(Score, RubricDetail):
    pass
