"""When to try again after a failure."""

from collections.abc import Callable


class Backoff:
    """The last failure, and a pause that doubles with each one in a row."""

    def __init__(self, clock: Callable[[], float], first: float = 15, longest: float = 900) -> None:
        """By default, soon enough to notice a network that returns, and no burden to a hub."""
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
