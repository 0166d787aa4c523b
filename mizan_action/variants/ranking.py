"""The paired tests between variants: each against the first, and whether one beats all the others."""

from collections.abc import Mapping, Sequence

from mizan_action.gate import statistics
from mizan_action.gate.drops import Drop
from mizan_action.gate.pairs import Pair
from mizan_action.gate.set_scores import CaseMarks
from mizan_action.records.members import Change, ChangeStatus

Scores = Mapping[int, tuple[CaseMarks, float]]
"""One variant's scores by one measure, by the position of the case."""


def _against(ours: Scores, theirs: Scores) -> Drop:
    return Drop(0, [Pair(case, 0, score, theirs[at][1]) for at, (case, score) in ours.items() if at in theirs])


def against_first(variants: Sequence[Scores], alpha: float) -> list[Change]:
    """One for each variant but the first, with Holm's correction across them."""
    tests = [_against(each, variants[0]) for each in variants[1:]]
    drops, rises = (statistics.holm([getattr(test, which) for test in tests]) for which in ("first_p", "rise_p"))
    changes = []
    for test, drop, rise in zip(tests, drops, rises, strict=True):
        moved = any(pair.difference for pair in test.pairs)
        status: ChangeStatus = (
            "regressed" if drop <= alpha else "improved" if rise <= alpha else "inconclusive" if moved else "unchanged"
        )
        change = test.as_change(status, alpha / len(tests)) if test.pairs else Change(status="not-compared")
        # Either direction is of interest here, so the p is that of the direction in which the mean moved.
        change.p = None if not test.pairs else rise if test.delta > 0 else drop
        changes.append(change)
    return changes


def winner(measures: Sequence[Sequence[Scores]], alpha: float) -> int | None:
    """The variant that beats each other one by some measure, and loses to none by another.

    `measures` holds every variant's scores for each measure. Any variant could be the one that wins by luck, so alpha
    is divided among them. Having to beat every rival only makes that rarer.
    """
    count = len(measures[0]) if measures else 0
    for index in range(count):
        rivals = ([_against(each[index], each[other]) for each in measures] for other in range(count) if other != index)
        level = alpha / count / len(measures)
        if all(any(t.rise_p <= level for t in tests) and all(t.first_p > alpha for t in tests) for tests in rivals):
            return index
    return None
