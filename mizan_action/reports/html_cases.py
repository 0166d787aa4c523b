"""The cases that the HTML report carries, as data for its script: as many as fit, those that need attention first."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from mizan_action.gate.cases import agrees, assess_case, member_fails, within_of
from mizan_action.records.judgement import ASSERTIONS, Judgement
from mizan_action.records.run import RunRecord, SetResult
from mizan_action.reports.judged_cases import JudgedCase
from mizan_action.reports.numbers import number, percent, signed, verdict_text
from mizan_action.reports.pages import script_json
from mizan_action.support.limits import MIB
from mizan_action.support.text import shortened

MOST_CASES = 5000
MOST_CHARACTERS = 12 * MIB
TEXT_CHARACTERS = 20_000
_BASE_TITLES = {"answers": "Base", "confirmation": "Base, judged afresh", "judge": "Head's answer, base's judge"}


class KeptCase(NamedTuple):
    worth: tuple[int, int, int]
    """The sort key for keeping it: its importance, then being early among similar cases, then in the journal."""
    data: str
    media: tuple[str, ...]


class CaseSelection:
    """Chooses the cases to keep. Sets and kinds of trouble take turns, so that one cannot crowd out another."""

    def __init__(self, record: RunRecord) -> None:
        self.total = 0
        self.flag_counts: Counter[str] = Counter()
        self._highlighted = {(result.id, item.case) for result in record.sets for item in result.highlights}
        self._seen: Counter[tuple[str, tuple[str, ...]]] = Counter()
        self._heap: list[KeptCase] = []
        self._characters = 0
        self._best_dropped = (-1, 0, 0)

    def add(self, case: JudgedCase) -> None:
        flags = _flags(case)
        self.total += 1
        self.flag_counts.update(flags)
        kind = (case.set.id, flags)
        self._seen[kind] += 1
        importance = 2 if (case.set.id, case.head[0].case) in self._highlighted else 1 if flags else 0
        worth = (importance, -self._seen[kind], -self.total)
        if worth < self._best_dropped:
            return
        media = tuple(file.location for judgement in case.head for file in judgement.media.values())
        kept = KeptCase(worth, script_json(_case(case, flags)), media)
        heapq.heappush(self._heap, kept)
        self._characters += len(kept.data)
        while len(self._heap) > MOST_CASES or self._characters > MOST_CHARACTERS:
            dropped = heapq.heappop(self._heap)
            self._characters -= len(dropped.data)
            self._best_dropped = dropped.worth

    def kept(self) -> list[KeptCase]:
        """The chosen cases, the most important first and otherwise in the journal's order."""
        return sorted(self._heap, key=lambda kept: (kept.worth[0], kept.worth[2]), reverse=True)


def _flags(case: JudgedCase) -> tuple[str, ...]:
    flags: tuple[str, ...] = ()
    if case.assessment.erred:
        flags += ("error",)
    if case.head[0].quarantined:
        flags += ("quarantined",)
    elif case.assessment.failing:
        flags += ("failing",)
    if any(_disagrees(case.set, judgement) for judgement in case.head):
        flags += ("disagrees",)
    if case.moves or (case.base and _differs_from_base(case)):
        flags += ("changed",)
    return flags


def _disagrees(result: SetResult, judgement: Judgement) -> bool:
    return (
        judgement.member != ASSERTIONS
        and agrees(judgement, within_of(result, result.members[judgement.member])) is False
    )


def _differs_from_base(case: JudgedCase) -> bool:
    """Whether the judge was shown something other than in the base, or gave another verdict."""
    heads = {(judgement.member, judgement.assertion): judgement for judgement in case.head}
    return any(
        base.status == head.status == "ok" and (base.verdict, base.digest) != (head.verdict, head.digest)
        for base in case.base
        if base.purpose != "confirmation" and (head := heads.get((base.member, base.assertion)))
    )


