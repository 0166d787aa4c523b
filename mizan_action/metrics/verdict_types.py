"""The types of verdict: how each is typed as a label, combined over samples, and turned into a score."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from mizan_action.cases.case import NO, YES
from mizan_action.manifests.base import Scale

Value = bool | float | str
VerdictTypeName = Literal["number", "boolean", "choice", "preference", "object"]

UNIT_SCALE = Scale(min=0, max=1)
PREFERENCE_SCORES = {"BASELINE": 0.0, "CANDIDATE": 1.0, "TIE": 0.5}

# "4,5" is a decimal comma. "1,000" could be either a thousand or one, so it is no match.
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)


def distance(one: Value | None, other: Value | None) -> float:
    """How far apart two numbers are; for other verdicts, 1 if they differ."""
    return abs(one - other) if isinstance(one, float) and isinstance(other, float) else one != other


class VerdictType:
    """How verdicts are labelled, combined and scored. This base is for a whole object, which has no score."""

    name: ClassVar[VerdictTypeName] = "object"

    def label(self, text: str) -> Value:
        """The verdict that `text` names. The `ValueError` completes "A label here is ..."."""
        raise ValueError("possible only once the member has 'select'")

    def combine(self, values: Sequence[Value]) -> Value:
        """The most common of the samples' values, or the first of those that tie."""
        return Counter(values).most_common(1)[0][0]

    def raw_score(self, value: Value, label: Value | None) -> float | None:
        return None


class Boolean(VerdictType):
    name = "boolean"

    def label(self, text: str) -> Value:
        word = text.casefold()
        if word not in YES | NO | {"good", "bad", "1.0", "0.0"}:
            raise ValueError("true or false (also PASS or FAIL, yes or no, 1 or 0)")
        return word in YES or word in ("good", "1.0")

    def combine(self, values: Sequence[Value]) -> Value:
        return 2 * values.count(True) > len(values)

    def raw_score(self, value: Value, label: Value | None) -> float | None:
        return float(value)


@dataclass(frozen=True)
class Number(VerdictType):
    name = "number"
    scale: Scale | None
    has_pass_mark: bool = False
    """The template has a passThreshold, so a label may also be PASS or FAIL."""

    def label(self, text: str) -> Value:
        if not _NUMBER.fullmatch(text):
            if self.has_pass_mark:
                return Boolean().label(text)
            raise ValueError("a number, such as 4 or 3.5")
        number = float(text.replace(",", "."))
        if self.scale and not self.scale.min <= number <= self.scale.max:
            raise ValueError(f"a number from {self.scale.min:g} to {self.scale.max:g}")
        return number

    def combine(self, values: Sequence[Value]) -> Value:
        return math.fsum(map(float, values)) / len(values)

    def raw_score(self, value: Value, label: Value | None) -> float | None:
        return float(value)


@dataclass(frozen=True)
class Choice(VerdictType):
    name = "choice"
    options: tuple[str, ...]

    def label(self, text: str) -> Value:
        if text in self.options:
            return text
        matches = [option for option in self.options if option.strip().casefold() == text.strip().casefold()]
        if len(matches) != 1:
            raise ValueError("one of " + ", ".join(self.options[:12]) + (", ..." if self.options[12:] else ""))
        return matches[0]

    def raw_score(self, value: Value, label: Value | None) -> float | None:
        return None if label is None else float(value == label)


class Preference(VerdictType):
    name = "preference"

    def label(self, text: str) -> Value:
        side = {"A": "BASELINE", "B": "CANDIDATE"}.get(text.upper(), text.upper())
        if side not in PREFERENCE_SCORES:
            raise ValueError("BASELINE (or A), CANDIDATE (or B), or TIE")
        return side

    def combine(self, values: Sequence[Value]) -> Value:
        (top, votes), *others = Counter(values).most_common()
        return "TIE" if others and others[0][1] == votes else top

    def raw_score(self, value: Value, label: Value | None) -> float | None:
        return PREFERENCE_SCORES[str(value)]
