"""The history's tables: a set run by run, and one run set by set."""

from collections.abc import Sequence

from mizan_action.history.dashboard.timeline import Timeline, has_drifted, moment
from mizan_action.history.past_runs import PastMember, PastRun, PastSet
from mizan_action.records.run import RunVerdict
from mizan_action.reports.document import Block, Cell, Heading, Paragraph, bullets, cell, code, joined, line, table
from mizan_action.reports.numbers import between, exact, money, number
from mizan_action.reports.scorecard.drift import drift_blocks
from mizan_action.reports.scorecard.opening import VERDICT_TONES
from mizan_action.support.text import counted


def history_blocks(timelines: Sequence[Timeline]) -> list[Block]:
    """The tables for a terminal: each set's runs, newest first."""
    blocks: list[Block] = []
    for timeline in timelines:
        for set_id in timeline.set_ids:
            runs = timeline.of_set(set_id)[::-1]
            # Members' columns overflow a terminal, so they only stand in for a score that the set lacks.
            columns = [] if any(each.score is not None for _, each in runs) else timeline.member_names(set_id)
            headers = ["Started (UTC)", "Kind", "Commit", "Verdict", "Score", *columns, "Run's cost"]
            blocks.append(Heading(joined([code(set_id), timeline.label])))
            blocks += table(headers, [_run_row(run, result, columns) for run, result in runs])
            blocks += bullets(timeline.change_notes(set_id))
            blocks += last_drift(timeline, set_id)
    return blocks


def last_drift(timeline: Timeline, set_id: str) -> list[Block]:
    nights = [result for run, result in timeline.of_set(set_id) if run.kind == "night"]
    return drift_blocks([(member.name, member.drift) for member in nights[-1].members]) if nights else []


def set_blocks(result: PastSet) -> list[Block]:
    """One set's heading and members, for the page of a run."""
    facts = [
        "" if result.score is None else f"Score {number(result.score, result.threshold)}",
        "" if result.threshold is None else f"threshold {exact(result.threshold)}",
        counted(result.cases, "case"),
    ]
    return [
        Heading(line(code(result.id), f" {result.verdict}"), VERDICT_TONES[result.verdict]),
        Paragraph(joined(facts)),
        *table(["Member", "Score (95% CI)", "Scored", "Judge"], list(map(_member_row, result.members))),
        *drift_blocks([(member.name, member.drift) for member in result.members]),
    ]


def verdict_cell(verdict: RunVerdict, sets: Sequence[PastSet]) -> Cell:
    drifted = any(has_drifted(member) for result in sets for member in result.members)
    return cell(f"{verdict}, drifted" if drifted else verdict, tone=VERDICT_TONES[verdict])


def _run_row(run: PastRun, result: PastSet, columns: Sequence[str]) -> list[Cell]:
    scores = {member.name: member.score for member in result.members}
    return [
        cell(moment(run)),
        cell(run.kind),
        cell(code((run.commit or "")[:8])),
        verdict_cell(result.verdict, [result]),
        cell(number(result.score, result.threshold)),
        *(cell(number(scores.get(name))) for name in columns),
        cell(money(run.cost)),
    ]


def _member_row(member: PastMember) -> list[Cell]:
    errors = counted(member.errors, "error") if member.errors else ""
    return [
        cell(code(member.name), member.version),
        cell(number(member.score, member.threshold), between(member.interval)),
        cell(f"{member.scored:,}", errors, "warn" if errors else ""),
        cell(code(member.model) if member.model else "computed", ", ".join(member.model_versions[:3])),
    ]
