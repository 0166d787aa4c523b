"""Keeping findings few, however many rows share a fault."""

from collections import Counter
from collections.abc import Iterator

from mizan_action.support.findings import Finding

SHOWN_PER_FILE = 20


class CappedFindings:
    """Keeps the first findings of each rule in each file, and counts the rest."""

    def __init__(self) -> None:
        self._shown: dict[tuple[str, str, str], list[Finding]] = {}
        self._hidden: Counter[tuple[str, str, str]] = Counter()

    def add(self, finding: Finding) -> None:
        key = (finding.file, finding.rule, finding.severity)
        shown = self._shown.setdefault(key, [])
        if len(shown) < SHOWN_PER_FILE:
            shown.append(finding)
        else:
            self._hidden[key] += 1

    def absorb(self, other: "CappedFindings") -> None:
        for shown in other._shown.values():
            for finding in shown:
                self.add(finding)
        self._hidden += other._hidden

    def __iter__(self) -> Iterator[Finding]:
        for key, shown in self._shown.items():
            yield from shown
            if hidden := self._hidden[key]:
                last = max(shown, key=lambda finding: finding.line)
                message = f"This file has {hidden:,} more findings of this rule."
                yield last.model_copy(update={"message": message, "fix": "Mend those above, and validate again."})
