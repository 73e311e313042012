"""Keeps the cache within its size and age. It also removes for good what a user asks to."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from local_websearch.store.database import Database
from local_websearch.store.index import pack_if_due, segments_to_sweep

if TYPE_CHECKING:
    from apsw import Connection

_T = TypeVar("_T")

_KEPT_SECONDS = 30 * 86400
"""The longest that any page stays fresh."""
_KEPT_QUERIES = 5_000
"""About 25 MB of results, a twentieth of the default cap."""
_SWEPT_SHARE = 1 / 8
"""A segment is rewritten once it has lost this much: the cap has room for so much waste."""
_STEP_BYTES = 8_000_000
"""Of pages' footprints, deleted in one transaction: a few tenths of a second."""
_SMALLEST_STEP_BYTES = 10_000
_SECTION_BYTES, _QUERY_BYTES, _SYMBOL_BYTES = 2_000, 5_000, 200  # About what a row takes.
_PAUSE_SECONDS = 0.03  # Between steps. Other servers poll for the lock, and must find it free.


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
        await self._shrink()

    async def clear(self) -> tuple[int, int]:
        """Empty the cache and end all rests. Returns how many pages and searches it held."""
        counts: tuple[int, int] = await self._database.read(
            lambda db: (
                db.execute(
                    "select (select count(*) from pages where not in_library),"
                    " (select count(*) from queries)"
                ).get
            )
        )
        await self._delete_in_steps(_delete_cached)
        return counts

    async def remove_source(self, source: int) -> None:
        """Delete a library source with the pages that no other holds."""
        await self._delete_in_steps(partial(_delete_source, source=source))

    async def remove_private(self, origin: str) -> int:
        """Delete the cached pages that were read with a login for an origin. Returns how many."""
        private = (
            "select id, footprint from pages where needs not null and exists ("
            " select 1 from json_each(needs) where value ->> 0 = 'login' and value ->> 1 = ?)"
        )
        count = len(await self._database.rows(private, (origin,)))
        await self._delete_in_steps(lambda db, size: _delete_pages(db, private, (origin,), size))
        return count

    async def erase(self) -> bool:
        """Leave nothing that was deleted in the file, its log or its index.

        False if some may be left, for want of room or because another program is reading it.
        """
        from local_websearch.store import disk
        from local_websearch.store.recovery import NoRoomError

        await self._database.on_file(disk.shrink)
        try:
            await self._database.on_file(partial(_in_transaction, work=_purge_new_terms))
            for segment in await self._database.read(lambda db: segments_to_sweep(db, 0)):
                from local_websearch.store.arrays import sweep

                work = partial(sweep, segment=segment)
                await self._database.on_file(partial(_in_transaction, work=work))
                await asyncio.sleep(_PAUSE_SECONDS)
            await self._database.on_file(disk.shrink)
            await self._database.on_file(disk.empty_log)
            rewritten = await self._database.on_file(disk.rewrite)
        except NoRoomError:
            rewritten = False
        return await self._database.on_file(disk.finish_removal) and rewritten

    async def problems(self) -> list[str]:
        """What SQLite's own check of the file finds."""
        rows = await self._database.rows("pragma quick_check(5)")
        return [finding for (finding,) in rows if finding != "ok"]

    async def _shrink(self) -> None:
        """Sweep the index a segment at a time, so that no call waits for all, and cut the file."""
        for segment in await self._database.read(lambda db: segments_to_sweep(db, _SWEPT_SHARE)):
            from local_websearch.store.arrays import sweep

            await self._database.write(partial(sweep, segment=segment))
        if await self._database.read(lambda db: db.pragma("freelist_count")):
            for mode in ("full", "incremental"):  # As `disk.shrink` does.
                await self._database.change(f"pragma auto_vacuum = {mode}", ())

    async def _delete_in_steps(self, delete: Callable[[Connection, int], bool]) -> None:
        """Call `delete` with a number of bytes until it finds no more.

        Even to delete takes room, in the log. On a full disk the steps get smaller until one
        fits, and each gives back what it freed before the next.
        """
        from local_websearch.store import disk
        from local_websearch.store.recovery import NoRoomError

        def step(db: Connection, size: int, *, tight: bool) -> bool:
            if tight:
                disk.empty_log(db)
                disk.shrink(db)
                disk.empty_log(db)
            return _in_transaction(db, lambda db: delete(db, size))

        size, tight, more = _STEP_BYTES, False, True
        while more:
            try:
                more = await self._database.on_file(partial(step, size=size, tight=tight))
            except NoRoomError:
                if size <= _SMALLEST_STEP_BYTES:
                    raise
                size, tight = size // 4, True
            else:
                size = min(2 * size, _STEP_BYTES)
                await asyncio.sleep(0 if tight or not more else _PAUSE_SECONDS)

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


def _delete_older(db: Connection, moment: float) -> None:
    db.execute("delete from pages where fetched_at < ? and not in_library", (moment,))
    db.execute("delete from queries where stored_at < ?", (moment,))


def _in_transaction(db: Connection, work: Callable[[Connection], _T]) -> _T:
    from local_websearch.store.recovery import transaction

    with transaction(db, write=True):
        return work(db)


def _delete_cached(db: Connection, size: int) -> bool:
    """Delete about `size` bytes of the cache. False once it is empty."""
    if _delete_pages(db, "select id, footprint from pages where not in_library", (), size):
        return True
    limit = 1 + size // _QUERY_BYTES
    db.execute("delete from queries where id in (select id from queries limit ?)", (limit,))
    if db.changes() == limit:
        return True
    db.execute("delete from rests")
    return False


def _delete_source(db: Connection, size: int, source: int) -> bool:
    """Delete about `size` bytes of a source. False once it is gone."""
    # If this is interrupted, what is left must not pass for the whole.
    db.execute("update sources set completed_at = null where id = ?", (source,))
    own_pages = (
        "select id, footprint from source_pages as own cross join pages on own.page = id"
        " where own.source = ?1"
        " and not exists (select 1 from source_pages where page = id and source != ?1)"
    )
    if _delete_pages(db, own_pages, (source,), size):
        return True
    limit = size // _SYMBOL_BYTES
    db.execute(
        "delete from symbols where rowid in (select rowid from symbols where source = ? limit ?)",
        (source, limit),
    )
    if db.changes() == limit:
        return True
    db.execute("delete from sources where id = ?", (source,))
    return False


def _delete_pages(db: Connection, select: str, values: tuple[int | str, ...], size: int) -> bool:
    """Delete some of the pages that a query gives with their footprints. False if there is none."""
    rows: Any = db.execute(f"{select} limit {1 + size // _SECTION_BYTES}", values).fetchall()
    for page, footprint in rows:
        if footprint > size:
            # Its sections go from the end, so that it could be indexed on from where they stop.
            limit = 1 + size // _SECTION_BYTES
            db.execute(
                "delete from sections where id in"
                " (select id from sections where page = ? order by id desc limit ?)",
                (page, limit),
            )
            if db.changes() == limit:
                db.execute("insert or ignore into unindexed_pages values (?)", (page,))
                break
        db.execute("delete from source_pages where page = ?", (page,))
        db.execute("delete from pages where id = ?", (page,))
        if (size := size - footprint) <= 0:
            break
    return bool(rows)


def _purge_new_terms(db: Connection) -> None:
    """Purge what FTS5 has only marked as deleted, and the signs of deleted vectors."""
    db.execute("insert into section_terms (section_terms) values ('optimize')")
    pack_if_due(db)
