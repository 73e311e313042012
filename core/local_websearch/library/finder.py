"""Searches the stored pages: by words and by meaning, fused, with one section for each page."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from local_websearch.api.errors import WebSearchError
from local_websearch.api.lexical import coverage, query_words
from local_websearch.api.search import Query
from local_websearch.flow.deadline import Deadline
from local_websearch.library.indexer import Indexer
from local_websearch.library.meaning import find_by_meaning
from local_websearch.models.service import Embedder
from local_websearch.store.index import Scope, StoredSection
from local_websearch.store.store import Store

_SECTIONS = 60  # Three for each of the 20 pages that can be shown.
# Together under the 15 s that a provider is allowed.
_CATCH_UP_SECONDS = 5
EMBEDDING_SECONDS = 6
_RENEWING_SECONDS = 0.5  # Enough for a few hundred notes. Outdated sections are found meanwhile.
# Of 237 web searches against 5,183 medical abstracts, one is this near any, and it is medical.
_CLEAR_NEARNESS = 0.55
# More than half of a question's words alone let in 14% of those searches, so they need support.
_SUPPORTING_NEARNESS = 0.45
_CLEAR_COVERAGE = 0.75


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
        embedders: Sequence[Embedder],
        embedding_seconds: float | None = EMBEDDING_SECONDS,
    ) -> None:
        self._store = store
        self._indexer = indexer
        self._embedders = embedders
        self._embedding_seconds = embedding_seconds

    async def find(
        self, query: Query, scope: Scope | None = None, *, strict: bool = False
    ) -> Found:
        """`strict` keeps only clear matches, for when stored pages compete with the web."""
        scope = scope or Scope(domain=query.domain)
        # The library is indexed as it is added, so beside the web nothing is worth waiting for.
        if not (strict and scope.library_only):
            await self._catch_up()
        wanted = query_words(query.text, await self._store.sections.languages())
        by_words, meaning = await asyncio.gather(
            self._store.sections.scores(wanted, scope, _SECTIONS),
            find_by_meaning(
                self._store.vectors,
                self._embedders,
                query.text,
                scope,
                limit=_SECTIONS,
                seconds=self._embedding_seconds,
            ),
        )
        best = await self._store.sections.load(list(by_words)[:1] if meaning.scores else [])
        # In another language, the best match by words is an accident. With half of them it is not.
        trust = min(1, 2 * coverage(query.text, _whole(best[0]))) if best else 1
        ranked = _fused(by_words, meaning.scores, trust)
        found = await self._store.sections.load(ranked, pages=query.limit)
        if strict:
            found = [s for s in found if _is_clear(s, query.text, meaning.nearness.get(s.id, 0))]
            unrelated = await meaning.unrelated(found)
            found = [section for section in found if section.id not in unrelated]
        return Found(found, meaning.notes)

    async def _catch_up(self) -> None:
        """Index what waits, for a while. A command may be all that ever runs to do so."""
        with suppress(WebSearchError):  # A store that is locked or full can still be searched.
            patience = Deadline(_CATCH_UP_SECONDS)
            while patience.remaining and await self._indexer.index_some():
                pass
            patience = Deadline(min(patience.remaining, _RENEWING_SECONDS))
            while patience.remaining and await self._indexer.renew_some():
                pass


def _fused(
    by_words: Mapping[int, float], by_meaning: Mapping[int, float], trust: float
) -> list[int]:
    """By scores, since ranks would not tell a clear lead from a near tie."""
    best = max(by_words.values(), default=1)
    # A section that is not listed scores 0, so the last of a list that was cut should too.
    floor = min(by_words.values()) if len(by_words) == _SECTIONS else 0
    scores = {section: trust * (score - floor) / best for section, score in by_words.items()}
    for section, score in by_meaning.items():
        scores[section] = scores.get(section, 0) + score
    return sorted(scores, key=lambda section: -scores[section])


def _is_clear(section: StoredSection, query: str, nearness: float) -> bool:
    covered = coverage(query, _whole(section))
    in_subject = coverage(query, f"{section.path} {section.title} {section.heading}")
    supported = nearness >= _SUPPORTING_NEARNESS or in_subject >= 0.5
    return (
        nearness >= _CLEAR_NEARNESS or covered >= _CLEAR_COVERAGE or (covered > 0.5 and supported)
    )


def _whole(section: StoredSection) -> str:
    return f"{section.path} {section.title} {section.heading} {section.text}"
