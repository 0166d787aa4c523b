"""The asker of a run with --batch."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from mizan_action.cases.case import Case
from mizan_action.judges.protocol import Chat, Judge, Reply, Request
from mizan_action.runner.asker import Asker
from mizan_action.runner.batch.desk import Desk, Waiting
from mizan_action.runner.batch.round import Round
from mizan_action.runner.cache import Cache
from mizan_action.runner.targets.base import Answerer

T = TypeVar("T")


@dataclass(frozen=True)
class Sitting:
    """One pass over the cases."""

    desks: Mapping[str, Desk]
    """By the judge's name. Other judges are called online."""
    round: Round | None
    afresh: bool
    finishes_online: bool


class BatchAsker(Asker):
    def __init__(self, like: Asker, cache: Cache, sitting: Sitting) -> None:
        super().__init__(cache, like.spending, like.concurrency, like.pacers)
        self.sitting = sitting
        self._online = Asker(cache, like.spending, like.concurrency, like.pacers)

    @property
    def online(self) -> Asker:
        return self._online.again(*self.occasion)

    async def fetch(self, judge: Judge, request: Request, key: bytes, read: Callable[[str], T]) -> tuple[Reply, T]:
        desk = self.sitting.desks.get(judge.name)
        if desk is None or not isinstance(request, Chat):
            return await super().fetch(judge, request, key, read)
        if found := await desk.collected(key, request, read):
            return found
        if self.sitting.finishes_online and await desk.takes_straggler():
            return await super().fetch(judge, request, key, read)
        await desk.leave(key, request)
        raise Waiting


class KeptAnswerer(Answerer):
    """A target that is asked online, even if it is a model, and whose answers last as long as the round."""

    def __init__(self, target: Answerer, name: str) -> None:
        super().__init__(target.spec, target.root, target.defaults)
        self._target = target
        self._name = [name, target.spec.model_dump_json()]

    async def answer(self, case: Case, asker: Asker) -> dict[str, Any]:
        if not isinstance(asker, BatchAsker):
            return await self._target.answer(case, asker)
        kept = asker.sitting.round
        if kept is None or not (asker.sitting.afresh or self.spec.http):
            return await self._target.answer(case, asker.online)
        # Not by the watched files, or every commit between two nights would discard the first night's job.
        key = asker.key([self._name, case.id, self.question(case)])
        if reply := kept.cache.get(key):
            return dict(json.loads(reply.text))
        answer = await self._target.answer(case, asker.online)
        kept.cache.put(key, Reply(json.dumps(answer)))
        return answer

    async def close(self) -> None:
        await self._target.close()
