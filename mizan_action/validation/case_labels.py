"""Rules on the labels of cases, and on the members that cases name."""

from collections.abc import Iterator
from functools import cache

from mizan_action.cases.case import Case
from mizan_action.cases.columns import Columns
from mizan_action.metrics.binding import BoundMember
from mizan_action.support.findings import Finding, did_you_mean
from mizan_action.support.text import one_line
from mizan_action.validation.checked_set import CheckedSet


def typed_label_column(columns: Columns) -> str:
    """How the files spell `expected`, if they have it and it is not mapped. promptfoo's tables have `__expected`."""
    spellings = (typed.strip() for typed, name in columns.spellings.items() if name == "expected")
    return "" if "expected" in columns.inputs else next(spellings, "")


def _label_fix(columns: Columns) -> str:
    fix = "A label is the verdict that the judge should give. A model answer belongs in 'reference'"
    typed = typed_label_column(columns)
    return f"{fix}: if '{typed}' holds one, write 'inputs: {{{typed}: reference}}' under spec." if typed else f"{fix}."


class LabelCheck:
    def __init__(self, checked: CheckedSet) -> None:
        self.checked = checked
        self.ids = list(dict.fromkeys(member.metric for member in checked.spec.members))
        self.knows_ids = all(checked.is_sound("members", index, "metric") for index in range(len(checked.spec.members)))
        self.said: set[tuple[str, str]] = set()
        self.member_hint = cache(self._member_hint)

    def check(self, case: Case) -> Iterator[Finding]:
        if case.metric and case.metric not in self.ids:
            yield from self._unknown_member(case, case.metric, "'metric'")
        for name in case.labels:
            if name and name not in self.ids:
                yield from self._unknown_member(case, name, f"The column 'expected.{name}'")
        takers = [name for name in self.ids if name not in case.labels] if "" in case.labels and not case.metric else []
        if ambiguous := len(takers) > 1:
            message = f"A plain 'expected' could be the label of any of {len(takers)} members."
            fix = f"Name the member in the column, as in 'expected.{takers[0]}'. {_label_fix(case.columns)}"
            yield from self._once(case, case.place.error("ambiguous-label", message, fix))
        for index, member in self.checked.members.items():
            if member.applies_to(case):
                self.checked.contents.judged[index] += 1
                if text := member.label_text(case):
                    yield from self._label(index, member, case, "" if ambiguous else text)

    def _label(self, index: int, member: BoundMember, case: Case, text: str) -> Iterator[Finding]:
        verdicts = member.metric.verdict_type
        applies = verdicts.name == "choice" or not self.checked.spec.target
        self.checked.contents.labelled[index] += applies
        if not text:
            return
        try:
            verdicts.label(text)
        except ValueError as error:
            message = f"'{one_line(text, 60)}' is no verdict of {member.spec.metric}. A label here is {error}."
            fix = _label_fix(case.columns)
            if verdicts.name == "choice":
                fix = did_you_mean(text[:200], member.metric.spec.choices, "Write one of the template's choices.")
            yield case.place.error("bad-label", message, fix)
        else:
            if "__expected" in case.columns.spellings and typed_label_column(case.columns) == "__expected":
                message = "The column '__expected' is read as 'expected', a label, and not as promptfoo's check."
                yield from self._once(case, case.place.warning("bad-label", message, _label_fix(case.columns)))
            if not applies:
                message = f"Labels for {member.spec.metric} are ignored: they cannot apply to a target's new answers."
                fix = "Keep labelled answers in a set that has no target."
                yield from self._once(case, case.place.warning("no-effect", message, fix))

    def _unknown_member(self, case: Case, name: str, what: str) -> Iterator[Finding]:
        if self.knows_ids:
            message = f"{what} names '{one_line(name, 200)}', which is no member of {self.checked.manifest.value.id}."
            yield from self._once(case, case.place.error("unknown-member", message, self.member_hint(name[:200])))

    def _member_hint(self, name: str) -> str:
        by_slug = next((f"Did you mean '{known}'?" for known in self.ids if known.endswith(f"/{name}")), "")
        return by_slug or did_you_mean(name, self.ids, f"The members are: {', '.join(self.ids[:10])}.")

    def _once(self, case: Case, finding: Finding) -> Iterator[Finding]:
        """Reports a fault of a whole column only once, since one edit mends it."""
        if (key := (case.place.file, finding.message)) not in self.said:
            self.said.add(key)
            yield finding
