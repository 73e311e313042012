"""Hands out HTTP clients and browsers. Nothing is loaded or started before its first use."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from local_websearch.api.context import Browser, Http
from local_websearch.api.errors import UnreachableError
from local_websearch.api.http import Request, Response
from local_websearch.api.logins import Login
from local_websearch.api.rendering import Renderer
from local_websearch.config.settings import NetworkSettings, hide_credentials
from local_websearch.net.browser import Browsers, RoutedBrowser
from local_websearch.net.client import Client, Routing
from local_websearch.net.guard import Egress, Resolver, system_resolver
from local_websearch.net.transport import Transport
from local_websearch.net.urls import Url, bracketed
from local_websearch.supervision import Chain
from local_websearch.tasks import OnDemand

if TYPE_CHECKING:
    from local_websearch.net.aiohttp import Plain
    from local_websearch.net.curl import Curls

_DIRECT = Routing()
_LOOK_UP_SECONDS = 5  # Someone is waiting at a terminal.
_IDLE_SECONDS = 300.0  # Outlasts the pauses of a conversation, then gives Chromium's memory back.


class Network:
    def __init__(
        self,
        settings: NetworkSettings,
        *,
        enabled: bool = True,
        resolver: Resolver | None = None,
        renderers: Callable[[], Chain[Renderer]] = lambda: Chain(()),
        idle_seconds: float = _IDLE_SECONDS,
    ) -> None:
        self._settings = settings
        self._enabled = enabled
        self._resolver = resolver or system_resolver
        self._egress = Egress(settings, self._resolver)
        self.guard = self._egress.guard
        self._plain = OnDemand(self._start_plain, idle_seconds)
        self._curls = OnDemand(self._start_curls, idle_seconds)
        self.browsers = Browsers(settings, self._egress, renderers, self.client, idle_seconds)

    def client(self, routing: Routing = _DIRECT) -> Http:
        if not self._enabled:
            return _SwitchedOff()
        if routing.impersonate:
            return Client(self._egress, routing, partial(self._impersonated, routing.impersonate))
        return Client(self._egress, routing, self._plain.use)

    def browser(self, routing: Routing = _DIRECT) -> Browser:
        if not self._enabled:
            return _SwitchedOff()
        return RoutedBrowser(self.browsers, routing, self.client(routing))

    def check(self, url: str) -> None:
        """Refuse a URL that is plainly not allowed. A name is judged when it is connected to."""
        self._egress.check(Url.parse(url))

    async def check_resolved(self, url: Url) -> None:
        """Refuse a URL as connecting to it would, without connecting."""
        self._egress.check(url)
        if self._enabled and not self._egress.proxies.carrying(url):
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                await self._egress.addresses(url.host, url.port, trusted=False)

    async def sign_in(self, url: Url, finished: Awaitable[object]) -> tuple[Login, list[str]]:
        """Open a window for the user to sign in. The site that they named may be a private one."""
        if not self._enabled:
            await _SwitchedOff().send(Request(url=str(url)))
        allowed = (*self._settings.allow_hosts, f"{bracketed(url.host)}:{url.port}")
        egress = Egress(replace(self._settings, allow_hosts=allowed), self._resolver)
        return await self.browsers.sign_in(url, egress, finished)

    def describe(self) -> dict[str, object]:
        settings = self._settings
        described: dict[str, object] = {
            "enabled": self._enabled,
            "httpProxy": settings.http_proxy and hide_credentials(settings.http_proxy),
            "httpsProxy": settings.https_proxy and hide_credentials(settings.https_proxy),
            "noProxy": list(settings.no_proxy),
            "caFile": settings.ca_file and str(settings.ca_file),
            "allowHosts": [hide_credentials(entry) for entry in settings.allow_hosts],
        }
        if ignored := self._egress.guard.allowed.not_understood:
            described["allowHostsNotUnderstood"] = [hide_credentials(entry) for entry in ignored]
        return described

    async def aclose(self) -> None:
        await asyncio.gather(self.browsers.aclose(), self._plain.aclose(), self._curls.aclose())

    async def _start_plain(self) -> Plain:
        await asyncio.to_thread(import_module, "local_websearch.net.aiohttp")
        from local_websearch.net.aiohttp import Plain

        return Plain(self._egress)

    async def _start_curls(self) -> Curls:
        await asyncio.to_thread(import_module, "local_websearch.net.curl")
        from local_websearch.net.curl import Curls

        return await asyncio.to_thread(Curls, self._egress)

    @asynccontextmanager
    async def _impersonated(self, profile: str) -> AsyncIterator[Transport]:
        async with self._curls.use() as curls:
            yield curls.as_profile(profile)


class _SwitchedOff:
    async def send(self, request: Request, **_: object) -> Response:
        raise UnreachableError("nothing is sent, because the profile has `network: false`")

    render = send
