"""The sections of stored pages, with their terms and vectors: adding them, and searching them.

The arithmetic is in `arrays.py`, which is imported only when there is work for it, since numpy
is slow to load.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePath, PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from local_websearch.api.documents import Document
from local_websearch.api.lexical import QueryWord, count_words
from local_websearch.store.database import Database
from local_websearch.store.pages import load_outline

if TYPE_CHECKING:
    from apsw import Connection

    from local_websearch.store.arrays import SectionArrays


PART_BYTES = 250_000
"""The text that is indexed in one transaction: about 500 sections, and a twentieth of a second."""

_RENEWED_TOGETHER = 400
_LOCATION = (
    "(select min(location) from source_pages join sources on source = sources.id"
    " where source_pages.page = pages.id)"
)


_EMBEDDER = "(select id from embedders where name = :embedder)"
# One bit a dimension is a thirtieth of the bytes to read; the shortlist is then scored exactly.
_SHORTLIST = 600


_NEW_SECTIONS = 16_000
"""So many cost a search a few milliseconds while they wait, and half a second to pack."""


@dataclass(frozen=True, kw_only=True)
class Scope:
    """Which of the stored pages a search looks at."""

    domain: str | None = None
    """A host, with its subdomains."""
    library_only: bool = False
    """Not the pages that are merely cached."""
    sources: tuple[int, ...] = ()
    """The ids of some library sources."""
    unmet_needs: tuple[str, ...] = ()
    """Cached pages with these are another server's."""

    def sections(self, db: Connection) -> SectionArrays | None:
        """The sections within the scope. None, at next to no cost, if it has no page."""
        return _sections(self, db, (db.pragma("data_version"), db.total_changes()))


# One search asks once for words and once for each embedder.
@lru_cache(maxsize=1)
def _sections(scope: Scope, db: Connection, _changes: tuple[int, int]) -> SectionArrays | None:
    """Gather a scope's sections. `_changes` differs after any write, which expires the cache."""
    selects = []
    if scope.sources:
        ids = ", ".join(f"{each:d}" for each in scope.sources)
        selects.append(f"select group_concat(page) from source_pages where source in ({ids})")
    if scope.domain:
        selects.append(
            f"select group_concat(id) from pages where in_library >= {scope.library_only:d}"
            " and (host = :domain or substr(host, -length(:domain) - 1) = '.' || :domain)"
        )
    if scope.library_only and not selects:
        selects.append("select group_concat(id) from pages where in_library = 1")
    if scope.unmet_needs:
        selects.append(
            "select group_concat(id) from (select id from pages except select id from pages"
            " where needs in (select value from json_each(:unmet_needs)))"
        )
    values = vars(scope) | {"unmet_needs": json.dumps(scope.unmet_needs)}
    lists = [db.execute(select, values).get for select in selects]
    if not all(lists):
        return None
    from local_websearch.store.arrays import SectionArrays, integers

    return SectionArrays(db, map(integers, lists))


@dataclass(frozen=True)
class SectionTerms:
    heading: Sequence[str]
    body: Sequence[str]
    language: str | None = None
    """Whose stems are among them, besides English ones."""


@dataclass(frozen=True)
class IndexEntry:
    start: int
    stop: int
    heading: str
    terms: SectionTerms


@dataclass(frozen=True)
class WaitingPage:
    """A page that is not indexed, or only up to some byte."""

    id: int
    document: Document
    path: str
    indexed_bytes: int


@dataclass(frozen=True, kw_only=True)
class PagePart:
    """The next stretch of a waiting page's text, with its sections, whose offsets are in `text`."""

    page: WaitingPage
    offset: int
    """Where `text` starts in the page, in bytes."""
    text: str
    entries: Sequence[IndexEntry]
    is_last: bool = True


@dataclass(frozen=True)
class StoredSection:
    id: int
    url: str
    title: str
    published: date | None
    fetched_at: float
    heading: str
    text: str
    path: str = ""
    """A file's name, with its folders within its source and without its suffix."""


