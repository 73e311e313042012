"""One reading of one source: stores what its plugin yields, and records how that went."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import replace

from local_websearch.api.documents import Document
from local_websearch.api.errors import NoTextError, StalledError, WebSearchError
from local_websearch.api.library import SavedPage
from local_websearch.api.sources import (
    HeldPage,
    LibrarySource,
    SourceItem,
    SourceKind,
    SourcePage,
    Step,
    Summary,
)
from local_websearch.fetch.parser import first_portion, new_page
from local_websearch.library.index import Indexer
from local_websearch.library.job import FILE_SECONDS, Job, is_whole, read_whole
from local_websearch.net.locations import local_path, page_key
from local_websearch.net.urls import Address
from local_websearch.store.pages import Page
from local_websearch.supervision import Chain
from local_websearch.tasks import cancel
from local_websearch.timing import Deadline

SILENT_SECONDS = 2 * FILE_SECONDS
"""A plugin that neither yields nor shows progress for longer than a parser may take is stuck."""
_RECORD_SECONDS = 1  # As often as anyone asks, and too seldom to slow the reading.
_INDEXING_SECONDS = 0.25  # Indexing a few pages together costs little more than indexing one.
_NEVER = 1e18  # As an expiry: the page changes only when its source is read again.


class Reading:
    """The caller has claimed the source. `steps` gives it up again, however it ends."""

    def __init__(
        self, source: LibrarySource, job: Job, kinds: Chain[SourceKind], indexer: Indexer
    ) -> None:
        self._source = source
        self._job = job
        self._kinds = kinds
        self._indexer = indexer
        self._store = job.services.store
        self._tally = Counter[str]()
        self._problems: list[Step] = []
        self._is_checked = True
        self._is_stored_whole = True
        self._indexing = Deadline(0)
        self._silence: asyncio.Timeout | None = None

    async def steps(self) -> AsyncGenerator[Step]:
        """Read the source, and yield what became of each page."""
        additions, source = self._store.additions, self._source
        recording = asyncio.create_task(self._record_progress())
        ending: tuple[str, bool] | None = None
        try:
            async with aclosing(self._items()) as items:
                async for item in items:
                    if step := await self._take(item):
                        self._tally[step.result] += 1
                        if step.cause and not isinstance(item, Summary):
                            self._problems.append(step)
                        yield step
            await self._index()
            if self._is_checked and not self._has_failed:
                await self._store.sources.complete(source, time.time())
            ending = self._remark(), self._has_failed
        except Exception as error:
            ending = str(error) if isinstance(error, WebSearchError) else type(error).__name__, True
            raise
        finally:
            await cancel([recording])
            # One last write, since a second could undo the start of the source's next reading.
            if ending:
                await additions.end(source.id, ending[0], failed=ending[1])
            else:
                with suppress(WebSearchError):
                    await additions.interrupt(source.id)

    async def _items(self) -> AsyncGenerator[SourceItem]:
        """Run the plugin, so that a bug or a hang in it costs only this source."""
        if not (kind := next((k for k in self._kinds if k.name == self._source.kind), None)):
            raise WebSearchError(missing_kind(self._source))
        with self._kinds.watch(kind):
            items = kind.read(self._source, self._job)
        try:
            while item := await self._next(kind, items):
                yield item
        finally:
            with suppress(WebSearchError), self._kinds.watch(kind):
                if isinstance(items, AsyncGenerator):
                    await items.aclose()

    async def _next(self, kind: SourceKind, items: AsyncIterator[SourceItem]) -> SourceItem | None:
        try:
            async with asyncio.timeout(SILENT_SECONDS) as self._silence:
                with self._kinds.watch(kind):
                    async for item in items:
                        if not isinstance(item, SourcePage | Step | Summary):
                            raise TypeError(f"read() yielded a {type(item).__name__}")
                        return item
        except TimeoutError:
            raise StalledError(f"the plugin {kind.name} stood still, and was stopped") from None
        finally:
            self._silence = None
        return None

    async def _take(self, item: SourceItem) -> Step | None:
        if isinstance(item, Summary):
            await self._sum_up(item)
            return Step(self._source.location, "note", item.limitation) if item.limitation else None
        step = await self._save(item) if isinstance(item, SourcePage) else item
        if step.result == "removed":
            url = item.url if isinstance(item, SourcePage) else item.name
            await self._store.sources.release(self._source, page_key(url))
        return step

    async def _save(self, page: SourcePage) -> Step:
        """Parse, store and index a page. One that cannot be read leaves the old one as it is."""
        sources, key = self._store.sources, page_key(page.url)
        name = str(local_path(key)) if key.startswith("file:") else page.url
        old = await sources.fingerprint(self._source, key)
        try:
            parsed = await self._parse(page, key)
        except WebSearchError as error:
            if old is not None and (self._job.force or isinstance(error, NoTextError)):
                return Step(name, "removed", str(error))
            if isinstance(error, NoTextError) and name != self._source.location:
                return Step(name, "skipped")  # Code has many empty files.
            self._is_stored_whole = False
            if old is None:
                return Step(name, "failed", str(error))
            await sources.mark_outdated(key, f"This is its earlier text. As it is now, {error}.")
            return Step(name, "failed", f"{error}; its earlier text is kept")
        # With no fingerprint, a page that was not read whole is tried again.
        held = HeldPage(page.fingerprint if is_whole(parsed) else "", list(page.links), time.time())
        await sources.hold(self._source, parsed, held, page.symbols, self._job.tool_limit)
        check_kept(self._store.database.path)
        if not self._indexing.remaining:
            await self._index()
        if not is_whole(parsed):
            return Step(name, "incomplete", " ".join(parsed.document.notes) or "a part is missing")
        if old is None:
            return Step(name, "added")
        return Step(name, "unchanged" if old and old == page.fingerprint else "updated")

    async def _index(self) -> None:
        while await self._indexer.index_some():
            pass
        self._indexing = Deadline(_INDEXING_SECONDS)

    async def _parse(self, page: SourcePage, key: str) -> Page:
        parser, content = self._job.services.web.parser, page.content
        deadline, original = Deadline(FILE_SECONDS), None
        if isinstance(content, SavedPage):
            original = first_portion(content.source, 1, deadline)
            parsed = await parser.parse_saved(replace(content, source=original), deadline)
        elif isinstance(content, Document):
            if not content.content:
                raise NoTextError("it has no text")
            parsed = await parser.finish(content, deadline)
        elif isinstance(content.record, Page):
            return replace(content.record, url=key, document=content.document)
        else:
            parsed = await parser.finish(content.document, deadline)
        document = replace(parsed.document, published=parsed.document.published or page.changed)
        new = new_page(Address(key, key), replace(parsed, document=document), key, "library")
        return await read_whole(parser, replace(new, expires_at=_NEVER, original=original))

    async def _sum_up(self, summary: Summary) -> None:
        self._is_checked = summary.is_checked
        if not self._is_stored_whole:
            summary = replace(summary, version="")
        await self._store.sources.describe(self._source, summary)

    @property
    def _has_failed(self) -> bool:
        """Whether it met nothing but failures."""
        return "failed" in self._tally and self._tally.keys() <= {"failed", "skipped", "note"}

    def _remark(self) -> str:
        """Word what concerns the source as a whole, and count the pages that fell short."""
        if self._has_failed:
            return next((each.cause for each in self._problems if each.result == "failed"), "")
        notes = [each.cause for each in self._problems if each.result == "note"]
        short = Counter(s.result for s in self._problems if s.result not in ("note", "kept"))
        return "; ".join([*notes, *(f"{count} {each}" for each, count in sorted(short.items()))])

    async def _record_progress(self) -> None:
        recorded = ""
        while True:
            if recorded != self._job.latest_progress:
                recorded = self._job.latest_progress
                if self._silence and not self._silence.expired():
                    self._silence.reschedule(asyncio.get_running_loop().time() + SILENT_SECONDS)
                with suppress(WebSearchError):
                    await self._store.additions.advance(self._source.id, recorded)
            await asyncio.sleep(_RECORD_SECONDS)


def missing_kind(source: LibrarySource) -> str:
    return f"the plugin that reads it, {source.kind}, is not installed, or is disabled"


def check_kept(store_path: object) -> None:
    if store_path is None:
        raise WebSearchError("the store is in memory, so nothing added would be kept")
