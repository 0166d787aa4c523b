"""Retries and pacing, written once for every back end."""

import asyncio
import random
import re
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from mizan_action.judges.protocol import Refused, Transient, Unusable

if TYPE_CHECKING:
    from tenacity import RetryCallState

T = TypeVar("T")

ATTEMPTS = 7
FIRST_BACKOFF = 0.2
LONGEST_BACKOFF = 30.0
RETRY_SECONDS = 300.0
"""Seconds that one call may go on being retried."""
FAILURES_TO_GIVE_UP = 5
REFUSALS_TO_GIVE_UP = 5


class Pacer:
    """Bounds one judge's calls in flight. A 429 or a timeout halves the bound, and successes raise it again."""

    def __init__(self, ceiling: int) -> None:
        self.stopped: Unusable | None = None
        self._ceiling = ceiling
        self._limit = float(ceiling)
        self._in_flight = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._paused_until = 0.0
        self._slowed_at = 0.0
        self._failures_in_a_row = 0
        self._refusals: Counter[str] | None = Counter()
        """By their words. None once the judge is known to answer."""

    def has_answered(self) -> None:
        """From now on a refusal is a fault of its case, however many there are."""
        if self._refusals and max(self._refusals.values()) >= REFUSALS_TO_GIVE_UP:
            self._limit = self._ceiling
        self._refusals = None

    async def call(self, attempt: Callable[[], Awaitable[T]]) -> T:
        try:
            try:
                result = await self._paced(attempt)
            except Transient as first:
                result = await self._retry(attempt, first)
        except Unusable as error:
            self.stopped = self.stopped or error
            raise self.stopped.with_traceback(None) from None
        self._failures_in_a_row = 0
        return result

    async def _retry(self, attempt: Callable[[], Awaitable[T]], first: Transient) -> T:
        import tenacity

        await asyncio.sleep(_backoff(first, 0))
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(Transient),
            wait=lambda state: _backoff(_fault(state), state.attempt_number),
            stop=tenacity.stop_after_delay(RETRY_SECONDS) | _OutOfAttempts(),  # type: ignore[operator]
            reraise=True,
        )
        try:
            return await retrying(self._paced, attempt)
        except Transient as error:
            self._failures_in_a_row += 1
            if error.throttled or self._failures_in_a_row >= FAILURES_TO_GIVE_UP:
                raise Unusable(f"Gave up after repeated failures. {error}") from None
            raise

    async def _paced(self, attempt: Callable[[], Awaitable[T]]) -> T:
        await self._acquire()
        try:
            while (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            if self.stopped:
                raise self.stopped.with_traceback(None)
            return await self._observed(attempt)
        finally:
            self._release()

    async def _observed(self, attempt: Callable[[], Awaitable[T]]) -> T:
        started = time.monotonic()
        try:
            result = await attempt()
        except Transient as error:
            if error.throttled or error.timed_out:
                self._slow_down(started, error.retry_after or 0)
            raise
        except Refused as error:
            self._count(error)
            raise
        self.has_answered()
        self._limit = min(self._limit + 1 / self._limit, self._ceiling)
        return result

    def _count(self, refusal: Refused) -> None:
        if self._refusals is None:
            return
        words = re.sub(r"[\w-]*[0-9][\w-]*", "", str(refusal))  # A request's id differs each time.
        self._refusals[words] += 1
        if self._refusals[words] >= REFUSALS_TO_GIVE_UP:
            # A refusal comes back sooner than an answer, so the calls in flight are heard out first.
            self._limit = 1
            if self._in_flight == 1:
                self.stopped = Unusable(f"Stopped, because the first calls were all refused alike. {refusal}")
                raise self.stopped

    def _slow_down(self, started: float, pause: float) -> None:
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + pause)
        # Calls that were already in flight at the last slow-down say nothing about the new pace.
        if started >= self._slowed_at:
            self._limit, self._slowed_at = max(self._limit / 2, 1), now

    async def _acquire(self) -> None:
        if self._in_flight < int(self._limit):
            self._in_flight += 1
            return
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        await turn

    def _release(self) -> None:
        self._in_flight -= 1
        while self._waiting and self._in_flight < int(self._limit):
            if not (turn := self._waiting.popleft()).done():
                self._in_flight += 1
                turn.set_result(None)


class _OutOfAttempts:
    """Stops the retries after `ATTEMPTS` failures. Being told to slow down does not count as one."""

    def __init__(self) -> None:
        self._failed = 1

    def __call__(self, state: "RetryCallState") -> bool:
        self._failed += not _fault(state).throttled
        return self._failed >= ATTEMPTS


def _fault(state: "RetryCallState") -> Transient:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, Transient)
    return error


def _backoff(error: Transient, retries: int) -> float:
    doubled = min(FIRST_BACKOFF * 2.0 ** min(retries, 20), LONGEST_BACKOFF)
    return max(error.retry_after or 0, doubled * random.uniform(0.5, 1))
