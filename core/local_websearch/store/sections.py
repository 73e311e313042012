"""The sections of stored pages, with their full-text index."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath, PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from local_websearch.api.documents import Document
from local_websearch.api.lexical import QueryWord, count_words
from local_websearch.store.database import Database
from local_websearch.store.offsets import byte_offsets
from local_websearch.store.packing import pack_if_due
from local_websearch.store.pages import load_outline
from local_websearch.store.scope import Scope

if TYPE_CHECKING:
    from apsw import Connection

PART_BYTES = 250_000
"""The text that is indexed in one transaction: about 500 sections, and a twentieth of a second."""

_RENEWED_TOGETHER = 400
_LOCATION = (
    "(select min(location) from source_pages join sources on source = sources.id"
    " where source_pages.page = pages.id)"
)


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
    """In bytes."""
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

    async def languages(self) -> list[str]:
        """The languages whose stems the index holds."""
        return [code for (code,) in await self._database.rows("select code from index_languages")]

    async def scores(
        self, words: Sequence[QueryWord], scope: Scope, limit: int
    ) -> dict[int, float]:
        """The BM25 scores of the sections that match best, best first, and few of any one page."""

        def work(db: Connection) -> dict[int, float]:
            if not (sections := scope.sections(db)):
                return {}
            from local_websearch.store.scoring import best_sections

            return best_sections(sections, words, limit)

        return await self._database.read(work) if words else {}

    async def load(self, ids: Sequence[int], *, pages: int | None = None) -> list[StoredSection]:
        """In the order given. With `pages`, only the first section of each of so many pages."""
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
        from local_websearch.store.segments import sweep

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
