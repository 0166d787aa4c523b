"""Everything that is done for one case: its answers, then each member's judgement of each side."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mizan_action.cases.case import Case
from mizan_action.cases.values import as_text
from mizan_action.errors import MizanError
from mizan_action.gate.judgement import Cause, CriterionScore, Judgement, MediaReference, Value
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import BadReply, JudgeError, Transient, Unusable
from mizan_action.metrics.base import Fields, Verdict
from mizan_action.metrics.binding import BoundMember
from mizan_action.runner.asker import Asker, all_of
from mizan_action.runner.plan import PlannedMember, SetPlan
from mizan_action.runner.spending import BudgetSpent, Deferred
from mizan_action.runner.targets.base import TargetError

Failure = MizanError | JudgeError

_CAUSES: tuple[tuple[type[Exception], Cause], ...] = (
    (BudgetSpent, "budget"),
    (Unusable, "stopped"),
    (BadReply, "judge"),
    (Transient, "judge"),
    (JudgeError, "refused"),
    (TargetError, "target"),
)
_EMPTY: tuple[object, ...] = (None, (), {})
_SAME_ANSWER = Verdict("TIE", "The answer is the same as the base's.")


@dataclass(slots=True)
class Shown:
    """What a member shows its judge of one side, or why it cannot."""

    fields: Fields
    failure: Failure | None = None


class Casework:
    def __init__(self, plan: SetPlan, asker: Asker, record: Callable[[Judgement], None]) -> None:
        self.plan = plan
        self.asker = asker
        self.record = record
        self.active = {
            index: _own_answer_twice(member.bound) if member.rules.relative else member.bound
            for index, member in enumerate(plan.members)
            if member.bound and not member.rules.skipped
        }
        self._for_base = {index: self._reading_base(index, bound) for index, bound in self.active.items()}

    def _reading_base(self, index: int, bound: BoundMember) -> BoundMember:
        """The head's member, reading first the columns that held the base's answers."""
        before = self.plan.base.members.get(index) if self.plan.base else None
        theirs = before.bound.columns if before and before.bound else {}
        return replace(bound, columns={name: [*theirs.get(name, ()), *ours] for name, ours in bound.columns.items()})

    async def judge(self, position: int, case: Case) -> None:
        wanted = [index for index, bound in self.active.items() if bound.applies_to(case)]
        if not wanted:
            return
        base_case = self.plan.base.cases.get(position) if self.plan.base else None
        sides = [(self.plan, case), *([(self.plan.base.plan, base_case)] if self.plan.base and base_case else [])]
        head, *base = await all_of(_answered(plan, each, self.asker) for plan, each in sides)
        await all_of(self._judge_member(index, position, case, head, base[0] if base else None) for index in wanted)

    async def confirm(self, position: int, case: Case, members: Sequence[int], usual: Asker) -> None:
        """Answer and judge the base's side again. Our asker is apart from the cache, and `usual` is not."""
        assert self.plan.base
        base = await _answered(self.plan.base.plan, self.plan.base.cases[position], self.asker)
        steps = []
        for index in members:
            shown = self._shown_of_base(index, base)
            if self.plan.members[index].rules.relative:
                head = await _answered(self.plan, case, usual)
                shown = self._against(index, self._shown(self.active[index], head, self.plan), shown)
            label = self._base_label(index, case, base, differs=True)
            steps.append(self._judged(index, position, case, shown, label, side="base", purpose="confirmation"))
        await all_of(steps)

    async def _judge_member(
        self, index: int, position: int, case: Case, head: Case | Failure, base: Case | Failure | None
    ) -> None:
        member, bound = self.plan.members[index], self.active[index]
        if member.rules.relative:
            return await self._judge_relative(index, position, case, head, base)
        shown, label = self._shown(bound, head, self.plan), self._label(bound, case)
        steps, stale = [], False
        if base is not None:
            before = self._shown_of_base(index, base)
            differs = not (shown.failure or before.failure) and _digest(shown.fields) != _digest(before.fields)
            base_label = self._base_label(index, case, base, differs)
            is_verdict = member.rules.verdict_type != "choice"
            stale = differs and is_verdict and label is not None and label == self._label(bound, base)
            steps.append(self._judged(index, position, case, before, base_label, side="base"))
        if member.rules.judge_changed and self.plan.base and not shown.failure:
            former = self.plan.base.members[index]
            assert former.bound
            as_before = self._shown(former.bound, head, self.plan)
            steps.append(self._judged(index, position, case, as_before, label, former, side="base", purpose="judge"))
        await all_of([self._judged(index, position, case, shown, label, stale_label=stale or None), *steps])
        return None

    async def _judge_relative(
        self, index: int, position: int, case: Case, head: Case | Failure, base: Case | Failure | None
    ) -> None:
        if base is None:
            return
        shown, before = self._shown(self.active[index], head, self.plan), self._shown_of_base(index, base)
        if before.failure and not shown.failure:
            await self._judged(index, position, case, before, None, side="base")
        else:
            await self._judged(index, position, case, self._against(index, shown, before), None)

    def _against(self, index: int, head: Shown, base: Shown) -> Shown:
        """The head's fields, with the base's answer as the baseline."""
        if head.failure or base.failure:
            return head if head.failure else base
        spec = self.active[index].metric.spec
        answer = base.fields[spec.candidate_field_name]
        answer = replace(answer, name=spec.baseline_field_name) if isinstance(answer, Media) else answer
        return Shown({**head.fields, spec.baseline_field_name: answer})

    def _shown(self, bound: BoundMember, case: Case | Failure, source: SetPlan) -> Shown:
        if not isinstance(case, Case):
            return Shown({}, case)
        try:
            return Shown(bound.fields(case, self.plan.defaults, self.plan.root, source.root))
        except MizanError as error:
            return Shown({}, error)

    def _shown_of_base(self, index: int, case: Case | Failure) -> Shown:
        assert self.plan.base
        return self._shown(self._for_base[index], case, self.plan.base.plan)

    def _label(self, bound: BoundMember, case: Case | Failure) -> Value | None:
        """A label is the verdict on a stored answer, so a target's answers have none, but for a choice's option."""
        if not isinstance(case, Case) or not (text := bound.label_text(case)):
            return None
        if self.plan.answerer and bound.metric.verdict_type.name != "choice":
            return None
        try:
            return bound.metric.verdict_type.label(text)
        except ValueError:
            return None  # Validation has passed the head's labels, so this is a base's that no longer applies.

    def _base_label(self, index: int, case: Case, base: Case | Failure, differs: bool) -> Value | None:
        """The head's label, so that a corrected one moves no score, unless the base stored another text."""
        own = self._label(self.active[index], base) if differs and not self.plan.answerer else None
        return self._label(self.active[index], case) if own is None else own

    async def _judged(
        self,
        index: int,
        position: int,
        case: Case,
        shown: Shown,
        label: Value | None,
        member: PlannedMember | None = None,
        **details: Any,
    ) -> None:
        member = member or self.plan.members[index]
        line = {
            "set": self.plan.rules.id,
            "case": case.id,
            "metric": member.rules.metric,
            "member": index,
            "position": position,
            "file": case.place.file,
            "line": case.place.line,
            "tags": case.tags,
            "must_pass": case.must_pass or None,
            "label": label,
            **details,
            **_inputs(shown.fields),
            **await self._outcome(member, shown, label),
        }
        # Lines leave out what is empty, to keep the journal small.
        self.record(Judgement(**{key: value for key, value in line.items() if value not in _EMPTY}))

    async def _outcome(self, member: PlannedMember, shown: Shown, label: Value | None) -> dict[str, Any]:
        bound, failure = member.bound, shown.failure
        assert bound
        if failure is None:
            try:
                if member.rules.relative and _answers_are_equal(bound, shown.fields):
                    return _scored(bound, _SAME_ANSWER, label) | {"digest": ""}
                return _scored(bound, await self.asker.verdict(member.judge, bound.metric, shown.fields), label)
            except (MizanError, JudgeError) as error:
                failure = error
        cause = next((cause for kind, cause in _CAUSES if isinstance(failure, kind)), "input")
        return {"status": "error", "error": str(failure).encode(errors="replace").decode(), "cause": cause}


