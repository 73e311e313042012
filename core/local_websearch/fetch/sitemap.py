"""Lists a site's pages from its `llms.txt` and sitemaps, for `view=sitemap` and for crawls."""

import asyncio
import html
import re
import time
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import urljoin

from local_websearch.api.context import Http, Workers
from local_websearch.api.documents import Document, Link
from local_websearch.api.errors import FetchError, StatusError, UnreadableError, WebSearchError
from local_websearch.api.http import Request, Response
from local_websearch.config.limits import DOCUMENT_BYTES, LEAST_FRESH_SECONDS
from local_websearch.fetch.in_worker import Parsed, pack_links
from local_websearch.fetch.loader import Loader
from local_websearch.fetch.model import Loaded
from local_websearch.fetch.parser import new_page
from local_websearch.fetch.views import LINK_CHARACTERS, links_of, markdown_links
from local_websearch.net.locations import Frontier, page_identity
from local_websearch.net.robots import Robots
from local_websearch.net.urls import Address
from local_websearch.store.pages import Page
from local_websearch.text import one_line
from local_websearch.timing import Deadline, Permit

_MOST_SITEMAPS = 20
"""Large sites list thousands, nearly all for other paths."""
_MOST_PAGES = 50_000
"""What one sitemap may hold, by its specification."""
_LOCATION = re.compile(r"<(?:\w+:)?loc>\s*+(?:<!\[CDATA\[)?([^<\]\s]++)")

_MODE = "sitemap"
"""The list is stored like a page, so that paging and narrowing it cost no request."""
_FRESH_SECONDS = 3600
"""As for a front page, which changes when the list does."""
_SECONDS = 20
"""With a slow start page, that still leaves time for the reply."""
_PAUSE_SECONDS = 0.1
"""A handful of requests needs less than a crawl's delay, unless the site asks for more."""


@dataclass(kw_only=True)
class Discovery:
    """One look at one site. What it has found so far is there even if it is cut short."""

    http: Http
    robots: Robots
    workers: Workers
    root: str
    """The pages under this URL are wanted."""
    wait_turn: Callable[[str], Awaitable[None]]
    """Before each request. It raises if the URL may not be read."""

    def __post_init__(self) -> None:
        self.pages: list[Link] = []
        self.complete = False
        """Every list that the site has was read to its end."""
        self._missed = False

    async def run(self) -> None:
        folders = list(dict.fromkeys((self.root, urljoin(self.root, "/"))))
        for folder in folders:
            await self._read(f"{folder}llms.txt")
        sitemaps = [f"{folder}sitemap.xml" for folder in folders]
        with suppress(WebSearchError):
            sitemaps = list(dict.fromkeys([*await self.robots.sitemaps(self.root), *sitemaps]))
        read = 0
        while read < min(len(sitemaps), _MOST_SITEMAPS) and len(self.pages) < _MOST_PAGES:
            listed = await self._read(sitemaps[read])
            read += 1
            # Those of our own path first, since only so many are read.
            waiting = dict.fromkeys(
                each for each in sitemaps[read:] + listed if each not in sitemaps[:read]
            )
            sitemaps[read:] = sorted(waiting, key=lambda url: not url.startswith(self.root))
        self.complete = read == len(sitemaps) and not self._missed

    async def _read(self, url: str) -> list[str]:
        """Take a list's pages, and return the further sitemaps that it names."""
        try:
            await self.wait_turn(url)
        except WebSearchError:
            return []
        try:
            response = await self.http.send(Request(url=url))
            response.raise_for_status()
            pages, sitemaps = await self.workers.run(
                _listed, replace(response, request=None), self.root
            )
        except WebSearchError as error:
            self._missed |= not (isinstance(error, StatusError) and error.status in (403, 404, 410))
            return []
        self._missed |= len(self.pages) + len(pages) > _MOST_PAGES
        self.pages += pages[: _MOST_PAGES - len(self.pages)]
        return sitemaps


def _listed(response: Response, root: str) -> tuple[list[Link], list[str]]:
    if response.body.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            body = zlib.decompressobj(wbits=31).decompress(response.body, DOCUMENT_BYTES)
            response = replace(response, body=body)
    locations = [html.unescape(each) for each in _LOCATION.findall(response.text)]
    if "sitemapindex" in response.text[:2000]:
        return [], locations
    links = [Link(text="", url=each) for each in locations] or markdown_links(response.text)
    frontier = Frontier(root)
    return [
        replace(link, url=url)
        for link in links
        for url in frontier.within(response.url, [link.url])
    ], []


