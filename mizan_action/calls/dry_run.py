"""A dry run: the same steps as a real one, noting each call that the cache cannot answer instead of making it."""

from collections.abc import Callable
from typing import Any, NoReturn

from mizan_action.calls.cache import Cache
from mizan_action.calls.caller import Caller
from mizan_action.calls.spending import OnlyPlanned, Spending
from mizan_action.judges.prices import estimated_tokens
from mizan_action.judges.protocol import Chat, Judge, Reply, Request
from mizan_action.metrics.base import Fields, Metric, Verdict


class DryRun(Caller):
    """A caller that makes no calls, and counts what a real run would spend on them, by estimate."""

    def __init__(self, cache: Cache, spending: Spending, noted: set[bytes]) -> None:
        super().__init__(cache, spending, concurrency=1)
        self.noted = noted
        """Keys already counted, which a real run would find in the cache by then."""
        self.answers: set[bytes] = set()
        """The keys of the answers that this one would ask targets for."""

    def before_target_call(self, key: bytes) -> None:
        if key not in self.noted:
            self.answers.add(key)
        self.noted.add(key)
        raise OnlyPlanned(key)

    async def verdict(self, judge: Judge | None, metric: Metric, fields: Fields) -> Verdict:
        if metric.runs_code:
            raise OnlyPlanned(b"")
        return await super().verdict(judge, metric, fields)

    async def fetch(self, judge: Judge, request: Request, key: bytes, read: Callable[[str], Any]) -> NoReturn:
        account = self.spending.account(judge)
        if key in self.noted:
            account.cached += 1
        else:
            account.made += 1
            account.charge(Reply("", *estimated_tokens(request)) if isinstance(request, Chat) else Reply(""))
            self.noted.add(key)
        raise OnlyPlanned(key)
