"""Plain aligned text, as the original Mizan's commands print it. Whatever a cell holds stays text."""

from collections.abc import Iterable, Sequence

import typer

from mizan_action.support.text import inert

_GAP = 2


def print_line(text: str = "") -> None:
    """One line of a result. A line break in `text` cannot start another."""
    typer.echo(inert(" ".join(text.splitlines())))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, err: bool = False) -> None:
    """One line for each row, with two spaces between columns."""
    from rich.cells import cell_len, set_cell_size

    lines = [[_cell(value) for value in row] for row in [headings, *rows]]
    widths = [max(map(cell_len, column)) + _GAP for column in zip(*lines, strict=True)]
    for line in lines:
        typer.echo("".join(map(set_cell_size, line, widths)).rstrip(), err=err)


def print_pairs(pairs: Iterable[tuple[str, object]]) -> None:
    """`Key:  value` lines. A value's further lines are indented, so that none can pass for a key."""
    from rich.cells import cell_len, set_cell_size

    labelled = [(f"{_cell(key)}:", inert(str(value))) for key, value in pairs]
    width = max((cell_len(label) for label, _ in labelled), default=0) + _GAP
    for label, value in labelled:
        for number, line in enumerate(value.rstrip().splitlines() or [""]):
            typer.echo((set_cell_size("" if number else label, width) + line).rstrip())


def _cell(value: object) -> str:
    return inert(" ".join(str(value).split()))
