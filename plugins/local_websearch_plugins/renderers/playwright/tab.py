"""A page that serves one visit: it has the page read, and takes its picture."""

import asyncio
from dataclasses import replace
from typing import Self

from playwright.async_api import Browser, CDPSession, Error, FloatRect, Page, ProxySettings

from local_websearch import (
    BrowserLostError,
    FetchError,
    Gateway,
    Image,
    Rendered,
    Screenshot,
    Visit,
    WebSearchError,
)
from local_websearch_plugins.renderers.playwright.navigation import Navigation
from local_websearch_plugins.renderers.playwright.reading import Reading
from local_websearch_plugins.renderers.playwright.scripts import HOOKS

_PICTURE_HEIGHT = 1200
"""With the window's 1,280 pixels of width, about the most that models take without scaling down."""
_MOST_PNG_BYTES = 700_000
"""Some clients refuse a result over 1 MB, and base64 adds a third. Photographs go as JPEG."""
_JPEG_QUALITY = 75  # The usual default, at which small print stays legible.
_MEASURE = """() => {
    const root = document.documentElement;
    return [innerWidth, Math.max(innerHeight, root.scrollHeight), Math.round(scrollY)];
}"""


def proxy_settings(gateway: Gateway) -> ProxySettings:
    """Send everything to the gateway. Without the bypass rule, loopback is reached directly."""
    return {"server": gateway.address, "bypass": "<-loopback>"}


class Tab:
    """A page in a context of its own, with a gateway of its own."""

    def __init__(self, page: Page, session: CDPSession, frame: str, gateway: Gateway) -> None:
        self._gateway = gateway
        self._page = page
        self._session = session
        self._frame = frame
        self._navigation: Navigation | None = None
        self.loaded: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @classmethod
    async def open(cls, browser: Browser, gateway: Gateway, agent: str) -> Self:
        context = await browser.new_context(
            proxy=proxy_settings(gateway), user_agent=agent, accept_downloads=False
        )
        context.set_default_timeout(0)
        await context.add_init_script(HOOKS)
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        await session.send("Network.enable", {"maxTotalBufferSize": 0})
        return cls(page, session, frame, gateway)

    async def render(self, visit: Visit) -> Rendered | None:
        """Load and read the page, and take its picture if one is wanted."""
        await visit.proxy(self._gateway)
        rendered = await self._load(visit)
        if not (rendered and rendered.html) or visit.screenshot_from is None:
            return rendered
        try:
            return replace(rendered, screenshot=await _capture(self._page, visit.screenshot_from))
        except (Error, TypeError, ValueError) as error:  # A page's scripts can redefine its size.
            raise FetchError("the rendered page could not be captured") from error

    def abandon(self) -> None:
        """Fail the visit, since the browser has gone."""
        self._gateway.close()
        if self._navigation:
            self._navigation.fail(BrowserLostError())

    async def aclose(self) -> None:
        self._gateway.close()
        await self._page.context.close()

    async def _load(self, visit: Visit) -> Rendered | None:
        """Read the page, unless the navigation comes to a verdict first."""
        navigation = self._navigation = Navigation(visit, self._page, self._session, self._frame)
        reader = Reading(visit, self._page, self._session, navigation, self.loaded)
        reading = asyncio.create_task(reader.read())
        reading.add_done_callback(lambda task: task.cancelled() or task.exception())
        try:
            await asyncio.wait((navigation.verdict, reading), return_when=asyncio.FIRST_COMPLETED)
            return navigation.verdict.result() if navigation.verdict.done() else reading.result()
        except WebSearchError:
            raise
        except Exception as error:  # A driver that died raises a bare Exception.
            raise navigation.explain(str(error)) from error
        finally:
            reading.cancel()
            navigation.verdict.cancel()


async def _capture(page: Page, top: int) -> Screenshot:
    """Take a picture from `top`, or else from where the URL's fragment has scrolled to."""
    width, height, scrolled = map(int, await page.evaluate(_MEASURE))
    top = max(0, min(top or scrolled, height - 1))
    bottom = min(height, top + _PICTURE_HEIGHT)
    width = min(width, 2 * _PICTURE_HEIGHT)
    clip: FloatRect = {"x": 0, "y": top, "width": width, "height": bottom - top}
    image = Image(data=await page.screenshot(clip=clip, full_page=True), media_type="image/png")
    if len(image.data) > _MOST_PNG_BYTES:
        data = await page.screenshot(clip=clip, full_page=True, type="jpeg", quality=_JPEG_QUALITY)
        image = Image(data=data, media_type="image/jpeg")
    return Screenshot(
        image=image, title=await page.title(), top=top, bottom=bottom, page_height=height
    )
