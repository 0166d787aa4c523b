"""How far a set's judges can be trusted: agreement with the labels, and the biases of a pairwise judge."""

from mizan_action.gate.cases import falls_short, within_of
from mizan_action.records.members import Agreement, MemberResult
from mizan_action.records.run import SetResult
from mizan_action.reports.document import Block, Fold, Line, Paragraph, cell, code, joined, line, strong, table
from mizan_action.reports.numbers import between, exact, number, percent
from mizan_action.reports.scorecard.members import change_cells, change_note
from mizan_action.support.text import counted

_MOST_CLASSES = 8


def agreement_blocks(result: SetResult) -> list[Block]:
    blocks: list[Block] = []
    for member in result.members:
        if member.agreement:
            blocks += _agreement(member, member.agreement, result)
        if biases := _biases(member):
            blocks.append(Paragraph(line(strong("Pairwise judge"), " of ", code(member.metric), ": ", biases)))
    return blocks


def _agreement(member: MemberResult, agreement: Agreement, result: SetResult) -> list[Block]:
    accuracy = f"{percent(agreement.accuracy)} of {counted(agreement.labelled, 'label')}"
    if agreement.mean_error is not None:
        accuracy += f" within {exact(within_of(result, member))}"
    if agreement.interval:
        accuracy += f" (95% CI {between(agreement.interval, percent)})"
    needed = ""
    if result.agreement_min is not None:
        missed = falls_short(agreement.accuracy, result.agreement_min)
        needed = f"{'below the' if missed else 'meets the'} minimum of {exact(result.agreement_min * 100)}%"
    figures = {"kappa": agreement.kappa, "Spearman": agreement.spearman, "mean error": agreement.mean_error}
    facts = [accuracy, needed, *(f"{name} {number(value)}" for name, value in figures.items() if value is not None)]
    blocks: list[Block] = [Paragraph(line(strong("Agreement"), " of ", code(member.metric), ": ", joined(facts)))]
    if agreement.no_better_than_chance:
        warning = line("This judge agrees with the labels ", strong("no better than chance"), ".")
        blocks.append(Paragraph(line(warning, " Do not rely on its scores."), "warn"))
    if change := agreement.change:
        row = [cell(code(member.metric)), *change_cells(change)]
        blocks.append(Paragraph(joined([strong("The judge changed."), change_note(change)], " ")))
        blocks += table(["Agreement of", "Base", "Head", "Change (95% CI)", "Status"], [row])
    if agreement.confusion:
        blocks.append(Fold(line(strong("Confusion table:"), " ", code(member.metric)), confusion_table(agreement)))
    return blocks


def confusion_table(agreement: Agreement) -> list[Block]:
    """Labels down and verdicts across, or the commonest pairs where there are too many classes for that."""
    counts = {(item.label, item.verdict): item.count for item in agreement.confusion}
    classes = sorted({name for pair in counts for name in pair})
    if len(classes) > _MOST_CLASSES:
        commonest = sorted(counts.items(), key=lambda item: (item[0][0] == item[0][1], -item[1]))[:20]
        rows = [[cell(code(label)), cell(code(said)), cell(f"{count:,}")] for (label, said), count in commonest]
        return table(["Label", "Judge said", "Cases (commonest mistakes first)"], rows)
    rows = [
        [cell(code(label)), *(cell(f"{counts.get((label, said), 0):,}") for said in classes)]
        for label in classes
        if any((label, said) in counts for said in classes)
    ]
    return table(["Label", *(f"Judge said {said}" for said in classes)], rows)


def _biases(member: MemberResult) -> Line:
    shares = {
        "the same winner in both orders in {} of pairs": member.position_consistency,
        "the longer answer took {} of wins": member.longer_wins,
    }
    return joined(wording.format(percent(share)) for wording, share in shares.items() if share is not None)
