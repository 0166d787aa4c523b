"""A run as one HTML file: the scorecard, plots of what changed, and a browser of the cases."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from mizan_action.records.run import RunRecord, SetResult
from mizan_action.reports.document import Block
from mizan_action.reports.html_cases import CaseSelection
from mizan_action.reports.html_media import embedded_media
from mizan_action.reports.judged_cases import JudgedCase
from mizan_action.reports.numbers import signed
from mizan_action.reports.pages import render_page, script_json
from mizan_action.reports.plots import Plot, Range, around_zero, balance_plot, interval_plot
from mizan_action.reports.scorecard.members import STATUS_TONES
from mizan_action.reports.scorecard.opening import title
from mizan_action.reports.scorecard.sections import (
    Section,
    closing_sections,
    opening_sections,
    set_sections,
    sets_in_order,
)


class HtmlReport:
    def __init__(self, record: RunRecord, root: Path) -> None:
        self._record, self._root = record, root
        self._cases = CaseSelection(record)
        self._moves: Counter[tuple[str, int, bool]] = Counter()
        """Cases whose score moved, by set, member and whether it rose."""

    def add(self, case: JudgedCase) -> None:
        self._cases.add(case)
        for member, rose in case.moves:
            self._moves[case.set.id, member, rose] += 1

    def chunks(self) -> Iterator[bytes]:
        record, kept = self._record, self._cases.kept()
        # The browser of cases opens on the highlights; without a journal, the scorecard shows them itself.
        highlights = 0 if kept else 10
        sets = [
            (_blocks(set_sections(record, result, highlights=highlights, characters=2000)), self._plots(result))
            for result in sets_in_order(record)
        ]
        return render_page(
            Path(__file__).with_name("templates") / "report.html.j2",
            title=f"Mizan {title(record)}",
            styles=["report.css"],
            scripts=["word_diff.js", "report.js"],
            opening=_blocks(opening_sections(record)),
            sets=sets,
            closing=_blocks(closing_sections(record)),
            cases=[case.data for case in kept],
            totals=script_json({"all": self._cases.total, **self._cases.flag_counts}),
            media=map(script_json, embedded_media((name for case in kept for name in case.media), self._root)),
        )

    def _plots(self, result: SetResult) -> list[Plot]:
        changes, moves = [], []
        for index, member in enumerate(result.members):
            if (change := member.change) and change.delta is not None:
                low, high = change.interval or (change.delta, change.delta)
                note = f"{signed(change.delta)}, {change.status}"
                changes.append(Range(member.metric, note, low, high, change.delta, STATUS_TONES.get(change.status, "")))
                fell, rose = (self._moves[result.id, index, direction] for direction in (False, True))
                moves.append(Range(member.metric, f"{fell:,} fell, {rose:,} rose", -fell, rose))
        plots = []
        if any(row.low or row.high for row in changes):
            caption = "Mean change since the base, with its 95% interval"
            plots.append(interval_plot(caption, changes, around_zero(changes), signed))
        if any(row.low or row.high for row in moves):
            plots.append(balance_plot("Cases whose score fell or rose", moves, lambda count: f"{abs(count):,.0f}"))
        return plots


def _blocks(sections: Iterable[Section]) -> list[Block]:
    return [block for section in sections for block in section.blocks]
