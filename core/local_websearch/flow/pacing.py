"""Paces our requests to engines, and counts down their rests."""

import math
import time
from collections import deque
from collections.abc import Callable

LONGEST_REST = 86400
"""No quota that a service names lasts over a day."""


class Pace:
    """`burst` calls at once, then evenly spaced, and never more than the rate in any minute.

    A rate of 0 is no limit. A high rate allows a second's worth at once.
    """

    def __init__(
        self, per_minute: float, burst: int = 1, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._gap = 60 / per_minute if per_minute else 0.0
        self._ceiling = max(1.0, per_minute // 1)
        self._burst = min(self._ceiling, max(1, burst, per_minute // 60))
        self._clock = clock
        self._due = -math.inf
        """When the next call would be due if all had been evenly spaced."""
        self._past_minute: deque[float] = deque()

    def wait(self) -> float:
        """Seconds until a call is allowed."""
        if not self._gap:
            return 0.0
        now = self._clock()
        while self._past_minute and self._past_minute[0] + 60 <= now:
            self._past_minute.popleft()
        free_at = self._due - (self._burst - 1) * self._gap
        if len(self._past_minute) >= self._ceiling:
            free_at = max(free_at, self._past_minute[0] + 60)
        return max(0.0, round(free_at - now, 6))  # Sums of gaps are not exact.

    def take(self) -> float:
        """Count a call and return 0, or return the wait for one."""
        wait = self.wait()
        if self._gap and not wait:
            self._past_minute.append(now := self._clock())
            self._due = max(self._due, now) + self._gap
        return wait


class Countdowns:
    """Stored rests end by the wall clock, but setting that back must not stretch one."""

    def __init__(self, longest: float, clock: Callable[[], float]) -> None:
        self._longest = longest
        self._clock = clock
        self._seen: dict[str, tuple[float, float, float]] = {}
        """For each rest: its stored end, when we last looked, and what was left then."""

    def left(self, name: str, until: float) -> float:
        now = self._clock()
        known, looked_at, left = self._seen.get(name, (None, now, 0.0))
        if known == until:
            left -= max(0.0, now - looked_at)
        else:  # One that is longer than any rest began before the clock was set back.
            left = until - now if round(until - now) <= self._longest else 0.0
        self._seen[name] = until, now, left
        return max(0.0, left)
