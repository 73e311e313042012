"""Searches the stored pages: by words and by meaning, fused, with one section for each page."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from local_websearch.api.context import Models
from local_websearch.api.errors import NotReadyError
from local_websearch.api.lexical import terms
from local_websearch.api.search import Query, SearchResult
from local_websearch.flow.deadline import Deadline
from local_websearch.library.indexer import Indexer
from local_websearch.models.service import SwitchedOffError
from local_websearch.rank.structure import plain
from local_websearch.store.scope import Scope
from local_websearch.store.sections import StoredSection
from local_websearch.store.store import Store

_SECTIONS = 60  # Three for each of the 20 pages that can be shown.
_DAMPING = 10  # Lower than the usual 60: with two short lists, the top ranks should count.
# Together under the 15 s that a provider is allowed.
_CATCH_UP_SECONDS = 5
EMBEDDING_SECONDS = 6
# Set by judgement for the default embedder; `evals.library_questions` shows their effect.
_LEAST_SIMILARITY = 0.4
_CLEAR_SIMILARITY = 0.55
_CLEAR_COVERAGE = 0.5


@dataclass(frozen=True)
class Found:
    sections: list[StoredSection]
    notes: list[str]
    """For the reply: why only words were used, although the library has vectors."""


class Finder:
    """With no `embedding_seconds`, a search waits for the embedder however long it takes."""

    def __init__(
        self,
        store: Store,
        indexer: Indexer,
        models: Models,
        embedding_seconds: float | None = EMBEDDING_SECONDS,
    ) -> None:
        self._store = store
        self._indexer = indexer
        self._models = models
        self._embedding_seconds = embedding_seconds

    async def search(self, query: Query, *, strict: bool = False) -> list[SearchResult]:
        return [
            SearchResult(
                title=section.title,
                url=section.url,
                snippet=plain(section.text),
                published=section.published,
                stored_at=datetime.fromtimestamp(section.fetched_at, UTC),
            )
            for section in (await self.find(query, strict=strict)).sections
        ]

    async def find(
        self, query: Query, scope: Scope | None = None, *, strict: bool = False
    ) -> Found:
        """`strict` keeps only clear matches, for when stored pages compete with the web."""
        scope = scope or Scope(domain=query.domain)
        patience = Deadline(_CATCH_UP_SECONDS)
        while patience.remaining and await self._indexer.index_some():
            pass
        wanted = terms(query.text)
        by_words, (by_meaning, notes) = await asyncio.gather(
            self._store.sections.matching(wanted, scope, _SECTIONS), self._by_meaning(query, scope)
        )
        scores: defaultdict[int, float] = defaultdict(float)
        for ranking in (by_words, by_meaning):
            for rank, section_id in enumerate(ranking, 1):
                scores[section_id] += 1 / (_DAMPING + rank)
        ranked = sorted(scores, key=lambda section_id: -scores[section_id])
        found = await self._store.sections.load(ranked, pages=query.limit)
        if strict:
            found = [
                section
                for section in found
                if by_meaning.get(section.id, 0) >= _CLEAR_SIMILARITY
                or _coverage(set(wanted), section) > _CLEAR_COVERAGE
            ]
        return Found(found, notes)

    async def _by_meaning(self, query: Query, scope: Scope) -> tuple[dict[int, float], list[str]]:
        embedder = self._models.embedder_name
        if not await self._store.vectors.exist(embedder):
            return {}, []
        try:
            async with asyncio.timeout(self._embedding_seconds):
                vector = (await self._models.embed([query.text])).tobytes()
        except SwitchedOffError:
            return {}, []
        except (NotReadyError, TimeoutError) as error:
            cause = str(error) or "the embedding model is still loading"
            return {}, [f"The library was searched by words only: {cause}."]
        near = await self._store.vectors.nearest(embedder, vector, scope, _SECTIONS)
        return {section: cosine for section, cosine in near if cosine >= _LEAST_SIMILARITY}, []


def _coverage(wanted: set[str], section: StoredSection) -> float:
    present = terms(f"{section.title} {section.heading} {section.text}")
    return len(wanted.intersection(present)) / max(1, len(wanted))
