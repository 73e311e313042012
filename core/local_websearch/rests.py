"""Rests: for how long an engine, or a fast path's service, is left alone after it has refused us.

They are kept in the store, so that restarts and other servers respect them.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from local_websearch.api.context import Http
from local_websearch.api.errors import BlockedError, WebSearchError
from local_websearch.api.http import Request, Response
from local_websearch.net.urls import Url
from local_websearch.store.store import Rest, StoredRests

_LONGEST_ASKED = 86400
"""No quota that a service names lasts over a day."""
LONGEST_FACTOR = 20
"""A rest that keeps doubling ends at this many times the first: by default, an hour."""

_contacted: ContextVar[list[str]] = ContextVar("contacted_services")


class Rests:
    """The rests as of the last `refresh`, each under a key that names who is resting.

    `first` is the length in seconds of a first rest, where the refusal names no wait.
    """

    def __init__(
        self, stored: StoredRests, first: float, clock: Callable[[], float] = time.time
    ) -> None:
        self.first = first
        self._stored = stored
        self._clock = clock
        self._longest = max(first * LONGEST_FACTOR, _LONGEST_ASKED)
        self._rests: dict[str, Rest] = {}
        self._countdowns: dict[str, tuple[float, float, float]] = {}
        """For each rest: its stored end, when we last looked, and what was left then."""

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._rests))

    def get(self, key: str) -> Rest | None:
        """Return the latest rest, even if it is over: its strikes count until an answer comes."""
        return self._rests.get(key)

    async def refresh(self) -> None:
        """Learn of the rests that other servers have begun or ended."""
        self._rests = await self._stored.all()

    def left(self, key: str) -> float:
        """Return the seconds that are left. Setting the clock back does not stretch them."""
        if (rest := self._rests.get(key)) is None:
            return 0.0
        now = self._clock()
        until, looked_at, left = self._countdowns.get(key, (None, now, 0.0))
        if until == rest.until:
            left -= max(0.0, now - looked_at)
        else:  # One that is longer than any rest began before the clock was set back.
            left = rest.until - now if round(rest.until - now) <= self._longest else 0.0
        self._countdowns[key] = rest.until, now, left
        return max(0.0, left)

    def length(self, retry_after: float | None) -> float:
        """Return how long to rest after a refusal that asks for this wait, or for none."""
        return self.first if retry_after is None else min(max(1.0, retry_after), _LONGEST_ASKED)

    async def begin(self, key: str, seconds: float, reason: str, strikes: int = 1) -> None:
        rest = self._rests[key] = Rest(self._clock() + seconds, strikes, reason)
        self.left(key)  # The countdown starts now.
        with suppress(WebSearchError):  # A store that is locked must not cost us the reply.
            await self._stored.put(key, rest)

    async def end(self, key: str) -> None:
        if self._rests.pop(key, None):
            with suppress(WebSearchError):
                await self._stored.forget(key)


class RestingError(BlockedError):
    """Nothing was sent, because of an earlier refusal."""


@dataclass(frozen=True)
class Resting:
    fetcher: str
    origin: str
    seconds: float
    reason: str


class ServiceRests:
    """Applies the rests to fast paths. `search/health.py` applies them to engines.

    Only a fetcher knows which addresses are its own, and it may use several services. So it is
    always asked, and its HTTP client refuses to contact the one origin that is resting.
    """

    def __init__(self, rests: Rests) -> None:
        self._rests = rests
        self._identities: set[str] = set()

    def client(self, http: Http, identity: str) -> Http:
        """Wrap a fetcher's client. `identity` follows its settings, so a new key ends a rest."""
        self._identities.add(identity)
        return _RestingClient(self._rests, http, identity)

    async def resting(self) -> list[Resting]:
        await self._rests.refresh()
        found = []
        for service in self._rests:
            identity, _, origin = service.partition(" ")
            rest, left = self._rests.get(service), self._rests.left(service)
            if rest and left and origin and identity in self._identities:
                found.append(Resting(identity.partition("@")[0], origin, left, rest.reason))
        return found

    @contextmanager
    def noting_services(self) -> Iterator[list[str]]:
        """Collect the services that this task, and those that it starts, contact meanwhile."""
        services: list[str] = []
        token = _contacted.set(services)
        try:
            yield services
        finally:
            _contacted.reset(token)

    async def begin(self, service: str, reason: str, retry_after: float | None) -> float:
        """Rest a service that has refused, and return for how many seconds."""
        await self._rests.begin(service, seconds := self._rests.length(retry_after), reason)
        return seconds


@dataclass(frozen=True)
class _RestingClient:
    rests: Rests
    http: Http
    identity: str

    async def send(self, request: Request) -> Response:
        service = f"{self.identity} {Url.parse(request.url).origin}"
        await self.rests.refresh()
        if (rest := self.rests.get(service)) and (left := self.rests.left(service)):
            raise RestingError(rest.reason, retry_after=left)
        _contacted.get([]).append(service)
        return await self.http.send(request)
