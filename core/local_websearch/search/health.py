"""Which engines may be asked now, by their pace and their recent outcomes."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass

from local_websearch.rests import LONGEST_FACTOR, Rests
from local_websearch.search.model import Attempt, Outcome
from local_websearch.timing import Pace, describe_duration

_WINDOW = 5  # As in the TypeScript server, whose status fields we keep.
_FAILURES_TO_REST = 3  # One or two can be chance.
_FAILURE_REST_FACTOR = 1 / 6  # Of a blocked engine's rest: by default, 30 s.


@dataclass(frozen=True)
class Standing:
    successes: int
    failures: int
    rest_seconds: float
    rest_reason: str | None


class Health:
    """Paces each provider, and decides when it rests. `identities` are the keys of their rests."""

    def __init__(
        self, rests: Rests, paces: Mapping[str, Pace], identities: Mapping[str, str]
    ) -> None:
        self._rests = rests
        self._paces = paces
        self._identities = identities
        self._recent: defaultdict[str, deque[bool]] = defaultdict(lambda: deque(maxlen=_WINDOW))
        self._failures_in_a_row: Counter[str] = Counter()

    async def refresh(self) -> None:
        """Learn what other servers have found."""
        await self._rests.refresh()

    def why_resting(self, provider: str) -> str | None:
        """Say why the provider may not be asked now, if it may not."""
        if (standing := self.standing(provider)).rest_seconds:
            return f"{describe_duration(standing.rest_seconds)} more, after {standing.rest_reason}"
        if wait := self._paces[provider].wait():
            return f"paced; next in {describe_duration(wait)}"
        return None

    def next_turn(self, provider: str) -> float:
        """Return the seconds until its pace allows a search: infinite while it rests."""
        return math.inf if self.standing(provider).rest_seconds else self._paces[provider].wait()

    def admit(self, provider: str) -> str | None:
        """Count one search against the provider's pace, or say why it may not be asked."""
        reason = self.why_resting(provider)
        if reason is None:
            self._paces[provider].take()
        return reason

    def standing(self, provider: str) -> Standing:
        recent, key = self._recent[provider], self._identities[provider]
        rest, left = self._rests.get(key), self._rests.left(key)
        reason = rest.reason if rest and left else None
        return Standing(recent.count(True), recent.count(False), left, reason)

    async def record(self, attempt: Attempt) -> None:
        """Note an outcome, and begin or end the provider's rest by it."""
        key = self._identities[attempt.provider]
        self._recent[attempt.provider].append(attempt.outcome.answered)
        # A reply to a request that was already under way changes nothing about a rest.
        if self._rests.left(key):
            return
        if attempt.outcome.answered:
            self._failures_in_a_row[attempt.provider] = 0
            await self._rests.end(key)
        elif first := self._first_rest(attempt):
            strikes = previous.strikes if (previous := self._rests.get(key)) else 0
            longest = max(first, min(first, self._rests.first) * LONGEST_FACTOR)
            seconds = min(first * 2 ** min(strikes, 10), longest)
            await self._rests.begin(key, seconds, attempt.detail or attempt.outcome, strikes + 1)

    def _first_rest(self, attempt: Attempt) -> float:
        """Return the seconds that this failure earns before any doubling, which may be none."""
        if attempt.retry_after is not None or attempt.outcome is Outcome.BLOCKED:
            return self._rests.length(attempt.retry_after)
        if attempt.unreachable:  # Trying costs the engine nothing, and our network may return.
            return 0
        self._failures_in_a_row[attempt.provider] += 1
        repeated = self._failures_in_a_row[attempt.provider] >= _FAILURES_TO_REST
        return self._rests.first * _FAILURE_REST_FACTOR if repeated else 0
