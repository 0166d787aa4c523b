"""A comparison's files: its record, its Markdown, and a page with the answers side by side."""

import heapq
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mizan_action.records.folder import written_whole
from mizan_action.records.judgement import ASSERTIONS
from mizan_action.records.run import RunRecord
from mizan_action.reports.document import Tone
from mizan_action.reports.judged_cases import JudgedCase, judged_cases
from mizan_action.reports.markdown import markdown_blocks
from mizan_action.reports.numbers import number
from mizan_action.reports.pages import render_page
from mizan_action.support.text import shortened
from mizan_action.variants.plot import score_against
from mizan_action.variants.record import COMPARISON_FILE, COMPARISON_MARKDOWN, COMPARISON_PAGE, VariantComparison
from mizan_action.variants.summary import summary, timed_alike

MOST_CASES = 300
_TEXT_CHARACTERS = 4_000

log = logging.getLogger("mizan")


class Column(NamedTuple):
    """One variant's answer to one case."""

    variant: str
    verdict: str
    tone: Tone
    texts: list[tuple[str, str]]
    reasons: list[str]


class Row(NamedTuple):
    case: str
    shared: list[tuple[str, str]]
    columns: list[Column]


def write_comparison(comparison: VariantComparison, record: RunRecord, folder: Path) -> None:
    files = {
        COMPARISON_FILE: [comparison.model_dump_json(indent=2).encode() + b"\n"],
        COMPARISON_MARKDOWN: [markdown_blocks(summary(comparison)).encode() + b"\n"],
        COMPARISON_PAGE: _page(comparison, record, folder),
    }
    for name, chunks in files.items():
        try:
            with written_whole(folder / name) as stream:
                stream.writelines(chunks)
        except OSError as error:
            log.warning("Cannot write %s (%s).", folder / name, error.strerror)


def _page(comparison: VariantComparison, record: RunRecord, folder: Path) -> Iterator[bytes]:
    measures = ["cost", *["latency"] * timed_alike(comparison)]
    plots = [(each, plot) for each in measures if (plot := score_against(each, comparison.variants, comparison.winner))]
    return render_page(
        Path(__file__).with_name("templates") / "compare.html.j2",
        title=f"Mizan: the variants of {comparison.set}",
        styles=["compare.css"],
        summary=summary(comparison),
        plots=plots,
        rows=_rows(record, folder),
        cases=comparison.cases,
    )


def _rows(record: RunRecord, folder: Path) -> list[Row]:
    """The cases on which the variants differ most come first. The journal is read twice, so as not to hold it."""
    outcomes: defaultdict[int, list[tuple[bool, float]]] = defaultdict(list)
    for case in judged_cases(record, folder):
        outcomes[case.head[0].position].append(
            (case.assessment.failing or case.assessment.erred, case.assessment.score or 0)
        )

    def interest(position: int) -> tuple[bool, float, bool, int]:
        failing, scores = zip(*outcomes[position], strict=True)
        return len(set(failing)) > 1, max(scores) - min(scores), any(failing), -position

    chosen: dict[int, list[JudgedCase]] = {at: [] for at in heapq.nlargest(MOST_CASES, outcomes, key=interest)}
    for case in judged_cases(record, folder):
        chosen.get(case.head[0].position, []).append(case)
    return [_row(cases) for cases in chosen.values()]


def _row(cases: list[JudgedCase]) -> Row:
    texts = [
        {name: shortened(text, _TEXT_CHARACTERS) for line in case.head for name, text in line.inputs.items()}
        for case in cases
    ]
    shown = [each for each in texts if each] or [{}]
    shared = {
        name: text
        for name, text in shown[0].items()
        if name != "response" and all(each.get(name) == text for each in shown)
    }
    columns = [
        _column(case, [item for item in own.items() if item[0] not in shared])
        for case, own in zip(cases, texts, strict=True)
    ]
    return Row(cases[0].head[0].case, list(shared.items()), columns)


def _column(case: JudgedCase, texts: list[tuple[str, str]]) -> Column:
    seen, lines = case.assessment, case.head
    state = (
        "error"
        if seen.erred
        else "fails"
        if seen.failing
        else "passes" * any(line.member == ASSERTIONS for line in lines)
    )
    verdict = ", ".join(filter(None, ["" if seen.score is None else number(seen.score), state]))
    told = (line for line in lines if line.member != ASSERTIONS or line.score != 1)
    reasons = [
        shortened(f"{line.metric}: {line.error or line.explanation}", 600)
        for line in told
        if line.error or line.explanation
    ]
    return Column(
        case.set.id,
        verdict,
        "warn" if seen.erred else "bad" if seen.failing else "good" if state else "quiet",
        texts,
        reasons,
    )
