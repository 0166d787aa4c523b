"""How every report writes a figure."""

from collections.abc import Callable

from mizan_action.records.judgement import Value
from mizan_action.records.members import Interval
from mizan_action.records.run import Calls
from mizan_action.support.text import counted

ABSENT = "—"
_MOST_PLACES = 9


def number(value: float | None, beside: float | None = None) -> str:
    """Two decimals, or as many more as it takes to tell `value` from `beside` and from zero."""
    if value is None:
        return ABSENT
    for places in range(2, _MOST_PLACES):
        shown = round(value, places)
        if (shown or not value) and (beside is None or value == beside or shown != round(beside, places)):
            return f"{shown:z,.{places}f}"
    return f"{value:z,.2f}"


def exact(value: float) -> str:
    """A figure that someone typed, such as a threshold."""
    return f"{value:z.10g}"


def signed(value: float | None) -> str:
    shown = number(value)
    return f"+{shown}" if value is not None and round(value, _MOST_PLACES - 1) > 0 else shown


def percent(share: float) -> str:
    """The share as a percentage, which is never rounded to 0% or 100%."""
    shown = f"{share:.0%}"
    if shown in ("0%", "100%") and 0 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return shown


def between(interval: Interval | None, written: Callable[[float], str] = number) -> str:
    return " to ".join(map(written, interval or ()))


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${max(dollars, 0.0001):.4f}"


def spending(calls: Calls, dollars: float | None) -> str:
    return f"{counted(calls.made, 'judge call')}, {calls.cached:,} cached · cost {money(dollars)}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s"


def verdict_text(value: Value | None) -> str:
    if value is None:
        return ABSENT
    if isinstance(value, bool):
        return "true" if value else "false"
    return value if isinstance(value, str) else exact(round(value, 4))
