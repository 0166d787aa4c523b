"""The variants' scores against what their answers take."""

from collections.abc import Sequence

from markupsafe import Markup

from mizan_action.gate.usage import shown_usage
from mizan_action.reports.document import printable
from mizan_action.reports.numbers import number
from mizan_action.reports.plots import Axis, element, svg
from mizan_action.support.text import shortened
from mizan_action.variants.record import VariantResult

_TOP, _BOTTOM, _HEIGHT = 24, 200, 236
_LABEL_HEIGHT = 14


def score_against(measure: str, variants: Sequence[VariantResult], winner: str | None) -> Markup | None:
    """`measure` is cost or latency. None unless it is known for two variants."""
    points = [(getattr(each, measure), each.score, each) for each in variants if each.score is not None]
    points = [point for point in points if point[0] is not None]
    if len(points) < 2 or not (most := max(x for x, _, _ in points)):
        return None
    ends = [end for _, score, each in points for end in each.interval or (score,)]
    low, high, across = min(ends), max(ends), Axis(-0.15 * most, 1.1 * most)

    def y(score: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * ((score - low) / (high - low) if high > low else 0.5), 1)

    marks = []
    for score in dict.fromkeys((low, high)):
        marks.append(element("line", class_="track", x1=across.at(0), x2="100%", y1=y(score), y2=y(score)))
        marks.append(element("text", number(score), class_="note", x=0, y=y(score) + 4))
    for x in (0, most):
        marks.append(
            element("text", shown_usage(measure, x), class_="note", x=across.at(x), y=_HEIGHT - 8, text_anchor="middle")
        )
    last_label = 0.0
    for x, score, each in sorted(points, key=lambda point: -point[1]):
        tone, at = "good" if each.name == winner else "", across.at(x)
        bottom, top = each.interval or (score, score)
        marks.append(element("line", class_=f"whisker {tone}", x1=at, x2=at, y1=y(bottom), y2=y(top)))
        marks.append(element("circle", class_=f"dot {tone}", cx=at, cy=y(score), r=5))
        # Labels keep a line apart, so that variants with like scores can both be read.
        last_label, is_right = max(y(score) + 4, last_label + _LABEL_HEIGHT), x > most / 2
        side = {"dx": -9, "text_anchor": "end"} if is_right else {"dx": 9}
        marks.append(element("text", printable(shortened(each.name, 24)), x=at, y=last_label, **side))
    return svg(f"Score against {measure}", _HEIGHT, marks)
