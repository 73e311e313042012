"""A page, or a site that is crawled: `library add --crawl https://docs.example.org/guide/`."""

import asyncio
import hashlib
import re
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from urllib.parse import urljoin

from local_websearch import (
    DEFAULT_MAX_PAGES,
    DisallowedError,
    Frontier,
    HeldPage,
    LibraryJob,
    LibrarySource,
    Link,
    NewSource,
    SourceItem,
    SourceKind,
    SourcePage,
    Step,
    Summary,
    WebPage,
    WebSearchError,
    hookimpl,
    local_path,
    page_key,
    web_url,
)
from local_websearch_plugins.sources.exclusions import is_excluded_url
from local_websearch_plugins.sources.replacement import Change, Replacements, compare
from local_websearch_plugins.sources.wording import counted

_RESUMED_WITHIN = 86400  # An older unfinished crawl starts afresh, as its pages may have changed.
_SPARE_TRIES = 200  # Failures and copies do not count as pages, but must end a crawl too.
_MOST_IN_DOUBT = 50  # Enough to see one text at many addresses, and little to hold in memory.
# Without a scheme it takes a host name and a path to tell a URL from a mistyped file.
_BARE_URL = re.compile(r"([\w-]+\.)+[a-z]{2,}(:\d+)?/|\d+(\.\d+){3}(:\d+)?/", re.IGNORECASE)


class Site(SourceKind):
    name = "site"
    takes = "an http(s) URL"
    is_local = False

    async def locate(self, given: str, job: LibraryJob) -> list[NewSource] | None:
        if not given.lower().startswith(("http://", "https://")) and (
            not _BARE_URL.match(given) or (not job.by_tool and local_path(given).exists())
        ):
            return None
        url = web_url(given)
        known = [each.location for each in await job.sources() if each.kind == self.name]
        alike = (each for each in known if url not in known and page_key(each) == page_key(url))
        return [NewSource(location=next(alike, url))]

    async def read(self, source: LibrarySource, job: LibraryJob) -> AsyncIterator[SourceItem]:
        async for item in _Crawl(source, job, await job.held(source)).items():
            yield item


@dataclass(frozen=True)
class _Doubt:
    """A page that has changed so much that it is judged only after others have been seen."""

    url: str
    change: Change


