"""A moment by which work must end, shared out among its steps."""

import time


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def allow(self, seconds: float, *, share: float = 0.9) -> float:
        """How long one step may take: `seconds`, but leaving time for the steps after it."""
        return min(seconds, self.remaining * share)
