"""Trends and bars. Shapes stretch to any width, while text and dots are placed by percentage and keep their size."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from mizan_action.records.run import Interval
from mizan_action.reports.document import Tone, printable
from mizan_action.reports.numbers import exact, number
from mizan_action.reports.plots import element, svg

_WIDTH = 1000
_TOP, _AXIS = 12, 22
_MOST_DOTS = 45


class Point(NamedTuple):
    day: str
    value: float | None
    interval: Interval | None = None
    tone: Tone = ""
    mark: str = ""
    """What changed with this run."""
    link: str = ""
    note: str = ""


class _Frame(NamedTuple):
    steps: int
    low: float
    high: float
    height: int

    def x(self, index: float) -> float:
        return round(_WIDTH * (index + 0.5) / self.steps, 1)

    def across(self, index: float) -> str:
        return f"{100 * self.x(index) / _WIDTH:g}%"

    def y(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(_TOP + self.height * (1 - share), 1)

    @property
    def bottom(self) -> int:
        return _TOP + self.height


def trend_chart(description: str, points: Sequence[Point], height: int, threshold: float | None) -> Markup:
    """A line with its interval band, and one point for each run, oldest first."""
    values = [value for point in points for value in (point.value, *(point.interval or ())) if value is not None]
    values += [] if threshold is None else [threshold]
    frame = _Frame(len(points), min(values, default=0), max(values, default=1), height)
    marks = [*_axes(frame, points, number), _stretched(frame, _band_and_line(frame, points))]
    if threshold is not None:
        y = frame.y(threshold)
        marks.append(element("line", class_="threshold", x1=0, x2="100%", y1=y, y2=y))
        label = f"threshold {exact(threshold)}"
        marks.append(element("text", label, class_="note halo", x=4, y=y - 5))
    for index, point in enumerate(points):
        x = frame.across(index)
        if point.mark:
            marks.append(element("line", _title(point.mark), class_="change", x1=x, x2=x, y1=2, y2=frame.bottom))
        if point.value is not None and (point.tone or len(points) <= _MOST_DOTS):
            radius = 4 if len(points) <= _MOST_DOTS else 2.5
            marks.append(element("circle", class_=f"run {point.tone}", cx=x, cy=frame.y(point.value), r=radius))
    marks.append(_stretched(frame, [_target(frame, index, point) for index, point in enumerate(points) if point.link]))
    return svg(description, frame.bottom + _AXIS, marks)


def bar_chart(description: str, points: Sequence[Point], tick: Callable[[float], str]) -> Markup:
    frame = _Frame(len(points), 0, max(point.value or 0 for point in points) or 1, 90)
    width = round(min(0.8 * _WIDTH / len(points), 60), 1)
    bars = [
        element(
            "rect",
            _title(f"{point.day}: {tick(point.value)}"),
            class_="spent",
            x=round(frame.x(index) - width / 2, 1),
            y=frame.y(point.value),
            width=width,
            height=round(frame.bottom - frame.y(point.value), 1),
        )
        for index, point in enumerate(points)
        if point.value
    ]
    return svg(description, frame.bottom + _AXIS, [*_axes(frame, points, tick), _stretched(frame, bars)])


def _axes(frame: _Frame, points: Sequence[Point], tick: Callable[[float], str]) -> list[Markup]:
    marks = []
    middle = [(frame.low + frame.high) / 2] if frame.height > 100 else []
    for value in dict.fromkeys([frame.low, *middle, frame.high]):
        y = frame.y(value)
        marks.append(element("line", class_="track", x1=0, x2="100%", y1=y, y2=y))
        marks.append(element("text", tick(value), class_="note", x=-6, y=y + 4, text_anchor="end"))
    days = [(points[0].day, "0", "start"), (points[len(points) // 2].day, "50%", "middle")]
    days = [*days[: 1 + (len(points) > _MOST_DOTS)], *([(points[-1].day, "100%", "end")] if points[1:] else [])]
    y = frame.bottom + 17
    return marks + [element("text", day, class_="note", x=x, y=y, text_anchor=anchor) for day, x, anchor in days]


def _band_and_line(frame: _Frame, points: Sequence[Point]) -> list[Markup]:
    band = trend = ""
    for is_scored, group in groupby(enumerate(points), lambda item: item[1].value is not None):
        if not is_scored:
            continue
        steps = [(frame.x(index), each.value or 0, each.interval) for index, each in group]
        if len(steps) == 1:  # A band needs some width.
            steps = [(steps[0][0] + side, *steps[0][1:]) for side in (-4, 4)]
        tops, bottoms = ([(x, ends[end] if ends else value) for x, value, ends in steps] for end in (1, 0))
        band += _path(frame, [*tops, *reversed(bottoms)]) + "Z"
        trend += _path(frame, [(x, value) for x, value, _ in steps])
    return [element("path", class_="band", d=band), element("path", class_="trend", d=trend)]


def _path(frame: _Frame, corners: Sequence[tuple[float, float]]) -> str:
    return "M" + " ".join(f"{x:g},{frame.y(value):g}" for x, value in corners)


def _target(frame: _Frame, index: int, point: Point) -> Markup:
    """A clickable column over one run. The keyboard skips it, since the table of runs has the same links."""
    width = round(_WIDTH / frame.steps, 2)
    area = element("rect", x=frame.x(index - 0.5), width=width, height=frame.bottom)
    return element("a", _title(" · ".join(filter(None, [point.note, point.mark]))) + area, href=point.link, tabindex=-1)


def _stretched(frame: _Frame, shapes: Sequence[Markup]) -> Markup:
    size = {"width": "100%", "height": frame.bottom + _AXIS, "viewBox": f"0 0 {_WIDTH} {frame.bottom + _AXIS}"}
    return element("svg", Markup().join(shapes), preserveAspectRatio="none", **size)


def _title(text: str) -> Markup:
    return element("title", printable(text))
