"""The library's sources: their pages, their symbols, and how far each reading has come."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from local_websearch.api.documents import Link
from local_websearch.api.errors import LimitError, WebSearchError
from local_websearch.api.library import ArchiveFile
from local_websearch.api.sources import HeldPage, LibrarySource, NewSource, SourceOptions, Summary
from local_websearch.net.locations import page_key
from local_websearch.store.database import Database
from local_websearch.store.pages import Page, save

if TYPE_CHECKING:
    from apsw import Connection

WHOLE_SOURCES = ("all", "web", "library")
"""What `source` can say besides a name."""
_OMITTED = ("", "any", "none", "null", "undefined")
_MOST_PLACES = 5  # A name such as `close` has hundreds, which say nothing about the one meant.


def is_reserved(name: str) -> bool:
    """Whether `source` would read this as something other than a name, and might ask the web."""
    return name.casefold().strip().strip("[]\"'") in (*WHOLE_SOURCES, *_OMITTED)


def is_web(source: LibrarySource | NewSource) -> bool:
    return source.location.startswith(("http://", "https://"))


def at_location(sources: Sequence[LibrarySource], location: str) -> LibrarySource | None:
    """Find the source that is there. Of several spellings of one URL, the one typed comes first."""
    key = page_key(location).rstrip("/")
    exact = (each for each in sources if each.location == location)
    alike = (
        each for each in sources if is_web(each) and page_key(each.location).rstrip("/") == key
    )
    return next(exact, None) or next(alike, None)


def named(sources: Sequence[LibrarySource], given: str) -> list[LibrarySource]:
    """Find the sources that have this name or alias in any letter case, or else this location."""
    wanted = given.casefold()
    found = [s for s in sources if any(wanted == each.casefold() for each in (s.name, *s.aliases))]
    return found or list(filter(None, [at_location(sources, given)]))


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
        """Count the pages that each source holds in the store, by its id."""
        rows = await self._database.rows("select source, count(*) from source_pages group by 1")
        return dict(rows)

    async def add(self, kind: str, new: NewSource, options: SourceOptions) -> LibrarySource:
        """Record a source. One that is there already keeps the options that are not given."""
        location, name = new.location, options.name
        values = {
            **vars(options),
            "kind": kind,
            "location": location,
            "excluded": None
            if options.excluded is None
            else json.dumps([each for each in options.excluded if each]),
        }

        def work(db: Connection) -> LibrarySource:
            db.execute(
                "update or ignore sources set location = ? where location = ?",
                (location, new.moved_from),
            )
            others = {each.name.casefold(): each for each in _all(db) if each.location != location}
            if name and (owner := others.get(name.casefold())):
                raise WebSearchError(f"the name {name} is taken, by {owner.location}")
            db.execute("insert or ignore into sources (location, crawl) values (?, 0)", (location,))
            db.execute(
                "update sources set kind = :kind, crawl = crawl or :crawl,"
                " name = coalesce(:name, name), max_pages = coalesce(:max_pages, max_pages),"
                " excluded = coalesce(:excluded, excluded), ignores = coalesce(:ignores, ignores)"
                " where location = :location",
                values,
            )
            if (
                new.name
                and not db.execute("select name from sources where location = ?", (location,)).get
            ):
                _rename(db, location, new.name)
            # From now on no name changes when another source comes or goes.
            sources = _all(db)
            db.executemany(
                "update sources set name = ? where id = ?", [(s.name, s.id) for s in sources]
            )
            return next(source for source in sources if source.location == location)

        return await self._database.write(work)

    async def describe(self, source: LibrarySource, summary: Summary) -> None:
        """Record what a reading has learnt of the source as a whole."""
        file = summary.archive and asdict(summary.archive)
        about = {
            "aliases": list(summary.aliases),
            "version": summary.version,
            "attribution": summary.attribution,
            "limitation": summary.limitation,
            "archive": file,
        }

        def work(db: Connection) -> None:
            db.execute(
                "update sources set about = ? where id = ?",
                (json.dumps(about, default=str), source.id),
            )
            db.execute(
                "insert or replace into snapshots select id, ? from sources where id = ?",
                (summary.snapshot, source.id),
            )
            if summary.name:
                _rename(db, source.location, summary.name)
            if summary.symbols is not None:
                _replace_symbols(db, source, None, summary.symbols)

        await self._database.write(work)

    async def snapshot(self, source: LibrarySource) -> bytes:
        sql = "select snapshot from snapshots where source = ?"
        return next((row[0] for row in await self._database.rows(sql, (source.id,))), b"")

    async def holders(self, url: str) -> list[int]:
        """List the ids of the sources that hold a page."""
        sql = "select source from pages cross join source_pages on page = id where url = ?"
        return [source for (source,) in await self._database.rows(sql, (url,))]

    async def mark_outdated(self, url: str, note: str) -> None:
        """Give a kept page a note that says why it could not be replaced."""
        await self._database.change(
            "update pages set notes = json_array(?) where url = ? and in_library", (note, url)
        )

    async def places_of(self, symbol: str, sources: Sequence[int]) -> list[tuple[int, str, str]]:
        """List a symbol's places as source, spelling and URL, with the likeliest first.

        That is one in its own letter case. Among definitions in code, one at the top comes before
        a member, and one in a package's own folder before one deep inside. Then the newest wins.
        """
        return await self._database.rows(
            "select source, name, file || url from ("
            " select *, row_number() over ("
            "  partition by source order by is_other_case, is_member, added) as place"
            " from (select source, name, url, rowid as added,"
            "  coalesce((select url from pages where id = page), '') as file,"
            "  name != ?1 collate binary as is_other_case,"
            "  page not null and url like '%.%' as is_member"
            "  from symbols where name = ?1 and source in (select value from json_each(?2)))"
            ") where place <= ?3 order by is_other_case, is_member, place,"
            " length(file) - length(replace(file, '/', '')), source desc",
            (_symbol_key(symbol), str(list(sources)), _MOST_PLACES),
        )

    async def defined(self, places: Sequence[tuple[str, str]]) -> set[tuple[str, str]]:
        """Of pairs of a page's URL and a fragment, return those at which it defines a symbol."""
        sql = (
            "select ?1, ?2 from pages cross join symbols on page = id"
            " where pages.url = ?1 and symbols.url = ?2 limit 1"
        )
        return await self._database.read(
            lambda db: {(a, b) for a, b in db.executemany(sql, places)}
        )

    async def fingerprint(self, source: LibrarySource, url: str) -> str | None:
        """Return that of one page, or None if the source does not hold it."""
        rows = await self._database.rows(
            "select fingerprint from pages cross join source_pages on page = id"
            " where url = ? and source = ?",
            (url, source.id),
        )
        return rows[0][0] if rows else None

    async def held_pages(self, source: LibrarySource) -> dict[str, HeldPage]:
        rows = await self._database.rows(
            "select url, fingerprint, source_pages.links, checked_at"
            " from source_pages join pages on page = id where source = ?",
            (source.id,),
        )
        return {url: HeldPage(mark, json.loads(links), at) for url, mark, links, at in rows}

    async def titles(self, source: LibrarySource) -> list[tuple[str, str]]:
        """List the URL and the title of each of a source's pages, by URL."""
        return await self._database.rows(
            "select url, title from source_pages join pages on page = id where source = ?"
            " order by url",
            (source.id,),
        )

    async def hold(
        self,
        source: LibrarySource,
        page: Page,
        held: HeldPage,
        symbols: Sequence[Link] = (),
        tool_limit: int | None = None,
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
            _replace_symbols(db, source, page_id, symbols)

        await self._database.write(work)

    async def check_room(self, tool_limit: int) -> None:
        """Raise `LibraryFullError` unless the tool could add one more page of its usual size."""
        ((needed,),) = await self._database.rows(
            "select total(tool_bytes) + avg(tool_bytes) from source_pages where tool_bytes > 0"
        )
        if needed and needed > tool_limit:
            raise LibraryFullError(tool_limit)

    async def release(self, source: LibrarySource, url: str) -> None:
        """Let go of a page, and delete it unless another source holds it."""

        def work(db: Connection) -> None:
            for table in ("source_pages", "symbols"):
                db.execute(
                    f"delete from {table} where source = ?"
                    " and page in (select id from pages where url = ?)",
                    (source.id, url),
                )
            db.execute(
                "delete from pages where url = ? and in_library"
                " and not exists (select 1 from source_pages where page = pages.id)",
                (url,),
            )

        await self._database.write(work)

    async def complete(self, source: LibrarySource, now: float) -> None:
        """Record that the source has been read to its end."""
        await self._database.change(
            "update sources set completed_at = ? where id = ?", (now, source.id)
        )

    async def remove_if_empty(self, source: LibrarySource) -> bool:
        """Forget a source that has neither pages nor an archive, unless someone is reading it."""

        def work(db: Connection) -> bool:
            return not _is_running(db, source.id) and bool(
                db.execute(
                    "delete from sources where id = ?1 and about ->> 'archive' is null"
                    " and not exists (select 1 from source_pages where source = ?1) returning 1",
                    (source.id,),
                ).get
            )

        return await self._database.write(work)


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
        "select id, name, location, crawl, max_pages, excluded, completed_at, about, kind, ignores"
        " from sources order by id"
    ).fetchall()
    taken = {row[1].casefold() for row in rows if row[1]}
    sources = []
    for id_, name, location, crawl, max_pages, excluded, read_at, described, kind, ignores in rows:
        about = json.loads(described)
        about["aliases"] = tuple(about.get("aliases", ()))
        if file := about.pop("archive", None):
            about["archive"] = ArchiveFile(**{**file, "path": Path(file["path"])})
        sources.append(
            LibrarySource(
                id=id_,
                kind=kind,
                ignores=bool(ignores),
                name=_free_name(location, taken) if is_reserved(name or "") else name,
                location=location,
                crawl=bool(crawl),
                max_pages=max_pages,
                excluded=tuple(json.loads(excluded)),
                completed_at=read_at,
                **about,
            )
        )
        taken.add(sources[-1].name.casefold())
    return sorted(sources, key=lambda source: source.location)


