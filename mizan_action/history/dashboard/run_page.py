"""One run's page: its sets, and their cases."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlencode

from mizan_action.history.dashboard.case_pages import FOLLOWED_RUNS, columns_of, page_number, page_stem
from mizan_action.history.dashboard.tables import reasons_of, set_blocks
from mizan_action.history.dashboard.timeline import Timeline, moment
from mizan_action.history.past_runs import PastCases, PastRun, PastSet, PastTexts
from mizan_action.reports.document import Lead, Line, code, joined, line
from mizan_action.reports.numbers import spending
from mizan_action.reports.pages import render_page, script_json
from mizan_action.reports.scorecard.opening import VERDICT_TONES


def run_page(timeline: Timeline, index: int, cases: PastCases | None, texts: PastTexts | None) -> Iterator[bytes]:
    run = timeline.runs[index]
    title = f"{run.verdict}: the {run.kind} of {moment(run)} UTC"
    facts: list[str | Line] = [timeline.label, code((run.commit or "")[:8]), spending(run.calls, run.cost)]
    reasons = [*map(line, run.reasons)]
    reasons += [line(code(each.id), ": ", text) for each in run.sets for text in reasons_of(each)[:1] if run.sets[1:]]
    is_followed = index >= len(timeline.runs) - FOLLOWED_RUNS
    stems = {each.id: f"../{page_stem(timeline, each.id)}" if is_followed and cases else "" for each in run.sets}
    return render_page(
        Path(__file__).with_name("templates") / "dashboard_run.html.j2",
        title=title,
        styles=["dashboard.css"],
        scripts=["dashboard.js"],
        lead=[Lead(line(title), VERDICT_TONES[run.verdict], [joined(facts), *reasons])],
        links=_links(timeline.runs, index),
        sets=[
            (set_blocks(each), _fallen(each, stems[each.id]), _cases(each, cases, texts, stems[each.id]))
            for each in run.sets
        ],
    )


def _links(runs: Sequence[PastRun], index: int) -> dict[str, str]:
    neighbours = {"Earlier": index - 1, "Later": index + 1}
    links = {"All runs": "../index.html"}
    links |= {name: f"{runs[at].id}.html" for name, at in neighbours.items() if 0 <= at < len(runs)}
    # Anyone who can push can write the history, so the address may be a script.
    return links | ({"The job": runs[index].url} if runs[index].url.startswith(("https://", "http://")) else {})


def _fallen(result: PastSet, stem: str) -> dict[str, dict[str, str]]:
    """By member, the cases that fell furthest, each with the address of its page if it has one."""
    return {
        member.name: {case: stem and f"{stem}-{page_number(case)}.html#{urlencode({'case': case})}" for case in fell}
        for member in result.members
        if member.drift and (fell := member.drift.fell)
    }


def _cases(result: PastSet, cases: PastCases | None, texts: PastTexts | None, stem: str) -> str:
    kept = cases.sets.get(result.id) if cases else None
    if not kept or not kept.ids:
        return ""
    said = texts.sets.get(result.id, {}) if texts else {}
    data = {"total": result.cases, "ids": kept.ids, "columns": columns_of(kept)}
    data |= {"stem": stem, "pages": list(map(page_number, kept.ids))} if stem else {}
    return script_json(data | ({"texts": [said.get(case) for case in kept.ids]} if said else {}))
