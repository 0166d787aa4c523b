"""The measures of a first tool call, and of a trajectory. What cannot be read raises `MetricError`."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from mizan_action.manifests.template import Native
from mizan_action.metrics.base import MetricError, Verdict
from mizan_action.metrics.json_values import comparable
from mizan_action.metrics.tool_calls import BrokenCall, Call, UnreadableCalls, is_plain_text, read_calls
from mizan_action.support.text import counted, one_line

_CALLS = '[{"name": "search", "arguments": {"query": "..."}}]'
_FIXES = {
    "response": f"Give its calls as their SDK writes them, or as {_CALLS}.",
    "reference": f'Write it as {_CALLS}, as names alone such as ["search"], or as [] for no call.',
}
_ANY_INPUT = object()


class PlainText(Exception):
    """The response is plain text, which does not show what was called. It scores 0 even if no call is wanted."""


class ToolStep(NamedTuple):
    name: str
    input: Hashable

    def is_met_by(self, taken: "ToolStep") -> bool:
        return self.name == taken.name and self.input in (_ANY_INPUT, taken.input)


@contextmanager
def _reading(side: str) -> Iterator[None]:
    try:
        yield
    except UnreadableCalls as fault:
        raise MetricError(f"The {side} {fault}. {_FIXES[side]}") from None


def _wanted(reference: Any) -> list[Call]:
    with _reading("reference"):
        if is_plain_text(reference):
            raise UnreadableCalls("is plain text" if reference.strip() else "is empty")
        return read_calls(reference)


def _made(response: Any) -> list[Call]:
    if is_plain_text(response):
        what = "plain text" if response.strip() else "empty"
        raise PlainText(f"The response is {what}, not a record of tool calls. No call is written as [].")
    with _reading("response"):
        return read_calls(response)


def _listed(names: Iterable[str]) -> str:
    return one_line(", ".join(names), 200) or "nothing"


def call_is_valid(response: Any, _: Any) -> Verdict:
    with _reading("response"):
        try:
            calls = read_calls(response)
        except BrokenCall as fault:
            return Verdict(0.0, f"The response {fault}.")
        if not calls:
            return Verdict(0.0, "The response calls no tool.")
        call, arguments = calls[0], calls[0].arguments
    valid = isinstance(call.given if call.needs_object else arguments, dict)
    return Verdict(float(valid), f"The arguments of {_listed([call.name])} are {'' if valid else 'not '}an object.")


def _same_name(made: list[Call], wanted: list[Call]) -> Verdict:
    ours, theirs = ([call.name for call in calls[:1]] for calls in (made, wanted))
    if ours == theirs:
        return Verdict(1.0, f"The response calls {_listed(ours)}, as the reference does.")
    return Verdict(0.0, f"The response calls {_listed(ours)}, but the reference calls {_listed(theirs)}.")


def name_match(response: Any, reference: Any) -> Verdict:
    wanted = _wanted(reference)
    return _same_name(_made(response), wanted)


def arguments_match(response: Any, reference: Any, with_values: bool) -> Verdict:
    wanted = _wanted(reference)
    with _reading("reference"):
        expected = wanted[0].arguments if wanted and not wanted[0].name_only else {}
        if not isinstance(expected, dict):
            raise UnreadableCalls("has arguments that are not an object")
    made = _made(response)
    by_name = _same_name(made, wanted)
    if not (by_name.value and wanted) or wanted[0].name_only:
        return by_name
    with _reading("response"):
        given = made[0].arguments
    if not isinstance(given, dict):
        return Verdict(0.0, "The response has arguments that are not an object.")
    if not expected:
        return by_name
    missed = [
        key
        for key, value in expected.items()
        if key not in given or (with_values and comparable(given[key]) != comparable(value))
    ]
    total = len(expected)
    found = f"The call has {total - len(missed)} of the reference's {counted(total, 'argument')}."
    fault = f" {'Missing or different' if with_values else 'Missing'}: {_listed(missed)}." if missed else ""
    return Verdict((total - len(missed)) / total, found + fault)


def _step(call: Call, with_input: bool) -> ToolStep:
    return ToolStep(call.name, comparable(call.arguments) if with_input else _ANY_INPUT)


class Trajectories:
    def __init__(self, response: Any, reference: Any) -> None:
        with _reading("reference"):
            self.wanted = [_step(call, not call.name_only) for call in _wanted(reference)]
        with_input = {step.name for step in self.wanted if step.input is not _ANY_INPUT}
        with _reading("response"):
            self.taken = [_step(call, call.name in with_input) for call in _made(response)]
        self.missing = Counter(self.wanted) - Counter(self.taken)
        self.extra = Counter(self.taken) - Counter(self.wanted)
        # Names take what is left, so that none uses up a call that a step with an input needs.
        for step in list(self.extra.elements()):
            if self.missing[name := ToolStep(step.name, _ANY_INPUT)]:
                self.missing[name] -= 1
                self.extra[step] -= 1
        self.missing, self.extra = +self.missing, +self.extra
        self.shared = len(self.wanted) - self.missing.total()

    def verdict(self, score: float, order_matters: bool = False) -> Verdict:
        said = [f"The response takes {self.shared} of the reference's {counted(len(self.wanted), 'step')}."]
        if order_matters and not self.missing and not self.in_order():
            said.append("Their order differs.")
        for word, steps in (("Missing", self.missing), ("Extra", self.extra)):
            said += [f"{word}: {_listed(step.name for step in steps.elements())}."] if steps else []
        if {step.name for step in self.missing} & {step.name for step in self.extra}:
            said.append("A tool in both lists was given another input.")
        return Verdict(float(score), " ".join(said))

    def in_order(self) -> bool:
        remaining = iter(self.taken)
        return all(any(map(step.is_met_by, remaining)) for step in self.wanted)

    def exact_match(self) -> Verdict:
        return self.verdict(not self.extra and self.in_order(), order_matters=True)

    def in_order_match(self) -> Verdict:
        return self.verdict(self.in_order(), order_matters=True)

    def any_order_match(self) -> Verdict:
        return self.verdict(not self.missing)

    def precision(self) -> Verdict:
        return self.verdict(self.shared / len(self.taken) if self.taken else not self.wanted)

    def recall(self) -> Verdict:
        return self.verdict(self.shared / len(self.wanted) if self.wanted else 1)


def single_tool_use(native: Native) -> Callable[[Any, Any], Verdict]:
    if not (tool := native.tool_name):
        raise MetricError(f"{native.metric} needs spec.native.toolName.")

    def measure(response: Any, _: Any) -> Verdict:
        used = tool in {call.name for call in _made(response)}
        return Verdict(float(used), f"The response {'calls' if used else 'never calls'} {tool}.")

    return measure
