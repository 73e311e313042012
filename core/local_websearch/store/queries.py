"""Stored searches. A scope holds the searches that differ in nothing but their words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from local_websearch.store.database import Database

_COLUMNS = "query, stored_at, expires_at, answer"


@dataclass(frozen=True)
class StoredQuery:
    query: str
    stored_at: float
    expires_at: float
    answer: str


class Queries:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def put(
        self, scope: str, key: str, *, query: str, answer: str, now: float, ttl: float
    ) -> None:
        await self._database.change(
            "insert or replace into queries"
            " (scope, key, query, stored_at, expires_at, answer) values (?, ?, ?, ?, ?, ?)",
            (scope, key, query, now, now + ttl, answer),
        )

    async def set_answer(self, scope: str, key: str, answer: str) -> None:
        await self._database.change(
            "update queries set answer = ? where scope = ? and key = ?", (answer, scope, key)
        )

    async def exact(self, scope: str, key: str) -> StoredQuery | None:
        """Expired or not."""
        return next(iter(await self._select("scope = ? and key = ?", scope, key)), None)

    async def fresh(self, scope: str, now: float) -> list[tuple[int, str, str | None]]:
        """The id, words and embedder of the latest searches that have not expired."""
        return await self._database.rows(
            "select id, query, embedder from queries where scope = ? and expires_at > ?"
            " order by id desc limit 500",
            (scope, now),
        )

    async def set_vector(self, query_id: int, embedder: str, vector: bytes) -> None:
        await self._database.change(
            "update queries set embedder = ?, vector = ? where id = ?",
            (embedder, vector, query_id),
        )

    async def near(
        self, scope: str, embedder: str, vector: bytes, *, similarity: float, now: float
    ) -> list[StoredQuery]:
        """Fresh searches at least this similar, nearest first."""
        # `case` keeps another embedder's vectors, which may differ in width, from the function.
        distance = "case when embedder = ?2 then vec_distance_cosine(vector, ?3) end"
        return await self._select(
            f"scope = ?1 and expires_at > ?4 and {distance} <= ?5 order by {distance} limit 20",
            *(scope, embedder, vector, now, 1 - similarity),
        )

    async def _select(self, condition: str, *values: Any) -> list[StoredQuery]:
        rows = await self._database.rows(
            f"select {_COLUMNS} from queries where {condition}", values
        )
        return [StoredQuery(*row) for row in rows]
