"""When the issue that tracks drift is opened, updated or closed, and what it says."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from mizan_action.history.archive import folder_of
from mizan_action.history.past_runs import CLEARED, PastRun, open_drifts
from mizan_action.reports.document import Block, Heading, Paragraph, bullets, code, joined, line
from mizan_action.reports.markdown import markdown_blocks
from mizan_action.reports.scorecard.drift import drift_blocks
from mizan_action.support.text import counted

ISSUE_BYTES = 60_000

_ADVICE = line(
    "This issue closes when the scores are back. To accept the new level instead, run the nightly workflow with ",
    code("accept-drift"),
    ". Closing it by hand accepts nothing.",
)


class DriftIssue(NamedTuple):
    series: str
    title: str
    body: str
    is_open: bool


def drift_issue(nights: Sequence[PastRun], *, ran_every_set: bool) -> DriftIssue | None:
    """What the issue should say after the last of `nights`. None if it should be left as it is."""
    *earlier, tonight = nights
    # A member that a run of every set lacks has been removed, and its drift goes with it.
    still = [member for member in open_drifts(nights) if not ran_every_set or tonight.member(*member)]
    statuses = {member.drift.status for each in tonight.sets for member in each.members if member.drift}
    if still:
        # With nothing new to say of them, the issue keeps its last figures.
        has_news = bool(open_drifts([tonight]))
    else:
        verdicts = {tonight.verdict, *(each.verdict for each in tonight.sets)}
        has_news = bool(statuses.intersection(CLEARED)) and "INCOMPLETE" not in verdicts
    if not has_news:
        return None
    use = ", ".join(filter(None, [tonight.series.path, tonight.series.key]))
    title = f"Mizan: nightly scores have drifted{f' ({use})' if use else ''}"
    body = _body(tonight, still or open_drifts(earlier), is_open=bool(still))
    return DriftIssue(folder_of(tonight.series), title, body, bool(still))


def _body(run: PastRun, members: Sequence[tuple[str, str]], *, is_open: bool) -> str:
    """The issue's Markdown. `members` are those that it is about, each as its set's id and its name."""
    opening = line(f"{counted(len(members), 'member')} drifted." if is_open else "No member is drifted any more.")
    when = joined([f"Last night: {run.started_at[:10]}", code((run.commit or "")[:8])], " at ")
    link = f" · [full report]({quote(run.url, safe=':/')})" if run.url else ""
    parts = [markdown_blocks([Paragraph(joined([opening, when], " "))]) + link]
    if is_open:
        parts.append(markdown_blocks([Paragraph(_ADVICE)]))
    for set_id in dict.fromkeys(set_id for set_id, _ in members):
        text = markdown_blocks(_set_blocks(run, set_id, [name for owner, name in members if owner == set_id]))
        if len("\n\n".join([*parts, text]).encode()) > ISSUE_BYTES:
            parts.append("The rest is in the full report.")
            break
        parts.append(text)
    return "\n\n".join(parts)


def _set_blocks(run: PastRun, set_id: str, names: Sequence[str]) -> list[Block]:
    drifts = [(name, member.drift if (member := run.member(set_id, name)) else None) for name in names]
    absent = [line(code(name), " was not in this run.") for name, drift in drifts if drift is None]
    return [Heading(code(set_id)), *drift_blocks(drifts), *bullets(absent)]
