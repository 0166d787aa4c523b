"""Trends and bars. Shapes stretch to any width, while text and dots are placed by percentage and keep their size."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from mizan_action.records.members import Interval
from mizan_action.reports.document import Tone, printable
from mizan_action.reports.numbers import exact, number, percent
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
    threshold: float | None = None
    is_partial: bool = False
    """The value leaves something out: cases that were not judged, or a cost that is not known."""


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


def trend_chart(description: str, points: Sequence[Point], height: int, *, is_rate: bool = False) -> Markup:
    """A line with its interval band, and one point for each run, oldest first."""
    values = [v for p in points for v in (p.value, p.threshold, *(p.interval or ())) if v is not None]
    frame = _Frame(len(points), min(values, default=0), max(values, default=1), height)
    shapes = [*_band_and_line(frame, points), *_thresholds(frame, points)]
    marks = [*_axes(frame, points, percent if is_rate else number), _stretched(frame, shapes)]
    if (threshold := points[-1].threshold) is not None:
        label = "threshold " + (f"{exact(100 * threshold)}%" if is_rate else exact(threshold))
        marks.append(element("text", label, class_="note halo", x="100%", y=frame.y(threshold) - 5, text_anchor="end"))
    radius = 4 if len(points) <= _MOST_DOTS else 2.5
    for index, point in enumerate(points):
        x = frame.across(index)
        if point.mark:
            marks.append(element("line", _title(point.mark), class_="change", x1=x, x2=x, y1=2, y2=frame.bottom))
        if point.value is None and point.tone:
            marks.append(
                element("text", "\N{MULTIPLICATION SIGN}", class_=f"unscored {point.tone}", x=x, y=frame.bottom + 5)
            )
        elif point.value is not None and (point.tone or point.is_partial or len(points) <= _MOST_DOTS):
            kind = "partial" if point.is_partial else "run"
            marks.append(element("circle", class_=f"{kind} {point.tone}", cx=x, cy=frame.y(point.value), r=radius))
    marks.append(_stretched(frame, [_target(frame, index, point) for index, point in enumerate(points) if point.link]))
    return svg(description, frame.bottom + _AXIS, marks)


def bar_chart(description: str, points: Sequence[Point], tick: Callable[[float], str]) -> Markup:
    frame = _Frame(len(points), 0, max(point.value or 0 for point in points) or 1, 90)
    width = round(min(0.8 * _WIDTH / len(points), 60), 1)

    def bar(index: int, kind: str, value: float, text: str) -> Markup:
        x, y = round(frame.x(index) - width / 2, 1), frame.y(value)
        title = _title(f"{points[index].day}: {text}")
        return element("rect", title, class_=kind, x=x, y=y, width=width, height=round(frame.bottom - y, 1))

    bars = []
    for index, point in enumerate(points):
        if point.is_partial:
            bars.append(bar(index, "unknown", frame.high, "unknown"))
        if point.value:
            bars.append(bar(index, "spent", point.value, "at least " * point.is_partial + tick(point.value)))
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
    stretches: list[list[tuple[float, float, Interval | None]]] = [[]]
    for index, point in enumerate(points):
        # The line joins only scores that can be compared.
        if point.mark or point.is_partial or point.value is None:
            stretches.append([])
        if point.value is not None and not point.is_partial:
            stretches[-1].append((frame.x(index), point.value, point.interval))
    for stretch in filter(None, stretches):
        steps = stretch
        if len(steps) == 1:  # A band needs some width.
            steps = [(steps[0][0] + side, *steps[0][1:]) for side in (-4, 4)]
        tops, bottoms = ([(x, ends[end] if ends else value) for x, value, ends in steps] for end in (1, 0))
        band += _path(frame, [*tops, *reversed(bottoms)]) + "Z"
        trend += _path(frame, [(x, value) for x, value, _ in steps])
    return [element("path", class_="band", d=band), element("path", class_="trend", d=trend)]


def _thresholds(frame: _Frame, points: Sequence[Point]) -> list[Markup]:
    """Each run is drawn against the threshold that it had."""
    lines = []
    for threshold, group in groupby(range(len(points)), lambda index: points[index].threshold):
        if threshold is not None:
            runs = list(group)
            ends = [(frame.x(runs[0] - 0.5), threshold), (frame.x(runs[-1] + 0.5), threshold)]
            lines.append(element("path", class_="threshold", d=_path(frame, ends)))
    return lines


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