def _free_name(location: str, taken: set[str]) -> str:
    """Name a source after its file, folder, host or entry, with more if that name is taken."""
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


def _rename(db: Connection, location: str, name: str) -> None:
    """Give a source this name, with a number if another has it, or if it is reserved."""
    rows: Any = db.execute(
        "select name from sources where location != ? and name not null", (location,)
    )
    taken = {each.casefold() for (each,) in rows}
    name = " ".join(name.split())
    names = [name, *(f"{name} ({number})" for number in range(2, len(taken) + 3))]
    free = next(each for each in names if each.casefold() not in taken and not is_reserved(each))
    db.execute("update sources set name = ? where location = ?", (free, location))


def _replace_symbols(
    db: Connection, source: LibrarySource, page: int | None, symbols: Sequence[Link]
) -> None:
    """Replace the symbols of one page, or with None those of a manual's own index."""
    db.execute("delete from symbols where source = ? and page is ?", (source.id, page))
    # A package has thousands of symbols, so a page's own keep only their fragment.
    places = (f"#{each.url.partition('#')[2]}" if page else each.url for each in symbols)
    rows = dict.fromkeys(
        (_symbol_key(each.text), place, page, source.id)
        for each, place in zip(symbols, places, strict=True)
    )
    db.executemany(
        "insert into symbols (name, source, url, page)"
        " select ?, id, ?, ? from sources where id = ?",
        list(rows),
    )


