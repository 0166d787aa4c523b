"""One set's verdict, its members' scores, and how they changed since the base."""

from mizan_action.gate.cases import falls_short
from mizan_action.records.members import Change, ChangeStatus, MemberResult
from mizan_action.records.run import Pairing, RunRecord, SetResult
from mizan_action.reports.document import (
    Block,
    Cell,
    Fold,
    Heading,
    Line,
    Paragraph,
    Tone,
    bullets,
    cell,
    code,
    joined,
    line,
    strong,
    table,
)
from mizan_action.reports.numbers import ABSENT, between, exact, number, p_value, percent, signed
from mizan_action.reports.scorecard.alerts import case_list
from mizan_action.reports.scorecard.assertions import assertion_blocks
from mizan_action.reports.scorecard.opening import VERDICT_TONES, has_judgements, reasons_to_list
from mizan_action.support.text import counted

STATUS_TONES: dict[ChangeStatus, Tone] = {"regressed": "bad", "improved": "good", "not-compared": "warn"}
_MOST_TAGS = 30


def set_summary(record: RunRecord, result: SetResult) -> list[Block]:
    ungated = result.verdict == "FAILED" and not result.gate
    blocks: list[Block] = [
        Heading(line(code(result.id), f" {result.verdict}"), "warn" if ungated else VERDICT_TONES[result.verdict])
    ]
    if result.cases and not result.skipped:
        blocks.append(Paragraph(_totals(result)))
    blocks += bullets([line(reason) for reason in reasons_to_list(record, result)])
    if ungated:
        blocks.append(Paragraph(line("This failure does not block: the set has no ", code("gate: true"), ".")))
    if result.verdict == "SKIPPED" and not has_judgements(result):
        return [*blocks, Paragraph(line("Nothing in this set was judged, so it neither passed nor failed."), "quiet")]
    rows = [_member_row(member) for member in result.members]
    blocks += table(["Member", "Score (95% CI)", "Threshold", "Scored", "Judge"], rows)
    blocks += bullets([note for member in result.members for note in _member_notes(member, result)])
    return blocks + assertion_blocks(result) + _comparison(result)


def _totals(result: SetResult) -> Line:
    score: Line = ()
    if result.score is not None:
        method = f"{result.method}, normalized" if result.normalize else result.method
        several = result.normalize or sum(member.counted for member in result.members) > 1
        score = line("Score ", strong(number(result.score, result.threshold)), f" ({method})" if several else "")
    threshold = "" if result.threshold is None else f"threshold {exact(result.threshold)}"
    cases = counted(result.cases, "case")
    if result.stoppedEarly or any(member.counted for member in result.members):
        cases = f"{result.scored:,} of {cases} scored"
    failing = f"{result.failing:,} failing" if result.failing else ""
    quarantined = f"{len(result.quarantined):,} in quarantine" if result.quarantined else ""
    repeats = f"each answered {result.repeats} times" if result.repeats > 1 else ""
    shares = [percent(member.agreement.accuracy) for member in result.members if member.agreement]
    agreement = line("Agreement with the labels ", strong(", ".join(shares))) if shares else ()
    return joined([agreement, score, threshold, cases, failing, quarantined, repeats])


def _member_row(member: MemberResult) -> list[Cell]:
    template = joined([member.version, code(member.hash.rpartition(":")[2][:8])], " ")
    scale = f" / {exact(member.scale.max)}" if member.scale and member.scale.max != 1 else ""
    score = ABSENT if member.score is None else number(member.score, member.threshold) + scale
    threshold = cell()
    if member.threshold is not None:
        missed = falls_short(member.score, member.threshold)
        outcome = "" if member.score is None else "missed" if missed else "met"
        if member.scale and member.scale.better == "low":
            outcome = f"{outcome}: {member.scale.own_limit(member.threshold)}".removeprefix(": ")
        threshold = cell(exact(member.threshold), outcome, "bad" if missed else "")
    if member.scale and member.scale.better == "low" and member.score is not None:
        score += f" (the judge's own: {number(member.scale.turned(member.score))})"
    errors = counted(member.errors, "error") if member.errors else ""
    scored = cell(f"{member.scored:,} of {member.scored + member.errors:,}", errors, "warn" if errors else "")
    if member.missing or member.skipped:
        scored = cell("missing" if member.missing else "skipped", tone="warn")
    judge = code(member.model) if member.model else "" if member.missing else "computed"
    judged_by = cell(judge, member.embedded_names if member.model == "local" else "")
    return [cell(code(member.metric), template), cell(score, between(member.interval)), threshold, scored, judged_by]


