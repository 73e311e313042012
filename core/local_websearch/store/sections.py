"""The sections of stored pages, with their full-text index."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

from local_websearch.api.documents import Document
from local_websearch.store.database import Database
from local_websearch.store.offsets import byte_offsets
from local_websearch.store.packing import pack_if_due
from local_websearch.store.pages import load_outline
from local_websearch.store.scope import Scope

if TYPE_CHECKING:
    from apsw import Connection


@dataclass(frozen=True)
class IndexEntry:
    start: int
    stop: int
    heading: str
    heading_terms: Sequence[str]
    body_terms: Sequence[str]


@dataclass(frozen=True)
class StoredSection:
    id: int
    url: str
    title: str
    published: date | None
    fetched_at: float
    heading: str
    text: str


class Sections:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def unindexed(self, limit: int) -> dict[int, Document]:
        rows = await self._database.rows(
            "select id, title, outline, content"
            " from unindexed_pages cross join pages on page = id limit ?",
            (limit,),
        )
        return {
            page: Document(content=content, title=title, outline=load_outline(outline))
            for page, title, outline, content in rows
        }

    async def index(self, pages: Sequence[tuple[int, Document, Sequence[IndexEntry]]]) -> None:
        def work(db: Connection) -> None:
            terms: list[tuple[int, str, str]] = []
            for page, document, entries in pages:
                # Another server may have indexed or replaced the page since it was read.
                db.execute(
                    "delete from unindexed_pages where page = ?1"
                    " and (select content from pages where id = ?1) = ?2",
                    (page, document.content),
                )
                if db.changes():
                    terms.extend(_insert(db, page, document.content, entries))
            # All together, since FTS5 writes out what it holds whenever another table is changed.
            db.executemany(
                "insert into section_terms (rowid, heading, body) values (?, ?, ?)", terms
            )
            pack_if_due(db)

        await self._database.write(work)

    async def matching(self, terms: Sequence[str], scope: Scope, limit: int) -> list[int]:
        """The sections that best match any of the terms, best first, and few of any one page."""
        return list(await self.scores(terms, scope, limit))

    async def scores(self, terms: Sequence[str], scope: Scope, limit: int) -> dict[int, float]:
        """What `matching` gives, each with its BM25 score, which is above zero."""

        def work(db: Connection) -> dict[int, float]:
            if not (sections := scope.sections(db)):
                return {}
            from local_websearch.store.scoring import best_sections

            return best_sections(sections, dict.fromkeys(terms), limit)

        return await self._database.read(work) if terms else {}

    async def load(self, ids: Sequence[int], *, pages: int | None = None) -> list[StoredSection]:
        """In the order given. With `pages`, only the first section of each of so many pages."""
        return await self._database.read(
            lambda db: _load(db, ids if pages is None else _first_of_each_page(db, ids)[:pages])
        )


def _insert(
    db: Connection, page: int, content: str, entries: Sequence[IndexEntry]
) -> Iterator[tuple[int, str, str]]:
    """Gives each new section's row for the full-text index."""
    offsets = byte_offsets(content, (at for each in entries for at in (each.start, each.stop)))
    for entry in entries:
        length = len(entry.heading_terms) + len(entry.body_terms)
        db.execute(
            "insert into sections (page, start_byte, stop_byte, heading, length)"
            " values (?, ?, ?, ?, ?)",
            (page, offsets[entry.start], offsets[entry.stop], entry.heading, length),
        )
        yield db.last_insert_rowid(), " ".join(entry.heading_terms), " ".join(entry.body_terms)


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
        " heading from sections join pages on page = pages.id where sections.id = ?",
        [(each,) for each in ids],
    )
    by_page = defaultdict(list)
    for page, *row in rows:
        by_page[page].append(row)
    loaded = {}
    for page, wanted in by_page.items():
        # Any SQL function would read the whole of the content for each section.
        with db.blob_open("main", "pages", "content", page, False) as content:
            for start, stop, section, url, title, published, fetched_at, heading in wanted:
                content.seek(start)
                text, day = content.read(stop - start), published and date.fromisoformat(published)
                loaded[section] = StoredSection(
                    section, url, title, day, fetched_at, heading, text.decode()
                )
    return [loaded[each] for each in ids if each in loaded]
