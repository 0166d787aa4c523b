"""Counting calls, tokens and cost, and stopping at the budget."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property

from mizan_action.judges.prices import BATCH_SHARE, NO_CHARGE, ListedPrice, cost_of, estimated_tokens, price_of
from mizan_action.judges.protocol import Chat, Judge, JudgeError, Reply, Request
from mizan_action.manifests.project import Price
from mizan_action.metrics.base import Metric
from mizan_action.records.run import Calls, JudgeUse


class NotCalled(JudgeError):
    """The call was not made, so it has told us nothing about the judge or the case."""


class BudgetSpent(NotCalled):
    """The run's limit on calls or on cost has been reached."""


class OnlyPlanned(NotCalled):
    """A dry run has noted the call instead of making it."""

    def __init__(self, key: bytes) -> None:
        super().__init__("Not called in a dry run.")
        self.key = key


@dataclass
class JudgeAccount:
    """One judge's use in one run."""

    judge: Judge
    overrides: Mapping[str, Price]
    made: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    thinking_tokens: int = 0
    unmetered: bool = False
    """Some reply came without token counts."""
    dearest: float | None = None
    """The cost of the dearest call so far."""
    spent: float = 0
    """The cost of the replies that came with token counts."""
    model_versions: set[str] = field(default_factory=set)

    @cached_property
    def price(self) -> Price | ListedPrice | None:
        """Looked up when first needed, so that a cached run does not load the price lists."""
        return price_of(self.judge, self.overrides)

    @property
    def cost(self) -> float | None:
        if not self.made or self.price is NO_CHARGE:
            return 0
        if self.unmetered or not self.price:
            return None
        return self.spent

    def cost_of(self, reply: Reply) -> float | None:
        """What one reply cost, at today's price unless it says so itself. None if that is not known."""
        if reply.cost is not None or self.price is None:
            return reply.cost
        if reply.input_tokens is None or reply.output_tokens is None:
            return 0 if self.price == NO_CHARGE else None
        return cost_of(self.price, reply.input_tokens, reply.output_tokens, reply.cache_tokens)

    def charge(self, reply: Reply) -> None:
        if reply.input_tokens is None or reply.output_tokens is None:
            self.unmetered = True
            return
        self.input_tokens += reply.input_tokens
        self.output_tokens += reply.output_tokens
        self.thinking_tokens += reply.thinking_tokens
        if self.price:
            cost = cost_of(self.price, reply.input_tokens, reply.output_tokens, reply.cache_tokens)
            self.spent, self.dearest = self.spent + cost, max(self.dearest or 0, cost)

    def use(self) -> JudgeUse:
        return JudgeUse(
            name=self.judge.name,
            smoke_test=self.judge.smoke_test,
            model_versions=sorted(filter(None, self.model_versions)),
            calls=self.made,
            input_tokens=None if self.unmetered else self.input_tokens,
            output_tokens=None if self.unmetered else self.output_tokens,
            cost=self.cost,
        )


