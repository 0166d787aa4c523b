"""The words of the tracking issue."""

from collections.abc import Sequence
from urllib.parse import quote

from mizan_action.history.past_runs import PastRun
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


def issue_title(run: PastRun) -> str:
    use = ", ".join(filter(None, [run.series.path, run.series.key]))
    return f"Mizan: nightly scores have drifted{f' ({use})' if use else ''}"


def issue_body(run: PastRun, members: Sequence[tuple[str, str]], *, is_open: bool) -> str:
    """`members`, by set and name, are those that the issue is about."""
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
