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
from local_websearch.library.progress import Progress, Step, counted
from local_websearch.library.replacement import Change, Replacements, compare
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
_MOST_IN_DOUBT = 50  # Enough to see one text at many addresses, and little to hold in memory.


class _DisallowedError(FetchError):
    pass


@dataclass(frozen=True)
class _Doubt:
    """A page that has changed so much that it is judged only after others have been seen."""

    url: str
    change: Change
    missing: str


@dataclass(kw_only=True)
class Crawl:
    """One pass over one source. With `force`, whatever the site gives replaces what is kept."""

    source: LibrarySource
    store: Store
    web: Web
    robots: Robots
    delay: float
    force: bool
    tool_limit: int | None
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
        self._replacements = Replacements()
        self._doubts: list[_Doubt] = []
        self._tally = Counter[str]()
        self._reasons_kept = Counter[str]()

    async def steps(self) -> AsyncIterator[Step]:
        self._held = await self.store.sources.held_pages(self.source)
        async for step in self._pages():
            self._tally[step.result] += 1
            if step.result == "kept":
                self._reasons_kept[step.cause] += 1
            yield step
        if self.source.crawl and (left := len(self._frontier.waiting)):
            cause = f"{left} more pages are known, but --max-pages is {self._max_pages}"
            yield Step(self.source.location, "skipped", cause)
        if self._reasons_kept:
            yield Step(self.source.location, "note", _describe_kept(self._reasons_kept))
        if not _pages_read(self._tally):
            return
        if self.source.crawl:
            await self._read_symbols()
        # A page that has left the site stays: having it is what the library is for.
        first = Address.parse(self.source.location).key
        gone = [url for url in self._held if url != first and self._is_excluded(url)]
        await self.store.sources.complete(self.source, gone, time.time())
        for url in gone:
            yield Step(url, "removed")

    async def _pages(self) -> AsyncIterator[Step]:
        if step := await self._step(self.source.location):
            yield step
        if self.source.crawl and not await self._seed():
            note = "not all of the site's lists could be read, so pages may be missing"
            yield Step(self.source.location, "note", note)
        while self.source.crawl and self._frontier.waiting and not self._is_full():
            known = self._pages_met + len(self._frontier.waiting)
            self.progress.update("pages", self._pages_met, min(known, self._max_pages))
            if step := await self._step(self._frontier.waiting.popleft()):
                yield step
            if len(self._doubts) > _MOST_IN_DOUBT:
                yield await self._settle(self._doubts.pop(0))
        while self._doubts:
            yield await self._settle(self._doubts.pop(0))

    @property
    def _pages_met(self) -> int:
        return _pages_read(self._tally) + self._tally["kept"] + len(self._doubts)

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

    def _is_full(self) -> bool:
        missed = self._tally["failed"] + self._tally["skipped"]
        return self._pages_met >= self._max_pages or missed >= self._max_pages + _SPARE_TRIES

    async def _step(self, url: str) -> Step | None:
        """Read one page. None if it is in doubt, and `_settle` will say what became of it."""
        held = self._held.get(key := Address.parse(url).key)
        # Another source may hold the page, and it is the same copy that would be replaced.
        known = next((c for c in await self.store.pages.copies(key, "auto") if c.in_library), None)
        if held and known and known.complete and self._read_before_interruption(held):
            self._follow(url, known, list(held.links))
            return Step(url, "unchanged")
        try:
            # Only a whole copy is worth confirming, and in a crawl only one with links on record.
            worth = held and known and known.complete and (held.links or not self.source.crawl)
            new = await self._fetch(url, known if worth else None)
            if url != self.source.location and not self._frontier.covers(new.page.final_url):
                raise _DisallowedError("it redirects out of the site's path")
        except WebSearchError as error:
            if held and known:
                self._follow(url, known, list(held.links))
                return Step(url, "kept", str(error))
            is_skipped = isinstance(error, _DisallowedError) and url != self.source.location
            return Step(url, "skipped" if is_skipped else "failed", str(error))
        page, missing = await read_whole(self.web.parser, new)
        if known and not self.force:
            self._replacements.note(change := await asyncio.to_thread(compare, known, page))
            if not change.is_evidently_the_page:
                self._follow(url, known, list(held.links) if held else self._links(known))
                if not change.redirects_away:  # A page that was rewritten may lead to new ones.
                    self._follow(url, page, self._links(page))
                self._doubts.append(_Doubt(url, change, missing))
                return None
        elif self._replacements.is_notice(page):
            return Step(url, "skipped", "the site gives this text in place of its pages")
        confirmed = held.links if held and known and page.document is known.document else None
        links = self._follow(url, page, list(confirmed or self._links(page)))
        return await self._store(url, page, links, missing)

    async def _settle(self, doubt: _Doubt) -> Step:
        url, old, new = doubt.url, doubt.change.old, doubt.change.new
        if not (objection := self._replacements.objection(doubt.change)):
            links = self._frontier.within(new.final_url, self._links(new))
            return await self._store(url, new, links, doubt.missing)
        if old.url not in self._held:
            await self.store.sources.hold(self.source, old, HeldPage("", (), 0), self.tool_limit)
        return Step(url, "kept", objection)

    async def _store(self, url: str, page: Page, links: list[str], missing: str) -> Step:
        fingerprint = hashlib.sha256(page.document.content.encode()).hexdigest()
        held = self._held.get(page.url)
        if (copy := (page.final_url.partition("?")[0], fingerprint)) in self._copies and not held:
            return Step(url, "skipped")  # Reached again by a redirect, or with a needless query.
        self._copies.add(copy)
        record = HeldPage(fingerprint, links, time.time())
        await self.store.sources.hold(self.source, page, record, self.tool_limit)
        if missing:
            return Step(url, "incomplete", missing)
        if held is None:
            return Step(url, "added")
        return Step(url, "unchanged" if held.fingerprint == fingerprint else "updated")

    def _links(self, page: Page) -> list[str]:
        return [link.url for link in links_of(page)] if self.source.crawl else []

    def _read_before_interruption(self, held: HeldPage) -> bool:
        began = max(self.source.completed_at or 0, time.time() - _RESUMED_WITHIN)
        return held.checked_at > began and not self.force

    def _follow(self, url: str, page: Page, links: list[str]) -> list[str]:
        if url == self.source.location and not self._frontier.waiting:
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

    async def _seed(self) -> bool:
        """Queue the pages that the site lists. False if a list could not be read."""
        discovery = Discovery(
            http=self.web.http,
            robots=self.robots,
            workers=self.web.parser.workers,
            root=self._frontier.root,
            wait_turn=self._wait_turn,
        )
        await discovery.run()
        self._frontier.extend(p.url for p in discovery.pages if not self._is_excluded(p.url))
        return discovery.complete


def _pages_read(tally: Counter[str]) -> int:
    return tally["added"] + tally["updated"] + tally["unchanged"] + tally["incomplete"]


def _describe_kept(reasons: Counter[str]) -> str:
    (reason, count), total = reasons.most_common(1)[0], reasons.total()
    why = reason if count == total else f"for {count} of them, {reason}"
    return (
        f"{counted(total, 'page')} kept as before ({why}); "
        "`library refresh --force` takes what the site gives now"
    )
