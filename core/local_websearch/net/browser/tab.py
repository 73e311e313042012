"""A page that serves one visit: it loads a URL, waits for it to settle and reads its DOM."""

import asyncio
from contextlib import suppress
from importlib.resources import files
from typing import Self

from playwright.async_api import Browser, CDPSession, Error, Page, ProxySettings

from local_websearch.api.errors import FetchError, WebSearchError
from local_websearch.api.http import Readiness, Request, Response
from local_websearch.config import limits
from local_websearch.config.settings import WaitUntil
from local_websearch.net import failures
from local_websearch.net.browser.gateway import Gateway
from local_websearch.net.browser.navigation import Navigation
from local_websearch.net.browser.screenshot import Screenshot, capture
from local_websearch.net.egress import Egress
from local_websearch.net.route import Route
from local_websearch.net.urls import Url

_SNAPSHOT = files("local_websearch.net.browser").joinpath("snapshot.js").read_text("utf-8")
# Pages with trackers never fall idle, so each wait is bounded. Together they stay under half of
# the time that a render is allowed.
_SECONDS_FOR_SCRIPTS = 6.0
_SECONDS_FOR_IDLE = 3.0
_SECONDS_FOR_CONTENT = 5.0
_SECONDS_BETWEEN_LOOKS = 0.25
_SECONDS_FOR_SNAPSHOT = 2.0
_SECONDS_FOR_CAUSE = 1.0  # Chromium's error page can be there before the event that explains it.


def proxy_settings(gateway: Gateway) -> ProxySettings:
    """Without this bypass rule, Chromium would reach loopback directly."""
    return {"server": gateway.address, "bypass": "<-loopback>"}


class Tab:
    def __init__(
        self, page: Page, session: CDPSession, frame: str, gateway: Gateway, egress: Egress
    ) -> None:
        self._gateway = gateway
        self._page = page
        self._session = session
        self._frame = frame
        self._egress = egress
        self._navigation: Navigation | None = None
        self.loaded: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @classmethod
    async def open(cls, browser: Browser, gateway: Gateway, egress: Egress, agent: str) -> Self:
        context = await browser.new_context(
            proxy=proxy_settings(gateway), user_agent=agent, accept_downloads=False
        )
        context.set_default_timeout(0)
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        await session.send("Network.enable", {"maxTotalBufferSize": 0})
        return cls(page, session, frame, gateway, egress)

    async def visit(
        self,
        request: Request,
        route: Route,
        wait_until: WaitUntil,
        ready: Readiness | None,
        deadline: float,
    ) -> Response | None:
        """The rendered page, or None if the reply is not one that a browser renders."""
        navigation = self._navigation = Navigation(
            request, route, self._egress, self._page, self._session, self._frame, self._gateway
        )
        self._gateway.route = route
        remaining = deadline - asyncio.get_running_loop().time()
        settle_by = deadline - min(_SECONDS_FOR_SNAPSHOT, remaining / 4)
        reading = asyncio.create_task(
            self._read_when_ready(navigation, wait_until, ready, settle_by)
        )
        reading.add_done_callback(lambda task: task.cancelled() or task.exception())
        try:
            outcomes = (navigation.verdict, reading)
            await asyncio.wait(outcomes, timeout=remaining, return_when=asyncio.FIRST_COMPLETED)
            for outcome in outcomes:
                if outcome.done():
                    return outcome.result()
        except WebSearchError:
            raise
        except Exception as error:  # A driver that died raises a bare Exception.
            raise navigation.explain(str(error)) from error
        finally:
            reading.cancel()
            navigation.verdict.cancel()
        raise navigation.timed_out()

    async def screenshot(self, top: int) -> Screenshot:
        """Of the page that was visited."""
        try:
            return await capture(self._page, top)
        except (Error, TypeError, ValueError) as error:  # A page's scripts can redefine its size.
            raise FetchError("the rendered page could not be captured") from error

    def abandon(self) -> None:
        self._gateway.close()
        if self._navigation:
            self._navigation.fail(failures.BrowserLostError())

    async def aclose(self) -> None:
        self._gateway.close()
        await self._page.context.close()

    async def _read_when_ready(
        self,
        navigation: Navigation,
        wait_until: WaitUntil,
        ready: Readiness | None,
        settle_by: float,
    ) -> Response:
        """A page that waits on a timer, or a slow request, looks idle before it has its content."""
        await navigation.begin()
        response = await self._read(navigation, wait_until, settle_by)
        clock = asyncio.get_running_loop().time
        give_up = min(settle_by, clock() + _SECONDS_FOR_CONTENT)
        while ready and clock() < give_up and not await asyncio.to_thread(ready, response):
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            response = await self._read(navigation, wait_until, settle_by)
        return response

    async def _read(
        self, navigation: Navigation, wait_until: WaitUntil, settle_by: float
    ) -> Response:
        while True:  # A page's scripts may replace it with another at any moment.
            started = navigation.count
            await self._settle(navigation, wait_until, settle_by)
            await navigation.delivered.wait()
            try:
                body = await self._snapshot()
            except Error:
                if navigation.count == started:
                    raise
            else:
                if navigation.count == started:
                    return navigation.response(body)

    async def _settle(
        self, navigation: Navigation, wait_until: WaitUntil, settle_by: float
    ) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(settle_by):
                await navigation.parsing.wait()
                async with asyncio.timeout(_SECONDS_FOR_SCRIPTS):
                    await self._page.wait_for_load_state("domcontentloaded")
                if not self.loaded.done():
                    self.loaded.set_result(None)
                async with asyncio.timeout(_SECONDS_FOR_IDLE):
                    await self._page.wait_for_load_state(wait_until)

    async def _snapshot(self) -> bytes:
        # In a world of its own, the script sees the DOM but nothing that the page has redefined.
        world = await self._session.send("Page.createIsolatedWorld", {"frameId": self._frame})
        reply = await self._session.send(
            "Runtime.evaluate",
            {
                "expression": f"({_SNAPSHOT})({limits.HTML_BYTES})",
                "contextId": world["executionContextId"],
                "returnByValue": True,
                "awaitPromise": True,
            },
        )
        if "exceptionDetails" in reply:
            frame = (await self._session.send("Page.getFrameTree"))["frameTree"]["frame"]
            if failed := frame.get("unreachableUrl"):
                Url.parse(failed)  # Raises if the cause is a scheme that is not allowed.
                await asyncio.sleep(_SECONDS_FOR_CAUSE)
            raise FetchError("the rendered page could not be read")
        body: bytes = reply["result"]["value"].encode(errors="replace")
        if not body or len(body) > limits.HTML_BYTES:
            raise failures.too_large("rendered page", limits.HTML_BYTES)
        return body
