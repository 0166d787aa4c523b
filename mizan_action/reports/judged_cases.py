"""Groups a run's judgements by case, and assesses each case once for all the reports."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from mizan_action.gate.cases import Assessment, assess_case
from mizan_action.metrics.verdict_types import PREFERENCE_SCORES
from mizan_action.records.folder import JOURNAL_FILE, RECORD_FILE, read_judgements
from mizan_action.records.judgement import ASSERTIONS, Judgement
from mizan_action.records.run import RunRecord, SetResult
from mizan_action.support.errors import UsageError


class JudgedCase(NamedTuple):
    set: SetResult
    head: list[Judgement]
    """The head's judgements, of which there is at least one."""
    base: list[Judgement]
    assessment: Assessment
    """How the case did in the head."""
    moves: list[tuple[int, bool]]
    """The members whose score differs from the base's, each with whether it rose."""


def judged_cases(record: RunRecord, folder: Path) -> Iterator[JudgedCase]:
    sets = {result.id: result for result in record.sets}
    for (set_id, _), judgements in groupby(read_judgements(folder), lambda each: (each.set, each.position)):
        result = sets.get(set_id)
        head: list[Judgement] = []
        base: list[Judgement] = []
        for judgement in judgements:
            if result is None or not ASSERTIONS <= judgement.member < len(result.members):
                raise UsageError(
                    f"{folder / JOURNAL_FILE} and {RECORD_FILE} are not from the same run: "
                    f"the record has no member '{judgement.metric}' in '{judgement.set}'."
                )
            (head if judgement.side == "head" else base).append(judgement)
        if result and head:
            yield JudgedCase(result, head, base, assess_case(result, result.members, head), _moves(result, head, base))


def _moves(result: SetResult, head: list[Judgement], base: list[Judgement]) -> list[tuple[int, bool]]:
    if result.pairing is None:
        return []
    before = {judgement.member: judgement.score for judgement in base if judgement.purpose == "answers"}
    moves = []
    for judgement in (each for each in head if each.member != ASSERTIONS):
        # A relative member's score is already head against base.
        was = PREFERENCE_SCORES["TIE"] if result.members[judgement.member].relative else before.get(judgement.member)
        if was is not None and judgement.score is not None and judgement.score != was:
            moves.append((judgement.member, judgement.score > was))
    return moves
