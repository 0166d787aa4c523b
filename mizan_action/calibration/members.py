"""Puts the judges' results for one member together: their ranking, the advice and the disputed cases."""

from collections.abc import Sequence

from mizan_action.calibration.figures import JudgeTrial, judge_result
from mizan_action.calibration.ranking import rank, recommend
from mizan_action.calibration.record import Disagreement, MemberCalibration, Said
from mizan_action.calibration.thresholds import suggest_pass_mark, suggest_threshold
from mizan_action.gate.cases import agrees, within_of
from mizan_action.gate.highlights import TEXT_LIMIT, shown_inputs
from mizan_action.records.members import MemberRules
from mizan_action.records.run import SetRules
from mizan_action.support.text import shortened

_MOST_DISAGREEMENTS = 200


def calibrate_member(
    rules: SetRules, member: MemberRules, trials: Sequence[JudgeTrial], repeats: int
) -> MemberCalibration:
    within = within_of(rules, member)
    disputes = disputed(trials, within)
    results = [judge_result(trial, within, repeats) for trial in trials]
    rank(results, [trial.hits(within) for trial in trials], rules.alpha)
    usable = [trial for trial in trials if trial.usable]
    calibration = MemberCalibration(
        metric=member.metric,
        version=member.version,
        hash=member.hash,
        scale=member.scale,
        within=member.within,
        labelled=len(trials[0].first),
        distinct_labels=len({judgement.label for judgement in trials[0].judgements}),
        judges=results,
        recommendation=recommend(results),
        disagreement_count=len(disputes),
        disagreements=[_disagreement(position, usable, within) for position in disputes[:_MOST_DISAGREEMENTS]],
    )
    if recommendation := calibration.recommendation:
        chosen = next(trial for trial in usable if trial.model == recommendation.model)
        calibration.threshold = suggest_threshold(member, chosen.judgements)
        calibration.pass_mark = suggest_pass_mark(member, chosen.judgements)
    elif usable:
        # A pass mark in the wrong place is itself a reason for agreeing no better than chance.
        calibration.pass_mark = suggest_pass_mark(member, usable[0].judgements)
    return calibration


def disputed(trials: Sequence[JudgeTrial], within: float) -> list[int]:
    """The positions of the cases that some usable judge missed, those with the most verdicts against them first."""
    usable = [trial for trial in trials if trial.usable]
    matches = {position: [agrees(trial.first[position], within) for trial in usable] for position in trials[0].first}
    missed = (position for position, each in matches.items() if not all(each))
    return sorted(missed, key=lambda position: (-matches[position].count(False), position))


def _disagreement(position: int, trials: Sequence[JudgeTrial], within: float) -> Disagreement:
    judgements = [trial.first[position] for trial in trials]
    case = judgements[0]
    return Disagreement(
        case=shortened(case.case, 200),
        file=case.file,
        line=case.line,
        label=case.label,
        inputs=shown_inputs(case),
        judges=[
            Said(
                model=trial.model,
                agrees=bool(agrees(judgement, within)),
                verdict=judgement.verdict,
                explanation=judgement.explanation,
                error=judgement.error and shortened(judgement.error, TEXT_LIMIT),
            )
            for trial, judgement in zip(trials, judgements, strict=True)
        ],
    )
