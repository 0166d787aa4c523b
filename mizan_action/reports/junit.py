"""A run as JUnit XML: a suite for each set, with a test for its gate and one for each case."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import SpooledTemporaryFile

from mizan_action.gate.cases import falls_short, member_fails
from mizan_action.records.judgement import ASSERTIONS, Judgement
from mizan_action.records.run import RunRecord, SetResult
from mizan_action.reports.judged_cases import JudgedCase
from mizan_action.reports.numbers import exact, number, verdict_text
from mizan_action.reports.scorecard.opening import set_reasons
from mizan_action.support.limits import MIB
from mizan_action.support.text import inert, shortened

_GATE_OUTCOMES = {"FAILED": "failure", "INCOMPLETE": "error", "SKIPPED": "skipped", "PASSED": ""}
_TEXT_CHARACTERS = 1000
_NEEDS_CARE = re.compile(r"[^ !$%(-9;=?-~]")


@dataclass
class _Suite:
    outcomes: Counter[str] = field(default_factory=Counter)
    stretches: list[list[int]] = field(default_factory=list)
    """Where its cases start and end in the temporary file."""


class JUnitReport:
    """Writes the XML. A suite's counts come before its cases, so the cases wait in a temporary file."""

    def __init__(self, record: RunRecord, root: Path) -> None:
        self._record = record
        self._suites = {result.id: _Suite() for result in record.sets}
        self._spool = SpooledTemporaryFile(4 * MIB)  # noqa: SIM115 - closed by chunks()
        self._size = 0

    def add(self, case: JudgedCase) -> None:
        first, suite = case.head[0], self._suites[case.set.id]
        outcome, message, detail = case_outcome(case)
        test = _test(case.set.id, first.case, first.file, first.line, outcome, message, detail)
        suite.outcomes[outcome] += 1
        if not suite.stretches or suite.stretches[-1][1] != self._size:
            suite.stretches.append([self._size, self._size])
        self._size += self._spool.write(test)
        suite.stretches[-1][1] = self._size

    def chunks(self) -> Iterator[bytes]:
        record = self._record
        run_tests = _run_tests(record)
        run_outcomes = Counter(outcome for outcome, _ in run_tests)
        for result in record.sets:
            self._suites[result.id].outcomes[_GATE_OUTCOMES[result.verdict]] += 1
        total = sum((suite.outcomes for suite in self._suites.values()), run_outcomes)
        yield b'<?xml version="1.0" encoding="UTF-8"?>\n'
        yield f'<testsuites name="mizan" {_counts(total)} time="{record.seconds:.3f}">\n'.encode()
        if run_tests:
            yield f'<testsuite name="mizan" {_counts(run_outcomes)}>\n'.encode()
            yield b"".join(test for _, test in run_tests) + b"</testsuite>\n"
        with self._spool as spool:
            for result in record.sets:
                suite = self._suites[result.id]
                yield f'<testsuite name="{_xml(result.id)}" {_counts(suite.outcomes)}>\n'.encode() + _gate_test(result)
                for start, end in suite.stretches:
                    spool.seek(start)
                    yield from (spool.read(min(MIB, end - at)) for at in range(start, end, MIB))
                yield b"</testsuite>\n"
        yield b"</testsuites>\n"


def _xml(text: str) -> str:
    if not _NEEDS_CARE.search(text):
        return text
    return html.escape(inert(text)).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def _counts(outcomes: Counter[str]) -> str:
    return (
        f'tests="{outcomes.total()}" failures="{outcomes["failure"]}" '
        f'errors="{outcomes["error"]}" skipped="{outcomes["skipped"]}"'
    )


def _test(suite: str, name: str, file: str, line: int, outcome: str, message: str, detail: str) -> bytes:
    where = f' file="{_xml(file)}" line="{line}"' if file else ""
    opening = f'  <testcase classname="{_xml(suite)}" name="{_xml(name)}"{where}'
    if not outcome:
        return f"{opening}/>\n".encode()
    return f'{opening}><{outcome} message="{_xml(message)}">{_xml(detail)}</{outcome}></testcase>\n'.encode()


def _gate_test(result: SetResult) -> bytes:
    reasons = set_reasons(result) or [result.verdict]
    message = reasons[0] + (" (does not block)" if result.verdict == "FAILED" and not result.gate else "")
    outcome = _GATE_OUTCOMES[result.verdict]
    return _test(result.id, "[gate]", result.file, result.line, outcome, message, "\n".join(reasons))


def _run_tests(record: RunRecord) -> list[tuple[str, bytes]]:
    """What stopped the run and is no one set's fault."""
    tests = [
        ("failure", _test("mizan", f"[{item.rule}]", item.file, item.line, "failure", item.message, item.fix))
        for item in record.findings
        if item.severity == "error"
    ]
    if record.reasons and (outcome := _GATE_OUTCOMES[record.verdict]):
        tests.append((outcome, _test("mizan", "[run]", "", 1, outcome, record.reasons[0], "\n".join(record.reasons))))
    return tests


def case_outcome(case: JudgedCase) -> tuple[str, str, str]:
    """Gives failure, error, skipped or nothing, and then what is wrong in one line and in full."""
    outcome = "error" if case.assessment.erred else "failure" if case.assessment.failing else ""
    message, detail = _describe(case) if outcome else ("", "")
    if case.head[0].quarantined:
        return "skipped", f"In quarantine: {case.set.quarantine.get(case.head[0].case, '')}", detail
    return outcome, message, detail


def _describe(case: JudgedCase) -> tuple[str, str]:
    """What is wrong with a case, in one line and in full."""
    faults = [_fault(case.set, judgement) for judgement in case.head]
    score, threshold = case.assessment.score, case.set.threshold
    if threshold is not None and falls_short(score, threshold):
        faults.append(f"the case scored {number(score, threshold)}, below {exact(threshold)}")
    inputs = {name: text for judgement in case.head for name, text in judgement.inputs.items()}
    scored = [judgement for judgement in case.head if judgement.status == "ok" and judgement.member != ASSERTIONS]
    texts = [(f"{item.metric} said {verdict_text(item.verdict)}", item.explanation) for item in scored]
    details = [f"{name}: {shortened(text, _TEXT_CHARACTERS)}" for name, text in [*texts, *inputs.items()] if text]
    return "; ".join(filter(None, faults)), "\n".join(details)


def _fault(result: SetResult, judgement: Judgement) -> str:
    if judgement.status == "error":
        return f"{judgement.metric}: {shortened(judgement.error or 'no score', _TEXT_CHARACTERS)}"
    if judgement.member == ASSERTIONS:
        return "" if judgement.score else f"{judgement.metric}: {shortened(judgement.explanation, _TEXT_CHARACTERS)}"
    member = result.members[judgement.member]
    if not member_fails(member, judgement.score):
        return ""
    below = "" if member.threshold is None else f", below {exact(member.threshold)}"
    return f"{member.metric} scored {number(judgement.score, member.threshold)}{below}"
