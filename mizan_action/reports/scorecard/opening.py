"""The top of a scorecard: did it pass, why not, what to look at, and what a reader must know beside that."""

from mizan_action.gate.run_verdict import seriousness
from mizan_action.records.run import RunRecord, RunVerdict, SetResult
from mizan_action.reports.document import (
    Block,
    Fold,
    Lead,
    Line,
    Paragraph,
    Tone,
    bullets,
    code,
    joined,
    line,
    strong,
)
from mizan_action.reports.numbers import exact, number, percent
from mizan_action.reports.scorecard.alerts import alerts
from mizan_action.reports.scorecard.highlights import first_to_read, place
from mizan_action.support.findings import Finding, has_errors
from mizan_action.support.text import counted, one_line

VERDICT_TONES: dict[RunVerdict, Tone] = {"PASSED": "good", "FAILED": "bad", "INCOMPLETE": "warn", "SKIPPED": "quiet"}
_REASON_CHARACTERS = 500


def set_reasons(result: SetResult) -> list[str]:
    return list(dict.fromkeys(filter(None, result.reasons or [result.skipped, *result.blocked])))


def has_judgements(result: SetResult) -> bool:
    counts = result.assertions
    return any(member.scored or member.errors for member in result.members) or bool(
        counts and counts.passed + counts.failed + counts.errors
    )


def reasons_to_list(record: RunRecord, result: SetResult) -> list[str]:
    """A set's reasons, unless the opening lines have given its only one in full."""
    reasons = set_reasons(result)
    opens = record.verdict == result.verdict and result is min(record.sets, key=seriousness)
    said = opens and not record.reasons and not has_errors(record.findings) and len(reasons) == 1
    return [] if said and len(reasons[0]) <= _REASON_CHARACTERS and record.verdict != "PASSED" else reasons


def title(record: RunRecord) -> str:
    """Holds none of the users' text."""
    aside = " (accepted)" if _is_accepted(record) else " (does not block)" if _does_not_block(record) else ""
    parts = [f"{record.verdict}{aside}: {_outcome(record)}"]
    changes = [member.change for result in record.sets for member in result.members if member.change]
    if record.verdict == "PASSED" and any(change.broken or change.fell_on_both_sides for change in changes):
        parts.append("some cases broke")
    if any(result.stoppedEarly for result in record.sets):
        parts.append("stopped early")
    if record.loosened:
        parts.append("the gate was loosened")
    return "; ".join(parts)


def lead(record: RunRecord) -> Lead:
    tone = "warn" if _does_not_block(record) or _is_accepted(record) else VERDICT_TONES[record.verdict]
    if record.verdict == "PASSED":
        first = [_agreement(record), _assertions(record), _scores(record), _look_at(record)]
    else:
        first = [_why(record), _look_at(record), _agreement(record)]
    return Lead(line(title(record)), tone, [text for text in (*first, *alerts(record)) if text])


def _is_accepted(record: RunRecord) -> bool:
    return bool(record.accepted) and not record.exit_code


def _does_not_block(record: RunRecord) -> bool:
    failed = [result for result in record.sets if result.verdict == "FAILED"]
    return record.verdict == "FAILED" and not record.exit_code and bool(failed) and not any(s.gate for s in failed)


def _outcome(record: RunRecord) -> str:
    if errors := sum(finding.severity == "error" for finding in record.findings):
        return counted(errors, "validation error")
    if not record.sets:
        return "the manifests are valid; nothing was judged" if record.verdict == "PASSED" else "nothing was judged"
    verdicts = [result.verdict for result in sorted(record.sets, key=seriousness)]
    if set(verdicts) == {"SKIPPED"}:
        judged = any(map(has_judgements, record.sets))
        return "no eval set was judged in full" if judged else "nothing was judged"
    if record.verdict == "INCOMPLETE" and record.verdict not in verdicts:
        return "a set of the base was not run"
    first, *others = dict.fromkeys(verdicts)
    whole = counted(len(verdicts), "eval set")
    words = {"PASSED": "passed", "FAILED": "failed", "INCOMPLETE": "left unfinished", "SKIPPED": "skipped"}
    opening = f"{verdicts.count(first):,} of {whole} {words[first]}" if others else f"{whole} {words[first]}"
    return ", ".join([opening, *(f"{verdicts.count(other):,} {words[other]}" for other in others if other != "PASSED")])


def _why(record: RunRecord) -> Line:
    reasons = [line(one_line(f.message, _REASON_CHARACTERS)) for f in record.findings if f.severity == "error"]
    reasons = reasons or [line(one_line(reason, _REASON_CHARACTERS)) for reason in record.reasons]
    for result in sorted(record.sets, key=seriousness):
        if result.verdict != "SKIPPED" or record.verdict == "SKIPPED":
            reasons += [line(code(result.id), ": ", one_line(why, _REASON_CHARACTERS)) for why in set_reasons(result)]
    if not reasons:
        return ()
    return line(strong("Why:"), " ", reasons[0], f" (and {len(reasons) - 1:,} more below)" if reasons[1:] else "")


