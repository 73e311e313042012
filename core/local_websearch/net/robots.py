"""What sites allow robots to read, by RFC 9309."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from local_websearch.api.context import Http
from local_websearch.api.errors import LimitError
from local_websearch.api.http import Request
from local_websearch.api.text import decode
from local_websearch.net.client import PRODUCT
from local_websearch.net.urls import Url

if TYPE_CHECKING:
    from protego import Protego

_ORIGINS_KEPT = 256  # More sites than a conversation reads in an hour; a lost one costs a request.
_LIFETIME = 3600.0  # The RFC allows a day. An hour lets a site stop a long crawl.
_LIFETIME_OF_FAILURE = 60.0  # A passing server error should not close the site for long.
_PARSED_BYTES = 512_000  # The RFC's 500 KiB.
_AGENT_LINE = re.compile(r"\s*user[\s-]*agent[\s:]*(\*(?![^\s#])|[\w-]*)", re.IGNORECASE)
_DISALLOW_ALL = b"User-agent: *\nDisallow: /"


@dataclass
class _Entry:
    rules: Protego | None = None
    expires: float = 0.0
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)


class Robots:
    """A missing file allows everything, and a server error nothing.

    If the site cannot be reached at all, every method raises the cause.
    """

    def __init__(self, http: Http, *, clock: Callable[[], float] = time.monotonic) -> None:
        self._http = http
        self._clock = clock
        self._entries: dict[str, _Entry] = {}

    async def allows(self, url: str) -> bool:
        page = replace(Url.parse(url), fragment="")
        return page.path == "/robots.txt" or (await self._rules(url)).can_fetch(str(page), PRODUCT)

    async def checker(self, url: str) -> Callable[[str], bool]:
        """Return a quick `allows` for many URLs of this one's site."""
        rules = await self._rules(url)
        return lambda page: rules.can_fetch(page, PRODUCT)

    async def crawl_delay(self, url: str) -> float | None:
        return (await self._rules(url)).crawl_delay(PRODUCT)

    async def sitemaps(self, url: str) -> list[str]:
        return list((await self._rules(url)).sitemaps)

    async def _rules(self, url: str) -> Protego:
        origin = Url.parse(url).origin
        entry = self._entries[origin] = self._entries.pop(origin, _Entry())
        if len(self._entries) > _ORIGINS_KEPT:
            del self._entries[next(iter(self._entries))]
        async with entry.loading:
            if entry.rules is None or self._clock() >= entry.expires:
                content, lifetime = await self._download(origin)
                entry.rules = await asyncio.to_thread(_parse, content)
                entry.expires = self._clock() + lifetime
            return entry.rules

    async def _download(self, origin: str) -> tuple[bytes, float]:
        request = Request(url=f"{origin}/robots.txt", headers={"Accept": "text/plain,*/*;q=0.8"})
        try:
            reply = await self._http.send(request)
        except LimitError:  # Endless redirects count as a missing file.
            return b"", _LIFETIME
        if reply.status >= 500 or reply.status == 429:
            return _DISALLOW_ALL, _LIFETIME_OF_FAILURE
        return reply.body if reply.status < 300 else b"", _LIFETIME


def _parse(content: bytes) -> Protego:
    from protego import Protego

    if len(content) > _PARSED_BYTES:
        content = content[:_PARSED_BYTES].rpartition(b"\n")[0]
    lines = decode(content, "text/plain", "utf-8").splitlines()
    return Protego.parse("\n".join(map(_with_whole_token, lines)))


def _with_whole_token(line: str) -> str:
    """Rename a group that is not for us. Protego would take one for `local` to mean us."""
    if named := _AGENT_LINE.match(line):
        token = named[1].lower()
        return f"User-agent: {token if token in ('*', PRODUCT) else 'another'}"
    return line