class _Crawl:
    """One pass over one source."""

    def __init__(self, source: LibrarySource, job: LibraryJob, held: dict[str, HeldPage]) -> None:
        self._source = source
        self._job = job
        self._held = held
        self._site = job.site(crawl=source.crawl)
        self._max_pages = source.max_pages or DEFAULT_MAX_PAGES
        self._frontier = Frontier(source.location)
        self._first_links: list[str] = []
        self._copies: set[tuple[str, str]] = set()
        self._replacements = Replacements()
        self._doubts: list[_Doubt] = []
        self._read = self._missed = 0
        self._reasons_kept = Counter[str]()

    async def items(self) -> AsyncIterator[SourceItem]:
        start = self._source.location
        async for item in self._pages():
            self._count(item)
            yield item
        if self._source.crawl and (left := len(self._frontier.waiting)):
            cause = f"{left} more pages are known, but --max-pages is {self._max_pages}"
            yield Step(start, "note", cause)
        if self._reasons_kept:
            yield Step(start, "note", _describe_kept(self._reasons_kept))
        if not self._read:
            yield Summary(is_checked=False)
            return
        # A page that has left the site stays: having it is what the library is for.
        for url in self._held:
            if url != page_key(start) and self._is_excluded(url):
                yield Step(url, "removed")
        yield Summary(symbols=await self._symbols() or None)

    async def _pages(self) -> AsyncIterator[SourcePage | Step]:
        start, crawls = self._source.location, self._source.crawl
        if item := await self._visit(start):
            yield item
        if crawls and not await self._queue_listed():
            note = "not all of the site's lists could be read, so pages may be missing"
            yield Step(start, "note", note)
        while crawls and self._frontier.waiting and not self._is_full():
            known = self._pages_met + len(self._frontier.waiting)
            self._job.progress("pages", self._pages_met, min(known, self._max_pages))
            if item := await self._visit(self._frontier.waiting.popleft()):
                yield item
            if len(self._doubts) > _MOST_IN_DOUBT:
                yield self._settle(self._doubts.pop(0))
        while self._doubts:
            yield self._settle(self._doubts.pop(0))

    async def _visit(self, url: str) -> SourcePage | Step | None:
        """Read one page. None if it is in doubt, and `_settle` will say what became of it."""
        held, is_start = self._held.get(page_key(url)), url == self._source.location
        # Another source may hold the page, and it is the same copy that would be replaced.
        known = await self._job.kept(url)
        if held and known and known.complete and self._was_read_before_interruption(held):
            self._follow(url, known, held)
            return Step(url, "unchanged")
        try:
            # Only a whole copy is worth confirming, and in a crawl only one with links on record.
            worth = held and known and known.complete and (held.links or not self._source.crawl)
            page = await self._site.page(url, known=known if worth else None)
            if not is_start and not self._frontier.covers(page.final_url):
                raise DisallowedError("it redirects out of the site's path")
        except WebSearchError as error:
            if held and known:
                self._follow(url, known, held)
                return Step(url, "kept", str(error))
            is_skipped = isinstance(error, DisallowedError) and not is_start
            return Step(url, "skipped" if is_skipped else "failed", str(error))
        if known and not self._job.force:
            self._replacements.note(change := await asyncio.to_thread(compare, known, page))
            if not change.is_evidently_the_page:
                self._follow(url, known, held)
                if not change.redirects_away:  # A page that was rewritten may lead to new ones.
                    self._follow(url, page)
                self._doubts.append(_Doubt(url, change))
                return None
        elif self._replacements.is_notice(page):
            return Step(url, "skipped", "the site gives this text in place of its pages")
        is_confirmed = known and page.document is known.document
        return self._to_store(url, page, self._follow(url, page, held if is_confirmed else None))

    def _settle(self, doubt: _Doubt) -> SourcePage | Step:
        if objection := self._replacements.objection(doubt.change):
            return Step(doubt.url, "kept", objection)
        page = doubt.change.new
        return self._to_store(doubt.url, page, self._frontier.within(page.final_url, page.links))

    def _to_store(self, url: str, page: WebPage, links: list[str]) -> SourcePage | Step:
        fingerprint = hashlib.sha256(page.document.content.encode()).hexdigest()
        copy = page.final_url.partition("?")[0], fingerprint
        if copy in self._copies and page.url not in self._held:
            return Step(url, "skipped")  # Reached again by a redirect, or with a needless query.
        self._copies.add(copy)
        links = links if self._source.crawl else []
        return SourcePage(url=url, content=page, fingerprint=fingerprint, links=links)

    def _follow(self, url: str, page: WebPage, held: HeldPage | None = None) -> list[str]:
        """Queue the pages that this one leads to, and return their addresses."""
        if url == self._source.location and not self._frontier.waiting:
            self._frontier = Frontier(page.final_url)
            self._first_links = list(page.links)
        links = self._frontier.within(page.final_url, (held and held.links) or page.links)
        self._frontier.extend(link for link in links if not self._is_excluded(link))
        return links

    async def _queue_listed(self) -> bool:
        """Queue the pages that the site lists. False if a list could not be read."""
        urls, is_whole = await self._site.listed(self._frontier.root)
        self._frontier.extend(url for url in urls if not self._is_excluded(url))
        return is_whole

    async def _symbols(self) -> list[Link]:
        if not self._source.crawl:
            return []
        root = self._frontier.root
        links = [link for link in self._first_links if link.startswith(urljoin(root, "/"))]
        return await self._job.symbols(root, links, self._site.file)

    def _count(self, item: SourcePage | Step) -> None:
        if isinstance(item, SourcePage) or item.result == "unchanged":
            self._read += 1
        elif item.result == "kept":
            self._reasons_kept[item.cause] += 1
        elif item.result != "note":
            self._missed += 1

    @property
    def _pages_met(self) -> int:
        return self._read + self._reasons_kept.total() + len(self._doubts)

    def _is_full(self) -> bool:
        return self._pages_met >= self._max_pages or self._missed >= self._max_pages + _SPARE_TRIES

    def _is_excluded(self, url: str) -> bool:
        return is_excluded_url(url, self._frontier.root, self._source.excluded)

    def _was_read_before_interruption(self, held: HeldPage) -> bool:
        began = max(self._source.completed_at or 0, time.time() - _RESUMED_WITHIN)
        return held.checked_at > began and not self._job.force


def _describe_kept(reasons: Counter[str]) -> str:
    (reason, count), total = reasons.most_common(1)[0], reasons.total()
    why = reason if count == total else f"for {count} of them, {reason}"
    return (
        f"{counted(total, 'page')} kept as before ({why}); "
        "`library refresh --force` takes what the site gives now"
    )


@hookimpl
def register_sources() -> list[type[SourceKind]]:
    return [Site]