def _agreement(record: RunRecord) -> Line:
    """A labelled set holds bad answers on purpose, so its score says less than its agreement."""
    shown = [
        line(
            code(member.metric),
            f" {percent(member.agreement.accuracy)} of {counted(member.agreement.labelled, 'label')}",
            "" if result.agreement_min is None else f" (needs {exact(result.agreement_min * 100)}%)",
        )
        for result in record.sets
        for member in result.members
        if member.agreement
    ]
    more = f"{len(shown) - 3:,} more" if shown[3:] else ""
    return line(strong("Agreement:"), " ", joined([*shown[:3], more])) if shown else ()


def _assertions(record: RunRecord) -> Line:
    counts = [result.assertions for result in record.sets if result.assertions]
    passed, cases = sum(each.passed for each in counts), sum(each.passed + each.failed + each.errors for each in counts)
    return line(strong("Assertions:"), f" {passed:,} of {counted(cases, 'case')} passed") if cases else ()


def _scores(record: RunRecord) -> Line:
    scored = [result for result in record.sets if result.score is not None]
    shown = [
        line(
            code(result.id),
            f" {number(result.score, result.threshold)}",
            "" if result.threshold is None else f" (needs {exact(result.threshold)})",
        )
        for result in scored[:3]
    ]
    more = f"{len(scored) - 3:,} more" if scored[3:] else ""
    return line(strong("Score:"), " ", joined([*shown, more])) if shown else ()


def _look_at(record: RunRecord) -> Line:
    target = _first_stop(record)
    return line(strong("Look at:"), " ", target) if target else ()


def _first_stop(record: RunRecord) -> Line:
    if error := next((finding for finding in record.findings if finding.severity == "error"), None):
        return place(error.file, error.line)
    worst = min(record.sets, key=seriousness, default=None)
    if worst and worst.verdict in ("FAILED", "INCOMPLETE"):
        return first_to_read(worst) or line(code(worst.id), " in " if worst.file else "", place(worst.file, worst.line))
    if record.loosened:
        return line("the loosened gate in ", place(record.loosened[0].file, record.loosened[0].line))
    members = (member for result in record.sets for member in result.members)
    if weak := next(
        (member for member in members if member.agreement and member.agreement.no_better_than_chance), None
    ):
        return line("the judge of ", code(weak.metric), ", which is no better than chance")
    if uncovered := sum(change.status != "removed" and not change.covered for change in record.templates):
        return line(counted(uncovered, "new or changed template"), " that no case covers")
    return next(filter(None, map(first_to_read, record.sets)), ())


def cautions(record: RunRecord) -> list[Block]:
    blocks: list[Block] = []
    if record.loosened:
        blocks.append(Paragraph(line(strong("The gate was loosened."), " Check that this is meant."), "warn"))
        blocks += bullets(
            [line(code(item.set), ": ", item.message, " ", place(item.file, item.line)) for item in record.loosened]
        )
    # The opening lines hold the first reason, unless it was cut or a validation error took its place.
    said = record.verdict != "PASSED" and not has_errors(record.findings)
    reasons = [why for at, why in enumerate(record.reasons) if at or not said or len(why) > _REASON_CHARACTERS]
    notes = [*reasons, *_way_past(record), *record.notices]
    blocks += [Paragraph(line(note), "warn") for note in notes[:10]]
    if notes[10:]:
        blocks.append(Paragraph(line(f"{len(notes) - 10:,} more notices are in ", code("run.json"), "."), "warn"))
    return blocks


def _way_past(record: RunRecord) -> list[str]:
    """Says how to accept a regression, where that would be enough."""
    failed = [result for result in record.sets if result.verdict == "FAILED" and result.gate]
    if record.exit_code != 1 or not failed or record.reasons or any(result.blocks_anyway for result in record.sets):
        return []
    if all(result.acceptable for result in failed):
        return [
            "If this regression is meant, use --accept-regression, or the label mizan:accept-regression. "
            "A label covers what was there when it was added, so for a new reason take it off and add it again."
        ]
    return []


def findings(record: RunRecord) -> list[Block]:
    blocks: list[Block] = []
    for severity in ("error", "warning"):
        if found := [_finding(finding) for finding in record.findings if finding.severity == severity]:
            summary = strong(counted(len(found), f"validation {severity}"))
            blocks.append(Fold(summary, bullets(found, 50), open=severity == "error"))
    return blocks


def _finding(finding: Finding) -> Line:
    return joined(
        [place(finding.file, finding.line), finding.message, finding.fix, line("(", code(finding.rule), ")")], " "
    )