class Sections:
    """The sections of stored pages, and their index of words."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def unindexed(self, limit: int, *, only_short: bool = False) -> list[WaitingPage]:
        """Waiting pages of up to `PART_BYTES` together, or else one longer one."""

        def work(db: Connection) -> list[WaitingPage]:
            sizes: Any = db.execute(
                "select id, octet_length(content) as size from unindexed_pages"
                " cross join pages on page = id where size <= ? or not ? limit ?",
                (PART_BYTES, only_short, limit),
            ).fetchall()
            pages, room = list[WaitingPage](), PART_BYTES
            for page, size in sorted(sizes, key=lambda row: row[1] > PART_BYTES):
                if (room := room - size) < 0 and pages:
                    break
                pages.append(_waiting_page(db, page))
            return pages

        return await self._database.read(work)

    async def index(self, parts: Sequence[PagePart]) -> bool:
        """Add these parts' sections. False if one's page was changed or indexed meanwhile."""

        def work(db: Connection) -> bool:
            current = [part for part in parts if _comes_next(db, part)]
            _add_terms(db, [row for part in current for row in _insert(db, part)])
            return len(current) == len(parts)

        return await self._database.write(work)

    async def outdated(self) -> list[StoredSection] | None:
        """The next sections that have the terms of an earlier release. None once all is renewed."""

        def work(db: Connection) -> list[StoredSection] | None:
            if (last := db.execute("select last from outdated_sections").get) is None:
                return None
            rows: Any = db.execute(
                "select id, page from sections where id <= ? order by id limit ?",
                (last, _RENEWED_TOGETHER),
            ).fetchall()
            # A page's sections should stay neighbours, so the page that the limit cut waits.
            whole = [row for row in rows if len(rows) < _RENEWED_TOGETHER or row[1] != rows[-1][1]]
            return _load(db, [section for section, _ in whole or rows])

        return await self._database.read(work)

    async def renew(self, terms: dict[int, SectionTerms]) -> None:
        """Give outdated sections new terms. Each gets a new id, and keeps its vectors."""

        def work(db: Connection) -> None:
            added = []
            for old, its_terms in terms.items():
                if new := db.execute(
                    "insert into sections (page, start_byte, stop_byte, heading, length)"
                    " select page, start_byte, stop_byte, heading, ? from sections where id = ?"
                    " returning id",
                    (_length(its_terms), old),
                ).get:
                    db.execute("update vectors set section = ? where section = ?", (new, old))
                    added.append((new, its_terms))
            db.executemany("delete from sections where id = ?", [(old,) for old in terms])
            _add_terms(db, added)
            _drop_emptied_segments(db)
            db.execute(
                "delete from outdated_sections"
                " where not exists (select 1 from sections where id <= last)"
            )

        await self._database.write(work)

    async def languages(self) -> tuple[str, ...]:
        """The languages whose stems the index holds."""
        rows = await self._database.rows("select code from index_languages")
        return tuple(code for (code,) in rows)

    async def scores(
        self, words: Sequence[QueryWord], scope: Scope, limit: int
    ) -> dict[int, float]:
        """The BM25 scores of the sections that match best, best first, and few of any one page."""

        def work(db: Connection) -> dict[int, float]:
            if not (sections := scope.sections(db)):
                return {}
            from local_websearch.store.arrays import best_sections

            return best_sections(sections, words, limit)

        return await self._database.read(work) if words else {}

    async def load(self, ids: Sequence[int], *, pages: int | None = None) -> list[StoredSection]:
        """Load sections in this order. With `pages`, only the first of each of so many pages."""
        return await self._database.read(
            lambda db: _load(db, ids if pages is None else _first_of_each_page(db, ids)[:pages])
        )


def _waiting_page(db: Connection, page: int) -> WaitingPage:
    url, location, title, outline, content = db.execute(
        f"select url, {_LOCATION}, title, outline, content from pages where id = ?", (page,)
    ).get
    document = Document(content=content, title=title, outline=load_outline(outline))
    return WaitingPage(page, document, _path(url, location), _indexed_bytes(db, page))


def _indexed_bytes(db: Connection, page: int) -> int:
    sql = "select stop_byte from sections where page = ? order by id desc limit 1"
    return int(db.execute(sql, (page,)).get or 0)


def _path(url: str, location: str | None) -> str:
    if not url.startswith("file:"):
        return ""
    path = unquote(urlsplit(url).path)
    within = path.partition(f"{PurePath(location).as_posix()}/")[2] if location else ""
    return (within or PurePosixPath(path).name).removesuffix(PurePosixPath(path).suffix)


def _comes_next(db: Connection, part: PagePart) -> bool:
    """Whether the part is still to be indexed. Another server may have done so, or replaced it."""
    page, text = part.page.id, part.text.encode()
    sql = "select title from unindexed_pages cross join pages on page = id where page = ?"
    if db.execute(sql, (page,)).get != part.page.document.title:
        return False
    with db.blob_open("main", "pages", "content", page, False) as content:
        left = content.length() - part.offset - len(text)
        content.seek(min(part.offset, content.length()))
        is_same = content.read(len(text)) == text and not (left and part.is_last)
    return is_same and _indexed_bytes(db, page) == part.offset


def _insert(db: Connection, part: PagePart) -> list[tuple[int, SectionTerms]]:
    """Insert a part's sections, and return their ids with their terms."""
    offsets = byte_offsets(part.text, (at for e in part.entries for at in (e.start, e.stop)))
    added = []
    for entry in part.entries:
        start, stop = part.offset + offsets[entry.start], part.offset + offsets[entry.stop]
        db.execute(
            "insert into sections (page, start_byte, stop_byte, heading, length)"
            " values (?, ?, ?, ?, ?)",
            (part.page.id, start, stop, entry.heading, _length(entry.terms)),
        )
        added.append((db.last_insert_rowid(), entry.terms))
    if part.is_last:
        db.execute("delete from unindexed_pages where page = ?", (part.page.id,))
    return added


