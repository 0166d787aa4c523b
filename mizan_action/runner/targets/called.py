"""What commands and URLs share: the caching of their answers."""

import os
from abc import abstractmethod
from typing import Any

from mizan_action.cases.case import Case
from mizan_action.judges.protocol import BadReply, Reply
from mizan_action.runner.asker import Asker
from mizan_action.runner.targets.base import Answerer, TargetError


class CalledAnswerer(Answerer):
    """A target that is not a model, so its calls are neither judge calls nor in the budget."""

    @abstractmethod
    def key_material(self, question: dict[str, Any]) -> Any:
        """What decides the answer, or None if that cannot be known and answers are not to be kept."""

    @abstractmethod
    async def call(self, question: dict[str, Any]) -> str: ...

    async def answer(self, case: Case, asker: Asker) -> dict[str, Any]:
        question = self.question(case)
        material = self.key_material(question)
        if material is None:
            return (await self._produce(question, asker, os.urandom(32)))[1]
        key = asker.key(["target", material])
        if reply := await asker.shared.get(key):
            return self.outputs(reply.text)
        return (await asker.shared.fetch(key, self._produce(question, asker, key)))[1]

    async def _produce(self, question: dict[str, Any], asker: Asker, key: bytes) -> tuple[Reply, dict[str, Any]]:
        asker.before_target_call(key)
        async with self.slots:
            text = await self.call(question)
        try:
            return Reply(text), self.outputs(text)
        except BadReply as error:
            raise TargetError(str(error)) from None
