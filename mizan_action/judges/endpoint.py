"""Where a hosted model is, and the key that goes there and nowhere else."""

import re
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

from mizan_action.judges.http import public_url, url_fault
from mizan_action.support.errors import UsageError
from mizan_action.support.redaction import named_like_secrets, url_secrets
from mizan_action.support.settings import Settings

_SLOTS: WeakValueDictionary[tuple[int, str], Any] = WeakValueDictionary()


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    """The whole URL that calls are posted to."""
    url_variable: str
    key: str = field(repr=False)
    key_variable: str
    key_header: str = "Authorization"
    other_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    lack: str = ""
    """What must be set before any call can work, as it follows the word "needs"."""
    concurrency: int | None = None
    """The most calls at once that the server takes, for all its models together."""

    @cached_property
    def shown(self) -> str:
        """The URL without secrets. Empty if it is malformed, which the first call reports."""
        return "" if url_fault(self.url, self.url_variable) else public_url(self.url)

    @property
    def headers(self) -> dict[str, str]:
        value = f"Bearer {self.key}" if self.key_header.lower() == "authorization" else self.key
        return {**({self.key_header: value} if self.key else {}), **self.other_headers}

    @property
    def secrets(self) -> list[str]:
        in_headers = (value.rpartition(" ")[2] for value in named_like_secrets(self.other_headers.items()))
        return [self.key, *in_headers, *(url_secrets(self.url) if self.shown else ())]

    def slot(self) -> AbstractAsyncContextManager[None]:
        """Held for one call."""
        import asyncio  # Here, because validation imports the back ends and runs no loop.

        if self.concurrency is None:
            return nullcontext()
        place = (id(asyncio.get_running_loop()), self.shown)
        slots: asyncio.Semaphore = _SLOTS.setdefault(place, asyncio.Semaphore(self.concurrency))
        return slots


def under(base_url: str, path: str) -> str:
    """The URL of `path` below a base that may have a query, or may already end with that path."""
    address, mark, query = base_url.partition("?")
    return f"{address.rstrip('/').removesuffix(path)}{path}{mark}{query}"


def custom_headers(settings: Settings, variable: str) -> dict[str, str]:
    lines = [line.partition(":") for line in settings.variable(variable).splitlines() if line.strip()]
    if not all(mark and re.fullmatch(r"[\w-]+", name.strip(), re.ASCII) for name, mark, _ in lines):
        raise UsageError(f"{variable} is malformed. Write one header on each line, as in 'X-Team: search'.")
    return {name.strip(): value.strip() for name, _, value in lines}


def calls_at_once(settings: Settings, variable: str) -> int | None:
    text = settings.variable(variable)
    if text and not re.fullmatch(r"[0-9]{1,6}", text):
        raise UsageError(f"{variable} is '{text}'. Give the number of calls that the server takes at once, such as 4.")
    return int(text or 0) or None
