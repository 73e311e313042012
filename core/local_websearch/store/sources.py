"""The library's sources, and which pages each one holds."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from local_websearch.api.errors import WebSearchError
from local_websearch.store.database import Database
from local_websearch.store.pages import Page, save

if TYPE_CHECKING:
    from apsw import Connection


@dataclass(frozen=True)
class LibrarySource:
    id: int
    location: str
    """An absolute path or a URL."""
    crawl: bool
    max_pages: int | None
    completed_at: float | None
    """When it was last read to the end. None if that has yet to happen."""
    pages: int


@dataclass(frozen=True)
class HeldPage:
    """What a source remembers of one page, to skip it while it is unchanged."""

    fingerprint: str
    links: Sequence[str]
    checked_at: float


class Sources:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> list[LibrarySource]:
        rows = await self._database.rows(
            "select id, location, crawl, max_pages, completed_at,"
            " (select count(*) from source_pages where source = id)"
            " from sources order by location"
        )
        return [LibrarySource(*row) for row in rows]

    async def add(self, location: str, *, crawl: bool, max_pages: int | None) -> LibrarySource:
        """Adding a source again keeps the options that are not given."""
        await self._database.change(
            "insert into sources (location, crawl, max_pages) values (?1, ?2, ?3) on conflict"
            " do update set crawl = crawl or ?2, max_pages = coalesce(?3, max_pages)",
            (location, crawl, max_pages),
        )
        return next(source for source in await self.all() if source.location == location)

    async def held_pages(self, source: LibrarySource) -> dict[str, HeldPage]:
        rows = await self._database.rows(
            "select url, fingerprint, source_pages.links, checked_at"
            " from source_pages join pages on page = id where source = ?",
            (source.id,),
        )
        return {url: HeldPage(mark, json.loads(links), at) for url, mark, links, at in rows}

    async def hold(self, source: LibrarySource, page: Page, held: HeldPage) -> None:
        def work(db: Connection) -> None:
            if not db.execute("select 1 from sources where id = ?", (source.id,)).get:
                raise WebSearchError("the source was removed meanwhile")
            page_id, links = save(db, replace(page, in_library=True)), json.dumps(held.links)
            db.execute(
                "insert or replace into source_pages values (?, ?, ?, ?, ?)",
                (source.id, page_id, held.fingerprint, links, held.checked_at),
            )

        await self._database.write(work)

    async def complete(self, source: LibrarySource, gone: Collection[str], now: float) -> None:
        """Finish a reading, and drop the pages that the source no longer has."""

        def work(db: Connection) -> None:
            _release(db, source, gone)
            db.execute("update sources set completed_at = ? where id = ?", (now, source.id))

        await self._database.write(work)

    async def remove(self, source: LibrarySource) -> None:
        urls = await self.held_pages(source)

        def work(db: Connection) -> None:
            _release(db, source, urls)
            db.execute("delete from sources where id = ?", (source.id,))

        await self._database.write(work)


def _release(db: Connection, source: LibrarySource, urls: Collection[str]) -> None:
    """Let go of pages, and delete those that no other source holds."""
    for url in urls:
        db.execute(
            "delete from source_pages where source = ?"
            " and page in (select id from pages where url = ?)",
            (source.id, url),
        )
        db.execute(
            "delete from pages where url = ? and in_library"
            " and not exists (select 1 from source_pages where page = pages.id)",
            (url,),
        )
