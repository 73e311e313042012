"""Token buckets, for our callers and towards engines."""

import math
import time
from collections.abc import Callable

from local_websearch.api.errors import WebSearchError


class RateLimitError(WebSearchError):
    """A tool has been called too often."""


class TokenBucket:
    """Holds a minute's allowance, starts full and refills evenly. A rate of 0 is no limit."""

    def __init__(self, per_minute: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.per_minute = per_minute
        self._clock = clock
        self._tokens = self._capacity = max(1.0, per_minute)
        self._counted_at = clock()

    def wait(self) -> float:
        """Seconds until there is a token."""
        if not self.per_minute:
            return 0.0
        now = self._clock()
        refill = (now - self._counted_at) * self.per_minute / 60
        self._tokens, self._counted_at = min(self._capacity, self._tokens + refill), now
        return max(0.0, (1 - self._tokens) * 60 / self.per_minute)

    def take(self) -> float:
        """Take a token and return 0, or return the wait for one."""
        wait = self.wait()
        if not wait:
            self._tokens -= 1
        return wait


class Toll:
    """What one call pays to use the network: one token, however many requests it makes."""

    def __init__(self, bucket: TokenBucket | None = None, tool: str = "") -> None:
        self._bucket = bucket
        self._tool = tool

    def pay(self) -> None:
        if self._bucket and (wait := self._bucket.take()):
            raise RateLimitError(
                f"Rate limit exceeded: {self._tool} allows {self._bucket.per_minute:.0f} calls "
                f"per minute. Retry in {math.ceil(wait)} seconds."
            )
        self._bucket = None
