"""Every case of a run, as data for the HTML report's script. templates/case_data.js reads it."""

from codecs import iterdecode
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from tempfile import SpooledTemporaryFile
from typing import Any

from markupsafe import Markup

from mizan_action.gate.cases import agrees, assess_case, member_fails, on_unit_scale, within_of
from mizan_action.metrics.verdict_types import PREFERENCE_SCORES
from mizan_action.records.judgement import ASSERTIONS, Judgement
from mizan_action.records.run import RunRecord, SetResult
from mizan_action.reports.judged_cases import JudgedCase
from mizan_action.reports.numbers import number, signed
from mizan_action.reports.pages import script_bytes
from mizan_action.support.limits import MIB
from mizan_action.support.text import shortened

ROOM_BYTES = 100 * MIB
"""A browser holds the whole page in memory. Past this, a case that needs no attention keeps only the start of its
inputs; past twice this, so does every case that the scorecard does not name."""

# Cases and judgements are written as lists of these fields, which is several times quicker than as objects.
CASE_FIELDS = ("set", "case", "file", "line", "tags", "must_pass")
JUDGEMENT_FIELDS = (
    *("metric", "member", "assertion", "side", "purpose", "error", "cause", "verdict", "score", "label", "explanation"),
    *("criteria", "output", "warnings", "confidence", "repeats", "again", "refreshed", "stale_label", "media"),
    *("status", "assertion_file", "assertion_line"),
)
_case_fields, _judgement_fields = attrgetter(*CASE_FIELDS), attrgetter(*JUDGEMENT_FIELDS)
_compared = attrgetter("member", "assertion", "status", "score", "verdict", "digest")
_score_text = lru_cache(1024)(number)


