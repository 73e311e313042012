"""Reads a page, or politely crawls a documentation site, into the library."""

import asyncio
import hashlib
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from urllib.parse import urljoin

from local_websearch.api.documents import Source
from local_websearch.api.errors import FetchError, StatusError, WebSearchError
from local_websearch.api.http import Request
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.flow.deadline import Deadline
from local_websearch.library.exclusions import is_excluded_url
from local_websearch.library.progress import Progress, Step
from local_websearch.library.symbols import read_symbols
from local_websearch.library.whole import read_whole
from local_websearch.net.address import Address
from local_websearch.net.robots import Robots
from local_websearch.read.discovery import Discovery
from local_websearch.read.frontier import Frontier
from local_websearch.read.request import NewPage, PageRequest, source_of
from local_websearch.read.views.links import links_of
from local_websearch.read.web import Web
from local_websearch.store.pages import Page
from local_websearch.store.sources import HeldPage, LibrarySource
from local_websearch.store.store import Store

# A typical project's manual, in under two minutes and at a pace that a small site can bear.
DEFAULT_DELAY = 0.5
DEFAULT_MAX_PAGES = 200
_RESUMED_WITHIN = 86400  # An older unfinished crawl starts afresh, as its pages may have changed.
_SPARE_TRIES = 200  # Failures and copies do not count as pages, but must end a crawl too.
_LONGEST_PAUSE = 120  # Someone is waiting at a terminal.


class _DisallowedError(FetchError):
    pass


@dataclass(kw_only=True)
class Crawl:
    """One pass over one source."""

    source: LibrarySource
    store: Store
    web: Web
    robots: Robots
    delay: float
    progress: Progress

    def __post_init__(self) -> None:
        if self.source.crawl:
            self.web = self.web.as_crawler()
        self._held: dict[str, HeldPage] = {}
        self._pause = Deadline(0)
        self._max_pages = self.source.max_pages or DEFAULT_MAX_PAGES
        self._copies: set[tuple[str, str]] = set()
        self._frontier = Frontier(self.source.location)
        self._first_links: list[str] = []

    async def steps(self) -> AsyncIterator[Step]:
        self._held = await self.store.sources.held_pages(self.source)
        yield (step := await self._step(self.source.location))
        tally = Counter[str]([step.result])
        if self.source.crawl:
            await self._seed()
            while self._frontier.waiting and not self._full(tally):
                known = _pages_read(tally) + len(self._frontier.waiting)
                self.progress.update("pages", _pages_read(tally), min(known, self._max_pages))
                yield (step := await self._step(self._frontier.waiting.popleft()))
                tally[step.result] += 1
            if left := len(self._frontier.waiting):
                cause = f"{left} more pages are known, but --max-pages is {self._max_pages}"
                yield Step(self.source.location, "skipped", cause)
        if not _pages_read(tally):
            return
        if self.source.crawl:
            await self._read_symbols()
        # A page that has left the site stays: having it is what the library is for.
        first = Address.parse(self.source.location).key
        gone = [url for url in self._held if url != first and self._is_excluded(url)]
        await self.store.sources.complete(self.source, gone, time.time())
        for url in gone:
            yield Step(url, "removed")

    def _is_excluded(self, url: str) -> bool:
        return is_excluded_url(url, self._frontier.root, self.source.excluded)

    async def _read_symbols(self) -> None:
        async def load(url: str) -> Source:
            await self._wait_turn(url)
            response = await self.web.http.send(Request(url=url, timeout=CALL_SECONDS))
            response.raise_for_status()
            return source_of(response)

        root = self._frontier.root
        links = [link for link in self._first_links if link.startswith(urljoin(root, "/"))]
        if symbols := await read_symbols(self.web.parser, root, links, load):
            await self.store.symbols.replace(self.source.id, symbols)

    def _full(self, tally: Counter[str]) -> bool:
        missed = tally.total() - _pages_read(tally)
        return _pages_read(tally) >= self._max_pages or missed >= self._max_pages + _SPARE_TRIES

    async def _step(self, url: str) -> Step:
        held = self._held.get(key := Address.parse(url).key)
        copies = await self.store.pages.copies(key, "auto") if held else []
        known = next((copy for copy in copies if copy.in_library), None)
        if held and known and known.complete and self._read_before_interruption(held):
            self._follow(url, known, list(held.links))
            return Step(url, "unchanged")
        try:
            # Only a whole copy is worth confirming, and in a crawl only one with links on record.
            worth = held and known and known.complete and (held.links or not self.source.crawl)
            new = await self._fetch(url, known if worth else None)
        except _DisallowedError as error:
            return Step(url, "failed" if url == self.source.location else "skipped", str(error))
        except WebSearchError as error:
            if held and known:
                self._follow(url, known, list(held.links))
            return Step(url, "failed", str(error))
        if url != self.source.location and not self._frontier.covers(new.page.final_url):
            return Step(url, "skipped", "it redirects out of the site's path")
        page, missing = await read_whole(self.web.parser, new)
        confirmed = held.links if held and known and page.document is known.document else None
        links = self._follow(
            url,
            page,
            list(confirmed or (link.url for link in links_of(page))) if self.source.crawl else [],
        )
        fingerprint = hashlib.sha256(page.document.content.encode()).hexdigest()
        if (copy := (page.final_url.partition("?")[0], fingerprint)) in self._copies:
            return Step(url, "skipped")  # Reached again by a redirect, or with a needless query.
        self._copies.add(copy)
        await self.store.sources.hold(self.source, page, HeldPage(fingerprint, links, time.time()))
        if missing:
            return Step(url, "incomplete", missing)
        if held is None:
            return Step(url, "added")
        return Step(url, "unchanged" if held.fingerprint == fingerprint else "updated")

    def _read_before_interruption(self, held: HeldPage) -> bool:
        began = max(self.source.completed_at or 0, time.time() - _RESUMED_WITHIN)
        return held.checked_at > began

    def _follow(self, url: str, page: Page, links: list[str]) -> list[str]:
        if url == self.source.location:
            self._frontier = Frontier(page.final_url)
            self._first_links = [link.url for link in links_of(page)]
        links = self._frontier.within(page.final_url, links)
        self._frontier.extend(link for link in links if not self._is_excluded(link))
        return links

    async def _fetch(self, url: str, known: Page | None) -> NewPage:
        request = PageRequest(
            address=Address.parse(url), deadline=Deadline(CALL_SECONDS), known=known
        )
        if not self.source.crawl:
            return await self.web.get(request)
        await self._wait_turn(url)
        try:
            return await self.web.download(request)
        except StatusError as error:
            if error.status in (429, 503):
                self._pause = Deadline(min(error.retry_after or 10 * self.delay, _LONGEST_PAUSE))
            raise

    async def _wait_turn(self, url: str) -> None:
        if not await self.robots.allows(url):
            raise _DisallowedError("robots.txt disallows it")
        await asyncio.sleep(self._pause.remaining)
        self._pause = Deadline(max(self.delay, await self.robots.crawl_delay(url) or 0))

    async def _seed(self) -> None:
        discovery = Discovery(
            http=self.web.http,
            robots=self.robots,
            workers=self.web.parser.workers,
            root=self._frontier.root,
            wait_turn=self._wait_turn,
        )
        await discovery.run()
        self._frontier.extend(p.url for p in discovery.pages if not self._is_excluded(p.url))


def _pages_read(tally: Counter[str]) -> int:
    return tally["added"] + tally["updated"] + tally["unchanged"] + tally["incomplete"]
