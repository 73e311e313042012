"""Which engines may be asked now: pacing, recent outcomes and rests."""

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from local_websearch.api.errors import WebSearchError
from local_websearch.flow.durations import describe_duration
from local_websearch.flow.pacing import LONGEST_REST, Countdowns, Pace
from local_websearch.search.model import Attempt, Outcome
from local_websearch.store.store import Rest, Rests

_WINDOW = 5  # As in the TypeScript server, whose status fields we keep.
_FAILURES_TO_REST = 3  # One or two can be chance.
# With the default rest of 3 minutes: at most an hour for a block, and 30 s for failures.
_LONGEST_REST_FACTOR = 20
_FAILURE_REST_FACTOR = 1 / 6


@dataclass(frozen=True)
class Standing:
    successes: int
    failures: int
    rest_seconds: float


class Health:
    """`rest` is the first rest of a blocked engine, in seconds; the others scale with it."""

    def __init__(
        self,
        rests: Rests,
        paces: Mapping[str, Pace],
        identities: Mapping[str, str],
        *,
        rest: float,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store = rests
        self._paces = paces
        self._countdowns = Countdowns(max(rest * _LONGEST_REST_FACTOR, LONGEST_REST), clock)
        self._identities = identities
        self._rest = rest
        self._clock = clock
        self._rests: dict[str, Rest] = {}
        self._recent: defaultdict[str, deque[bool]] = defaultdict(lambda: deque(maxlen=_WINDOW))
        self._failures_in_a_row: Counter[str] = Counter()

    async def refresh(self) -> None:
        """Learn of the rests that other servers have begun or ended."""
        stored = await self._store.all()
        self._rests = {name: stored[key] for name, key in self._identities.items() if key in stored}

    def why_resting(self, provider: str) -> str | None:
        """Why the provider may not be asked now."""
        if left := self._rest_left(provider):
            return f"{describe_duration(left)} more, after {self._rests[provider].reason}"
        if wait := self._paces[provider].wait():
            return f"paced; next in {describe_duration(wait)}"
        return None

    def next_turn(self, provider: str) -> float:
        """Seconds until its pace allows a search. Infinite while it rests after a failure."""
        return math.inf if self._rest_left(provider) else self._paces[provider].wait()

    def admit(self, provider: str) -> str | None:
        """Count one search against the provider's pace, or return its reason."""
        reason = self.why_resting(provider)
        if reason is None:
            self._paces[provider].take()
        return reason

    def standing(self, provider: str) -> Standing:
        recent = self._recent[provider]
        return Standing(recent.count(True), recent.count(False), self._rest_left(provider))

    async def record(self, attempt: Attempt) -> None:
        name = attempt.provider
        self._recent[name].append(attempt.outcome.answered)
        # A reply to a request that was already under way changes nothing about a rest.
        if self._rest_left(name):
            return
        with suppress(WebSearchError):  # A store that is locked must not cost us the results.
            if attempt.outcome.answered:
                self._failures_in_a_row[name] = 0
                if self._rests.pop(name, None):
                    await self._store.forget(self._identities[name])
            elif seconds := self._first_rest(attempt):
                await self._begin_rest(attempt, seconds)

    def _first_rest(self, attempt: Attempt) -> float:
        if attempt.retry_after is not None:
            return min(max(1.0, attempt.retry_after), LONGEST_REST)
        if attempt.outcome is Outcome.BLOCKED:
            return self._rest
        if attempt.unreachable:  # Trying costs the engine nothing, and our network may return.
            return 0
        self._failures_in_a_row[attempt.provider] += 1
        repeated = self._failures_in_a_row[attempt.provider] >= _FAILURES_TO_REST
        return self._rest * _FAILURE_REST_FACTOR if repeated else 0

    async def _begin_rest(self, attempt: Attempt, first: float) -> None:
        previous = self._rests.get(attempt.provider)
        strikes = previous.strikes if previous else 0
        longest = max(first, min(first, self._rest) * _LONGEST_REST_FACTOR)
        seconds = min(first * 2 ** min(strikes, 10), longest)
        rest = Rest(self._clock() + seconds, strikes + 1, attempt.detail or attempt.outcome)
        self._rests[attempt.provider] = rest
        self._countdowns.left(attempt.provider, rest.until)
        await self._store.put(self._identities[attempt.provider], rest)

    def _rest_left(self, provider: str) -> float:
        rest = self._rests.get(provider)
        return self._countdowns.left(provider, rest.until) if rest else 0.0
