"""One run's page: its sets, and their cases."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mizan_action.history.dashboard.tables import set_blocks
from mizan_action.history.dashboard.timeline import Timeline, moment
from mizan_action.history.past_runs import PastCases, PastRun, PastSet, PastTexts, SetCases
from mizan_action.reports.document import Lead, Line, code, joined, line
from mizan_action.reports.numbers import spending
from mizan_action.reports.pages import render_page, script_json
from mizan_action.reports.scorecard.opening import VERDICT_TONES


def run_page(timeline: Timeline, index: int, cases: PastCases | None, texts: PastTexts | None) -> Iterator[bytes]:
    run = timeline.runs[index]
    title = f"{run.verdict}: the {run.kind} of {moment(run)} UTC"
    facts: list[str | Line] = [timeline.label, code((run.commit or "")[:8]), spending(run.calls, run.cost)]
    return render_page(
        Path(__file__).with_name("templates") / "dashboard_run.html.j2",
        title=title,
        styles=["dashboard.css"],
        scripts=["dashboard.js"],
        lead=[Lead(line(title), VERDICT_TONES[run.verdict], [joined(facts)])],
        links=_links(timeline.runs, index),
        sets=[(set_blocks(each), _cases(each, cases, texts)) for each in run.sets],
    )


def _links(runs: Sequence[PastRun], index: int) -> dict[str, str]:
    neighbours = {"Earlier": index - 1, "Later": index + 1}
    links = {"All runs": "../index.html"}
    links |= {name: f"{runs[at].id}.html" for name, at in neighbours.items() if 0 <= at < len(runs)}
    # Anyone who can push can write the history, so the address may be a script.
    return links | ({"The job": runs[index].url} if runs[index].url.startswith(("https://", "http://")) else {})


def _cases(result: PastSet, cases: PastCases | None, texts: PastTexts | None) -> str:
    kept = cases.sets.get(result.id) if cases else None
    if not kept or not kept.ids:
        return ""
    said = texts.sets.get(result.id, {}) if texts else {}
    data = {"total": result.cases, "ids": kept.ids, "columns": _columns(kept)}
    return script_json(data | ({"texts": [said.get(case) for case in kept.ids]} if said else {}))


def _columns(cases: SetCases) -> list[dict[str, Any]]:
    columns = [(name, member.scores, member.errors) for name, member in cases.members.items()]
    if any(score is not None for score in cases.scores) and [cases.scores] != [scores for _, scores, _ in columns]:
        columns.insert(0, ("Score", cases.scores, []))
    return [{"name": name, "scores": list(map(_short, scores)), "errors": errors} for name, scores, errors in columns]


def _short(score: float | None) -> float | None:
    """Most scores are whole, and JSON would spend half of a page on their ".0"."""
    return int(score) if score is not None and score.is_integer() else score
