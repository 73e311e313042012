"""Brings the full-text index and the vectors up to date with the stored pages."""

import asyncio
from collections.abc import Callable

from local_websearch.api.context import Models
from local_websearch.api.documents import Document
from local_websearch.api.lexical import terms
from local_websearch.rank.sections import sections
from local_websearch.rank.structure import plain
from local_websearch.store.sections import IndexEntry, StoredSection
from local_websearch.store.store import Store

_EMBEDDED_TOGETHER = 32
"""Half a second's work, which is all that an interruption can lose."""


class Indexer:
    def __init__(self, store: Store, models: Models) -> None:
        self._store = store
        self._models = models

    async def index_some(self, pages: int = 20) -> bool:
        """Index up to this many waiting pages. False when none was waiting."""
        waiting = await self._store.sections.unindexed(pages)
        if waiting:
            indexed = await asyncio.to_thread(
                lambda: [(page, text, _entries(text)) for page, text in waiting.items()]
            )
            await self._store.sections.index(indexed)
        return bool(waiting)

    async def embed_all(self, progress: Callable[[int, int], None] = lambda *_: None) -> None:
        """Make the library's missing vectors, saving as it goes. `progress` gets done and total."""
        embedder = self._models.embedder_name
        missing = await self._store.vectors.missing(embedder)
        for start in range(0, len(missing), _EMBEDDED_TOGETHER):
            ids = missing[start : start + _EMBEDDED_TOGETHER]
            batch = await self._store.sections.load(ids)
            vectors = await self._models.embed([_in_context(section) for section in batch])
            await self._store.vectors.add(
                embedder,
                {each.id: vector.tobytes() for each, vector in zip(batch, vectors, strict=True)},
            )
            progress(start + len(ids), len(missing))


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


def _in_context(section: StoredSection) -> str:
    return f"{section.heading or section.title}\n{plain(section.text)}"
