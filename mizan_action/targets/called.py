"""What commands and URLs share: the caching of their answers, and giving up on one that hangs."""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path
from typing import Any

from mizan_action.calls.caller import Caller
from mizan_action.cases.case import Case
from mizan_action.judges.protocol import BadReply, Reply
from mizan_action.manifests.target import TargetSpec
from mizan_action.metrics.binding import Defaults
from mizan_action.targets.base import Target, TargetError
from mizan_action.targets.patience import Patience


class CalledTarget(Target):
    """A target that is not a model, so its calls are neither judge calls nor in the budget."""

    def __init__(self, spec: TargetSpec, root: Path, defaults: Defaults) -> None:
        super().__init__(spec, root, defaults)
        self.cases: Callable[[], Iterable[Case]] = tuple
        """All that it may be asked."""
        self._patience = Patience(self.call, lambda: map(self.question, self.cases()), self.slots, spec.timeout)

    @abstractmethod
    def key_material(self, question: dict[str, Any]) -> Any:
        """What decides the answer, or None if that cannot be known and answers are not to be kept."""

    @abstractmethod
    async def call(self, question: dict[str, Any]) -> str: ...

    def ready(self) -> AbstractAsyncContextManager[None]:
        """Entered around each call. The time that it takes is not the answer's."""
        return nullcontext()

    async def answer(self, case: Case, caller: Caller) -> dict[str, Any]:
        return await self.answer_to(self.question(case), caller)

    async def answer_to(self, question: dict[str, Any], caller: Caller) -> dict[str, Any]:
        material = self.key_material(question)
        if material is None:
            return (await self._produce(question, caller, os.urandom(32)))[1]
        key = caller.key(material)
        if reply := await caller.shared.get(key):
            return self.outputs(reply.text)
        return (await caller.shared.fetch(key, self._produce(question, caller, key)))[1]

    async def _produce(self, question: dict[str, Any], caller: Caller, key: bytes) -> tuple[Reply, dict[str, Any]]:
        caller.before_target_call(key)
        async with self.ready():
            text = await self._patience.call(question)
        try:
            return Reply(text), self.outputs(text)
        except BadReply as error:
            raise TargetError(str(error)) from None
