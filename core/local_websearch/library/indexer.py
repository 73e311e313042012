"""Brings the full-text index and the vectors up to date with the stored pages."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import lru_cache
from itertools import groupby

from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.api.lexical import UNMARKED_LANGUAGE, index_terms
from local_websearch.api.stemming import ENGLISH, language_of
from local_websearch.flow.tasks import cancel
from local_websearch.markdown import plain_text, sections
from local_websearch.models.service import Embedder
from local_websearch.store.index import (
    PART_BYTES,
    IndexEntry,
    PagePart,
    SectionTerms,
    StoredSection,
    WaitingPage,
)
from local_websearch.store.store import Store

_EMBEDDED_TOGETHER = 32
"""A fraction of a second's work, so an interruption loses little."""

_POLL_SECONDS = 0.5

Progress = Callable[[int, int], None]


class Indexer:
    """The first of `embedders` is the library's own. Its vectors replace those of the others."""

    def __init__(self, store: Store, embedders: Sequence[Embedder]) -> None:
        self._store = store
        self._embedders = embedders
        self._turn = asyncio.Lock()
        self._long_page: Iterator[PagePart] | None = None

    async def index_some(self, pages: int = 20) -> bool:
        """Index up to this many waiting pages, or one part of a long one. False if none waits."""
        async with self._turn:
            # Taken out meanwhile: if this is cancelled, the store knows where to go on.
            parts, self._long_page = self._long_page, None
            waiting = await self._store.sections.unindexed(pages, only_short=bool(parts))
            if waiting and len(waiting[0].document.content) <= PART_BYTES:
                whole = await asyncio.to_thread(lambda: [next(_parts(each)) for each in waiting])
                await self._store.sections.index(whole)
                self._long_page = parts
            elif parts := parts or (_parts(waiting[0]) if waiting else None):
                part = await asyncio.to_thread(parts.__next__)
                if await self._store.sections.index([part]) and not part.is_last:
                    self._long_page = parts
            return bool(waiting or parts)

    async def renew_some(self) -> bool:
        """Index anew a few of the sections that an earlier release made. False if none is left."""
        async with self._turn:
            if (old := await self._store.sections.outdated()) is None:
                return False
            await self._store.sections.renew(await asyncio.to_thread(_renewed_terms, old))
            return True

    async def embed_all(self, progress: Progress = lambda *_: None) -> None:
        """Make the library's missing vectors, saving as it goes. `progress` gets done and total."""
        own, *others = self._embedders
        if not (missing := await self._store.vectors.missing(own.name)):
            return
        stand_in = next((each for each in others if each.is_on_disk()), None)
        if stand_in and not own.is_on_disk():
            with suppress(NotReadyError):
                await own.embed([])  # This starts its download, where that is allowed.
            bare = set(missing).intersection(await self._store.vectors.missing(stand_in.name))
            await self._embed(stand_in, sorted(bare), [], progress, until=own.is_on_disk)
            if not own.is_on_disk():
                return
        replaced = [each for each in others if await self._store.vectors.exist(each.name)]
        await self._embed(own, missing, replaced, progress)

    @asynccontextmanager
    async def embedding_meanwhile(self) -> AsyncIterator[None]:
        """Use the cores that reading leaves idle. An `embed_all` afterwards finishes the work."""

        async def keep_up() -> None:
            with suppress(WebSearchError):  # That `embed_all` meets the fault too, and reports it.
                while True:
                    await asyncio.sleep(_POLL_SECONDS)
                    await self.embed_all()

        task = asyncio.create_task(keep_up())
        try:
            yield
        finally:
            await cancel([task])

    async def _embed(
        self,
        embedder: Embedder,
        ids: list[int],
        replaced: Sequence[Embedder],
        progress: Progress,
        until: Callable[[], bool] = lambda: False,
    ) -> None:
        starts, done = iter(range(0, len(ids), _EMBEDDED_TOGETHER)), 0

        async def work() -> None:
            nonlocal done
            for start in starts:
                if until():
                    return
                some = ids[start : start + _EMBEDDED_TOGETHER]
                batch = await self._store.sections.load(some)
                vectors = await embedder.embed([as_embedded(section) for section in batch])
                # In this order, an interruption leaves only what the next run finds missing.
                for other in replaced:
                    await self._store.vectors.forget(other.name, some)
                made = {each.id: row.tobytes() for each, row in zip(batch, vectors, strict=True)}
                await self._store.vectors.add(embedder.name, made)
                done += len(some)
                progress(done, len(ids))

        # Two batches at once, so that the model has one to work on while the other is saved.
        workers = [asyncio.create_task(work()) for _ in range(2)]
        try:
            await asyncio.gather(*workers)
        finally:
            await cancel(workers)


def _parts(page: WaitingPage) -> Iterator[PagePart]:
    """The sections that a page still lacks, in parts that take no lock for long."""
    content, offset = page.document.content, page.indexed_bytes
    start = len(content.encode()[:offset].decode()) if offset else 0
    language = _page_language(page.document.title, content)
    entries: list[IndexEntry] = []
    for section in sections(page.document):
        if section.end <= start:
            continue
        if entries and section.end - start > PART_BYTES:
            text = content[start : start + entries[-1].stop]
            yield PagePart(page=page, offset=offset, text=text, entries=entries, is_last=False)
            start, offset, entries = start + len(text), offset + len(text.encode()), []
        first = max(section.start, start)
        subject = (page.path, page.document.title, section.heading)
        terms = _terms(subject, content[first : section.end], language)
        entries.append(IndexEntry(first - start, section.end - start, section.heading, terms))
    yield PagePart(page=page, offset=offset, text=content[start:], entries=entries)


def _renewed_terms(old: Sequence[StoredSection]) -> dict[int, SectionTerms]:
    renewed = {}
    for (_, title), group in groupby(old, lambda section: (section.url, section.title)):
        of_page = list(group)
        language = _page_language(title, "\n".join(section.text for section in of_page))
        for each in of_page:
            renewed[each.id] = _terms((each.path, title, each.heading), each.text, language)
    return renewed


def _page_language(title: str, content: str) -> str:
    middle = len(content) // 2  # A page often begins with a menu, or with code.
    sample = f"{title}\n{plain_text(content[:1000])}\n{plain_text(content[middle : middle + 1000])}"
    # A long page that shows no language is code or data.
    return language_of(sample) or (UNMARKED_LANGUAGE if len(content) < 1000 else ENGLISH)


def _terms(subject: tuple[str, ...], markdown: str, page_language: str) -> SectionTerms:
    """A section's terms. Those of its `subject`, its file's path and its headings, count double."""
    text = plain_text(markdown)
    language = language_of(text) or page_language
    return SectionTerms(_subject_terms(subject, language), index_terms(text, language), language)


@lru_cache(maxsize=16)
def _subject_terms(subject: tuple[str, ...], language: str) -> list[str]:
    return list(dict.fromkeys(term for each in subject for term in index_terms(each, language)))


def as_embedded(section: StoredSection) -> str:
    return f"{section.heading or section.title}\n{plain_text(section.text)}"
