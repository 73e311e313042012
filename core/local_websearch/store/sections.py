"""The sections of stored pages, with their full-text index."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

from local_websearch.api.documents import Document
from local_websearch.store.database import Database
from local_websearch.store.pages import load_outline
from local_websearch.store.scope import Scope

if TYPE_CHECKING:
    from apsw import Connection

# FTS5 scores every row that matches, so time grows with how common the terms are.
_SCORED_ROWS = 25_000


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
            for page, document, entries in pages:
                # Another server may have indexed or replaced the page since it was read.
                db.execute(
                    "delete from unindexed_pages where page = ?1"
                    " and (select content from pages where id = ?1) = ?2",
                    (page, document.content),
                )
                for entry in entries if db.changes() else ():
                    db.execute(
                        "insert into sections (page, start, stop, heading) values (?, ?, ?, ?);"
                        "insert into section_terms (rowid, heading, body)"
                        " values (last_insert_rowid(), ?, ?)",
                        (
                            *(page, entry.start, entry.stop, entry.heading),
                            *(" ".join(entry.heading_terms), " ".join(entry.body_terms)),
                        ),
                    )

        await self._database.write(work)

    async def matching(self, terms: Sequence[str], scope: Scope, limit: int) -> list[int]:
        """The sections that best match any of the terms, by BM25."""

        def work(db: Connection) -> list[int]:
            match = _selective_match(db, terms)
            rows: Any = db.execute(
                "select rowid from section_terms where section_terms match :match"
                f" and {scope.condition('+rowid')} order by bm25(section_terms, 2, 1) limit :limit",
                {"match": match, "limit": limit, **vars(scope)},
            )
            return [section for (section,) in rows]

        return await self._database.read(work) if terms else []

    async def load(self, ids: Sequence[int], *, pages: int | None = None) -> list[StoredSection]:
        """In the order given. With `pages`, only the first section of each of so many pages."""
        return await self._database.read(
            lambda db: _load(db, ids if pages is None else _first_of_each_page(db, ids)[:pages])
        )


def _selective_match(db: Connection, terms: Sequence[str]) -> str:
    """An FTS5 query for the rarest terms. Each is quoted, so none is read as syntax."""
    quoted = ['"' + term.replace('"', '""') + '"' for term in dict.fromkeys(terms)]
    counts: dict[str, int] = {
        term: db.execute(
            "select count(*) from (select 1 from section_terms(?) limit ?)",
            (term, _SCORED_ROWS),
        ).get
        for term in quoted
    }
    chosen, rows = [], 0
    for term in sorted(quoted, key=counts.__getitem__):
        if rows and rows + counts[term] > _SCORED_ROWS:
            break
        chosen.append(term)
        rows += counts[term]
    return " OR ".join(chosen)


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
        "select sections.id, url, title, published, fetched_at, heading,"
        " substr(content, start + 1, stop - start)"
        " from sections join pages on page = pages.id where sections.id = ?",
        [(each,) for each in ids],
    )
    return [
        StoredSection(section, url, title, published and date.fromisoformat(published), *rest)
        for section, url, title, published, *rest in rows
    ]
