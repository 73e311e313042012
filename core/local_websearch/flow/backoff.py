"""When to try again after a failure."""

from collections.abc import Callable

# Soon enough to notice a network that returns; seldom enough not to burden a hub that is down.
_FIRST_PAUSE_SECONDS = 15.0
_LONGEST_PAUSE_SECONDS = 900.0


class Backoff:
    """The last failure, and a pause that doubles with each one in a row."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._pause = 0.0
        self._until = 0.0
        self.cause: str | None = None

    @property
    def pausing(self) -> bool:
        return self.cause is not None and self._clock() < self._until

    def record(self, cause: str) -> None:
        self._pause = min(2 * self._pause or _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
        self._until = self._clock() + self._pause
        self.cause = cause

    def clear(self) -> None:
        self.cause, self._pause = None, 0.0
