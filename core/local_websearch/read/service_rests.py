"""Rests a service that has refused a fast path, so that its quota is left alone until it returns.

Only a fetcher knows which addresses are its own, and it may use several services. So it is always
asked, and the rest is kept by its HTTP client, for the one origin that refused.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from local_websearch.api.context import Http
from local_websearch.api.errors import BlockedError, WebSearchError
from local_websearch.api.http import Request, Response
from local_websearch.flow.pacing import LONGEST_REST, Countdowns
from local_websearch.net.urls import Url
from local_websearch.store.store import Rest, Rests

_contacted: ContextVar[list[str]] = ContextVar("contacted_services")


class RestingError(BlockedError):
    """Nothing was sent, because of an earlier refusal."""


@dataclass(frozen=True)
class Resting:
    fetcher: str
    origin: str
    seconds: float
    reason: str


class ServiceRests:
    """`rest` is for a refusal that names no wait, in seconds."""

    def __init__(self, store: Rests, rest: float, clock: Callable[[], float] = time.time) -> None:
        self._store = store
        self._rest = rest
        self._clock = clock
        self._countdowns = Countdowns(max(rest, LONGEST_REST), clock)
        self._identities: set[str] = set()

    def client(self, http: Http, identity: str) -> Http:
        """`identity` changes with the fetcher's settings, so that a new key ends a rest."""
        self._identities.add(identity)
        return _Client(self, http, identity)

    async def resting(self) -> list[Resting]:
        found = []
        for service, rest in sorted((await self._store.all()).items()):
            identity, _, origin = service.partition(" ")
            is_ours = origin and identity in self._identities
            if is_ours and (left := self._countdowns.left(service, rest.until)):
                found.append(Resting(identity.partition("@")[0], origin, left, rest.reason))
        return found

    @contextmanager
    def noting_services(self) -> Iterator[list[str]]:
        """The services contacted meanwhile, by this task and those that it starts."""
        services: list[str] = []
        token = _contacted.set(services)
        try:
            yield services
        finally:
            _contacted.reset(token)

    async def begin(self, service: str, reason: str, retry_after: float | None) -> float:
        """Returns the rest's length."""
        seconds = self._rest if retry_after is None else min(max(1.0, retry_after), LONGEST_REST)
        with suppress(WebSearchError):  # A store that is locked must not cost us the page.
            await self._store.put(service, Rest(self._clock() + seconds, 1, reason))
        return seconds

    async def check(self, service: str) -> None:
        rest = (await self._store.all()).get(service)
        if rest and (left := self._countdowns.left(service, rest.until)):
            raise RestingError(rest.reason, retry_after=left)


@dataclass(frozen=True)
class _Client:
    rests: ServiceRests
    http: Http
    identity: str

    async def send(self, request: Request) -> Response:
        service = f"{self.identity} {Url.parse(request.url).origin}"
        await self.rests.check(service)
        _contacted.get([]).append(service)
        return await self.http.send(request)