def _own_answer_twice(bound: BoundMember) -> BoundMember:
    """A relative member reads its candidate for its baseline too, until the base's answer takes that place."""
    spec = bound.metric.spec
    return replace(bound, columns={**bound.columns, spec.baseline_field_name: bound.columns[spec.candidate_field_name]})


async def _answered(plan: SetPlan, case: Case, asker: Asker) -> Case | Failure:
    if plan.answerer is None:
        return case
    try:
        return replace(case, values=case.values | await plan.answerer.answer(case, asker))
    except Deferred as deferred:
        # A dry run goes on with a stand-in that is as distinct as the answer would be.
        return replace(case, values=case.values | dict.fromkeys(plan.answerer.spec.outputs, deferred.key.hex()))
    except (MizanError, JudgeError) as error:
        return error


def _scored(bound: BoundMember, verdict: Verdict, label: Value | None) -> dict[str, Any]:
    by_pass_mark = isinstance(label, bool) and verdict.passed is not None
    return {
        "status": "ok",
        "score": bound.score(verdict, label),
        "explanation": verdict.explanation,
        "verdict": verdict.passed if by_pass_mark else verdict.value,
        "confidence": verdict.confidence,
        "criteria": tuple(CriterionScore(**criterion._asdict()) for criterion in verdict.criteria),
        "output": verdict.output if bound.metric.spec.kind == "custom_schema" else None,
        "warnings": verdict.warnings,
        "order_consistent": verdict.order_consistent,
        "longer_won": verdict.longer_won,
    }


def _inputs(fields: Fields) -> dict[str, Any]:
    media = {name: value for name, value in fields.items() if isinstance(value, Media)}
    return {
        "digest": _digest(fields),
        "inputs": {name: as_text(value) for name, value in fields.items() if name not in media},
        "media": {
            name: MediaReference(location=file.shown_as, mime_type=file.mime_type) for name, file in media.items()
        },
    }


def _content(value: Any) -> str:
    return value.digest if isinstance(value, Media) else as_text(value)


def _digest(fields: Fields) -> str:
    return hashlib.blake2b("\0".join(map(_content, fields.values())).encode(), digest_size=8).hexdigest()


def _answers_are_equal(bound: BoundMember, fields: Fields) -> bool:
    spec = bound.metric.spec
    return _content(fields[spec.baseline_field_name]) == _content(fields[spec.candidate_field_name])
