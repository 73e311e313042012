"""The library's sources, and which pages each one holds."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from local_websearch.api.errors import LimitError, WebSearchError
from local_websearch.api.library import ArchiveFile
from local_websearch.store.additions import is_running
from local_websearch.store.database import Database
from local_websearch.store.pages import Page, save

if TYPE_CHECKING:
    from apsw import Connection

WHOLE_SOURCES = ("all", "web", "library")
"""What `source` can say besides a name."""
_OMITTED = ("", "any", "none", "null", "undefined")


def is_reserved(name: str) -> bool:
    """Whether `source` would read this as something other than a name, and might ask the web."""
    return name.casefold().strip().strip("[]\"'") in (*WHOLE_SOURCES, *_OMITTED)


@dataclass(frozen=True, kw_only=True)
class LibrarySource:
    id: int
    name: str
    location: str
    """An absolute path, a URL, or a catalogue's name, a colon and its entry's."""
    crawl: bool
    max_pages: int | None
    excluded: tuple[str, ...]
    completed_at: float | None
    """When it was last read to the end. None if that has yet to happen."""
    ignores: bool = True
    """Whether a folder's `.gitignore` files are heeded, and its private keys left out."""
    version: str = ""
    attribution: str = ""
    archive: ArchiveFile | None = None
    """An archive's pages stay in its file."""

    @property
    def is_site(self) -> bool:
        return self.location.startswith(("http://", "https://"))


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
        sources = await self._database.read(_all)
        self._database.check_read()
        return sources

    async def archives(self) -> list[LibrarySource]:
        return [each for each in await self._database.read(_all) if each.archive]

    async def sizes(self) -> dict[int, int]:
        """How many pages each source holds in the store, by its id."""
        rows = await self._database.rows("select source, count(*) from source_pages group by 1")
        return dict(rows)

    async def add(
        self,
        location: str,
        *,
        name: str | None = None,
        crawl: bool = False,
        max_pages: int | None = None,
        excluded: Sequence[str] | None = None,
        ignores: bool | None = None,
    ) -> LibrarySource:
        """Adding a source again keeps the options that are not given."""

        def work(db: Connection) -> LibrarySource:
            others = {each.name.casefold(): each for each in _all(db) if each.location != location}
            if name and (owner := others.get(name.casefold())):
                raise WebSearchError(f"the name {name} is taken, by {owner.location}")
            db.execute(
                "insert into sources (location, crawl, max_pages, name) values (?1, ?2, ?3, ?4)"
                " on conflict do update set crawl = crawl or ?2,"
                " max_pages = coalesce(?3, max_pages), name = coalesce(?4, name)",
                (location, crawl, max_pages, name),
            )
            if excluded is not None:
                db.execute(
                    "update sources set excluded = ? where location = ?",
                    (json.dumps(excluded), location),
                )
            if ignores is not None:
                db.execute(
                    "update sources set about = json_set(about, '$.ignores', json(?))"
                    " where location = ?",
                    (json.dumps(ignores), location),
                )
            # From now on no name changes when another source comes or goes.
            sources = _all(db)
            db.executemany(
                "update sources set name = ? where id = ?", [(s.name, s.id) for s in sources]
            )
            return next(source for source in sources if source.location == location)

        return await self._database.write(work)

    async def describe(self, source: LibrarySource) -> None:
        """Record its location, version, attribution and archive."""
        file = source.archive and asdict(source.archive)
        about = {"version": source.version, "attribution": source.attribution, "archive": file}
        await self._database.change(
            "update sources set location = ?, about = json_patch(about, ?) where id = ?",
            (source.location, json.dumps(about, default=str), source.id),
        )

    async def held_pages(self, source: LibrarySource) -> dict[str, HeldPage]:
        rows = await self._database.rows(
            "select url, fingerprint, source_pages.links, checked_at"
            " from source_pages join pages on page = id where source = ?",
            (source.id,),
        )
        return {url: HeldPage(mark, json.loads(links), at) for url, mark, links, at in rows}

    async def hold(
        self, source: LibrarySource, page: Page, held: HeldPage, tool_limit: int | None = None
    ) -> None:
        """Store a page of the source. With `tool_limit`, it counts as added by the tool."""

        def work(db: Connection) -> None:
            if not db.execute("select 1 from sources where id = ?", (source.id,)).get:
                raise SourceRemovedError
            tool_bytes = _tool_bytes(db, source, page, tool_limit)
            page_id, links = save(db, replace(page, in_library=True)), json.dumps(held.links)
            db.execute(
                "insert or replace into source_pages values (?, ?, ?, ?, ?, ?)",
                (source.id, page_id, held.fingerprint, links, held.checked_at, tool_bytes),
            )

        await self._database.write(work)

    async def check_room(self, tool_limit: int) -> None:
        """Raise `LibraryFullError` unless the tool could add one more page of its usual size."""
        ((needed,),) = await self._database.rows(
            "select total(tool_bytes) + avg(tool_bytes) from source_pages where tool_bytes > 0"
        )
        if needed and needed > tool_limit:
            raise LibraryFullError(tool_limit)

    async def complete(
        self, source: LibrarySource, gone: Collection[str], now: float | None
    ) -> None:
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

    async def remove_if_empty(self, source: LibrarySource) -> None:
        """Forget a source that has neither pages nor an archive, unless someone is reading it."""

        def work(db: Connection) -> None:
            if not is_running(db, source.id):
                db.execute(
                    "delete from sources where id = ?1 and about ->> 'archive' is null"
                    " and not exists (select 1 from source_pages where source = ?1)",
                    (source.id,),
                )

        await self._database.write(work)


