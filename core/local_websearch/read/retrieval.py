"""Gets a page by the cheapest route: a fast path, plain HTTP, or the browser."""

import asyncio
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from local_websearch.api.context import Browser, Http
from local_websearch.api.documents import Document, Source
from local_websearch.api.errors import (
    FetchError,
    GuardError,
    LimitError,
    NotReadyError,
    StatusError,
    UnreadableError,
    WebSearchError,
)
from local_websearch.api.http import Request, Response
from local_websearch.api.plugins import Fetcher
from local_websearch.api.text import HTML_TYPES
from local_websearch.config.limits import REDIRECTS
from local_websearch.flow.deadline import Deadline
from local_websearch.net.robots import Robots
from local_websearch.read.extraction import (
    LARGE_BYTES,
    Extracted,
    Extraction,
    ScriptShellError,
    finish,
    is_blank,
    is_wall,
)
from local_websearch.read.inspection import meta_refresh
from local_websearch.read.lifetimes import lifetime
from local_websearch.read.media import sniff
from local_websearch.store.pages import Page
from local_websearch.supervision import Chain

_FAST_PATH_SECONDS = 15
_HTTP_SECONDS = 25
_BROWSER_SECONDS = 30
_ACCEPT_HTML = "text/html,application/xhtml+xml,*/*;q=0.8"
_ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.9,*/*;q=0.8"


@dataclass(frozen=True, kw_only=True)
class Errand:
    url: str
    mode: str = "auto"
    deadline: Deadline
    known: Page | None = None
    """A stored copy, which the site may confirm instead of sending the page again."""
    browser_tried: bool = False


class Download:
    """A reply with the type that its bytes show. Its text is decoded once, by whoever needs it."""

    def __init__(self, response: Response) -> None:
        self.response = response
        self.source = Source(
            url=response.url,
            body=response.body,
            media_type=sniff(response.media_type, response.url, response.body),
            charset=response.charset,
        )


@dataclass(frozen=True, kw_only=True)
class Retrieval:
    http: Http
    browser: Browser
    fetchers: Chain[Fetcher]
    extraction: Extraction
    robots: Robots | None
    force_browser: bool
    clock: Callable[[], float] = time.time

    async def retrieve(self, errand: Errand) -> Page:
        if self.robots and not await self.robots.allows(errand.url):
            raise FetchError("the site's robots.txt disallows it, and RESPECT_ROBOTS_TXT is on")
        if errand.mode == "render" or (self.force_browser and errand.mode != "raw"):
            try:
                return await self._render(errand, errand.url)
            except NotReadyError as error:
                if errand.mode == "render":
                    raise
                return with_note(await self._download(errand), f"Read without a browser: {error}.")
        if errand.mode == "auto" and (fast := await self._fast_path(errand)):
            return fast
        return await self._download(errand)

    async def read_reply(self, errand: Errand, download: Download, via: str = "http") -> Page:
        """Extract a reply that is already here, going to the browser if it is a script shell."""
        response, source = download.response, download.source
        if response.status == 304 and (known := errand.known):
            now = self.clock()
            expires_at = now + known.expires_at - known.fetched_at
            return replace(known, mode=errand.mode, fetched_at=now, expires_at=expires_at)
        await _check_status(response, source)
        try:
            extracted = await self.extraction.run(source, errand.mode, rendered=via == "browser")
        except ScriptShellError as shell:
            if errand.browser_tried:
                raise UnreadableError(f"{shell}, but it is not served as HTML") from shell
            try:
                return await self._render(errand, response.url)
            except NotReadyError as error:
                raise UnreadableError(f"{shell}, and {error}") from error
        page = self._page(errand, extracted, response.url, via, source.media_type)
        if via != "http":
            return page
        headers = response.headers
        return replace(page, etag=headers.get("etag"), last_modified=headers.get("last-modified"))

    async def send(self, errand: Errand, accept: str = _ACCEPT_HTML) -> Download:
        response = await self._get(
            errand, errand.url, {"Accept": accept, **_conditions(errand.known)}
        )
        return await self._follow_refreshes(errand, response, accept)

    async def _get(self, errand: Errand, url: str, headers: dict[str, str]) -> Response:
        seconds = errand.deadline.allow(_HTTP_SECONDS)
        return await self.http.send(Request(url=url, headers=headers, timeout=seconds))

    async def _follow_refreshes(self, errand: Errand, response: Response, accept: str) -> Download:
        """A `<meta>` refresh counts as a redirect."""
        for hops in itertools.count():
            source = (download := Download(response)).source
            is_page = response.status == 200 and source.media_type in HTML_TYPES
            if not is_page or errand.mode == "raw" or not (target := await _refresh(source)):
                break
            if hops == REDIRECTS:
                raise LimitError(f"more than {REDIRECTS} redirects")
            response = await self._get(errand, target, {"Accept": accept})
        return download

    async def _download(self, errand: Errand) -> Page:
        # Markdown's own links and ids differ, so the modes that ask for the page get HTML.
        accept = _ACCEPT_MARKDOWN if errand.mode == "auto" else _ACCEPT_HTML
        return await self.read_reply(errand, await self.send(errand, accept))

    async def _render(self, errand: Errand, url: str) -> Page:
        request = Request(url=url, timeout=errand.deadline.allow(_BROWSER_SECONDS))
        response = await self.browser.render(request, ready=_has_content)
        # The browser hands anything but a page, such as a PDF, back to plain HTTP.
        via = "browser" if response.media_type in HTML_TYPES else "http"
        return await self.read_reply(replace(errand, browser_tried=True), Download(response), via)

    async def _fast_path(self, errand: Errand) -> Page | None:
        for fetcher in self.fetchers:
            found = await self._consult(fetcher, errand)
            if isinstance(found, Document) and found.content.strip():
                return self._page(errand, Extracted(found, None), errand.url, fetcher.name, "")
            if not isinstance(found, Response):
                continue
            # The page itself, if the fetcher had to download it, stands for plain HTTP.
            if found.request and found.request.url == errand.url:
                download = await self._follow_refreshes(errand, found, _ACCEPT_HTML)
                return await self.read_reply(errand, download)
            try:
                return await self.read_reply(errand, Download(found), fetcher.name)
            except (StatusError, UnreadableError):
                if found.url == errand.url:  # It is the very file, from a better source.
                    raise
        return None

    async def _consult(self, fetcher: Fetcher, errand: Errand) -> Document | Response | None:
        try:
            async with asyncio.timeout(errand.deadline.allow(_FAST_PATH_SECONDS, share=0.5)):
                with self.fetchers.watch(fetcher):
                    found = await fetcher.fetch(errand.url)
                    if found is None or isinstance(found, Response):
                        return found
                    return await asyncio.to_thread(finish, found)
        except (GuardError, LimitError):
            raise
        except (WebSearchError, TimeoutError):
            return None

    def _page(
        self, errand: Errand, extracted: Extracted, final_url: str, via: str, media_type: str
    ) -> Page:
        now = self.clock()
        return Page(
            url=errand.url,
            mode=errand.mode,
            final_url=final_url,
            document=extracted.document,
            via=via,
            extractor=extracted.extractor,
            fetched_at=now,
            expires_at=now + lifetime(final_url, extracted.document.title, media_type),
        )


def with_note(page: Page, note: str) -> Page:
    return replace(page, document=replace(page.document, notes=(*page.document.notes, note)))


def _has_content(response: Response) -> bool:
    return response.status >= 300 or not is_blank(Download(response).source)


async def _refresh(source: Source) -> str | None:
    """A thread costs more than a usual page does, but a large one would hold up the loop."""
    if len(source.body) < LARGE_BYTES:
        return meta_refresh(source)
    return await asyncio.to_thread(meta_refresh, source)


def _conditions(known: Page | None) -> dict[str, str]:
    if known is None:
        return {}
    validators = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
    return {name: value for name, value in validators.items() if value}


async def _check_status(response: Response, source: Source) -> None:
    try:
        response.raise_for_status()
    except StatusError as error:
        if await asyncio.to_thread(is_wall, source):
            error.args = (f"{error}: a bot challenge (CAPTCHA), not the page",)
        raise