def _case(case: JudgedCase, flags: Sequence[str]) -> dict[str, Any]:
    first, score = case.head[0], case.assessment.score
    answers = {
        judgement.member: judgement
        for judgement in case.base
        if judgement.purpose == "answers" and not judgement.assertion
    }
    data: dict[str, Any] = {
        "set": case.set.id,
        "id": first.case,
        "place": f"{first.file}:{first.line}" if first.file else "",
        "tags": first.tags,
        "flags": flags,
        "mustPass": first.must_pass,
        "score": number(score, case.set.threshold),
        "value": score,
        "inputs": _inputs(case.head, answers),
        "media": {name: file.location for judgement in case.head for name, file in judgement.media.items()},
        "members": [_member(case, judgement) for judgement in case.head],
    }
    counted = (
        judgement.member
        for judgement in case.head
        if judgement.member != ASSERTIONS and case.set.members[judgement.member].counted
    )
    if answers and score is not None and all(member in answers for member in counted):
        before = assess_case(case.set, case.set.members, list(answers.values())).score
        if before is not None and before != score:
            data.update(delta=score - before, change=signed(score - before))
    return data


def _inputs(head: Sequence[Judgement], answers: dict[int, Judgement]) -> list[list[str]]:
    """Each input as its name, the head's text, and the base's if that differs. A shared input is listed once."""
    texts: dict[tuple[str, str], str] = {}
    for judgement in head:
        before = answers[judgement.member].inputs if judgement.member in answers else {}
        for name, text in judgement.inputs.items():
            texts[name, text] = before.get(name, texts.get((name, text), text))
    return [
        [name, _cut(text)] if base == text else [name, _cut(text), _cut(base)] for (name, text), base in texts.items()
    ]


def _member(case: JudgedCase, head: Judgement) -> dict[str, Any]:
    sides = [
        _side(case.set, base, _BASE_TITLES[base.purpose])
        for base in case.base
        if (base.member, base.assertion) == (head.member, head.assertion)
    ]
    data = {"metric": head.metric, "sides": [*sides, _side(case.set, head, "Head" if sides else "")]}
    if head.label is not None:
        data["label"] = verdict_text(head.label)
    return data


def _side(result: SetResult, judgement: Judgement, title: str) -> dict[str, Any]:
    if judgement.status == "error":
        return {"title": title, "verdict": "error", "tone": "warn", "reason": _cut(judgement.error or "")}
    if judgement.member == ASSERTIONS:
        verdict, tone = ("holds", "") if judgement.score else ("fails", "bad")
        notes = [f"{judgement.assertion_file}:{judgement.assertion_line}"]
        return {"title": title, "verdict": verdict, "tone": tone, "reason": _cut(judgement.explanation), "notes": notes}
    member = result.members[judgement.member]
    data: dict[str, Any] = {
        "title": title,
        "verdict": verdict_text(judgement.verdict),
        "tone": "bad" if member_fails(member, judgement.score) else "",
        "reason": _cut(judgement.explanation),
        "notes": _notes(result, judgement),
    }
    if judgement.criteria:
        data["criteria"] = [
            [item.group, item.criterion, verdict_text(item.score), _cut(item.rationale)] for item in judgement.criteria
        ]
    if judgement.output is not None:
        data["output"] = _cut(to_json(judgement.output, indent=2).decode())
    return data


def _notes(result: SetResult, judgement: Judgement) -> list[str]:
    notes = list(judgement.warnings)
    if judgement.score is not None and judgement.score != judgement.verdict:
        notes.append(f"scores {number(judgement.score)}")
    if judgement.confidence is not None:
        notes.append(f"{percent(judgement.confidence)} confident")
    if judgement.repeats:
        notes.append(f"the worst of answers that scored {_numbers(judgement.repeats)}")
    if (again := judgement.again) and again.head:
        notes.append(f"tried again, the head scored {_numbers(again.head)} and the base {_numbers(again.base)}")
    if judgement.refreshed:
        notes.append("refreshed")
    if judgement.stale_label:
        notes.append("the answer changed and its label did not")
    elif _disagrees(result, judgement):
        notes.append("disagrees with the label")
    return notes


def _numbers(scores: Sequence[float]) -> str:
    return ", ".join(f"{score:.3g}" for score in scores)


def _cut(text: str) -> str:
    return shortened(text, TEXT_CHARACTERS)