def _length(terms: SectionTerms) -> int:
    return count_words(terms.heading) + count_words(terms.body)


def _add_terms(db: Connection, sections: Sequence[tuple[int, SectionTerms]]) -> None:
    languages = {terms.language for _, terms in sections if terms.language}
    db.executemany("insert or ignore into index_languages values (?)", [(x,) for x in languages])
    # All together, since FTS5 writes out what it holds whenever another table is changed.
    db.executemany(
        "insert into section_terms (rowid, heading, body) values (?, ?, ?)",
        ((section, " ".join(terms.heading), " ".join(terms.body)) for section, terms in sections),
    )
    pack_if_due(db)


def _drop_emptied_segments(db: Connection) -> None:
    emptied: Any = db.execute(
        "select first from segments"
        " where not exists (select 1 from sections where id between first and last)"
    ).fetchall()
    for (segment,) in emptied:
        from local_websearch.store.arrays import sweep

        sweep(db, segment)


def _first_of_each_page(db: Connection, ids: Sequence[int]) -> list[int]:
    rows: Any = db.executemany(
        "select url, sections.id from sections join pages on page = pages.id where sections.id = ?",
        [(each,) for each in ids],
    )
    first: dict[str, int] = {}
    for url, section in rows:
        first.setdefault(url, section)
    return list(first.values())


def _load(db: Connection, ids: Sequence[int]) -> list[StoredSection]:
    rows: Any = db.executemany(
        "select page, start_byte, stop_byte, sections.id, url, title, published, fetched_at,"
        f" heading, {_LOCATION} from sections join pages on page = pages.id where sections.id = ?",
        [(each,) for each in ids],
    )
    by_page = defaultdict(list)
    for page, *row in rows:
        by_page[page].append(row)
    loaded = {}
    for page, wanted in by_page.items():
        # Any SQL function would read the whole of the content for each section.
        with db.blob_open("main", "pages", "content", page, False) as content:
            for start, stop, section, url, title, published, fetched_at, heading, source in wanted:
                content.seek(start)
                text, day = content.read(stop - start), published and date.fromisoformat(published)
                loaded[section] = StoredSection(
                    section, url, title, day, fetched_at, heading, text.decode(), _path(url, source)
                )
    return [loaded[each] for each in ids if each in loaded]


class Vectors:
    """The vectors of the library's sections, kept apart by embedder. Each is float32 bytes."""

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
            from local_websearch.store.arrays import lacking

            return lacking(db, _embedder_id(db, embedder), sections.by_id())

        return await self._database.read(work)

    async def add(self, embedder: str, vectors: Mapping[int, bytes]) -> None:
        """Store vectors by their sections' ids. A section that has gone is passed over."""
        from local_websearch.store.arrays import repack, signs_of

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
            if not (known := _embedder_id(db, embedder)) or not (sections := scope.sections(db)):
                return []
            from local_websearch.store.arrays import closest

            shortlist = closest(db, known, vector, sections.by_id(), max(limit, _SHORTLIST))
            return db.execute(
                "select section, 1 - vec_distance_cosine(vector, ?) as similarity"
                " from json_each(?) cross join vectors on section = value and embedder = ?"
                " where similarity not null order by similarity desc limit ?",
                (vector, json.dumps(shortlist), known, limit),
            ).fetchall()

        return await self._database.read(work)


def _embedder_id(db: Connection, embedder: str) -> int | None:
    known: int | None = db.execute(f"select {_EMBEDDER}", {"embedder": embedder}).get
    return known


def pack_if_due(db: Connection) -> None:
    """Pack the new sections' terms, once there are enough, and the signs that have changed."""
    span = "select (select max(id) from new_sections) - (select min(id) from new_sections)"
    if (db.execute(span).get or 0) >= _NEW_SECTIONS:
        from local_websearch.store.arrays import pack

        pack(db)
    if db.execute("select 1 from changed_blocks limit 1").get:
        from local_websearch.store.arrays import repack

        repack(db)


def segments_to_sweep(db: Connection, share: float) -> list[int]:
    """The segments that have lost more than this share of their sections."""
    rows: Any = db.execute(
        "select first from segments where sections * ?"
        " < (select count(*) from removed_sections where id between first and last)",
        (share,),
    )
    return [first for (first,) in rows]


def byte_offsets(text: str, indexes: Iterable[int]) -> dict[int, int]:
    """Map places in a text to bytes, by which SQLite can read a part of it without the rest."""
    offsets = {0: 0}
    for before, index in pairwise([0, *sorted(indexes)]):
        offsets[index] = offsets[before] + len(text[before:index].encode())
    return offsets
