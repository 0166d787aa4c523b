"""Counts of a set's cases by tag, and the columns that they have, without keeping the cases."""

from collections import Counter
from dataclasses import dataclass, field

from mizan_action.cases.case import Case
from mizan_action.manifests.template import MetricTemplate


@dataclass
class CaseCounts:
    columns: set[str] = field(default_factory=set)
    by_tags: Counter[tuple[str, ...]] = field(default_factory=Counter)
    templates: dict[str, MetricTemplate | None] = field(default_factory=dict)
    """By id, the templates that assertions score with. None stands for the repository's template of that id."""
    embedders: set[str] = field(default_factory=set)
    """The embedding models that they use."""
    has_assertions: bool = False

    def add(self, case: Case) -> None:
        self.columns.update(case.values)
        self.by_tags[case.tags] += 1
        self.has_assertions |= bool(case.assertions)
