"""How often a tool's callers may use the network."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from local_websearch.api.errors import WebSearchError

_WAITED_SECONDS = 5
"""A shorter wait costs the caller less than an error and another call would."""


class RateLimitError(WebSearchError):
    """A tool has been called too often."""


class RateLimit:
    """Holds a minute's allowance, starts full and refills evenly. A rate of 0 is no limit."""

    def __init__(
        self,
        tool: str,
        per_minute: float,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        self._tool = tool
        self._per_minute = self._tokens = per_minute
        self._clock = clock
        self._sleep = sleep
        self._counted_at = clock()

    async def take(self) -> None:
        if not self._per_minute:
            return
        now = self._clock()
        refill = (now - self._counted_at) * self._per_minute / 60
        self._tokens, self._counted_at = min(self._per_minute, self._tokens + refill), now
        wait = (1 - self._tokens) * 60 / self._per_minute
        if wait >= _WAITED_SECONDS:
            raise RateLimitError(
                f"Rate limit exceeded: {self._tool} allows {self._per_minute:.0f} calls "
                f"per minute. Retry in {math.ceil(wait)} seconds."
            )
        self._tokens -= 1
        if wait > 0:
            await self._sleep(wait)


class Permit:
    """One call's leave to use the network: it counts once, however many requests it makes."""

    def __init__(self, limit: RateLimit | None = None) -> None:
        self._limit = limit
        self._turn = asyncio.Lock()

    async def acquire(self) -> None:
        async with self._turn:
            if self._limit:
                await self._limit.take()
            self._limit = None
