"""Asks again, as another kind of client, for a page that has refused us."""

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from local_websearch.api.context import Http
from local_websearch.api.errors import (
    FetchError,
    GuardError,
    NotReadyError,
    SignInError,
    StatusError,
    WebSearchError,
)
from local_websearch.api.http import Request, Response
from local_websearch.flow.deadline import Deadline
from local_websearch.read.parsing import WallError
from local_websearch.read.request import NewPage

RESPECTED_STATUSES = (401, 429)
"""Sign in, and slow down: neither is about the kind of client that we are."""

_REFUSING_STATUSES = (403, 406)  # Some firewalls give 406 to a client that they do not know.
_REMEMBERED_SECONDS = 3600  # Then the cheapest way is tried again, since walls come and go.
_SITES_KEPT = 512  # More than a conversation reads in that time.
_LEAST_SECONDS = 1  # With less, a further try could only time out.


class Way(StrEnum):
    """From the cheapest. Each is coherent: its name, headers and TLS handshake agree."""

    OWN_NAME = "our own name"
    HANDSHAKE = "a browser's handshake"
    BROWSER = "the browser"


class WalledStatusError(StatusError):
    """An error status whose page is a bot challenge."""

    def __init__(self, status: int, *, retry_after: float | None = None) -> None:
        super().__init__(status, retry_after=retry_after)
        self.args = (f"{self}: a bot challenge (CAPTCHA), not the page",)


class BrowserRefusedError(FetchError):
    """The page needs its scripts run, and refuses the browser. No other way can help."""


@dataclass(frozen=True)
class WithBrowserHeaders:
    """A client with a browser's handshake must send that browser's `Accept` too."""

    http: Http

    async def send(self, request: Request) -> Response:
        headers = {name: value for name, value in request.headers.items() if name != "Accept"}
        return await self.http.send(replace(request, headers=headers))


class Refusals:
    """Tries the ways in turn, and remembers for each site the one that worked."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._worked: dict[str, tuple[Way, float]] = {}

    async def read(
        self, site: str, ways: Mapping[Way, Callable[[], Awaitable[NewPage]]], deadline: Deadline
    ) -> NewPage:
        remembered = self._remembered(site)
        refusal: WebSearchError | None = None
        tried: list[str] = []
        for way in sorted(ways, key=lambda way: way is not remembered):
            if refusal and deadline.remaining < _LEAST_SECONDS:
                tried.append(f"no time was left for {way}")
                break
            try:
                page = await ways[way]()
            except WebSearchError as error:
                if is_refusal(error):
                    refusal = refusal or error
                    tried.append(way)
                elif _is_mishap(error) and (refusal or way is not Way.OWN_NAME):
                    tried.append(f"{way} failed: {error}")
                else:
                    raise
            else:
                if way is not remembered:
                    self._remember(site, way)
                return page
        self._worked.pop(site, None)
        assert refusal is not None  # Our own name is always tried, and needs nothing installed.
        raise refusal.extended(f" (tried {'; '.join(tried)})")

    def _remembered(self, site: str) -> Way:
        way, until = self._worked.get(site, (Way.OWN_NAME, 0.0))
        return way if self._clock() < until else Way.OWN_NAME

    def _remember(self, site: str, way: Way) -> None:
        self._worked.pop(site, None)
        self._worked[site] = way, self._clock() + _REMEMBERED_SECONDS
        if len(self._worked) > _SITES_KEPT:
            del self._worked[next(iter(self._worked))]


def is_refusal(error: WebSearchError) -> bool:
    if isinstance(error, StatusError):
        walled = isinstance(error, WalledStatusError) and error.status not in RESPECTED_STATUSES
        return walled or error.status in _REFUSING_STATUSES
    return isinstance(error, WallError)


def _is_mishap(error: WebSearchError) -> bool:
    """One way failed to get an answer at all. Any answer but a refusal is the site's last word."""
    final = StatusError | GuardError | SignInError | BrowserRefusedError
    return isinstance(error, FetchError | NotReadyError) and not isinstance(error, final)
