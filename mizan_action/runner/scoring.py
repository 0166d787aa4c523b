"""Getting one member's verdict on an answer, and turning it into the fields of a judgement."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mizan_action.calls.caller import Caller, all_of
from mizan_action.calls.spending import NotCalled
from mizan_action.cases.values import as_text
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import BadReply, JudgeError, Transient, Unusable
from mizan_action.metrics.base import Fields, Verdict
from mizan_action.metrics.binding import BoundMember
from mizan_action.records.judgement import Cause, CriterionScore, MediaReference, Value
from mizan_action.runner.answers import Failure
from mizan_action.runner.plan import PlannedMember
from mizan_action.support.errors import MizanError
from mizan_action.targets.base import TargetError

Scored = dict[str, Any]
"""The fields of a `Judgement` that say what was shown and what came of it."""

_CAUSES: tuple[tuple[type[Exception], Cause], ...] = (
    (NotCalled, "budget"),
    (Unusable, "stopped"),
    (BadReply, "judge"),
    (Transient, "judge"),
    (JudgeError, "refused"),
    (TargetError, "target"),
)
_SAME_ANSWER = Verdict("TIE", "The answer is the same as the base's.")


@dataclass(slots=True)
class Shown:
    """What a member shows its judge of one answer, or why it cannot."""

    fields: Fields
    failure: Failure | None = None

    @property
    def digest(self) -> str:
        return _digest([_content(value) for value in self.fields.values()])


async def score(member: PlannedMember, answers: Sequence[Shown], label: Value | None, caller: Caller) -> Scored:
    """Scores a case's answers. Several answers give their mean score, with the texts of the worst."""
    if len(answers) == 1:
        return await _score_one(member, answers[0], label, caller)
    each = await all_of(_score_one(member, shown, label, caller) for shown in answers)
    if erred := [scored for scored in each if scored["status"] == "error"]:
        return erred[0]
    scores = tuple(scored["score"] for scored in each if scored["score"] is not None)
    if len(scores) < len(each):
        return each[0]
    digests = sorted(scored["digest"] for scored in each)
    mean = {"score": math.fsum(scores) / len(scores), "repeats": scores}
    return min(each, key=lambda scored: scored["score"]) | mean | {"digest": _digest(digests) if any(digests) else ""}


async def median_of_three(
    first: Scored, member: PlannedMember, answers: Sequence[Shown], label: Value | None, caller: Caller
) -> Scored:
    """Ask the judge twice more. If it fails to answer, there is no median, and so no score."""
    if member.judge is None or member.judge.smoke_test or first.get("score") is None:
        return first
    others = await all_of(score(member, answers, label, caller.again("median", number)) for number in (1, 2))
    if unscored := [scored for scored in others if scored.get("score") is None]:
        return unscored[0]
    return sorted([first, *others], key=lambda scored: scored["score"])[1]


async def _score_one(member: PlannedMember, shown: Shown, label: Value | None, caller: Caller) -> Scored:
    bound, failure, inputs = member.bound, shown.failure, _inputs(shown)
    assert bound
    if failure is None:
        try:
            if member.rules.relative and _answers_are_equal(bound, shown.fields):
                return inputs | _scored(bound, _SAME_ANSWER, label) | {"digest": ""}
            return inputs | _scored(bound, await caller.verdict(member.judge, bound.metric, shown.fields), label)
        except (MizanError, JudgeError) as error:
            failure = error
    return inputs | unscored(failure)


def unscored(failure: Failure) -> Scored:
    cause = next((cause for kind, cause in _CAUSES if isinstance(failure, kind)), "input")
    return {"status": "error", "error": str(failure).encode(errors="replace").decode(), "cause": cause}


def _scored(bound: BoundMember, verdict: Verdict, label: Value | None) -> Scored:
    by_pass_mark = isinstance(label, bool) and verdict.passed is not None
    return {
        "status": "ok",
        "score": bound.score(verdict, label),
        "explanation": verdict.explanation,
        "verdict": verdict.passed if by_pass_mark else verdict.value,
        "confidence": verdict.confidence,
        "criteria": tuple(CriterionScore(**criterion._asdict()) for criterion in verdict.criteria),
        "output": verdict.output if bound.metric.free_form else None,
        "warnings": verdict.warnings,
        "order_consistent": verdict.order_consistent,
        "longer_won": verdict.longer_won,
    }


def _inputs(shown: Shown) -> Scored:
    media = {name: value for name, value in shown.fields.items() if isinstance(value, Media)}
    return {
        "digest": shown.digest,
        "inputs": {name: as_text(value) for name, value in shown.fields.items() if name not in media},
        "media": {
            name: MediaReference(location=file.shown_as, mime_type=file.mime_type) for name, file in media.items()
        },
    }


def _content(value: Any) -> str:
    return value.digest if isinstance(value, Media) else as_text(value)


def _digest(texts: Sequence[str]) -> str:
    return hashlib.blake2b("\0".join(texts).encode(), digest_size=8).hexdigest()


def _answers_are_equal(bound: BoundMember, fields: Fields) -> bool:
    spec = bound.metric.spec
    return _content(fields[spec.baseline_field_name]) == _content(fields[spec.candidate_field_name])
