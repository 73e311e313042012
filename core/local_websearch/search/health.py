"""Which engines may be asked now, by their pace and their recent outcomes."""

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from local_websearch.api.errors import WebSearchError
from local_websearch.rests import LONGEST_FACTOR, Rests
from local_websearch.search.model import Attempt, Outcome
from local_websearch.store.store import EngineRecord, StoredEngines
from local_websearch.timing import Pace, Turns, describe_duration

_WINDOW = 5  # As in the TypeScript server, whose status fields we keep.
_FAILURES_TO_REST = 3  # One or two can be chance.
_FAILURE_REST_FACTOR = 1 / 6  # Of a blocked engine's rest: by default, 30 s.


@dataclass(frozen=True)
class Standing:
    successes: int = 0
    failures: int = 0
    rest_seconds: float = 0
    rest_reason: str | None = None
    by_structure: bool = False


class Health:
    """Paces each provider, and decides when it rests, together with the store's other servers.

    `identities` are the keys under which the store has them.
    """

    def __init__(
        self,
        rests: Rests,
        stored: StoredEngines,
        paces: Mapping[str, Pace],
        identities: Mapping[str, str],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._rests = rests
        self._stored = stored
        self._clock = clock
        self._records: defaultdict[str, EngineRecord] = defaultdict(EngineRecord)
        self._paces = paces
        self._identities = identities
        self._recent: defaultdict[str, deque[bool]] = defaultdict(lambda: deque(maxlen=_WINDOW))
        self._failures_in_a_row: Counter[str] = Counter()

    async def refresh(self) -> None:
        """Learn what other servers have found."""
        await self._rests.refresh()
        for key, record in (await self._stored.all()).items():
            # Our own turns are the later ones if the store could not take them.
            turns = max(record.turns, self._records[key].turns)
            self._records[key] = replace(record, turns=turns)

    def why_resting(self, provider: str) -> str | None:
        """Say why the provider may not be asked now, if it may not."""
        if (standing := self.standing(provider)).rest_seconds:
            return f"{describe_duration(standing.rest_seconds)} more, after {standing.rest_reason}"
        if wait := self.next_turn(provider):
            return f"paced; next in {describe_duration(wait)}"
        return None

    def next_turn(self, provider: str) -> float:
        """Return the seconds until its pace allows a search: infinite while it rests."""
        if self.standing(provider).rest_seconds:
            return math.inf
        turns = self._records[self._identities[provider]].turns
        return self._paces[provider].wait(turns, self._clock())

    async def admit(self, provider: str) -> str | None:
        """Count one search against the provider's pace, or say why it may not be asked."""
        pace, key = self._paces[provider], self._identities[provider]
        if (reason := self.why_resting(provider)) or not pace.gap:
            return reason

        def take(turns: Turns) -> Turns | None:
            return pace.take(turns, self._clock())

        try:
            is_taken, turns = await self._stored.take_turn(key, take)
        except WebSearchError:  # While the store is locked or full, we count for ourselves.
            own = take(turns := self._records[key].turns)
            is_taken, turns = bool(own), own or turns
        self._records[key] = replace(self._records[key], turns=turns)
        return None if is_taken else self.why_resting(provider) or "paced"

    def standing(self, provider: str) -> Standing:
        recent, key = self._recent[provider], self._identities[provider]
        rest, left = self._rests.get(key), self._rests.left(key)
        reason = rest.reason if rest and left else None
        by_structure = self._records[key].by_structure
        return Standing(recent.count(True), recent.count(False), left, reason, by_structure)

    async def record(self, attempt: Attempt) -> None:
        """Note an outcome, and begin or end the provider's rest by it."""
        key = self._identities[attempt.provider]
        self._recent[attempt.provider].append(attempt.outcome.answered)
        if attempt.hits and attempt.by_structure != self._records[key].by_structure:
            self._records[key] = replace(self._records[key], by_structure=attempt.by_structure)
            with suppress(WebSearchError):
                await self._stored.set_by_structure(key, attempt.by_structure)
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
