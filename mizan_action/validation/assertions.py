"""Rules on assertions, and on a set that tests nothing."""

from collections.abc import Iterator, Mapping
from typing import Any

from mizan_action.cases.case import TOOL_CALLS, Case, Report
from mizan_action.checks.assertion import Assertion
from mizan_action.checks.base import CheckError
from mizan_action.checks.of_set import SetAssertions
from mizan_action.sources.repository import shipped_template_paths
from mizan_action.support.findings import Finding, did_you_mean
from mizan_action.validation.checked_set import CheckedSet
from mizan_action.validation.misplaced_assertions import misplaced_assertion

_EXAMPLE = "Add 'assert: [{contains: ...}]' to the set or to its cases, or add 'members'."


class AssertionCheck:
    """Follows the pass over a set's cases."""

    def __init__(self, checked: CheckedSet, defaults: Mapping[str, Any], report: Report) -> None:
        self._checked, self._defaults, self._report = checked, defaults, report
        self._assertions = SetAssertions(checked.manifest, report)
        target = checked.spec.target
        self._outputs = {*checked.spec.filled_columns, TOOL_CALLS} if target else set()
        self._said: set[tuple[object, ...]] = set()
        self._check_alone(self._assertions.shared)

    def check(self, case: Case) -> None:
        own, shared, spec = self._assertions.own(case), self._assertions.shared, self._checked.spec
        self._note_misplaced(case, [*shared, *own])
        if own:
            self._check_alone(own)
        if not (own or shared):
            if not (spec.members or case.assertions):
                self._checked.contents.untested = self._checked.contents.untested or case.place
            return
        values = self._assertions.values(case, self._defaults)
        for assertion in (*shared, *own):
            try:
                self._check_with(assertion, case, values)
            except CheckError as error:
                # One edit of the set's own assertion may mend it for every case.
                if (key := (assertion.place, error.message)) not in self._said:
                    self._said.add(key)
                    self._report(assertion.place.error("assertion", f"In case {case.id}: {error.message}", error.fix))

    def _note_misplaced(self, case: Case, assertions: list[Assertion]) -> None:
        noted = self._checked.contents.misplaced
        read = {name for each in assertions for name in (*each.columns, each.options.get("field", ""))}
        read.update(self._checked.spec.inputs)
        for name in case.values:
            if name not in noted and (finding := misplaced_assertion(case, name, read)):
                noted[name] = finding

    def _check_alone(self, assertions: list[Assertion]) -> None:
        repository = self._checked.repository
        self._assertions.count(assertions, self._checked.contents.counts)
        for assertion in assertions:
            if isinstance(name := assertion.template, str) and repository.template(name) is None:
                known = [*repository.templates, *repository.imported, *shipped_template_paths()]
                fix = did_you_mean(name, known, "'mizan list' shows the templates that there are.")
                self._report(assertion.place.error("assertion", f"No template has the id '{name}'.", fix))
            for error in assertion.kind.faults(assertion.value, assertion.options, repository.root):
                self._report(assertion.place.error("assertion", error.message, error.fix))

    def _check_with(self, assertion: Assertion, case: Case, values: Mapping[str, Any]) -> None:
        field = assertion.options.get("field", self._assertions.output)
        if (
            (assertion.kind.reads_field or "field" in assertion.options)
            and field not in values
            and field not in self._outputs
        ):
            fix = did_you_mean(
                field, [*values, *self._outputs], "Give the set a target, or name a column with 'field'."
            )
            raise CheckError(f"There is no '{field}' to test.", fix)
        if assertion.columns and self._outputs.isdisjoint(assertion.columns):
            assertion.check(case, values)


def tests_something(checked: CheckedSet) -> Iterator[Finding]:
    spec, contents = checked.spec, checked.contents
    # A set with members alone may be older than assertions, and must stay valid.
    for finding in contents.misplaced.values():
        if checked.has_assertions or not spec.members:
            yield finding
        elif finding.severity == "error":
            yield finding.model_copy(update={"severity": "warning"})
    if spec.members or (spec.cases is not None and not contents.whole):
        return
    has_limits = any(each.model_dump(exclude_none=True) for each in (spec.latency, spec.cost))
    if spec.assertions is None and not (contents.counts.has_assertions or has_limits):
        yield checked.at("members").error("missing-key", "The set has neither 'members' nor 'assert'.", _EXAMPLE)
    elif contents.untested and not has_limits:
        yield contents.untested.warning("no-effect", "This case has no assertion, so any answer passes.", _EXAMPLE)


def limits_need_a_target(checked: CheckedSet) -> Iterator[Finding]:
    for key in ("latency", "cost"):
        if getattr(checked.spec, key).model_dump(exclude_none=True) and not checked.spec.target:
            message = f"'{key}' is a limit on a target's answers, but this set stores its answers."
            yield checked.at(key).error("target", message, "Give the set a target, or remove the limit.")
