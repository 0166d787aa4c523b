"""What the three kinds of target share."""

import asyncio
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from mizan_action.cases.case import Case
from mizan_action.cases.values import cell_value, sendable
from mizan_action.errors import MizanError
from mizan_action.findings import Place, Unreadable
from mizan_action.judges.protocol import BadReply
from mizan_action.manifests.evalset import Target
from mizan_action.metrics.binding import Defaults
from mizan_action.metrics.replies import read_object
from mizan_action.runner.asker import Asker


class TargetError(MizanError):
    """The case has no answer."""


class Answerer(ABC):
    """One set's target in one checkout."""

    def __init__(self, spec: Target, root: Path, defaults: Defaults) -> None:
        self.spec = spec
        self.root = root
        self.defaults = defaults
        self.slots = asyncio.Semaphore(spec.concurrency)

    @abstractmethod
    async def answer(self, case: Case, asker: Asker) -> dict[str, Any]:
        """The values of the target's outputs. Raises `TargetError` or `JudgeError`."""

    def missing_credentials(self) -> str:
        return ""

    async def close(self) -> None:
        return None

    def question(self, case: Case) -> dict[str, Any]:
        """What the target is given. Labels are left out: they would give the answer away."""
        own = {name: value for name, value in case.values.items() if value != "" or name not in self.defaults.values}
        values = {
            name: value for name, value in {**self.defaults.values, **own}.items() if name not in self.spec.outputs
        }
        return {**({"id": case.id} if case.named else {}), **({"tags": case.tags} if case.tags else {}), **values}

    def outputs(self, text: str) -> dict[str, Any]:
        """Raises `BadReply`."""
        if isinstance(self.spec.output, str):
            return {self.spec.output: sendable(text).removesuffix("\n").removesuffix("\r")}
        try:
            values = read_object(text)
        except BadReply:
            values = {}
        if absent := [name for name in self.spec.output if name not in values]:
            raise BadReply(f"The target must give a JSON object with '{absent[0]}', but gave: {text[:200]!r}")
        try:
            return {name: cell_value(values[name], name, Place("")) for name in self.spec.output}
        except Unreadable as unreadable:
            raise BadReply(f"The target's answer is refused. {unreadable.finding.message}") from None
