"""Small SVG plots. Positions across are percentages, so that a plot fits any width and its text keeps its size."""

from collections.abc import Callable, Sequence
from textwrap import wrap
from typing import NamedTuple

from markupsafe import Markup

from mizan_action.reports.document import Tone, printable

_ROW = 46
_AXIS = 22

Plot = tuple[str, Markup]
"""A caption, and the SVG that goes below it."""
_LINE, _LINE_CHARACTERS = 16, 36


class Axis(NamedTuple):
    low: float
    high: float

    def at(self, value: float) -> str:
        """The value's position across the plot, with a margin so that marks at either end stay whole."""
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return f"{2 + 96 * share:.2f}%"


class Range(NamedTuple):
    """A row of a plot: a bar from `low` to `high`, with a dot at `value` if there is one."""

    label: str
    note: str
    low: float
    high: float
    value: float | None = None
    tone: Tone = ""


def element(tag: str, content: str = "", **attributes: object) -> Markup:
    """An SVG element. `class_` and `text_anchor` stand for class and text-anchor."""
    pairs = (Markup(' {}="{}"').format(key.strip("_").replace("_", "-"), value) for key, value in attributes.items())
    return Markup("<{0}{1}>{2}</{0}>").format(tag, Markup().join(pairs), content)


def svg(description: str, height: int, marks: Sequence[Markup]) -> Markup:
    content = Markup().join(marks)
    return element("svg", content, class_="plot", width="100%", height=height, role="img", aria_label=description)


def around_zero(rows: Sequence[Range]) -> Axis:
    reach = max(max(abs(row.low), abs(row.high)) for row in rows) or 1
    return Axis(-reach, reach)


def interval_plot(
    description: str, rows: Sequence[Range], axis: Axis, tick: Callable[[float], str], reference: float = 0
) -> Plot:
    """Each row as an estimate within its interval, beside a line at `reference`."""

    def marks(row: Range, y: int) -> list[Markup]:
        whisker = element("line", class_=f"whisker {row.tone}", x1=axis.at(row.low), x2=axis.at(row.high), y1=y, y2=y)
        if row.value is None:
            return [whisker]
        return [whisker, element("circle", class_=f"dot {row.tone}", cx=axis.at(row.value), cy=y, r=5)]

    return _plot(description, rows, axis, tick, reference, marks)


def balance_plot(description: str, rows: Sequence[Range], tick: Callable[[float], str]) -> Plot:
    """Each row as a loss to the left of zero and a gain to the right."""
    axis = around_zero(rows)

    def marks(row: Range, y: int) -> list[Markup]:
        return [
            element("line", class_=f"bar {tone}", x1=axis.at(0), x2=axis.at(end), y1=y, y2=y)
            for end, tone in ((row.low, "bad"), (row.high, "good"))
        ]

    return _plot(description, rows, axis, tick, 0, marks)


def _label_lines(row: Range) -> list[str]:
    """SVG does not wrap text, so a name too long for a phone is broken here. The note follows the last line."""
    lines = wrap(printable(row.label), _LINE_CHARACTERS) or [""]
    return [*lines, ""] if len(lines[-1]) + len(row.note) > _LINE_CHARACTERS else lines


def _plot(
    description: str,
    rows: Sequence[Range],
    axis: Axis,
    tick: Callable[[float], str],
    reference: float,
    marks_of: Callable[[Range, int], list[Markup]],
) -> Plot:
    marks, middle, top = [], axis.at(reference), 0
    for row in rows:
        *earlier, last = _label_lines(row)
        for text in earlier:
            marks.append(element("text", text, x=axis.at(axis.low), y=top + 14))
            top += _LINE
        label = last + element("tspan", printable(row.note), class_="note", dx=8 if last else 0)
        marks += [
            element("text", label, x=axis.at(axis.low), y=top + 14),
            element("line", class_="track", x1=axis.at(axis.low), x2=axis.at(axis.high), y1=top + 30, y2=top + 30),
            *marks_of(row, top + 30),
            element("line", class_="reference", x1=middle, x2=middle, y1=top + 20, y2=top + 40),
        ]
        top += _ROW
    bottom = top
    ticks = {reference: "middle", axis.low: "start", axis.high: "end"}
    marks += [
        element("text", tick(value), class_="note", x=axis.at(value), y=bottom + 12, text_anchor=anchor)
        for value, anchor in ticks.items()
    ]
    return description, svg(description, bottom + _AXIS, marks)
