"""Keeps the cache within its size and age. The library's pages are never touched."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from local_websearch.store.database import Database
from local_websearch.store.packing import pack_if_due, segments_to_sweep

if TYPE_CHECKING:
    from apsw import Connection

_KEPT_SECONDS = 30 * 86400
"""The longest that any page stays fresh."""
_KEPT_QUERIES = 5_000
"""About 25 MB of results, a twentieth of the default cap."""
_SWEPT_SHARE = 1 / 8
"""A segment is rewritten once it has lost this much: the cap has room for so much waste."""


@dataclass(frozen=True)
class Counts:
    pages: int
    queries: int
    library_pages: int
    sources: int
    vectors: int
    file_bytes: int


class Upkeep:
    def __init__(self, database: Database, *, cap_bytes: int, cleanup_seconds: float) -> None:
        self._database = database
        self.cap_bytes = cap_bytes
        self._cleanup_seconds = cleanup_seconds

    async def counts(self) -> Counts:
        row = await self._database.read(
            lambda db: (
                db.execute(
                    "select (select count(*) from pages), (select count(*) from queries),"
                    " (select count(distinct page) from source_pages),"
                    " (select count(*) from sources), (select count(*) from vectors),"
                    " page_count * page_size from pragma_page_count, pragma_page_size"
                ).get
            )
        )
        return Counts(*row)

    async def run(self, now: float) -> None:
        """Evict down to the cap, and clean up if that is due."""

        def work(db: Connection) -> None:
            done_at: float | None = db.execute(
                "select done_at from chores where name = 'cleanup'"
            ).get
            if done_at is None or done_at + self._cleanup_seconds <= now:
                _delete_older(db, now - _KEPT_SECONDS)
                db.execute("insert or replace into chores values ('cleanup', ?)", (now,))
            self._evict(db)
            pack_if_due(db)

        await self._database.write(work)
        await self._shrink(_SWEPT_SHARE)

    async def clear(self) -> tuple[int, int]:
        """Empty the cache and end all rests. Returns how many pages and searches it held."""

        def work(db: Connection) -> tuple[int, int]:
            deleted = _delete_older(db, float("inf"))
            db.execute("delete from rests")
            db.execute("insert into section_terms (section_terms) values ('optimize')")
            return deleted

        counts = await self._database.write(work)
        await self._shrink(0)
        return counts

    async def problems(self) -> list[str]:
        """What SQLite's own check of the file finds."""
        rows = await self._database.rows("pragma quick_check(5)")
        return [finding for (finding,) in rows if finding != "ok"]

    async def _shrink(self, share: float) -> None:
        """A segment at a time, so that neither our calls nor other servers wait for all."""
        for segment in await self._database.read(lambda db: segments_to_sweep(db, share)):
            from local_websearch.store.segments import sweep

            await self._database.write(partial(sweep, segment=segment))
        # `incremental_vacuum` searches the list of free pages for each one, which took minutes
        # after a large removal. A commit in full mode gives all of them back in one pass.
        if await self._database.read(lambda db: db.pragma("freelist_count")):
            for mode in ("full", "incremental"):
                await self._database.change(f"pragma auto_vacuum = {mode}", ())

    def _evict(self, db: Connection) -> None:
        db.execute(
            "delete from queries where id <= (select max(id) from queries) - ?", (_KEPT_QUERIES,)
        )
        query_bytes = db.execute("select total(octet_length(answer)) from queries").get
        db.execute(
            "delete from pages where id in (select id from ("
            " select id, sum(footprint) over (order by fetched_at desc) as newer_bytes"
            " from pages where not in_library) where newer_bytes > ?)",
            (self.cap_bytes - query_bytes,),
        )


def _delete_older(db: Connection, moment: float) -> tuple[int, int]:
    db.execute("delete from pages where fetched_at < ? and not in_library", (moment,))
    pages = db.changes()
    db.execute("delete from queries where stored_at < ?", (moment,))
    return pages, db.changes()
