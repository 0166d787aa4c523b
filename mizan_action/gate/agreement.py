"""How well a judge's verdicts match the labels."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

from mizan_action.gate import statistics
from mizan_action.gate.cases import Judged, agrees
from mizan_action.records.judgement import Value
from mizan_action.records.members import Agreement, Confusion

CHANCE_LEVEL = 0.05


def measure_agreement(outcomes: Sequence[Judged], within: float) -> Agreement | None:
    """None if no scored case has a label."""
    labels, verdicts = _compared(outcomes, within)
    if not labels:
        return None
    hits, total = sum(bool(agrees(outcome, within)) for outcome in outcomes), len(labels)
    agreement = Agreement(accuracy=hits / total, labelled=total, interval=statistics.share_interval(hits, total))
    if _are_numbers(labels):
        _describe_numbers(agreement, list(map(float, labels)), list(map(float, verdicts)))
    else:
        _describe_classes(agreement, list(map(_name, labels)), list(map(_name, verdicts)))
    # With one kind of label, or no miss at all, there is nothing to tell luck from skill by.
    if hits < total and len(set(labels)) > 1:
        chance = shuffled_agreement(outcomes, within)
        agreement.no_better_than_chance = statistics.binomial_tail(hits, total, chance) > CHANCE_LEVEL
    return agreement


def shuffled_agreement(outcomes: Sequence[Judged], within: float) -> float:
    """The agreement that the same verdicts would reach if dealt out at random. Some scored case must have a label."""
    labels, verdicts = _compared(outcomes, within)
    if not _are_numbers(labels):
        return statistics.chance_agreement(list(map(_name, labels)), list(map(_name, verdicts)))
    ordered = sorted(map(float, verdicts))
    near = (bisect_right(ordered, at + within) - bisect_left(ordered, at - within) for at in map(float, labels))
    return sum(near) / len(labels) ** 2


def _compared(outcomes: Sequence[Judged], within: float) -> tuple[list[Value], list[Value]]:
    compared = [outcome for outcome in outcomes if agrees(outcome, within) is not None]
    labels = [outcome.label for outcome in compared if outcome.label is not None]
    return labels, [outcome.verdict for outcome in compared if outcome.verdict is not None]


def _are_numbers(labels: Sequence[Value]) -> bool:
    return all(isinstance(label, float) for label in labels)


def _describe_numbers(agreement: Agreement, labels: list[float], verdicts: list[float]) -> None:
    agreement.spearman = statistics.spearman(labels, verdicts)
    agreement.mean_error = statistics.mean(
        [abs(label - verdict) for label, verdict in zip(labels, verdicts, strict=True)]
    )


def _describe_classes(agreement: Agreement, labels: list[str], verdicts: list[str]) -> None:
    agreement.kappa = statistics.cohens_kappa(labels, verdicts)
    counts = sorted(Counter(zip(labels, verdicts, strict=True)).items())
    agreement.confusion = [Confusion(label=label, verdict=verdict, count=count) for (label, verdict), count in counts]


def _name(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
