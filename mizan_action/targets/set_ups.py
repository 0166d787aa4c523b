"""Running set-ups and answers one side at a time, because a set-up may install into a place that both sides use."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple

from mizan_action.targets.base import TargetError
from mizan_action.targets.checkout.head import Checkout

log = logging.getLogger("mizan")


class SetUp(NamedTuple):
    identity: Hashable
    """Sets with equal set-ups share one run of it."""
    run: Callable[[], Awaitable[None]]
    """Raises `TargetError`."""


class SetUpScheduler:
    """Makes sure that a side answers only while its own set-ups are in place, whatever the order of a run's calls."""

    def __init__(self) -> None:
        self.set_ups_run = 0
        self._set_ups: dict[Checkout, dict[str, SetUp]] = {}
        """By the set's id."""
        self._run_by: dict[str, set[Checkout]] = {}
        self._installed: Checkout | None = None
        """The side whose set-up ran last."""
        self._in_place: set[Hashable] = set()
        self._failed: dict[tuple[Checkout, Hashable], str] = {}
        self._answering: Checkout | None = None
        self._calls = 0
        """The answers, or the set-up, in flight."""
        self._freed = asyncio.Event()

    def add(self, side: Checkout, set_id: str, set_up: SetUp) -> None:
        self._set_ups.setdefault(side, {})[set_id] = set_up

    @property
    def needed(self) -> bool:
        return bool(self._set_ups)

    def has_run(self, side: Checkout, set_id: str) -> bool:
        return side in self._run_by.get(set_id, ())

    @asynccontextmanager
    async def turn(self, side: Checkout, set_id: str) -> AsyncIterator[None]:
        """Waits until the side may answer, running its set-ups if need be. Raises `TargetError` if one has failed."""
        # The side that is answering does not queue behind the other, since each change of sides costs a set-up.
        while self.needed and (self._answering is not side or self._due(side, set_id)):
            if self._calls:
                await self._freed.wait()
                continue
            self._answering = None
            with self._occupied():
                await self._catch_up(side, set_id)
            self._answering = side
        if failure := self._failure(side, set_id):
            raise TargetError(failure)
        with self._occupied():
            yield

    async def restore_head(self, head: Checkout) -> dict[str, str]:
        """Undo the base's set-ups by running the head's. Returns the failures, by the set's id."""
        if not any(sides - {head} for sides in self._run_by.values()):
            return {}
        if self._due(head, ""):
            log.info("Running the head's set-up again, to undo the base's.")
        await self._catch_up(head, "")
        own = self._set_ups.get(head, {})
        return {name: said for name, each in own.items() if (said := self._failed.get((head, each.identity)))}

    def _due(self, side: Checkout, set_id: str) -> list[SetUp]:
        """The set-ups still to run: the set's own, and those of the sets for which either side has run one."""
        return [
            set_up
            for name, set_up in self._set_ups.get(side, {}).items()
            if (name == set_id or name in self._run_by)
            and (side, set_up.identity) not in self._failed
            and not (self._installed is side and set_up.identity in self._in_place)
        ]

    def _failure(self, side: Checkout, set_id: str) -> str:
        """The failure of the set's set-up. A set with none relies on those that undo what the other side installed."""
        own = self._set_ups.get(side, {})
        undoing = [each for name, each in own.items() if self._run_by.get(name, set()) - {side}]
        relied_on = [own[set_id]] if set_id in own else undoing
        return next(filter(None, (self._failed.get((side, each.identity)) for each in relied_on)), "")

    @contextmanager
    def _occupied(self) -> Iterator[None]:
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1
            if not self._calls:
                self._freed.set()
                self._freed.clear()

    async def _catch_up(self, side: Checkout, set_id: str) -> None:
        while due := self._due(side, set_id):
            await self._run(side, due[0])

    async def _run(self, side: Checkout, set_up: SetUp) -> None:
        if self._installed is not side:
            if self._installed:
                await self._installed.processes.end()  # A server that its set-up left would answer for this side.
            self._installed, self._in_place = side, set()
        for name, each in self._set_ups[side].items():
            if each.identity == set_up.identity:
                self._run_by.setdefault(name, set()).add(side)
        self.set_ups_run += 1
        try:
            await set_up.run()
            self._in_place.add(set_up.identity)
        except TargetError as error:
            self._failed[side, set_up.identity] = str(error)
