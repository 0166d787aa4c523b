"""The scorecard as GitHub Markdown. The record may come from a fork, so none of its text is trusted."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from mizan_action.records.run import RunRecord
from mizan_action.reports import document
from mizan_action.reports.document import Block, Cell, Tone, joined, line
from mizan_action.reports.judged_cases import JudgedCase
from mizan_action.reports.markdown_text import fenced, inline, inline_html
from mizan_action.reports.scorecard.opening import title
from mizan_action.reports.scorecard.sections import Section, scorecard

_ICONS: dict[Tone, str] = {"good": "✅ ", "bad": "❌ ", "warn": "⚠️ ", "quiet": "⏭️ ", "": ""}
_GAP = "\n\n"
_NAMED_OMISSIONS = 5
_NAMES_BYTES = 400


class MarkdownReport:
    def __init__(self, record: RunRecord, root: Path) -> None:
        self._record = record

    def add(self, case: JudgedCase) -> None:
        """The scorecard comes from the record alone."""

    def chunks(self) -> Iterator[bytes]:
        yield render_markdown(self._record).encode()


def render_markdown(record: RunRecord, *, max_bytes: int = 1_000_000, report_url: str = "") -> str:
    """At most `max_bytes` of UTF-8. What does not fit is left out in whole sections, the least important first."""
    sections = scorecard(record, highlights=10, characters=600)
    texts = {section: markdown_blocks(section.blocks) for section in sections}
    link = f"[full report]({quote(report_url, safe=':/?&=#%')})" if report_url else ""
    whole = _GAP.join([*texts.values(), *([f"Every case is in the {link}."] if link else [])]) + "\n"
    if _size(whole) <= max_bytes:
        return whole

    pointer = f"See the {link or 'full report, `report.html` in the run folder'}.\n"
    kept = _fitting(texts, max_bytes - _size(_omissions([]) + pointer) - _NAMES_BYTES)
    if sections[0] not in kept:
        fallbacks = f"{title(record)}{_GAP}{pointer}", f"{record.verdict}\n"
        return next((text for text in fallbacks if _size(text) <= max_bytes), "")
    left_out = [section for section in sections if section not in kept and _has_context(section, kept)]
    return _GAP.join([*(texts[section] for section in sections if section in kept), _omissions(left_out) + pointer])


def _fitting(texts: dict[Section, str], room: int) -> set[Section]:
    kept: set[Section] = set()
    for section in sorted(texts, key=lambda section: section.rank):
        size = _size(texts[section] + _GAP)
        if size <= room and _has_context(section, kept):
            kept.add(section)
            room -= size
    return kept


def _has_context(section: Section, kept: set[Section]) -> bool:
    return section.parent is None or section.parent in kept


def _omissions(sections: Sequence[Section]) -> str:
    """Names as many as fit in `_NAMES_BYTES`, and counts the rest."""
    for named in range(min(_NAMED_OMISSIONS, len(sections)), -1, -1):
        rest = len(sections) - named
        more = f"{rest:,} {'more' if named else 'sections'}" if rest else ""
        names = inline(joined([*(section.name for section in sections[:named]), more], "; "))
        if _size(names) <= _NAMES_BYTES:
            break
    return f"✂️ **Left out to fit:** {names}. "


def _size(text: str) -> int:
    return len(text.encode())


def markdown_blocks(blocks: Sequence[Block]) -> str:
    return _GAP.join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case document.Lead():
            return f"## {_ICONS[block.tone]}Mizan {inline(block.title)}\n" + "  \n".join(map(inline, block.lines))
        case document.Heading():
            return f"### {_ICONS[block.tone]}{inline(block.text)}"
        case document.Paragraph(tone="warn"):
            return f"> {_ICONS[block.tone]}{inline(block.text)}"
        case document.Paragraph():
            return inline(block.text)
        case document.Bullets():
            return "\n".join(f"- {inline(item)}" for item in block.items)
        case document.Table():
            rows = [[inline(line(header)) for header in block.headers], [":--"] * len(block.headers)]
            rows += [list(map(_cell, row)) for row in block.rows]
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)
        case document.Listing():
            return fenced(block.text, block.language)
        case document.Excerpt():
            fields = [f"> {inline(line(name, ': ', text))}" for name, text in block.fields]
            return f"{inline(block.title)}\n" + "  \n".join(fields)
        case document.Fold():
            opening = f"<details{' open' if block.open else ''}><summary>{inline_html(block.summary)}</summary>"
            return _GAP.join([opening, markdown_blocks(block.blocks), "</details>"])


def _cell(cell: Cell) -> str:
    return _ICONS[cell.tone] + inline(cell.text) + (f"<br><sub>{inline(cell.note)}</sub>" if cell.note else "")
