"""A set's figures: its own score, each member's, and each tag's."""

import math
from collections import defaultdict
from collections.abc import Sequence

from mizan_action.gate import statistics
from mizan_action.gate.agreement import measure_agreement
from mizan_action.gate.cases import Assessment, within_of
from mizan_action.gate.changes import Changes
from mizan_action.gate.set_scores import CaseMarks, SetScores
from mizan_action.records.judgement import CriterionScore
from mizan_action.records.members import Interval, MemberResult, MemberRules
from mizan_action.records.run import SetRules, TagResult

_MOST_TAGS = 200


def member_results(
    rules: SetRules, members: Sequence[MemberRules], set_scores: SetScores, changes: Changes
) -> list[MemberResult]:
    results = [_member_result(rules, index, member, set_scores) for index, member in enumerate(members)]
    for index, result in enumerate(results):
        if result.scored or (result.relative and not result.skipped):
            result.change = changes.answers.get(index)
        if result.agreement:
            result.agreement.change = changes.judges.get(index)
    return results


def _member_result(rules: SetRules, index: int, member: MemberRules, set_scores: SetScores) -> MemberResult:
    marks = set_scores.marks("head", index)
    scores = [mark.score for mark in marks if mark.score is not None]
    consistent = [float(mark.order_consistent) for mark in marks if mark.order_consistent is not None]
    longer = [float(mark.longer_won) for mark in marks if mark.longer_won is not None]
    criteria = [
        CriterionScore(group=group, criterion=criterion, score=math.fsum(counts.elements()) / counts.total())
        for (owner, group, criterion), counts in set_scores.criteria.items()
        # What the judge added unasked is in only some replies.
        if owner == index and scores and counts.total() == len(scores)
    ]
    return MemberResult(
        **{name: getattr(member, name) for name in MemberRules.model_fields},
        score=statistics.mean(scores),
        scored=len(scores),
        errors=sum(mark.status == "error" for mark in marks),
        interval=_score_interval(member, scores),
        agreement=measure_agreement(marks, within_of(rules, member)),
        criteria=criteria,
        position_consistency=statistics.mean(consistent),
        longer_wins=statistics.mean(longer),
    )


def _score_interval(member: MemberRules, scores: Sequence[float]) -> Interval | None:
    if scores and member.verdict_type in ("boolean", "choice"):
        return statistics.share_interval(round(sum(scores)), len(scores))
    interval, scale = statistics.mean_interval(scores), member.scale
    return (max(interval[0], scale.min), min(interval[1], scale.max)) if interval and scale else interval


def mean_score(assessments: Sequence[Assessment]) -> float | None:
    return statistics.mean([each.score for each in assessments if each.score is not None])


def tag_results(cases: Sequence[tuple[CaseMarks, Assessment]]) -> list[TagResult]:
    by_tag = defaultdict(list)
    for case, assessment in cases:
        for tag in case.tags:
            by_tag[tag].append(assessment)
    largest = sorted(by_tag, key=lambda tag: (-len(by_tag[tag]), tag))[:_MOST_TAGS]
    return [
        TagResult(
            tag=tag, cases=len(by_tag[tag]), score=mean_score(by_tag[tag]), failing=sum(a.failing for a in by_tag[tag])
        )
        for tag in sorted(largest)
    ]
