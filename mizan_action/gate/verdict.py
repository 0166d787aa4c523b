"""From a set's judgements to its verdict."""

from collections.abc import Iterator, Sequence

from mizan_action.gate.assertions import assertion_failures, count_assertions
from mizan_action.gate.cases import Assessment, assess_case, falls_short
from mizan_action.gate.changes import Changes
from mizan_action.gate.comparison import Comparison
from mizan_action.gate.errors import budget_spent_later, too_many_errors
from mizan_action.gate.figures import mean_score, member_results, tag_results
from mizan_action.gate.highlights import Pick, Reader, pick_highlights
from mizan_action.gate.reasons import Reason, case_ids, commonest_error, named, reason_key
from mizan_action.gate.set_scores import CaseMarks, SetScores
from mizan_action.gate.usage import exceeded_limits, unknown_usage, usage_figures
from mizan_action.records.members import MemberResult, MemberRules
from mizan_action.records.run import QuarantinedCase, SetResult, SetRules, StoppedEarly
from mizan_action.support.text import counted

Cases = Sequence[tuple[CaseMarks, Assessment]]


def decide_set(
    rules: SetRules, members: Sequence[MemberRules], set_scores: SetScores, changes: Changes, read: Reader
) -> tuple[SetResult, list[Pick]]:
    """The set's result, and the judgements that its highlights are to describe."""
    cases = [(case, assess_case(rules, members, case.of("head"))) for case in set_scores.cases]
    picks, counts = pick_highlights(rules, members, cases)
    result = SetResult(
        **{name: getattr(rules, name) for name in SetRules.model_fields},
        verdict="SKIPPED",
        score=mean_score([assessment for _, assessment in cases]),
        scored=sum(assessment.score is not None for _, assessment in cases),
        failing=sum(assessment.failing for _, assessment in cases),
        members=member_results(rules, members, set_scores, changes),
        tags=tag_results(cases),
        highlight_counts=counts,
        stoppedEarly=StoppedEarly(judged=rules.cases - rules.unjudged, of=rules.cases) if rules.unjudged else None,
        assertions=count_assertions(set_scores) if rules.has_assertions else None,
        usage=usage_figures(rules, set_scores.cases) if rules.has_target else [],
        quarantined=list(_quarantined(rules, members, set_scores, read)),
    )
    if rules.skipped:
        result.reasons = [rules.skipped]
        return result, picks
    uncompared = (Reason(text, (reason_key(rules.id, "uncompared"),)) for text in rules.uncompared)
    gaps = [*map(Reason, rules.blocked), *uncompared, *_unjudged(result, set_scores, cases, read), *changes.gaps]
    if rules.stopped_because == "regressed" and not changes.failures:
        gaps.append(Reason("The set stopped early on a drop that then did not hold. Run it without stopEarly."))
    # A regression that is already confirmed needs no more calls.
    gaps[:0] = () if changes.failures else budget_spent_later(set_scores, read)
    missed = [
        *assertion_failures(result, set_scores, read),
        *_failures(result, cases, read),
        *exceeded_limits(result.usage),
    ]
    failures = [*changes.failures, *map(Reason, missed)]
    skips = list(_skips(result))
    result.verdict = "INCOMPLETE" if gaps else "FAILED" if failures else "SKIPPED" if skips else "PASSED"
    result.reasons = list(dict.fromkeys([*(reason.text for reason in (*gaps, *failures)), *skips]))
    result.acceptable = {reason.text: list(reason.keys) for reason in (*gaps, *failures) if reason.keys}
    result.blocks_anyway = any(not reason.keys for reason in (*gaps, *(failures if rules.gate else ())))
    return result, picks


def decide_shard(rules: SetRules, members: Sequence[MemberRules], set_scores: SetScores, read: Reader) -> SetResult:
    """A part of the cases decides nothing, so a shard is SKIPPED unless its judging was cut short."""
    alone = Changes(Comparison(rules.model_copy(update={"pairing": None}), members, set_scores), read)
    result, _ = decide_set(rules, members, set_scores, alone, read)
    halted = [mark for mark in set_scores.marks("head") if mark.cause in ("budget", "stopped")]
    gaps = [*rules.blocked, *([commonest_error(halted, read)] if halted else [])]
    if not rules.skipped:
        result.verdict = "INCOMPLETE" if gaps else "SKIPPED"
        result.reasons = gaps or ["This is one shard. The verdict comes from 'mizan merge'."]
    result.acceptable, result.blocks_anyway = {}, bool(gaps)
    return result


