"""The scorecard in a terminal or a job's log."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from mizan_action.records.run import RunRecord
from mizan_action.reports import document
from mizan_action.reports.document import Block, Cell, Line, Tone, joined, line, printable
from mizan_action.reports.scorecard.sections import scorecard
from mizan_action.support.text import inert

_TONES: dict[Tone, str] = {"good": "green", "bad": "red", "warn": "yellow", "quiet": "dim", "": ""}
_SPANS = {"plain": "", "code": "cyan", "strong": "bold"}
_DIFF_LINES = {"+": "green", "-": "red", "@": "dim"}
_WIDEST = 120
_INDENT = 2


def print_scorecard(record: RunRecord) -> None:
    print_blocks(block for section in scorecard(record, highlights=3, characters=240) for block in section.blocks)


def print_blocks(blocks: Iterable[Block]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = min(console.width, _WIDEST)
    with console.capture() as captured:
        _Printer(console).blocks(list(blocks), 0)
    text = "".join(f"{row.rstrip(' ')}\n" for row in captured.get().split("\n")[:-1])
    console.file.write(text.encode(console.encoding, "replace").decode(console.encoding))
    console.file.flush()


def _text(spans: Line, style: str = "") -> Text:
    return Text.assemble(*((printable(span.text), _SPANS[span.style]) for span in spans), style=style)


def _cell(cell: Cell) -> Text:
    text = _text(cell.text, _TONES[cell.tone])
    return Text("\n").join([text, _text(cell.note, "dim")]) if cell.note else text


class _Printer:
    def __init__(self, console: Console) -> None:
        self._console = console

    def blocks(self, blocks: Sequence[Block], indent: int) -> None:
        for index, block in enumerate(blocks):
            previous = blocks[index - 1] if index else None
            if previous and not isinstance(block, document.Listing) and not _belongs_to(previous, block):
                self._console.print()
            self._block(block, indent)

    def _print(self, content: RenderableType, indent: int) -> None:
        self._console.print(Padding.indent(content, indent))

    def _block(self, block: Block, indent: int) -> None:
        match block:
            case document.Lead():
                self._console.print(_text(block.title, f"bold {_TONES[block.tone]}"), soft_wrap=True)
                for text in block.lines:
                    self._console.print(_text(text), soft_wrap=True)
            case document.Heading():
                self._print(_text(block.text, f"bold {_TONES[block.tone]}"), indent)
            case document.Paragraph(tone="warn"):
                self._hanging([(Text("!", "bold yellow"), _text(block.text, "yellow"))], indent)
            case document.Paragraph():
                self._print(_text(block.text, _TONES[block.tone]), indent)
            case document.Bullets():
                self._hanging([(Text("-"), _text(item)) for item in block.items], indent)
            case document.Table():
                self._table(block, indent)
            case document.Listing():
                self._listing(block, indent)
            case document.Excerpt():
                self._print(_text(block.title), indent)
                self._hanging([(_text(name), _text(line(text))) for name, text in block.fields], indent + _INDENT)
            case document.Fold():
                self._print(_text(block.summary), indent)
                self.blocks(block.blocks, indent + _INDENT)

    def _hanging(self, rows: Sequence[tuple[Text, Text]], indent: int) -> None:
        grid = Grid.grid(padding=(0, 1))
        grid.add_column(overflow="fold", max_width=24)
        grid.add_column(overflow="fold")
        for row in rows:
            grid.add_row(*row)
        if rows:
            self._print(grid, indent)

    def _listing(self, listing: document.Listing, indent: int) -> None:
        # Never wrapped, so that a command can be copied.
        for row in inert(listing.text).rstrip("\n").split("\n"):
            style = _DIFF_LINES.get(row[:1], "") if listing.language == "diff" else ""
            self._console.print(Text(" " * (indent or _INDENT) + row, style), soft_wrap=True)

    def _table(self, table: document.Table, indent: int) -> None:
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), border_style="dim")
        for header in table.headers:
            grid.add_column(_text(line(header)), overflow="fold")
        for row in table.rows:
            grid.add_row(*map(_cell, row))
        natural = self._console.measure(grid, options=self._console.options.update_width(10_000)).maximum
        if natural + indent <= self._console.width:
            self._print(grid, indent)
            return
        # Squeezed columns would break ids in the middle, so each row becomes a short paragraph.
        for first, *others in table.rows:
            self._print(_text(joined([first.text, first.note], " ")), indent)
            facts = [
                (_text(line(header), "dim"), _text(joined([cell.text, cell.note], ", "), _TONES[cell.tone]))
                for header, cell in zip(table.headers[1:], others, strict=True)
                if cell.text
            ]
            self._hanging(facts, indent + _INDENT)


def _belongs_to(previous: Block, block: Block) -> bool:
    """Whether `block` follows with no empty line."""
    if isinstance(previous, document.Heading):
        return True
    return isinstance(previous, document.Paragraph) and (
        isinstance(block, document.Bullets) or getattr(block, "tone", "") == "warn"
    )
