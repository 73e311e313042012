"""One pass over a page or a site: what is asked for, what is kept, and when it stops."""

import asyncio
import hashlib
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urljoin

from local_websearch import (
    DEFAULT_MAX_PAGES,
    TOOL_MAX_PAGES,
    DisallowedError,
    Frontier,
    HeldPage,
    LibraryJob,
    LibrarySource,
    Link,
    SourceItem,
    SourcePage,
    StalledError,
    StatusError,
    Step,
    Summary,
    UnreachableError,
    UnreadableError,
    WebPage,
    WebSearchError,
    Workers,
    page_key,
)
from local_websearch_plugins.sources.exclusions import is_excluded_url
from local_websearch_plugins.sources.reach import parent_of, read_markup, root_of, wider_root
from local_websearch_plugins.sources.replacement import Change, Replacements, compare
from local_websearch_plugins.sources.wording import counted

_RESUMED_WITHIN = 86400  # An older unfinished crawl starts afresh, as its pages may have changed.
_SPARE_TRIES = 200  # Failures and copies do not count as pages, but must end a crawl too.
_MOST_IN_DOUBT = 50  # Enough to see one text at many addresses, and little to hold in memory.
_FEW_PAGES = 3  # A manual has more, so a crawl that ends here has probably not seen its menu.
_BUSY_PAGES = 3  # So many in a row, each asked for several times, mean that the site wants a rest.
_NAMES_A_PAGE = re.compile(r"(?<!/index)\.(?:html?|md)$")
_NAMES_A_FILE = re.compile(r"/[^/]+/[^?]*\.(?!s?html?|php|aspx?|jsp)[a-z]{2,4}$", re.IGNORECASE)


@dataclass(frozen=True)
class _Doubt:
    """A page that has changed so much that it is judged only after others have been seen."""

    url: str
    change: Change


