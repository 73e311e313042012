"""The vectors of the library's sections, kept apart by embedder. A vector is float32 bytes."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from local_websearch.store.database import Database
from local_websearch.store.scope import Scope

if TYPE_CHECKING:
    from apsw import Connection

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

        def work(db: Connection) -> list[int]:
            if not (sections := Scope(library_only=True).sections(db)):
                return []
            from local_websearch.store.signs import lacking

            return lacking(db, _id(db, embedder), sections.by_id())

        return await self._database.read(work)

    async def add(self, embedder: str, vectors: Mapping[int, bytes]) -> None:
        """A section that has gone meanwhile is passed over."""
        from local_websearch.store.signs import repack, signs_of

        rows = [
            {"embedder": embedder, "section": section, "signs": signs_of(vector), "vector": vector}
            for section, vector in vectors.items()
        ]

        def work(db: Connection) -> None:
            db.execute("insert or ignore into embedders (name) values (?)", (embedder,))
            db.executemany(
                f"insert or ignore into vectors select id, {_EMBEDDER}, :signs, :vector"
                " from sections where id = :section",
                rows,
            )
            repack(db)

        await self._database.write(work)

    async def nearest(self, embedder: str, vector: bytes, scope: Scope, limit: int) -> list[Any]:
        """Pairs of a section and its cosine similarity, nearest first."""

        def work(db: Connection) -> list[Any]:
            if not (known := _id(db, embedder)) or not (sections := scope.sections(db)):
                return []
            from local_websearch.store.signs import closest

            shortlist = closest(db, known, vector, sections.by_id(), max(limit, _SHORTLIST))
            return db.execute(
                "select section, 1 - vec_distance_cosine(vector, ?) as similarity"
                " from json_each(?) cross join vectors on section = value and embedder = ?"
                " where similarity not null order by similarity desc limit ?",
                (vector, json.dumps(shortlist), known, limit),
            ).fetchall()

        return await self._database.read(work)


def _id(db: Connection, embedder: str) -> int | None:
    known: int | None = db.execute(f"select {_EMBEDDER}", {"embedder": embedder}).get
    return known
