"""Time: deadlines, durations, pauses after failures, engines' paces and callers' rate limits."""

import asyncio
import math
import re
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from local_websearch.api.errors import RateLimitError

_UNITS = {
    "ms": 0.001,
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}

_WAITED_SECONDS = 5
"""A shorter wait costs the caller less than an error and another call would."""


class Deadline:
    """A moment by which work must end, shared out among its steps."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def allow(self, seconds: float, *, share: float = 0.9) -> float:
        """Return how long one step may take: `seconds`, but leaving time for those after it."""
        return min(seconds, self.remaining * share)


def parse_duration(text: str) -> float:
    match = re.fullmatch(r"(\d{0,9}\.?\d{1,9}) *([a-z]*)", text.strip().lower())
    if not match or match[2] not in _UNITS:
        raise ValueError("expected a duration such as 500ms, 2.5s, 15m, 24h or 7d")
    return float(match[1]) * _UNITS[match[2]]


def describe_duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size)} {unit}"
    return f"{max(0, math.ceil(seconds))} s"


class Backoff:
    """The last failure, and a pause that doubles with each one in a row."""

    def __init__(self, clock: Callable[[], float], first: float = 15, longest: float = 900) -> None:
        """Set the pauses. The defaults notice a network that returns, and burden no hub."""
        self._first, self._longest = first, longest
        self._clock = clock
        self._pause = 0.0
        self._until = 0.0
        self.cause: str | None = None

    @property
    def pausing(self) -> bool:
        return self.cause is not None and self._clock() < self._until

    def record(self, cause: str) -> None:
        self._pause = min(2 * self._pause or self._first, self._longest)
        self._until = self._clock() + self._pause
        self.cause = cause

    def clear(self) -> None:
        self.cause, self._pause = None, 0.0


class Turns(NamedTuple):
    """The calls that a pace has allowed lately."""

    due: float = 0.0
    """When the next call would be due if all had been evenly spaced."""
    times: tuple[float, ...] = ()


class Pace:
    """`burst` calls at once, then evenly spaced, and never more than the rate in any minute.

    A rate of 0 is no limit. A high rate allows a second's worth at once.
    """

    def __init__(self, per_minute: float, burst: int = 1) -> None:
        self.gap = 60 / per_minute if per_minute else 0.0
        self._ceiling = int(max(1, per_minute))
        self._burst = min(self._ceiling, max(1, burst, per_minute // 60))

    def wait(self, turns: Turns, now: float) -> float:
        """Return the seconds until a call is allowed."""
        if not self.gap or not (turns := _unless_clock_went_back(turns, now)).times:
            return 0.0
        free_at = turns.due - (self._burst - 1) * self.gap
        if len(turns.times) >= self._ceiling:
            free_at = max(free_at, turns.times[-self._ceiling] + 60)
        return max(0.0, round(free_at - now, 4))  # Sums of gaps are not exact.

    def take(self, turns: Turns, now: float) -> Turns | None:
        """Return the turns with one more call, or None if it must wait."""
        if self.wait(turns, now):
            return None
        due, times = _unless_clock_went_back(turns, now)
        return Turns(max(due, now) + self.gap, (*(each for each in times if each + 60 > now), now))


def _unless_clock_went_back(turns: Turns, now: float) -> Turns:
    return Turns() if turns.times and turns.times[-1] > now + 1 else turns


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
                f"per minute. Retry in {math.ceil(wait)} seconds.",
                wait,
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
