"""What the targets that are not models share: the caching of their answers, and giving up on one that hangs."""

import os
from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from mizan_action.calls.caller import Caller
from mizan_action.cases.case import Case
from mizan_action.judges.protocol import BadReply, Reply
from mizan_action.targets.base import Answered, Side, Target, TargetError, answered
from mizan_action.targets.timeouts import TimeoutGuard


class CalledTarget(Target):
    """A target that is not a model, so its calls are neither judge calls nor in the budget."""

    def __init__(self, side: Side) -> None:
        super().__init__(side)
        self._guard = TimeoutGuard(
            self.call, lambda: (self.question(case) for _, case in side.head.cases()), self.slots, self.spec.timeout
        )

    def key_material(self, question: dict[str, Any]) -> Any:
        """JSON-ready data that holds everything that decides the answer. A kind that `is_cached` must give it."""
        raise NotImplementedError

    @abstractmethod
    async def call(self, question: dict[str, Any]) -> Reply:
        """Gets one answer. One that has no latency gets the time that this took. Raises `TargetError`."""

    def ready(self) -> AbstractAsyncContextManager[None]:
        """Entered around each call. The time that it takes is not the answer's."""
        return nullcontext()

    async def answer(self, case: Case, caller: Caller) -> Answered:
        return await self.answer_to(self.question(case), caller, self.latency_need(case))

    async def answer_to(self, question: dict[str, Any], caller: Caller, needs_latency: Callable[[], bool]) -> Answered:
        if not self.kind.is_cached:
            return (await self._produce(question, caller, os.urandom(32)))[1]
        key = caller.key(self.key_material(question))
        if reply := await caller.shared.get(key, needs_latency):
            return self.read(reply)
        return (await caller.shared.fetch(key, self._produce(question, caller, key)))[1]

    def read(self, reply: Reply) -> Answered:
        """Raises `BadReply`."""
        return answered(self.outputs(reply.text), reply)

    async def _produce(self, question: dict[str, Any], caller: Caller, key: bytes) -> tuple[Reply, Answered]:
        caller.before_target_call(key)
        async with self.ready():
            reply = await self._guard.call(question)
        try:
            return reply, self.read(reply)
        except BadReply as error:
            raise TargetError(str(error)) from None
