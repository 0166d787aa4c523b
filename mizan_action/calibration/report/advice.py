"""The advice for one member: which judge to use, how sure that is, and the YAML to paste."""

import sys
from typing import Any

import yaml

from mizan_action.calibration.record import MemberCalibration, Threshold
from mizan_action.calibration.report.judges import baseline_name, judge_name
from mizan_action.reports.document import Block, Line, Listing, Paragraph, code, joined, line, strong
from mizan_action.reports.numbers import exact, number, percent, verdict_text
from mizan_action.support.text import counted

_WIDE_GAP = 0.1
_BASES = {
    "cheapest": "the cheapest judge that is not measurably worse than the best",
    "accuracy": "the most accurate judge. Its cost is unknown, so none is named the cheapest",
    "alone": "which beats {baseline} but was compared with no other judge",
}


def headline(member: MemberCalibration) -> Line:
    if choice := member.recommendation:
        chosen = next(result for result in member.judges if result.model == choice.model)
        if choice.model is None:
            return line(f"it needs no judge, and agrees with the labels better than {baseline_name(chosen)}.")
        basis = _BASES[choice.basis].format(baseline=baseline_name(chosen))
        if choice.basis == "cheapest" and choice.unpriced:
            basis += ", of those whose cost is known"
        return line("use ", code(choice.model), f" ({percent(chosen.accuracy or 0)} agreement), {basis}.")
    if all(result.standing == "unusable" for result in member.judges):
        return line("no judge could be used.")
    if member.distinct_labels == 1:
        return line("every label is the same, so a good judge cannot be told from a constant one. Add other labels.")
    if any(result.accuracy == 1 for result in member.judges):
        return line(f"{counted(member.labelled, 'label')} like these cannot tell skill from chance. Label more cases.")
    labels, best = counted(member.labelled, "label"), max(member.judges, key=lambda result: result.accuracy or 0)
    if not best.constant:
        return line(f"no judge is shown to beat chance on {labels}, so none is recommended.")
    return line(
        "no judge is shown to beat a constant verdict, so none is recommended. Always saying ",
        code(verdict_text(best.constant.verdict)),
        f" agrees with {percent(best.constant.accuracy)} of the {labels}, and ",
        code(judge_name(best.model)),
        f" with {percent(best.accuracy or 0)}. Try a stronger judge or a clearer template, or label more cases.",
    )


def turned_round(member: MemberCalibration) -> list[Block]:
    if not (scale := member.scale) or scale.better != "low":
        return []
    text = (
        f" Lower is better for this template, so a verdict of {exact(scale.min)} scores {exact(scale.max)}, and one of "
        f"{exact(scale.max)} scores {exact(scale.min)}. Mean scores and the threshold are turned; labels, verdicts "
        "and the pass mark are not."
    )
    if member.threshold and (value := member.threshold.value) is not None:
        text += f" With the threshold {exact(value)}, the mean verdict {scale.own_limit(value)}."
    return [Paragraph(line(strong("Scores are turned round."), text))]


def doubts(member: MemberCalibration) -> list[Block]:
    blocks: list[Block] = []
    choice = member.recommendation
    if choice and choice.possible_gap is not None:
        text = line(
            f"With {counted(member.labelled, 'label')}, ",
            code(judge_name(choice.model)),
            " could still trail ",
            code(judge_name(choice.rival)),
            " by up to ",
            strong(counted(round(choice.possible_gap * 100), "point")),
            " of agreement. Label more cases to narrow that.",
        )
        blocks.append(Paragraph(text, "warn" if choice.possible_gap > _WIDE_GAP else ""))
    if choice and choice.unpriced and choice.basis != "alone":
        names = joined(map(code, choice.unpriced), ", ")
        fix = line("A cost needs token counts, and a price under ", code("prices"), " in ", code("mizan.yaml"), ".")
        blocks.append(Paragraph(line("Not compared on cost: ", names, ". ", fix), "quiet"))
    for result in member.judges:
        if result.errors and result.standing != "unusable":
            said = f" left {counted(result.errors, 'case')} unscored, which counts against it. {result.error}"
            blocks.append(Paragraph(line(code(judge_name(result.model)), said), "quiet"))
    return blocks


def suggestions(member: MemberCalibration) -> list[Block]:
    blocks: list[Block] = []
    if mark := member.pass_mark:
        text = f" passes {percent(mark.passes)} of the PASS labels and stops {percent(mark.stops)} of the FAIL labels."
        blocks.append(Paragraph(line(strong("Pass mark:"), f" {exact(mark.value)}", text)))
        blocks.append(_pasted("In the template", {"native": {"passThreshold": mark.value}}))
    if choice := member.recommendation:
        judged_by = {"metric": member.metric, **({"model": choice.model} if choice.model else {})}
        if member.threshold:
            blocks += _threshold(member.threshold, judged_by)
        reason = " The low end of the interval, so that a worse judge fails. A set takes its members' lowest."
        spec = {"members": [judged_by], "agreement": {"min": choice.agreement_min}}
        blocks.append(Paragraph(line(strong(f"Minimum agreement {exact(choice.agreement_min)}."), reason)))
        blocks.append(_pasted("In the labelled set", spec))
    return blocks


def _threshold(threshold: Threshold, judged_by: dict[str, str]) -> list[Block]:
    good, bad = threshold.good, threshold.bad
    scores = (
        f"Answers labelled good ({good.cases:,}) score {number(good.mean)} on average, "
        f"and those labelled bad ({bad.cases:,}) {number(bad.mean)}."
    )
    if threshold.value is None or threshold.trips_at is None:
        return [Paragraph(line(strong("No threshold:"), f" {scores} It takes more labels to set them apart."))]
    trips = f"A set falls to the threshold when about {percent(threshold.trips_at)} of its answers are bad."
    return [
        Paragraph(line(strong(f"Threshold {exact(threshold.value)}."), f" {scores} {trips}")),
        _pasted("In the set that judges your own answers", {"members": [{**judged_by, "threshold": threshold.value}]}),
    ]


def _pasted(where: str, spec: dict[str, Any]) -> Listing:
    return Listing(f"# {where}, under spec:\n{yaml.safe_dump(spec, sort_keys=False, width=sys.maxsize)}", "yaml")
