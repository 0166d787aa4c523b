"""What is known of a set's cases without holding them."""

from collections import Counter
from dataclasses import dataclass, field

from mizan_action.cases.case import Case


@dataclass
class CaseCounts:
    columns: set[str] = field(default_factory=set)
    by_tags: Counter[tuple[str, ...]] = field(default_factory=Counter)

    def add(self, case: Case) -> None:
        self.columns.update(case.values)
        self.by_tags[case.tags] += 1
