"""What the three kinds of target share."""

import asyncio
import logging
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from mizan_action.calls.caller import Caller
from mizan_action.cases.case import Case
from mizan_action.cases.values import cell_value, sendable, with_type
from mizan_action.judges.protocol import BadReply
from mizan_action.judges.reasoning import has_reasoning, without_reasoning
from mizan_action.manifests.target import TargetSpec
from mizan_action.metrics.binding import Defaults
from mizan_action.metrics.replies import read_object
from mizan_action.support.errors import MizanError
from mizan_action.support.findings import Place, Unreadable

log = logging.getLogger("mizan")

_THINKING_HINT = (
    "A target's answer starts with a model's reasoning, which is judged with it. "
    "If your users never see that, set 'stripThinking: true' on the target; if they do, set it to false."
)


class TargetError(MizanError):
    """The case has no answer."""


class Target(ABC):
    """One set's target in one checkout."""

    def __init__(self, spec: TargetSpec, root: Path, defaults: Defaults) -> None:
        self.spec = spec
        self.root = root
        self.defaults = defaults
        self.slots = asyncio.Semaphore(spec.concurrency)

    @abstractmethod
    async def answer(self, case: Case, caller: Caller) -> dict[str, Any]:
        """The values of the target's outputs. Raises `TargetError` or `JudgeError`."""

    def missing_credentials(self) -> str:
        return ""

    async def close(self) -> None:
        return None

    @property
    def typed(self) -> bool:
        """Whether it gets numbers and booleans as such, and a mapped value under both of its names."""
        return self.spec.typed

    def question(self, case: Case) -> dict[str, Any]:
        """What the target is given. Labels are left out: they would give the answer away."""
        return self._question(case, self.typed)

    def _question(self, case: Case, typed: bool) -> dict[str, Any]:
        own = {name: value for name, value in case.values.items() if value != "" or name not in self.defaults.values}
        seen = case.columns.for_target({**self.defaults.values, **own}, case.added, both_names=typed)
        values = {
            name: with_type(value) if typed else value for name, value in seen.items() if name not in self.spec.outputs
        }
        return {**({"id": case.id} if case.named else {}), **({"tags": case.tags} if case.tags else {}), **values}

    def outputs(self, text: str) -> dict[str, Any]:
        """Raises `BadReply`."""
        if isinstance(self.spec.output, str):
            text = self._visible(text)
            return {self.spec.output: sendable(text).removesuffix("\n").removesuffix("\r")}
        try:
            values = read_object(text)
        except BadReply:
            values = {}
        if absent := [name for name in self.spec.output if name not in values]:
            raise BadReply(f"The target must give a JSON object with '{absent[0]}', but gave: {text[:200]!r}")
        try:
            return {name: self._visible(cell_value(values[name], name, Place(""))) for name in self.spec.output}
        except Unreadable as unreadable:
            raise BadReply(f"The target's answer is refused. {unreadable.finding.message}") from None

    @property
    def strips_thinking(self) -> bool:
        """An application's reasoning is part of its answer, since its users would see it."""
        return self.spec.strip_thinking

    def _visible(self, answer: Any) -> Any:
        if not (isinstance(answer, str) and has_reasoning(answer)):
            return answer
        if self.strips_thinking:
            if answer := without_reasoning(answer):
                return answer
            raise BadReply("The reply holds reasoning and no answer. Check the model's limit on tokens.")
        if "strip_thinking" not in self.spec.model_fields_set:
            log.warning(_THINKING_HINT, extra={"once": True})
        return answer
