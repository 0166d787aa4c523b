"""The dashboard's first page: every set's and member's trend, the cost, and the runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from mizan_action.history.dashboard.charts import Point, bar_chart, trend_chart
from mizan_action.history.dashboard.tables import last_drift, verdict_cell
from mizan_action.history.dashboard.timeline import Timeline, has_drifted, moment
from mizan_action.history.past_runs import PastRun
from mizan_action.reports.document import Fold, Lead, Tone, bullets, code, joined, strong
from mizan_action.reports.numbers import between, money, number
from mizan_action.reports.pages import render_page
from mizan_action.reports.scorecard.opening import VERDICT_TONES
from mizan_action.support.text import counted

TITLE = "Mizan history"
_MOST_DAYS = 3660
_TROUBLE: dict[str, Tone] = {"FAILED": "bad", "INCOMPLETE": "warn"}


def page_of(run: PastRun) -> str:
    return f"runs/{run.id}.html"


def overview(timelines: Sequence[Timeline]) -> Iterator[bytes]:
    series = [
        {
            "lead": [_lead(timeline)],
            "sets": [_set(timeline, set_id) for set_id in timeline.set_ids],
            "cost": _cost(timeline.runs),
            "runs": list(map(_run_row, reversed(timeline.runs))),
        }
        for timeline in timelines
    ]
    template = Path(__file__).with_name("templates") / "dashboard.html.j2"
    return render_page(template, title=TITLE, styles=["dashboard.css"], series=series)


def _lead(timeline: Timeline) -> Lead:
    (state, tone), last = timeline.state, timeline.runs[-1]
    nights = sum(run.kind == "night" for run in timeline.runs)
    span = f"{counted(len(timeline.runs), 'run')} since {timeline.runs[0].started_at[:10]}, {nights:,} of them nightly"
    latest = joined([f"Last run {moment(last)} UTC", code((last.commit or "")[:8])], " at ")
    return Lead(joined([f"{TITLE}: {state}", timeline.label]), tone, [joined([latest, span])])


def _set(timeline: Timeline, set_id: str) -> dict[str, Any]:
    runs, names = timeline.of_set(set_id), timeline.member_names(set_id)
    changes = {name: timeline.changes(set_id, name) for name in names}
    points = [
        Point(
            run.started_at[:10],
            result.score,
            result.interval,
            _TROUBLE.get(result.verdict, ""),
            "; ".join(f"{name}: {each[run.id]}" for name, each in changes.items() if run.id in each),
            page_of(run),
            f"{moment(run)}, {run.kind}: {number(result.score)}, {result.verdict}",
        )
        for run, result in runs
    ]
    last, notes = runs[-1][1], timeline.change_notes(set_id)
    has_scores = any(point.value is not None for point in points)
    fold = Fold(strong(counted(len(notes), "change") + " of judge or template"), bullets(notes, 100), len(notes) <= 5)
    return {
        "id": set_id,
        "verdict": last.verdict,
        "tone": VERDICT_TONES[last.verdict],
        "score": _estimate(points[-1]) if has_scores else "",
        "chart": has_scores and trend_chart(f"The score of {set_id}, run by run", points, 150, last.threshold),
        "members": [_member(timeline, set_id, name, changes[name]) for name in names],
        "blocks": [*([fold] if notes else []), *last_drift(timeline, set_id)],
    }


def _member(timeline: Timeline, set_id: str, name: str, changes: dict[str, str]) -> dict[str, Any]:
    runs = timeline.of_member(set_id, name)
    points = [
        Point(run.started_at[:10], m.score, m.interval, "bad" if has_drifted(m) else "", changes.get(run.id, ""))
        for run, m in runs
    ]
    chart = trend_chart(f"The score of {name}, run by run", points, 80, runs[-1][1].threshold)
    return {"name": name, "score": _estimate(points[-1]), "chart": chart}


def _estimate(point: Point) -> str:
    return number(point.value) + (f" ({between(point.interval)})" if point.interval else "")


def _cost(runs: Sequence[PastRun]) -> dict[str, Any] | None:
    """The chart of the cost of each day, or of its judge calls if no cost is known."""
    spent, calls = sum(run.cost or 0 for run in runs), sum(run.calls.made for run in runs)
    if not calls:
        return None
    days: defaultdict[date, float] = defaultdict(float)
    for run in runs:
        days[date.fromisoformat(run.started_at[:10])] += (run.cost or 0) if spent else run.calls.made
    count = min((max(days) - min(days)).days + 1, _MOST_DAYS)
    calendar = [max(days) - timedelta(back) for back in reversed(range(count))]
    points = [Point(str(day), days.get(day)) for day in calendar]
    unknown = sum(run.cost is None for run in runs)
    caption = "Cost a day" if spent else "Judge calls a day"
    totals = [f"{money(spent)} in all" if spent else "", counted(calls, "judge call") + ("" if spent else " in all")]
    totals.append(f"the cost of {counted(unknown, 'run')} is unknown" if unknown else "")
    chart = bar_chart(caption, points, money if spent else "{:,.0f}".format)
    return {"caption": caption, "totals": joined(totals), "chart": chart}


def _run_row(run: PastRun) -> dict[str, Any]:
    scores = [number(result.score) for result in run.sets]
    return {
        "page": page_of(run),
        "moment": moment(run),
        "kind": run.kind,
        "commit": (run.commit or "")[:8],
        "verdict": verdict_cell(run.verdict, run.sets),
        "scores": " · ".join(scores[:4]) + (" …" if scores[4:] else ""),
        "cost": money(run.cost),
    }