class CaseData:
    """The cases wait in a temporary file, so that memory does not grow with their text."""

    def __init__(self, record: RunRecord) -> None:
        self.total = 0
        self._highlighted = {(result.id, item.case) for result in record.sets for item in result.highlights}
        self._spool = SpooledTemporaryFile(MIB)  # noqa: SIM115 - closed by chunks()
        self._size = 0
        self._media: tuple[dict[str, None], ...] = ({}, {}, {})

    def add(self, case: JudgedCase) -> None:
        data = _outcome(case)
        importance = 2 if (case.set.id, case.head[0].case) in self._highlighted else 1 if data["flags"] else 0
        data["importance"] = importance
        judgements = case.head + case.base
        if importance < 2 and self._size > ROOM_BYTES * (1 + importance):
            data["cut"] = True
            data["inputs"] = [(name, shortened(text, 200)) for name, text, *_ in data["inputs"]]
            judgements = [judgement for judgement in case.head if judgement.status == "error"]
        data["judgements"] = list(map(_judgement_fields, judgements))
        for judgement in case.head:
            if judgement.media:
                self._media[importance].update(dict.fromkeys(file.location for file in judgement.media.values()))
        self.total += 1
        self._size += self._spool.write(script_bytes(data) + b",")

    def media(self) -> Iterator[str]:
        """The locations of the cases' media, those of the most important cases first."""
        return chain(*reversed(self._media))

    def chunks(self) -> Iterator[Markup]:
        """The items of a JSON list, each followed by a comma."""
        with self._spool as spool:
            spool.seek(0)
            yield from map(Markup, iterdecode(iter(lambda: spool.read(MIB // 16), b""), "utf-8"))


def _outcome(case: JudgedCase) -> dict[str, Any]:
    first, result, assessment = case.head[0], case.set, case.assessment
    flags: list[str] = []
    data: dict[str, Any] = {
        "about": _case_fields(first),
        "flags": flags,
        "score": _score_text(assessment.score, result.threshold),
        "value": assessment.score,
        "inputs": _inputs(case.head, case.base),
    }
    if assessment.erred:
        flags.append("error")
    if first.quarantined:
        flags.append("quarantined")
    elif assessment.failing:
        flags.append("failing")
    if disagreeing := [each.member for each in case.head if each.label is not None and _disagrees(result, each)]:
        flags.append("disagrees")
        data["disagreeing"] = disagreeing
    if assessment.failing or (case.base and not _is_as_in_base(case)):
        data["failing"] = [index for index, each in enumerate(case.head + case.base) if _fails(result, each)]
    if case.moves or (case.base and "failing" in data):
        if falls := list(_falls(case)):
            flags.append("fell")
            data["drop"], data["fall"] = max(falls)
        if falls or case.moves or _differs_from_base(case):
            flags.append("changed")
        if case.moves and (delta := _delta(case)):
            data.update(delta=delta, change=signed(delta))
    return data


def _is_as_in_base(case: JudgedCase) -> bool:
    """Most cases are, and need no closer comparison."""
    return list(map(_compared, case.head)) == list(map(_compared, case.base))


def _fails(result: SetResult, judgement: Judgement) -> bool:
    if judgement.member == ASSERTIONS:
        return judgement.score == 0
    return member_fails(result.members[judgement.member], judgement.score)


def _disagrees(result: SetResult, judgement: Judgement) -> bool:
    return (
        judgement.member != ASSERTIONS
        and agrees(judgement, within_of(result, result.members[judgement.member])) is False
    )


def _falls(case: JudgedCase) -> Iterator[tuple[float, str]]:
    """Each member or assertion that did worse than in the base: by what share of its scale, and in words.

    The case's own score would hide a member that is not counted, and two that cancel out.
    """
    before = {(each.member, each.assertion): each.score for each in case.base if each.purpose == "answers"}
    for head in case.head:
        member = None if head.member == ASSERTIONS else case.set.members[head.member]
        was = PREFERENCE_SCORES["TIE"] if member and member.relative else before.get((head.member, head.assertion))
        if was is None:
            continue
        if head.status == "error":
            yield 1, f"{head.metric} lost its score"
        elif head.score is None or head.score >= was:
            continue
        elif member is None:
            yield 1, f"{head.metric} newly fails"
        else:
            drop = on_unit_scale(member, was) - on_unit_scale(member, head.score)
            yield drop, f"{head.metric} {signed(head.score - was)}"


def _delta(case: JudgedCase) -> float | None:
    """The change in the case's score, if both sides have one from the same members."""
    members = case.set.members
    answers = {each.member: each for each in case.base if each.purpose == "answers" and each.member != ASSERTIONS}
    counted = {each.member for each in case.head if each.member != ASSERTIONS and members[each.member].counted}
    if case.assessment.score is None or not counted <= answers.keys():
        return None
    before = assess_case(case.set, members, list(answers.values())).score
    return None if before is None else case.assessment.score - before


def _differs_from_base(case: JudgedCase) -> bool:
    """Whether the judge was shown something other than in the base, or gave another verdict."""
    heads = {(judgement.member, judgement.assertion): judgement for judgement in case.head}
    return any(
        base.status == head.status == "ok" and (base.verdict, base.digest) != (head.verdict, head.digest)
        for base in case.base
        if base.purpose != "confirmation" and (head := heads.get((base.member, base.assertion)))
    )


def _inputs(head: Sequence[Judgement], base: Sequence[Judgement]) -> list[tuple[str, ...]]:
    """Each input as its name, the head's text, and the base's if that differs. A shared input is listed once."""
    if len(head) == 1 and (not base or (len(base) == 1 and base[0].inputs == head[0].inputs)):
        return list(head[0].inputs.items())
    answers = {each.member: each.inputs for each in base if each.purpose == "answers" and not each.assertion}
    texts: dict[tuple[str, str], str] = {}
    for judgement in head:
        before = answers.get(judgement.member, {})
        for name, text in judgement.inputs.items():
            texts[name, text] = before.get(name, texts.get((name, text), text))
    return [(name, text) if was == text else (name, text, was) for (name, text), was in texts.items()]