def _quarantined(
    rules: SetRules, members: Sequence[MemberRules], set_scores: SetScores, read: Reader
) -> Iterator[QuarantinedCase]:
    cases = [case for case in set_scores.all_cases if case.quarantined] if rules.quarantine else []
    for case, name in zip(cases, case_ids(cases, read), strict=True):
        seen = assess_case(rules, members, case.of("head"))
        reason = rules.quarantine.get(name, "")
        yield QuarantinedCase(case=name, reason=reason, score=seen.score, failing=seen.failing or seen.erred)


def _unjudged(result: SetResult, set_scores: SetScores, cases: Cases, read: Reader) -> Iterator[Reason]:
    """Why the set is INCOMPLETE."""
    yield from (Reason(f"No template has the id {member.metric}.") for member in result.members if member.missing)
    errors = list(too_many_errors(result, result.members, set_scores, read))
    yield from errors
    for member in result.members:
        if member.required and member.errors:
            yield Reason(f"The required member {member.metric} left {counted(member.errors, 'case')} unscored.")
    if unscored := [case for case, assessment in cases if case.must_pass and assessment.erred]:
        yield Reason(f"{counted(len(unscored), 'mustPass case')} went unscored: {named(unscored, read)}.")
    if result.quarantined and not cases:
        yield Reason("Every case is in quarantine, so nothing was counted. Take some of them out of it.")
    elif not any(not error.keys for error in errors) and not result.blocked:
        yield from map(Reason, [*_empty_thresholds(result), *unknown_usage(result.usage if cases else ())])


def _empty_thresholds(result: SetResult) -> Iterator[str]:
    """A gate never passes on a score that does not exist."""
    idle = [member for member in result.members if member.skipped or member.missing or _awaits_base(member)]
    if result.threshold is not None and result.score is None and not any(member.counted for member in idle):
        yield "No case has a score to hold against the set's threshold."
    for member in result.members:
        if member.threshold is not None and member.score is None and member not in idle:
            yield f"{member.metric} has no score to hold against its threshold."


def _awaits_base(member: MemberResult) -> bool:
    return member.relative and not member.scored and not member.errors


def _failures(result: SetResult, cases: Cases, read: Reader) -> Iterator[str]:
    """The thresholds that the set missed."""
    if missed := [case for case, assessment in cases if case.must_pass and assessment.misses_threshold]:
        what = "missed a threshold" + " or failed an assertion" * result.has_assertions
        yield f"{counted(len(missed), 'mustPass case')} {what}: {named(missed, read)}."
    if falls_short(result.score, result.threshold):
        yield f"The score {_against(result.score, result.threshold)}."
    for member in result.members:
        if falls_short(member.score, member.threshold):
            yield f"{member.metric}: the score {_against(member.score, member.threshold)}.{_in_own_terms(member)}"
        if member.agreement and falls_short(member.agreement.accuracy, result.agreement_min):
            shortfall = _against(member.agreement.accuracy, result.agreement_min)
            yield f"{member.metric}: agreement with the labels {shortfall}."


def _in_own_terms(member: MemberResult) -> str:
    if not member.scale or member.scale.better != "low" or member.score is None or member.threshold is None:
        return ""
    own = member.scale.turned(member.score)
    return f" The judge's own mean is {own:.3g}, and it {member.scale.own_limit(member.threshold)}."


def _skips(result: SetResult) -> Iterator[str]:
    yield from (f"{member.metric} was not judged: {member.skipped}." for member in result.members if member.skipped)
    if result.skipped_assertions:
        yield f"The assertions that need a judge were not tested: {result.skipped_assertions}."
    if not result.has_assertions and all(map(_awaits_base, result.members)):
        yield "Every member compares the answers with the base's, and there are none to compare with."


def _against(score: float | None, threshold: float | None) -> str:
    """With as many digits as it takes to tell the two apart."""
    digits = next((digits for digits in range(3, 10) if f"{score:.{digits}g}" != f"{threshold:.{digits}g}"), 10)
    return f"is {score:.{digits}g}, below the threshold of {threshold:g}"
