"""Brings the full-text index and the vectors up to date with the stored pages."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress

from local_websearch.api.documents import Document
from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.api.lexical import terms
from local_websearch.flow.tasks import cancel
from local_websearch.models.embedder import Embedder
from local_websearch.rank.sections import sections
from local_websearch.rank.structure import plain
from local_websearch.store.sections import IndexEntry, StoredSection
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

    async def index_some(self, pages: int = 20) -> bool:
        """Index up to this many waiting pages. False when none was waiting."""
        waiting = await self._store.sections.unindexed(pages)
        if waiting:
            indexed = await asyncio.to_thread(
                lambda: [(page, text, _entries(text)) for page, text in waiting.items()]
            )
            await self._store.sections.index(indexed)
        return bool(waiting)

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


def _entries(document: Document) -> list[IndexEntry]:
    title = terms(document.title)
    return [
        IndexEntry(
            start=section.start,
            stop=section.end,
            heading=section.heading,
            heading_terms=list(dict.fromkeys(title + terms(section.heading))),
            body_terms=terms(plain(document.content[section.start : section.end])),
        )
        for section in sections(document)
    ]


def as_embedded(section: StoredSection) -> str:
    return f"{section.heading or section.title}\n{plain(section.text)}"
