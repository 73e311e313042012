"""Stored pages: the cache and the library share one table."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from local_websearch.api.documents import Document, Heading
from local_websearch.store.database import Database

if TYPE_CHECKING:
    from apsw import Connection

LIBRARY = "library"
"""The mode of the library's copy of a page, which no ordinary fetch replaces."""
IN_LIBRARY = f"mode = '{LIBRARY}'"

# What a page takes in the file, with its sections and index, against the size of its text.
_INDEXED_SIZE = 3
_ROW_BYTES = 2_000


@dataclass(frozen=True, kw_only=True)
class Page:
    url: str
    """As asked for, without its fragment. With `mode`, the key."""
    mode: str = "auto"
    final_url: str
    document: Document
    via: str
    extractor: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    fetched_at: float
    expires_at: float

    @property
    def in_library(self) -> bool:
        return self.mode == LIBRARY


class Pages:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.bytes_written = 0

    async def get(self, url: str, mode: str = "auto") -> Page | None:
        """For `auto`, the library's copy serves too, if it is the newer."""
        return await self._database.read(lambda db: _load(db, url, mode))

    async def put(self, page: Page) -> None:
        await self._database.write(lambda db: save(db, page))
        self.bytes_written += len(page.document.content)


def save(db: Connection, page: Page) -> int:
    """Insert or replace a page, and queue it for indexing unless its text is unchanged."""
    document = page.document
    outline = json.dumps([(h.title, h.level, h.start_index) for h in document.outline or ()])
    anchors = json.dumps(dict(document.anchors), separators=(",", ":"))
    text_bytes = len(document.content.encode())
    row = {
        "url": page.url,
        "mode": page.mode,
        "host": urlsplit(page.final_url).hostname or "",
        "final_url": page.final_url,
        "title": document.title,
        "published": document.published.isoformat() if document.published else None,
        "via": page.via,
        "extractor": page.extractor,
        "etag": page.etag,
        "last_modified": page.last_modified,
        "fetched_at": page.fetched_at,
        "expires_at": page.expires_at,
        "footprint": _ROW_BYTES + text_bytes * _INDEXED_SIZE + len(outline) + len(anchors),
        "notes": json.dumps(document.notes),
        "outline": outline,
        "anchors": anchors,
        "content": document.content,
    }
    unchanged = db.execute(
        "select content = :content and title = :title from pages where url = :url and mode = :mode",
        row,
    ).get
    page_id: int = db.execute(
        f"insert into pages ({', '.join(row)}) values ({', '.join(f':{name}' for name in row)})"
        f" on conflict do update set {', '.join(f'{name} = :{name}' for name in row)} returning id",
        row,
    ).get
    if not unchanged and page.mode != "raw":
        db.execute("delete from sections where page = ?", (page_id,))
        db.execute("insert or ignore into unindexed_pages values (?)", (page_id,))
    return page_id


def _load(db: Connection, url: str, mode: str) -> Page | None:
    row = db.execute(
        "select final_url, via, extractor, etag, last_modified, fetched_at, expires_at,"
        " mode, title, published, notes, outline, anchors, content"
        " from pages where url = ? and mode in (?, ?) order by fetched_at desc limit 1",
        (url, mode, LIBRARY if mode == "auto" else mode),
    ).get
    if row is None:
        return None
    final_url, via, extractor, etag, last_modified, fetched_at, expires_at, mode = row[:8]
    title, published, notes, outline, anchors, content = row[8:]
    return Page(
        url=url,
        mode=mode,
        final_url=final_url,
        document=Document(
            content=content,
            title=title,
            published=date.fromisoformat(published) if published else None,
            anchors=json.loads(anchors),
            outline=load_outline(outline),
            notes=tuple(json.loads(notes)),
        ),
        via=via,
        extractor=extractor,
        etag=etag,
        last_modified=last_modified,
        fetched_at=fetched_at,
        expires_at=expires_at,
    )


def load_outline(stored: str) -> tuple[Heading, ...]:
    return tuple(Heading(title=t, level=n, start_index=i) for t, n, i in json.loads(stored))
