"""The sections of stored pages, with their full-text index and their vectors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

from local_websearch.api.documents import Document
from local_websearch.store.database import Database
from local_websearch.store.pages import load_outline

if TYPE_CHECKING:
    from apsw import Connection

_ON_DOMAIN = "(host = :domain or substr(host, -length(:domain) - 1) = '.' || :domain)"
_UNEMBEDDED = """
    from sections where page in (select page from source_pages) and not exists (
        select 1 from embedded_sections join embedders on embedders.id = embedder
        where section = sections.id and name = :embedder)
"""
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
        rows: list[Any] = await self._database.read(
            lambda db: list(
                db.execute(
                    "select id, title, outline, content"
                    " from unindexed_pages cross join pages on page = id limit ?",
                    (limit,),
                )
            )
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

    async def matching(self, terms: Sequence[str], domain: str | None, limit: int) -> list[int]:
        """The sections that best match any of the terms, by BM25."""

        def work(db: Connection) -> list[int]:
            match = _selective_match(db, terms)
            on_domain = (
                "and +rowid in (select sections.id from pages"
                f" cross join sections on page = pages.id where {_ON_DOMAIN})"
            )
            rows: Any = db.execute(
                "select rowid from section_terms where section_terms match :match"
                f" {on_domain if domain else ''} order by bm25(section_terms, 2, 1) limit :limit",
                {"match": match, "domain": domain, "limit": limit},
            )
            return [section for (section,) in rows]

        return await self._database.read(work) if terms else []

    async def nearest(
        self, embedder: str, vector: bytes, domain: str | None, limit: int
    ) -> list[tuple[int, float]]:
        """Sections with their cosine similarity, nearest first."""

        def work(db: Connection) -> list[Any]:
            table = _vector_table(db, embedder)
            return list(
                db.execute(
                    "with near as materialized (select rowid as section, distance"
                    f" from {table} where vector match :vector and k = :k)"
                    " select section, 1 - distance from near"
                    " cross join sections on sections.id = section"
                    " cross join pages on pages.id = page"
                    f" where :domain is null or {_ON_DOMAIN} order by distance limit :limit",
                    {
                        "vector": vector,
                        "k": limit * (10 if domain else 1),
                        "domain": domain,
                        "limit": limit,
                    },
                )
            )

        return await self._database.read(work)

    async def load(self, ids: Sequence[int], *, pages: int | None = None) -> list[StoredSection]:
        """In the order given. With `pages`, only the first section of each of so many pages."""
        return await self._database.read(
            lambda db: _load(db, ids if pages is None else _first_of_each_page(db, ids)[:pages])
        )

    async def has_vectors(self, embedder: str) -> bool:
        return await self._database.read(lambda db: _vector_table(db, embedder) is not None)

    async def unembedded(self, embedder: str) -> list[int]:
        """The library's sections that this embedder has yet to see. Cached pages get no vectors."""
        rows: list[Any] = await self._database.read(
            lambda db: list(db.execute(f"select id {_UNEMBEDDED}", {"embedder": embedder}))
        )
        return [section for (section,) in rows]

    async def add_vectors(self, embedder: str, vectors: dict[int, bytes]) -> None:
        def work(db: Connection) -> None:
            for section, vector in vectors.items():
                table = _vector_table(db, embedder) or _make_vector_table(db, embedder, vector)
                db.execute(
                    "insert or ignore into embedded_sections select sections.id, embedders.id"
                    " from sections, embedders where sections.id = ? and name = ?",
                    (section, embedder),
                )
                if db.changes():
                    db.execute(
                        f"insert into {table} (rowid, vector) values (?, ?)", (section, vector)
                    )

        await self._database.write(work)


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


def _vector_table(db: Connection, embedder: str) -> str | None:
    number = db.execute("select id from embedders where name = ?", (embedder,)).get
    return None if number is None else f"vectors_{number}"


def _make_vector_table(db: Connection, embedder: str, sample: bytes) -> str:
    number = db.execute("insert into embedders (name) values (?) returning id", (embedder,)).get
    table = f"vectors_{number}"
    db.execute(
        f"create virtual table {table} using vec0"
        f" (vector float[{len(sample) // 4}] distance_metric=cosine);"
        f"create trigger forget_{table} after delete on embedded_sections"
        f" when old.embedder = {number} begin delete from {table} where rowid = old.section; end"
    )
    return table
