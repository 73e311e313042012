"""The vectors of the library's sections, kept apart by embedder. A vector is float32 bytes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from local_websearch.store.database import Database
from local_websearch.store.scope import Scope

_EMBEDDER = "(select id from embedders where name = :embedder)"
# One bit a dimension is a thirtieth of the bytes to read; the shortlist is then scored exactly.
_SHORTLIST = 600


class Vectors:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def forget(self, embedder: str, sections: list[int]) -> None:
        sql = f"delete from vectors where section = :section and embedder = {_EMBEDDER}"
        rows = [{"embedder": embedder, "section": section} for section in sections]
        await self._database.write(lambda db: db.executemany(sql, rows))

    async def exist(self, embedder: str) -> bool:
        sql = f"select 1 from vectors where embedder = {_EMBEDDER} limit 1"
        return bool(await self._database.rows(sql, {"embedder": embedder}))

    async def missing(self, embedder: str) -> list[int]:
        """The library's sections that this embedder has yet to see. Cached pages get no vectors."""
        rows = await self._database.rows(
            "select id from sections where page in (select page from source_pages) and not exists"
            f" (select 1 from vectors where section = sections.id and embedder = {_EMBEDDER})",
            {"embedder": embedder},
        )
        return [section for (section,) in rows]

    async def add(self, embedder: str, vectors: Mapping[int, bytes]) -> None:
        """A section that has gone meanwhile is passed over."""
        rows = [
            {"embedder": embedder, "section": section, "signs": _signs(vector), "vector": vector}
            for section, vector in vectors.items()
        ]
        await self._database.write(
            lambda db: db.executemany(
                "insert or ignore into embedders (name) values (:embedder);"
                f"insert or ignore into vectors select id, {_EMBEDDER}, :signs, :vector"
                " from sections where id = :section",
                rows,
            )
        )

    async def nearest(self, embedder: str, vector: bytes, scope: Scope, limit: int) -> list[Any]:
        """Pairs of a section and its cosine similarity, nearest first."""
        return await self._database.rows(
            "select section, 1 - vec_distance_cosine(vector, :vector) as similarity from vectors"
            " where rowid in (select rowid from vectors indexed by vectors_by_signs"
            f"  where embedder = {_EMBEDDER} and {scope.condition('section')}"
            f"  order by vec_distance_hamming(vec_bit(signs), vec_bit(:signs)) limit {_SHORTLIST})"
            " and similarity not null order by similarity desc limit :limit",
            {
                "embedder": embedder,
                "vector": vector,
                "signs": _signs(vector),
                **vars(scope),
                "limit": limit,
            },
        )


def _signs(vector: bytes) -> bytes:
    import numpy as np

    return np.packbits(np.frombuffer(vector, np.float32) > 0).tobytes()
