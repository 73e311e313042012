"""`view=sitemap`: a site's pages under a path, as a crawl would find them, without reading them."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from local_websearch.api.context import Http, Workers
from local_websearch.api.documents import Document, Link
from local_websearch.api.errors import FetchError, UnreadableError, WebSearchError
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.rate_limit import Permit
from local_websearch.net.address import Address
from local_websearch.net.locations import Frontier, page_identity
from local_websearch.net.logins import WithPassword
from local_websearch.net.robots import Robots
from local_websearch.read.discovery import Discovery
from local_websearch.read.finishing import pack_links
from local_websearch.read.lifetimes import SHORTEST
from local_websearch.read.lines import one_line
from local_websearch.read.loader import Loaded, Loader
from local_websearch.read.views.links import LINK_CHARACTERS, links_of
from local_websearch.store.pages import Page

_MODE = "sitemap"
"""The list is stored like a page, so that paging and narrowing it cost no request."""
_FRESH_SECONDS = 3600
"""As for a front page, which changes when the list does."""
_SECONDS = 20
"""With a slow start page, that still leaves time for the reply."""
_PAUSE_SECONDS = 0.1
"""A handful of requests needs less than a crawl's delay, unless the site asks for more."""


@dataclass(frozen=True, kw_only=True)
class Sitemaps:
    loader: Loader
    http: Http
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
                return self.loader.stored(page)
        if not online:
            stored = await self.loader.load(address, permit, deadline)
            note = "With no network, these are only the links of the stored page."
            page = await self._page(address, stored.page, [], note, complete=False)
            return replace(stored, page=page)

        await permit.acquire()
        start, failure = await self._start_page(address, permit, deadline)
        frontier = Frontier(start.final_url if start else address.url)
        discovery = await self._discover(address, frontier, deadline)
        if failure and not discovery.pages:
            raise failure
        note = "" if discovery.complete else "Not all of the site's lists could be read."
        if not discovery.pages:
            note = f"{note or 'No sitemap lists pages here.'} These are the page's own links."
        page = await self._page(
            address, start, discovery.pages, note, complete=discovery.complete, obeying=True
        )
        with suppress(WebSearchError):  # A store that is locked must not cost us the list.
            await self.loader.pages.put(page)
        return Loaded(page, cached=False)

    async def _start_page(
        self, address: Address, permit: Permit, deadline: Deadline
    ) -> tuple[Page | None, WebSearchError | None]:
        """A folder may have no page of its own, and still have pages under it."""
        try:
            if not await self.robots.allows(address.url):
                return None, FetchError("the site's robots.txt disallows it")
            time_left = Deadline(deadline.allow(_SECONDS, share=0.4))
            loaded = await self.loader.load(address, permit, time_left)
        except (FetchError, UnreadableError) as error:
            return None, error
        return loaded.page, None

    async def _discover(
        self, address: Address, frontier: Frontier, deadline: Deadline
    ) -> Discovery:
        pause = Deadline(0)

        async def wait_turn(url: str) -> None:
            nonlocal pause
            if not await self.robots.allows(url):
                raise FetchError("robots.txt disallows it")
            await asyncio.sleep(pause.remaining)
            pause = Deadline(max(_PAUSE_SECONDS, await self.robots.crawl_delay(url) or 0))

        discovery = Discovery(
            http=WithPassword(self.http, address),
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
        now, title = self.clock(), start.document.title if start else ""
        return Page(
            url=address.key,
            mode=_MODE,
            final_url=url,
            document=Document(
                content="",
                title=title or address.host,
                complete=complete,
                notes=(note,) if note else (),
            ),
            links=pack_links(links),
            via="http",
            fetched_at=now,
            expires_at=now + (_FRESH_SECONDS if complete else SHORTEST),
            userinfo=address.userinfo,
        )


def _under(url: str, start: Page | None, listed: list[Link]) -> list[Link]:
    """Each page under the path once, with a title if any list gave one."""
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
