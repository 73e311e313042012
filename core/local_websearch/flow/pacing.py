"""Paces our requests to engines."""

import time
from collections.abc import Callable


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
