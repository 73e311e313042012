"""Shares one Chromium between calls, a few pages at a time."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from local_websearch.api.context import Http
from local_websearch.api.errors import NotReadyError, StalledError
from local_websearch.api.http import Readiness, Request, Response
from local_websearch.config.settings import NetworkSettings
from local_websearch.net import failures
from local_websearch.net.browser.install import find_browser
from local_websearch.net.egress import Egress
from local_websearch.net.on_demand import OnDemand
from local_websearch.net.route import Route
from local_websearch.net.urls import Url

if TYPE_CHECKING:
    from local_websearch.net.browser.chromium import Chromium
    from local_websearch.net.browser.screenshot import Screenshot
    from local_websearch.net.browser.tab import Tab

_T = TypeVar("_T")

_SCREENSHOT_SECONDS = 8
"""Drawing takes under a second, unless the page's scripts keep its process busy."""
PAGES_AT_ONCE = 4
"""Each page is a process of 100 MB or more."""


class BrowserPool:
    def __init__(
        self,
        settings: NetworkSettings,
        egress: Egress,
        idle_seconds: float,
        *,
        pictures: bool = False,
    ) -> None:
        self._pictures = pictures
        self._settings = settings
        self._egress = egress
        self._chromium = OnDemand(self._start, idle_seconds)
        self._pages = asyncio.Semaphore(PAGES_AT_ONCE)

    @property
    def running(self) -> bool:
        return self._chromium.running

    async def render(
        self, request: Request, route: Route, ready: Readiness | None
    ) -> Response | None:
        """The rendered page, or None if the reply is not one that a browser renders."""
        return await self._with_tab(
            request,
            route,
            lambda tab, until: tab.visit(request, route, self._settings.wait_until, ready, until),
        )

    async def screenshot(
        self, request: Request, top: int, ready: Readiness | None
    ) -> tuple[Response, Screenshot] | None:
        async def visit(tab: Tab, deadline: float) -> tuple[Response, Screenshot] | None:
            # Always until the network is idle, since pictures come last.
            response = await tab.visit(request, Route(), "networkidle", ready, deadline)
            async with asyncio.timeout(_SCREENSHOT_SECONDS):
                return (response, await tab.screenshot(top)) if response else None

        return await self._with_tab(request, Route(), visit)

    async def _with_tab(
        self, request: Request, route: Route, visit: Callable[[Tab, float], Awaitable[_T]]
    ) -> _T:
        url = Url.parse(request.url).with_params(request.params)
        if route.destination(url) is None:
            self._egress.check(url)
        if not self._settings.enable_browser:
            raise NotReadyError("the browser is switched off by ENABLE_BROWSER=false")
        deadline = asyncio.get_running_loop().time() + request.timeout
        try:
            return await self._visit(visit, deadline)
        except failures.BrowserLostError:  # It may have died just before this call.
            return await self._visit(visit, deadline)

    async def _visit(self, visit: Callable[[Tab, float], Awaitable[_T]], deadline: float) -> _T:
        waiting_for = "start"
        try:
            async with asyncio.timeout_at(deadline) as wait, self._chromium.use() as chromium:
                waiting_for = "finish other pages"
                async with self._pages:
                    waiting_for = "open a page"
                    async with chromium.tab() as tab:
                        wait.reschedule(None)  # The visit keeps the deadline, and knows the cause.
                        waiting_for = "draw the page"
                        return await visit(tab, deadline)
        except TimeoutError:
            raise StalledError(f"timed out waiting for the browser to {waiting_for}") from None

    async def aclose(self) -> None:
        await self._chromium.aclose()

    async def _start(self) -> Chromium:
        program = await asyncio.to_thread(find_browser, self._settings)
        if program is None:
            raise NotReadyError("no browser is installed: run `local-websearch-mcp setup`")
        await asyncio.to_thread(import_module, "local_websearch.net.browser.chromium")
        from local_websearch.net.browser.chromium import Chromium

        return await Chromium.start(
            program, self._egress, self._settings.renderer_bytes, pictures=self._pictures
        )


class RoutedBrowser:
    def __init__(self, pool: BrowserPool, route: Route, http: Http) -> None:
        self._pool = pool
        self._route = route
        self._http = http

    async def render(self, request: Request, *, ready: Readiness | None = None) -> Response:
        clock = asyncio.get_running_loop().time
        started = clock()
        if rendered := await self._pool.render(request, self._route, ready):
            return replace(rendered, request=request)
        # A PDF, JSON or download has no DOM of its own, so its bytes are the answer.
        return await self._http.send(
            replace(request, timeout=request.timeout - (clock() - started))
        )