class LibraryFullError(LimitError):
    def __init__(self, limit: int) -> None:
        super().__init__(
            f"the tool has added all the text that LIBRARY_ADD_MAX_MB allows ({limit / 1e6:g} MB); "
            "the user can raise that, or `library remove` a source"
        )


class SourceRemovedError(WebSearchError):
    def __init__(self) -> None:
        super().__init__("the source was removed meanwhile")


def _tool_bytes(db: Connection, source: LibrarySource, page: Page, limit: int | None) -> int:
    """Count how much of the page the tool will have added. Of a user's page, its growth."""
    counted, size = db.execute(
        "select tool_bytes, octet_length(content) from pages cross join source_pages on page = id"
        " where url = ? and source = ?",
        (page.url, source.id),
    ).get or (0, 0)
    if limit is None:
        return int(counted)
    growth = len(page.document.content.encode()) - size
    total = db.execute("select total(tool_bytes) from source_pages where tool_bytes > 0").get
    if growth > 0 and total + growth > limit:
        raise LibraryFullError(limit)
    return max(0, int(counted + growth))


def _all(db: Connection) -> list[LibrarySource]:
    rows: Any = db.execute(
        "select id, name, location, crawl, max_pages, excluded, completed_at, about"
        " from sources order by id"
    ).fetchall()
    taken = {row[1].casefold() for row in rows if row[1]}
    sources = []
    for id_, name, location, crawl, max_pages, excluded, completed_at, described in rows:
        about = json.loads(described)
        if file := about.pop("archive", None):
            about["archive"] = ArchiveFile(**{**file, "path": Path(file["path"])})
        sources.append(
            LibrarySource(
                id=id_,
                name=_free_name(location, taken) if is_reserved(name or "") else name,
                location=location,
                crawl=bool(crawl),
                max_pages=max_pages,
                excluded=tuple(json.loads(excluded)),
                completed_at=completed_at,
                **about,
            )
        )
        taken.add(sources[-1].name.casefold())
    return sorted(sources, key=lambda source: source.location)


def _free_name(location: str, taken: set[str]) -> str:
    """A folder's or file's own name, a site's host or an entry's name; longer if that is taken."""
    if location.startswith(("http://", "https://")):
        parts = urlsplit(location)
        names = [host := parts.hostname or "site", f"{host}{parts.path}".rstrip("/")]
    elif (path := Path(location)).is_absolute():
        names = [
            path.stem if path.suffix[1:].isalpha() else path.name or "root",
            f"{path.parent.name}/{path.name}",
        ]
    else:
        names = [location.partition(":")[2], location]
    names = [" ".join(name.split()) for name in names]
    names += [f"{names[0]}-{number}" for number in range(2, len(taken) + 3)]
    return next(name for name in names if name.casefold() not in taken and not is_reserved(name))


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
