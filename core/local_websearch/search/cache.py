"""Remembers searches, and recognises the same question in other words."""

import asyncio
import hashlib
import json
import time
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import date

from local_websearch.api.context import Models
from local_websearch.api.errors import WebSearchError
from local_websearch.search.model import Hit, Results
from local_websearch.store.store import Queries, StoredQuery
from local_websearch.supervision import Languages
from local_websearch.timing import Deadline

_EMBEDDING_SECONDS = 10
"""Enough to load the embedder."""
MIN_SIMILARITY = 0.8
"""The cosine from which a stored query is worth asking about; `evals.cache_pairs` checks it."""


@dataclass(frozen=True)
class Cached:
    query: str
    results: Results
    age: float
    expired: bool


def scope_of(*conditions: object) -> str:
    """Make one name of everything besides the words that changes a search's answer."""
    return hashlib.sha256(repr(conditions).encode()).hexdigest()[:32]


class QueryCache:
    def __init__(
        self,
        queries: Queries,
        models: Models,
        languages: Languages,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._queries = queries
        self._models = models
        self._languages = languages
        self._clock = clock

    async def put(self, scope: str, query: str, results: Results, ttl: float) -> None:
        with suppress(WebSearchError):  # A store that is locked must not cost us the results.
            await self._queries.put(
                scope, _key(query), query=query, answer=_dump(results), now=self._clock(), ttl=ttl
            )

    async def extend(self, scope: str, query: str, results: Results) -> None:
        """Store a longer list, which is no fresher for it."""
        with suppress(WebSearchError):
            await self._queries.set_answer(scope, _key(query), _dump(results))

    async def exact(self, scope: str, query: str) -> Cached | None:
        """Return the results stored for these very words, even if they have expired."""
        stored = await self._queries.exact(scope, _key(query))
        return self._cached(stored) if stored else None

    async def reworded(self, scope: str, query: str, deadline: Deadline) -> Cached | None:
        """Find fresh results for the same question in other words, by meaning and by the guard.

        The guard is cheap and the embedder is not, so the guard also looks first: the model is
        loaded, and vectors are made, only once a hit is possible.
        """
        fresh = await self._queries.fresh(scope, self._clock())
        possible = fresh and await asyncio.to_thread(
            lambda: [stored for stored in fresh if self._languages.same_question(query, stored[1])]
        )
        if not possible:
            return None
        try:
            async with asyncio.timeout(deadline.allow(_EMBEDDING_SECONDS, share=0.25)):
                near = await self._near(scope, query, possible)
        except (WebSearchError, TimeoutError):
            return None
        same = (stored for stored in near if self._languages.same_question(query, stored.query))
        return next(map(self._cached, same), None)

    async def _near(
        self, scope: str, query: str, possible: list[tuple[int, str, str | None]]
    ) -> list[StoredQuery]:
        embedder = self._models.embedder_name
        for query_id, words, embedded_by in possible:
            if embedded_by != embedder:
                await self._queries.set_vector(query_id, embedder, await self._embed(words))
        vector = await self._embed(query)
        return await self._queries.near(
            scope, embedder, vector, similarity=MIN_SIMILARITY, now=self._clock()
        )

    async def _embed(self, query: str) -> bytes:
        # One at a time: an int8 model's vector depends on the rest of its batch.
        return (await self._models.embed([self._languages.gist(query)])).tobytes()

    def _cached(self, stored: StoredQuery) -> Cached:
        answer, now = json.loads(stored.answer), self._clock()
        for hit in answer["hits"]:
            hit["providers"] = tuple(hit["providers"])
            hit["published"] = hit["published"] and date.fromisoformat(hit["published"])
        hits = tuple(Hit(**hit) for hit in answer["hits"])
        # Release 1.0 stored no progress, and asked each provider once.
        progress = answer.get("progress") or {name: 1 for hit in hits for name in hit.providers}
        return Cached(
            query=stored.query,
            results=Results(hits=hits, notes=tuple(answer["notes"]), progress=progress),
            age=now - stored.stored_at,
            expired=stored.expires_at <= now,
        )


def _dump(results: Results) -> str:
    hits = [asdict(hit) for hit in results.hits]
    answer = {"hits": hits, "notes": results.notes, "progress": dict(results.progress)}
    return json.dumps(answer, default=date.isoformat)


def _key(query: str) -> str:
    return " ".join(unicodedata.normalize("NFC", query).lower().split())
