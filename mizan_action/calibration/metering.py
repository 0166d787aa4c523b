"""Measures what each judgement costs and how long each call takes."""

import asyncio
import time
from collections.abc import Mapping
from contextvars import ContextVar
from copy import copy
from typing import NamedTuple, Self

from mizan_action.calibration.figures import JudgeTrial
from mizan_action.calls.cache import Cache
from mizan_action.calls.caller import Caller, SharedWork
from mizan_action.calls.spending import total_cost
from mizan_action.judges.protocol import Judge, Reply, Request
from mizan_action.metrics.base import Fields, Metric, Verdict


class _JudgementUnderWay(NamedTuple):
    trial: JudgeTrial
    replies: list[Reply]


# Many judgements are under way at once, and one may take several calls.
_current: ContextVar[_JudgementUnderWay] = ContextVar("judging")


class MeteredCaller(Caller):
    """A caller that adds each cost and each call's time to the trial of the metric that is being judged."""

    def __init__(self, caller: Caller, trials: Mapping[Metric, JudgeTrial]) -> None:
        super().__init__(caller.shared.cache, caller.spending, caller.concurrency)
        self._trials = trials
        self._warm: dict[str, asyncio.Event] = {}

    def afresh(self) -> Self:
        fresh = copy(self)
        fresh.shared = SharedWork(Cache())
        return fresh

    async def verdict(self, judge: Judge | None, metric: Metric, fields: Fields) -> Verdict:
        _current.set(judging := _JudgementUnderWay(self._trials[metric], []))
        verdict = await super().verdict(judge, metric, fields)
        costs = [self.spending.account(judge).cost_of(reply) for reply in judging.replies if judge]
        judging.trial.costs.append(total_cost(costs))
        return verdict

    def on_reply(self, reply: Reply) -> None:
        _current.get().replies.append(reply)

    async def attempt(self, judge: Judge, request: Request) -> Reply:
        # A judge's first call also loads its model or signs in, so it goes alone and is not timed.
        if judge.name not in self._warm:
            self._warm[judge.name] = asyncio.Event()
            try:
                return await super().attempt(judge, request)
            finally:
                self._warm[judge.name].set()
        await self._warm[judge.name].wait()
        started = time.perf_counter()
        reply = await super().attempt(judge, request)
        _current.get().trial.seconds.append(time.perf_counter() - started)
        return reply