def _symbol_key(name: str) -> str:
    """Return the form in which `gather()` and `gather` are one name."""
    return name.strip().strip("`'\"").removesuffix("()")


@dataclass(frozen=True)
class Addition:
    resumes: bool = False
    """A server began it and has not ended it, so the next one takes it up."""
    running: bool = False
    progress: str = ""
    failed: bool = False
    remark: str = ""
    """What failed or was left out. It stays until the source is read again."""


class Additions:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> dict[int, Addition]:
        """Return the latest reading of each source, by the source's id."""
        return await self._database.read(_additions)

    async def begin(self, source: int, *, resumes: bool, most: int | None = None) -> bool:
        """Claim a source for this process. False if it is being read already, or has gone.

        Raises `LimitError` if `most` are being read.
        """

        def work(db: Connection) -> bool:
            if _is_running(db, source):
                return False
            if most is not None and _count_running(db) >= most:
                raise LimitError(f"{most} sources are being added, the limit; wait for one")
            db.execute(
                "insert or replace into additions select id, ?, ?, '', '', 0 from sources"
                " where id = ?",
                (resumes, _process(os.getpid()), source),
            )
            return bool(db.changes())

        return await self._database.write(work)

    async def take_up(self, source: int, most: int) -> bool:
        """Claim an unfinished addition. False if it has ended, or it or `most` are being read."""

        def work(db: Connection) -> bool:
            earlier = _additions(db).get(source)
            if not earlier or not earlier.resumes or earlier.running or _count_running(db) >= most:
                return False
            db.execute(
                "update additions set process = ?, progress = '' where source = ?",
                (_process(os.getpid()), source),
            )
            return True

        return await self._database.write(work)

    async def advance(self, source: int, progress: str) -> None:
        await self._database.change(
            "update additions set progress = ? where source = ?", (progress, source)
        )

    async def end(self, source: int, remark: str, *, failed: bool) -> None:
        await self._database.change(
            "update additions set resumes = false, process = null, remark = ?, failed = ?"
            " where source = ?",
            (remark, failed, source),
        )

    async def update_marker(self) -> None:
        """Keep a file beside the store for as long as an addition is to be resumed."""

        def work(db: Connection) -> None:
            if self._database.path:
                marker = resumption_marker(self._database.path)
                with suppress(OSError):  # The `library` tool resumes without it.
                    if db.execute("select 1 from additions where resumes limit 1").get:
                        marker.touch()
                    else:
                        marker.unlink(missing_ok=True)

        await self._database.write(work)

    async def interrupt(self, source: int) -> None:
        await self._database.change(
            "update additions set process = null where source = ? and process = ?",
            (source, _process(os.getpid())),
        )


def resumption_marker(store: str | Path) -> Path:
    """Return the file that tells a starting server of unfinished additions, without the store."""
    return Path(f"{store}.adding")


def _is_running(db: Connection, source: int) -> bool:
    return _is_alive(db.execute("select process from additions where source = ?", (source,)).get)


def _count_running(db: Connection) -> int:
    return sum(each.running for each in _additions(db).values())


def _additions(db: Connection) -> dict[int, Addition]:
    rows: Any = db.execute(
        "select source, resumes, process, progress, failed, remark from additions"
    )
    return {
        source: Addition(bool(resumes), _is_alive(process), progress, bool(failed), remark)
        for source, resumes, process, progress, failed, remark in rows
    }


def _is_alive(process: str | None) -> bool:
    return process is not None and _process(int(process.partition("@")[0])) == process


def _process(pid: int) -> str | None:
    """Name a live process. An id is used again, and a start time moves with the clock."""
    import psutil

    with suppress(psutil.Error):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return f"{pid}@{hash(process)}"
    return None