class Crawl:
    """One pass over one source."""

    def __init__(
        self, source: LibrarySource, job: LibraryJob, held: dict[str, HeldPage], workers: Workers
    ) -> None:
        self._source = source
        self._start = source.location
        self._job = job
        self._held = held
        self._workers = workers
        self._site = job.site(crawl=source.crawl)
        self._goes_on = job.purpose == "add" and bool(source.limitation)
        self._max_pages = self._most_pages()
        self._frontier = Frontier(self._start)
        self._first_page: WebPage | None = None
        self._is_leaf = bool(_NAMES_A_PAGE.search(self._start))
        self._has_markup = False
        self._outside: set[str] = set()
        self._copies: set[tuple[str, str]] = set()
        self._replacements = Replacements()
        self._doubts: list[_Doubt] = []
        self._read = self._missed = self._put_off = self._busy_in_a_row = 0
        self._reasons_kept = Counter[str]()

    async def items(self) -> AsyncIterator[SourceItem]:
        async for item in self._pages():
            self._count(item)
            yield item
        for note in self._notes():
            yield Step(self._start, "note", note)
        if not self._read:
            yield Summary(is_checked=False, limitation=self._source.limitation)
            return
        # A page that has left the site stays: having it is what the library is for.
        for url in self._held:
            if url != page_key(self._start) and self._is_excluded(url):
                yield Step(url, "removed")
        yield Summary(symbols=await self._symbols() or None, limitation=self._limitation())

    async def _pages(self) -> AsyncIterator[SourcePage | Step]:
        if item := await self._visit(self._start):
            yield item
        if self._source.crawl and not self._is_turned_away:
            if not await self._queue_listed():
                note = "not all of the site's lists could be read, so pages may be missing"
                yield Step(self._start, "note", note)
            async for item in self._waiting_pages():
                yield item
            if self._first_page and self._pages_met <= _FEW_PAGES and not self._is_full():
                await self._queue_from_markup(self._start)
                if self._pages_met == 1 and not self._frontier.waiting and await self._widen():
                    note = (
                        f"nothing lies under it, so the pages under {self._frontier.root} were read"
                    )
                    yield Step(self._start, "note", note)
                async for item in self._waiting_pages():
                    yield item
        while self._doubts:
            yield self._settle(self._doubts.pop(0))

    async def _waiting_pages(self) -> AsyncIterator[SourcePage | Step]:
        while self._frontier.waiting and not self._is_full():
            known = self._pages_met + len(self._frontier.waiting)
            self._job.progress("pages", self._pages_met, min(known, self._max_pages))
            if item := await self._visit(self._frontier.waiting.popleft()):
                yield item
            if len(self._doubts) > _MOST_IN_DOUBT:
                yield self._settle(self._doubts.pop(0))

    async def _visit(self, url: str) -> SourcePage | Step | None:
        """Read one page. None if it is in doubt, and `_settle` will say what became of it."""
        held = self._held.get(page_key(url))
        # Another source may hold the page, and it is the same copy that would be replaced.
        known = await self._job.kept(url)
        if held and known and known.complete and self._was_read_already(held):
            self._follow(url, known, held)
            return Step(url, "unchanged")
        try:
            # Only a whole copy is worth confirming, and in a crawl only one with links on record.
            worth = held and known and known.complete and (held.links or not self._source.crawl)
            page = await self._site.page(url, known=known if worth else None)
            self._busy_in_a_row = 0
            if url != self._start and not self._frontier.covers(page.final_url):
                raise DisallowedError("it redirects out of the site's path")
        except WebSearchError as error:
            return await self._fail(url, error, known if held else None, held)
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

    async def _fail(
        self, url: str, error: WebSearchError, known: WebPage | None, held: HeldPage | None
    ) -> Step:
        """Say what became of a page that could not be read."""
        is_busy = isinstance(error, StatusError) and error.status in (429, 503)
        self._busy_in_a_row = self._busy_in_a_row + 1 if is_busy else 0
        if known:
            self._follow(url, known, held)
            return Step(url, "kept", str(error))
        if isinstance(error, DisallowedError) and url != self._start:
            return Step(url, "skipped", str(error))
        # A frameset, or a bare menu, has no text of its own and still leads somewhere.
        is_textless = isinstance(error, UnreadableError) and self._source.crawl
        if is_textless and not _NAMES_A_FILE.search(url) and await self._queue_from_markup(url):
            return Step(url, "skipped")
        self._put_off += is_busy or isinstance(error, UnreachableError | StalledError)
        return Step(url, "failed", str(error))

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
        if url == self._start and not self._first_page:
            self._first_page = page
            self._keep_to(root_of(url, page.final_url, page.links), page.final_url)
        return self._queue(page.final_url, [*page.links, *(held.links if held else ())])

    def _keep_to(self, root: str, first: str) -> None:
        self._frontier = Frontier(first, root)
        self._frontier.extend([self._start])  # It has been read, under either address.
        self._frontier.waiting.clear()
        self._outside.clear()

    def _queue(self, base: str, links: Sequence[str]) -> list[str]:
        inside = self._frontier.within(base, links)
        self._frontier.extend(link for link in inside if not self._is_excluded(link))
        if self._is_leaf or self._pages_met <= 1:
            self._outside |= {*Frontier(urljoin(base, "/")).within(base, links)} - {*inside}
        return inside

    async def _queue_from_markup(self, url: str) -> bool:
        """Queue what a page has in frames, or in a menu that a script builds. False if nothing."""
        if url == self._start and self._has_markup:
            return False
        self._has_markup |= url == self._start
        waiting = len(self._frontier.waiting)
        with suppress(WebSearchError):
            markup = await self._site.file(url)
            links, has_scripts = await self._workers.run(read_markup, markup)
            if url == self._start and not self._first_page:
                self._keep_to(root_of(url, markup.url, links), markup.url)
            self._queue(markup.url, links)
            if has_scripts and url == self._start and self._first_page:
                self._first_page = await self._site.page(url, render=True)
                self._queue(markup.url, self._first_page.links)
        return len(self._frontier.waiting) > waiting

    async def _widen(self) -> bool:
        """Go on to the neighbours of a page that has nothing under it. False if it links none."""
        page, root = self._first_page, parent_of(self._frontier.root)
        if not page or not root or not Frontier(root).within(page.final_url, self._outside):
            return False
        self._is_leaf = True
        self._keep_to(root, page.final_url)
        self._queue(page.final_url, page.links)
        await self._queue_listed()
        return True

    async def _queue_listed(self) -> bool:
        """Queue the pages that the site lists. False if a list could not be read."""
        urls, is_whole = await self._site.listed(self._frontier.root)
        self._frontier.extend(url for url in urls if not self._is_excluded(url))
        return is_whole

    async def _symbols(self) -> list[Link]:
        if not self._source.crawl or self._is_turned_away:
            return []
        root, links = self._frontier.root, self._first_page.links if self._first_page else ()
        links = [link for link in links if link.startswith(urljoin(root, "/"))]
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

    @property
    def _is_turned_away(self) -> bool:
        return self._busy_in_a_row >= _BUSY_PAGES

    def _is_full(self) -> bool:
        return (
            self._pages_met >= self._max_pages
            or self._missed >= self._max_pages + _SPARE_TRIES
            or self._is_turned_away
        )

    def _most_pages(self) -> int:
        """Return how many pages the source may have after this pass, with those that it holds."""
        held, most = len(self._held), self._source.max_pages
        if self._job.by_tool:
            return held + TOOL_MAX_PAGES
        if self._job.options.max_pages:
            return self._job.options.max_pages
        if self._goes_on and not most:
            return held + DEFAULT_MAX_PAGES
        return max(held, most or DEFAULT_MAX_PAGES)

    def _is_excluded(self, url: str) -> bool:
        return is_excluded_url(url, self._frontier.root, self._source.excluded)

    def _was_read_already(self, held: HeldPage) -> bool:
        """Whether an earlier pass that was interrupted, or that stopped short, has read it."""
        began = max(self._source.completed_at or 0, time.time() - _RESUMED_WITHIN)
        return (self._goes_on or held.checked_at > began) and not self._job.force

    def _limitation(self) -> str:
        if not self._source.crawl or not (left := len(self._frontier.waiting) + self._put_off):
            return ""
        is_capped = self._source.max_pages and not self._job.by_tool and not self._is_turned_away
        how = "a higher --max-pages goes on" if is_capped else "adding it again goes on"
        return f"partial: at least {counted(left, 'more page')} not read yet; {how}"

    def _notes(self) -> Iterator[str]:
        if self._is_turned_away:
            yield "the crawl stopped, as the site keeps saying that it is busy"
        if self._reasons_kept:
            yield _describe_kept(self._reasons_kept)
        if self._source.crawl and self._outside and (self._is_leaf or self._pages_met == 1):
            root = self._frontier.root
            yield (
                f"it links to {counted(len(self._outside), 'page')} outside {root}; "
                f"add {wider_root(root, self._outside)} for those too"
            )


def _describe_kept(reasons: Counter[str]) -> str:
    (reason, count), total = reasons.most_common(1)[0], reasons.total()
    why = reason if count == total else f"for {count} of them, {reason}"
    return (
        f"{counted(total, 'page')} kept as before ({why}); "
        "`library refresh --force` takes what the site gives now"
    )