def total_cost(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(cost or 0 for cost in costs)


def _out_of_money(max_cost: float) -> BudgetSpent:
    return BudgetSpent(f"The budget of ${max_cost:g} is spent. Raise --max-cost, or run again.")


class Spending:
    def __init__(
        self, prices: Mapping[str, Price] | None = None, max_calls: int | None = None, max_cost: float | None = None
    ) -> None:
        self.max_calls = max_calls
        self.max_cost = max_cost
        self._prices = prices or {}
        self._accounts: dict[str, JudgeAccount] = {}
        self._reserved: list[float] = []
        self._settled = asyncio.Event()
        self._calls_elsewhere = 0
        self._cost_elsewhere = 0.0

    def divide(self, parts: int) -> None:
        """Reduce the budget to one of `parts` equal shares."""
        self.max_calls = self.max_calls and self.max_calls // parts
        self.max_cost = self.max_cost and self.max_cost / parts

    def deduct(self, calls: int, cost: float) -> None:
        """Take out of this budget some calls and cost that are reported elsewhere."""
        self._calls_elsewhere += calls
        self._cost_elsewhere += cost

    def account(self, judge: Judge) -> JudgeAccount:
        if judge.name not in self._accounts:
            self._accounts[judge.name] = JudgeAccount(judge, self._prices)
        return self._accounts[judge.name]

    def unknown_cost(self, judge: Judge, metric: Metric) -> str:
        """Why the cost of this metric on this judge cannot be known; empty if it can."""
        if metric.on_service:
            return (
                f"the cost of {metric.template.id} is unknown, because Vertex AI's evaluation service reports no "
                "tokens. Use a kind that runs by structured output, such as score or boul."
            )
        if price_of(judge, self._prices) is None:
            return f"the price of {judge.name} is unknown. Give it under 'prices' in mizan.yaml."
        return ""

    @property
    def calls(self) -> Calls:
        accounts = self._accounts.values()
        return Calls(made=sum(each.made for each in accounts), cached=sum(each.cached for each in accounts))

    @property
    def cost(self) -> float | None:
        return total_cost([account.cost for account in self._accounts.values()])

    def uses(self) -> list[JudgeUse]:
        return [account.use() for _, account in sorted(self._accounts.items())]

    @asynccontextmanager
    async def permit(self, judge: Judge, request: Request) -> AsyncIterator[None]:
        """Held for the length of one call, which it counts. Raises `BudgetSpent` instead if there is no room."""
        account = self.account(judge)
        expected = 0 if self.max_cost is None else await self._room_for(account, request, self.max_cost)
        self._require_a_call()
        account.made += 1
        self._reserved.append(expected)
        try:
            yield
        finally:
            self._reserved.remove(expected)
            self._settled.set()

    def batch_estimate(self, judge: Judge, chat: Chat) -> float:
        price = self.account(judge).price
        return BATCH_SHARE * cost_of(price, *estimated_tokens(chat)) if price else 0

    def promise(self, judge: Judge, chat: Chat) -> float:
        """Take a call that is left to a batch job out of the budget, at its estimate. Raises `BudgetSpent`."""
        self._require_a_call()
        expected = self.batch_estimate(judge, chat)
        if self.max_cost is not None and not self._affords(expected, self.max_cost):
            raise _out_of_money(self.max_cost)
        self.deduct(1, expected)
        return expected

    def collect(self, judge: Judge, reply: Reply) -> None:
        """Count a batch job's reply. It came out of the budget of the run that submitted it, and not out of ours."""
        account = self.account(judge)
        account.made += 1
        account.charge(reply)
        online = cost_of(account.price, reply.input_tokens or 0, reply.output_tokens or 0) if account.price else 0
        account.spent -= (1 - BATCH_SHARE) * online
        self.deduct(-1, -BATCH_SHARE * online)

    def _affords(self, expected: float, max_cost: float) -> bool:
        spent = self.cost
        return spent is not None and spent + self._cost_elsewhere + sum(self._reserved) + expected <= max_cost

    def _require_a_call(self) -> None:
        if self.max_calls is None:
            return
        if sum(each.made for each in self._accounts.values()) + self._calls_elsewhere >= self.max_calls:
            raise BudgetSpent(f"The budget of {self.max_calls:,} calls is spent. Raise --max-calls, or run again.")

    async def _room_for(self, account: JudgeAccount, request: Request, max_cost: float) -> float:
        """Wait until the call fits beside those in flight, and return what it is expected to cost."""
        while True:
            if self.cost is None or account.price is None or not isinstance(request, Chat):
                raise BudgetSpent(f"--max-cost cannot be held, because the cost of {account.judge.name} is unknown.")
            input_tokens, output_tokens = estimated_tokens(request)
            guess = cost_of(account.price, input_tokens, output_tokens if account.dearest is None else 0)
            expected = max(guess, account.dearest or 0)
            # A judge's first call goes alone, because the estimate cannot know how long it thinks.
            may_join = not self._reserved or account.dearest is not None
            if may_join and self._affords(expected, max_cost):
                return expected
            if not self._reserved:
                raise _out_of_money(max_cost)
            self._settled.clear()
            await self._settled.wait()