def _member_notes(member: MemberResult, result: SetResult) -> list[Line]:
    notes = []
    if member.skipped and member.skipped != result.skipped:
        notes.append(f"was skipped: {member.skipped}")
    if member.scale and member.scale.better == "low":
        notes.append("is better when low, so its score is turned round: here higher is better.")
        if result.threshold is not None and [each for each in result.members if each.counted] == [member]:
            span = member.scale.max - member.scale.min
            limit = member.scale.min + result.threshold * span if result.normalize else result.threshold
            notes.append(
                f"decides the set's score alone. In the judge's terms, the set {member.scale.own_limit(limit)}."
            )
    if member.judge_changed and not member.agreement:
        notes.append("has another template or judge than in the base, and no labels to test it against.")
    if member.relative:
        used = "0.5 is a tie" if member.scored or member.errors else "with none to compare, it was left out"
        notes.append(f"compares each answer with the base's; {used}.")
    if result.score is not None and not member.counted:
        notes.append("is not counted in the set's score.")
    elif result.method == "weighted-mean" and member.weight != 1:
        notes.append(f"has weight {exact(member.weight)}.")
    return [line(code(member.metric), " ", note) for note in notes]


def _comparison(result: SetResult) -> list[Block]:
    changes = [(member, member.change) for member in result.members if member.change]
    pairing = _pairing(result.pairing) if result.pairing and not result.stoppedEarly else ""
    if not changes and not pairing:
        return []
    if changes and all(change.status == "unchanged" and not _counts(change) for _, change in changes):
        return [Paragraph(joined([strong("Against the base:"), "unchanged, no score moved.", pairing], " "))]
    rows = [[cell(code(member.metric)), *change_cells(change)] for member, change in changes]
    notes = [line(code(member.metric), ": ", note) for member, change in changes if (note := change_note(change))]
    notes += [note for member, change in changes for note in _case_notes(member, change)]
    return [
        Paragraph(joined([strong("Against the base:"), pairing], " ")),
        *table(["Member", "Base", "Head", "Change (95% CI)", "Status"], rows),
        *bullets(notes),
    ]


def _pairing(pairing: Pairing) -> str:
    others = {"added": pairing.added, "removed": pairing.removed, "unpaired for lack of an id": pairing.unpaired}
    parts = [f"{count:,} {what}" for what, count in others.items() if count]
    return ", ".join([f"{counted(pairing.paired, 'case')} paired", *parts]) + "."


def change_cells(change: Change) -> list[Cell]:
    # The p is that of the mean, which is not why a member regresses on a tag or on broken cases.
    by_mean = change.status == "regressed" and (change.confirmed or not (change.broken or change.tags))
    p = p_value(change.p) if change.p is not None and (by_mean or change.status == "inconclusive") else ""
    evidence = ", ".join(filter(None, [p, _counts(change)]))
    status = strong(change.status) if change.status == "regressed" else change.status
    return [
        cell(number(change.base)),
        cell(number(change.head)),
        cell(signed(change.delta), between(change.interval, signed) if change.moved else ""),
        cell(status, evidence, STATUS_TONES.get(change.status, "")),
    ]


def _counts(change: Change) -> str:
    counts = {"broken": change.broken_count, "fixed": change.fixed_count, "not compared": change.uncompared}
    parts = [f"{count:,} {what}" for what, count in counts.items() if count]
    return ", ".join([*parts, *([f"{counted(len(change.tags), 'tag')} fell"] if change.tags else [])])


def _case_notes(member: MemberResult, change: Change) -> list[Line]:
    lists = {
        "broke": (change.broken, change.broken_count),
        "fixed": (change.fixed, change.fixed_count),
        "regressed on the tag" + "s" * (len(change.tags) > 1): (change.tags, len(change.tags)),
    }
    return [line(code(member.metric), f" {verb} ", case_list(*each), ".") for verb, each in lists.items() if each[0]]


def change_note(change: Change) -> str:
    sentences = []
    if change.status == "inconclusive" and change.detectable is not None:
        sentences.append(f"{counted(change.pairs, 'case')} can detect a drop of about {number(change.detectable)}.")
    if change.confirmed:
        sentences.append("The drop held when the base was judged afresh, and the head too.")
    return " ".join(filter(None, [*sentences, change.note]))


def breakdowns(result: SetResult) -> list[Block]:
    blocks: list[Block] = []
    if result.quarantined:
        rows = [
            [cell(code(each.case)), cell(number(each.score), "failing" if each.failing else ""), cell(each.reason)]
            for each in result.quarantined[:_MOST_TAGS]
        ]
        summary = line(strong("In quarantine"), f" ({len(result.quarantined):,})")
        blocks.append(Fold(summary, table(["Case", "Score", "Reason"], rows)))
    if result.tags:
        worst_first = sorted(result.tags, key=lambda tag: (tag.score is None, tag.score or 0, -tag.failing))
        rows = [
            [cell(code(tag.tag)), cell(number(tag.score)), cell(f"{tag.cases:,}"), cell(f"{tag.failing:,}")]
            for tag in worst_first[:_MOST_TAGS]
        ]
        shown = f"lowest {len(rows)} of {len(result.tags):,}" if result.tags[_MOST_TAGS:] else f"{len(rows)}"
        blocks.append(Fold(line(strong("By tag"), f" ({shown})"), table(["Tag", "Score", "Cases", "Failing"], rows)))
    for member in result.members:
        if rows := [[cell(item.group), cell(item.criterion), cell(number(item.score))] for item in member.criteria]:
            summary = line(strong("By criterion:"), " ", code(member.metric))
            blocks.append(Fold(summary, table(["Group", "Criterion", "Mean"], rows)))
    return blocks
