"""Stored results added up, by template or by date, in the original Mizan's JSON shapes."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Any

from mizan_action.gate.cases import reaches
from mizan_action.results.record import Result

_BINS = 5
Scores = list[float | None]


def summaries(results: Iterable[Result], threshold: float | None) -> list[dict[str, Any]]:
    """The spread of the scores, for each version of each template."""
    groups: defaultdict[tuple[str, str], Scores] = defaultdict(list)
    for result in results:
        groups[result.template.id, result.template.version].append(result.outcome.score)
    return [
        {
            "template_id": template_id,
            **({"template_version": version} if version else {}),
            **_counts(scores),
            **_spread([score for score in scores if score is not None], threshold),
        }
        for (template_id, version), scores in sorted(groups.items())
    ]


def trend(results: Iterable[Result], *, weekly: bool, per_criterion: bool) -> list[dict[str, Any]]:
    """The mean score by day or week, oldest first. Days are UTC, and a week is named for its Monday."""
    scores: defaultdict[date, Scores] = defaultdict(list)
    criteria: defaultdict[date, dict[tuple[str, str], list[float]]] = defaultdict(dict)
    for result in results:
        day = date.fromisoformat(result.run_at[:10])
        bucket = day - timedelta(days=day.weekday() if weekly else 0)
        scores[bucket].append(result.outcome.score)
        for entry in result.outcome.criteria if per_criterion else ():
            criteria[bucket].setdefault((entry["group"], entry["criterion"]), []).append(entry["score"])
    points = []
    for bucket in sorted(scores):
        means = [
            {"group": group, "criterion": criterion, "n": len(values), "mean": statistics.fmean(values)}
            for (group, criterion), values in sorted(criteria[bucket].items())
        ]
        points.append({"bucket": str(bucket), **_counts(scores[bucket]), **({"per_criterion": means} if means else {})})
    return points


def _counts(scores: Scores) -> dict[str, Any]:
    scored = [score for score in scores if score is not None]
    mean = {"mean": statistics.mean(scored)} if scored else {}
    return {"n": len(scored), "n_unscored": len(scores) - len(scored), **mean}


def _spread(scores: Sequence[float], threshold: float | None) -> dict[str, Any]:
    if not scores:
        return {}
    figures: dict[str, Any] = {"min": min(scores), "max": max(scores), "stddev": statistics.pstdev(scores)}
    if threshold is not None:
        passed = sum(reaches(score, threshold) for score in scores)
        failed, rate = len(scores) - passed, passed / len(scores)
        figures["threshold"] = {"value": threshold, "pass": passed, "fail": failed, "pass_rate": rate}
    return figures | {"buckets": _histogram(scores)}


def _histogram(scores: Sequence[float]) -> list[dict[str, float]]:
    """Bins of equal width. Each holds its lower edge, and the last its upper edge too."""
    low, high = min(scores), max(scores)
    bins = _BINS if high > low else 1
    edges = [low, *(round(low + (high - low) * (index / bins), 12) for index in range(1, bins)), high]
    counts = Counter(sum(score >= edge for edge in edges[1:-1]) for score in scores)
    return [{"lo": edges[index], "hi": edges[index + 1], "count": counts[index]} for index in range(bins)]
