"""JMESPath expressions: what one finds in a value, and which parts of the value it reads."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from mizan_action.support.text import one_line

Steps = tuple[str | int, ...]

_CHAINS = ("subexpression", "index_expression", "pipe")
_PROJECTIONS = ("projection", "filter_projection", "value_projection", "flatten")


class JsonPath:
    """A compiled JMESPath expression. Raises `ValueError` if the text is not one."""

    def __init__(self, text: str) -> None:
        import jmespath

        self.text = text
        try:
            self._compiled = jmespath.compile(text)
        except (ValueError, RecursionError):
            raise ValueError(f"'{one_line(text, 200)}' is not a JMESPath") from None

    def find(self, value: Any) -> Any:
        """What the path finds, or None. Raises `ValueError` if a function or an operator is given the wrong type."""
        try:
            # Functions go by the name of a value's class, and do not know our numbers.
            return self._compiled.search(json.loads(json.dumps(value)) if "(" in self.text else value)
        except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
            raise ValueError(one_line(str(error), 200)) from None

    @cached_property
    def reads(self) -> list[Steps]:
        """The keys and positions that lead to each part that decides the result."""
        return list(_reads(self._compiled.parsed))


def _reads(node: Any) -> Iterator[Steps]:
    if (steps := _plain_steps(node)) is not None:
        yield steps
    elif node["type"] in _CHAINS:
        before: Steps = ()
        for child in node["children"]:
            if (steps := _plain_steps(child)) is None:
                yield from (before + rest for rest in _reads(child))
                return
            before += steps
    elif node["type"] == "slice":
        yield ()
    elif node["type"] != "expref":
        for child in node["children"][: 1 if node["type"] in _PROJECTIONS else None]:
            yield from _reads(child)


def _plain_steps(node: Any) -> Steps | None:
    """The keys and positions that make up the expression. None if it holds anything else."""
    if node["type"] in ("field", "index"):
        return (node["value"],)
    if node["type"] not in (*_CHAINS, "identity", "current"):
        return None
    parts = [_plain_steps(child) for child in node["children"]]
    return None if None in parts else tuple(step for part in parts for step in part or ())


def without(value: Any, steps: Steps) -> Any:
    """A copy that lacks the part that `steps` lead to. In a list, null keeps its place."""
    if not steps:
        return None
    step, rest = steps[0], steps[1:]
    if isinstance(value, dict) and step in value:
        if rest and not isinstance(value[step], str):
            return {**value, step: without(value[step], rest)}
        return {key: item for key, item in value.items() if key != step}
    if isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
        return [without(item, rest) if index == step % len(value) else item for index, item in enumerate(value)]
    return value