@dataclass(frozen=True, kw_only=True)
class Sitemaps:
    """`view=sitemap`: the pages under a path, as a crawl would find them, without reading them."""

    loader: Loader
    robots: Robots
    workers: Workers
    clock: Callable[[], float] = time.time

    async def load(
        self,
        address: Address,
        permit: Permit,
        deadline: Deadline,
        *,
        refresh: bool,
        continuing: bool,
    ) -> Loaded:
        online = self.loader.online and address.is_web
        if online:
            self.loader.check_url(address.url)
        for page in await self.loader.copies(address, _MODE) if address.is_web else ():
            if not online or (not refresh and (continuing or page.expires_at > self.clock())):
                return self.loader.unchecked(page)
        if not online:
            stored = await self.loader.load(address, permit, deadline)
            note = "With no network, these are only the links of the stored page."
            page = await self._page(address, stored.page, [], note, complete=False)
            return replace(stored, page=page)

        await permit.acquire()
        web = self.loader.web.signed_in(address)
        start, failure = await self._start_page(address, permit, deadline)
        frontier = Frontier(start.final_url if start else address.url)
        discovery = await self._discover(web.crawler, frontier, deadline)
        if failure and not discovery.pages:
            raise failure
        note = "" if discovery.complete else "Not all of the site's lists could be read."
        if not discovery.pages:
            note = f"{note or 'No sitemap lists pages here.'} These are the page's own links."
        page = await self._page(
            address, start, discovery.pages, note, complete=discovery.complete, obeying=True
        )
        page = web.private(page)
        with suppress(WebSearchError):  # A store that is locked must not cost us the list.
            await self.loader.pages.put(page)
        return Loaded(page, cached=False)

    async def _start_page(
        self, address: Address, permit: Permit, deadline: Deadline
    ) -> tuple[Page | None, WebSearchError | None]:
        """Load the page at the address, or return why not. A folder may have none of its own."""
        try:
            if not await self.robots.allows(address.url):
                return None, FetchError("the site's robots.txt disallows it")
            time_left = Deadline(deadline.allow(_SECONDS, share=0.4))
            loaded = await self.loader.load(address, permit, time_left)
        except (FetchError, UnreadableError) as error:
            return None, error
        return loaded.page, None

    async def _discover(self, http: Http, frontier: Frontier, deadline: Deadline) -> Discovery:
        pause = Deadline(0)

        async def wait_turn(url: str) -> None:
            nonlocal pause
            if not await self.robots.allows(url):
                raise FetchError("robots.txt disallows it")
            await asyncio.sleep(pause.remaining)
            pause = Deadline(max(_PAUSE_SECONDS, await self.robots.crawl_delay(url) or 0))

        discovery = Discovery(
            http=http,
            robots=self.robots,
            workers=self.workers,
            root=frontier.root,
            wait_turn=wait_turn,
        )
        with suppress(TimeoutError):
            async with asyncio.timeout(deadline.allow(_SECONDS, share=0.6)):
                await discovery.run()
        return discovery

    async def _page(
        self,
        address: Address,
        start: Page | None,
        listed: list[Link],
        note: str,
        *,
        complete: bool,
        obeying: bool = False,
    ) -> Page:
        url = start.final_url if start else address.url
        links = await self.workers.run(_under, url, start, listed)
        if obeying and links:
            allows = await self.robots.checker(url)
            links = await asyncio.to_thread(lambda: [link for link in links if allows(link.url)])
        title = start.document.title if start else ""
        notes = (note,) if note else ()
        document = Document(content="", title=title or address.host, complete=complete, notes=notes)
        parsed = Parsed(document=document, links=pack_links(links))
        life = _FRESH_SECONDS if complete else LEAST_FRESH_SECONDS
        return new_page(address, parsed, url, "http", mode=_MODE, life=life)


def _under(url: str, start: Page | None, listed: list[Link]) -> list[Link]:
    """List each page under the path once, with a title if any list gave one."""
    frontier, found = Frontier(url), dict[str, Link]()
    linked = (
        replace(link, url=page)
        for link in (links_of(start) if start else ())
        for page in frontier.within(url, [link.url])
    )
    for link in (*listed, *linked):
        first = found.get(identity := page_identity(link.url))
        if not (first and first.text):
            text = one_line(link.text, LINK_CHARACTERS)
            found[identity] = Link(text=text, url=(first or link).url)
    found.pop(page_identity(url), None)
    return list(found.values())
