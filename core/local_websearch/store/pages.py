"""Stored pages: the cache and the library share one table."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from local_websearch.api.documents import Document, Heading, Image, PageRange, Source
from local_websearch.api.rendering import Action
from local_websearch.config.limits import LEAST_FRESH_SECONDS
from local_websearch.store.database import Database
from local_websearch.store.privacy import Privacy

if TYPE_CHECKING:
    from apsw import Connection

# What a page takes in the file, with its sections and index, against the size of its text.
_INDEXED_SIZE = 3
_ROW_BYTES = 2_000
_LINKS_NOT_STORED = "null"
"""What a migration wrote in the `links` of pages from before links were kept."""
_UNWRITTEN_BYTES = 60_000_000
"""Room in memory for the largest file that is downloaded, and some pages."""
_SAME_COPY = "url = :url and mode = :mode and in_library = :in_library and first_page = :first_page"


@dataclass(frozen=True, kw_only=True)
class Page:
    """One copy of what is at an address."""

    url: str
    """The address's key."""
    mode: str = "auto"
    actions: tuple[Action, ...] = ()
    """What was done in the browser before it was read."""
    in_library: bool = False
    """The library's copy, which no ordinary fetch replaces."""
    final_url: str
    document: Document
    links: str | None = None
    """As JSON, since most calls never look at them. None if the text has them all."""
    controls: tuple[str, ...] | None = None
    """What can be clicked to show more, if it was rendered."""
    via: str
    extractor: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    fetched_at: float
    expires_at: float
    shown_at: float = 0
    """When a reply last began with this copy rather than another, so that the rest can follow."""
    userinfo: str = field(default="", repr=False)
    """The credentials in the address that opened it. Such a copy is cached only in memory."""
    needs: str | None = None
    """From `Privacy.needs`: what a server must have to be given a cached copy."""
    lacks_links: bool = False
    """It is a web page that an early release stored without its `links`."""
    original: Source | None = field(default=None, repr=False, compare=False)
    """The file, on a portion of it that was just read. `Pages.original` loads it later."""

    def with_note(self, note: str) -> Page:
        return replace(self, document=replace(self.document, notes=(*self.document.notes, note)))

    def provisional(self) -> Page:
        """Mark a copy that will do until a better one: it expires soon, and is never confirmed."""
        soon = min(self.expires_at, self.fetched_at + LEAST_FRESH_SECONDS)
        return replace(self, expires_at=soon, etag=None, last_modified=None)

    @property
    def first_page(self) -> int:
        return self.document.pages.first if self.document.pages else 1

    @property
    def has_more_pages(self) -> bool:
        return (pages := self.document.pages) is not None and pages.last < pages.total

    @property
    def is_portion(self) -> bool:
        return self.first_page > 1 or self.has_more_pages

    @property
    def complete(self) -> bool:
        return self.document.complete and not self.is_portion


def stored_mode(mode: str, actions: Sequence[Action]) -> str:
    """Return the `mode` that a copy is stored under. It has a further line for each action."""
    return "\n".join([mode, *map(str, actions)])


class Pages:
    def __init__(self, database: Database, privacy: Privacy) -> None:
        self._database = database
        self._privacy = privacy
        self._unwritten: dict[tuple[object, ...], Page] = {}
        self.bytes_written = 0

    async def copies(self, url: str, *modes: str, userinfo: str = "") -> list[Page]:
        """Return the copies that this server, and a caller with these credentials, may see.

        The newest comes first.
        """
        stored = await self._database.read(lambda db: _load(db, url, modes))
        if not userinfo:
            return [
                page for page in stored if page.in_library or self._privacy.suits(url, page.needs)
            ]
        opened = [
            page
            for page in reversed(self._unwritten.values())
            if (page.url, page.userinfo) == (url, userinfo) and _identity(page)["mode"] in modes
        ]
        # The library's may have been read as someone else, so it only stands in.
        return opened + [replace(page, expires_at=0) for page in stored if page.in_library]

    async def unmet_needs(self) -> tuple[str, ...]:
        """Return the `needs` of the cached pages that this server may not see."""
        rows = await self._database.rows("select distinct needs from pages where needs not null")
        return tuple(needs for (needs,) in rows if not self._privacy.meets(needs))

    async def put(self, page: Page) -> None:
        """Cache a copy. Its file is kept for as long as the copy is only a portion of it."""
        if page.userinfo:
            self._keep_in_memory(page)
            return
        needs = self._privacy.needs((page.url, page.final_url), page.via, page.needs)
        await self._database.write(lambda db: save(db, replace(page, needs=needs)))
        self.bytes_written += _size(page)

    async def original(self, page: Page) -> Source | None:
        if page.userinfo:
            return page.original
        rows = await self._database.rows(
            "select media_type, charset, body from originals"
            f" where digest = (select original from pages where {_SAME_COPY})",
            _identity(page),
        )
        for media_type, charset, body in rows:
            return Source(url=page.final_url, body=body, media_type=media_type, charset=charset)
        return None

    async def mark_shown(self, page: Page, now: float) -> None:
        if page.userinfo:
            self._keep_in_memory(replace(page, shown_at=now))
            return
        await self._database.change(
            f"update pages set shown_at = :now where {_SAME_COPY}", {**_identity(page), "now": now}
        )

    def _keep_in_memory(self, page: Page) -> None:
        kept, key = self._unwritten, (page.userinfo, *_identity(page).values())
        kept.pop(key, None)  # So that it becomes the newest.
        kept[key] = page if page.is_portion else replace(page, original=None)
        while len(kept) > 1 and sum(map(_size, kept.values())) > _UNWRITTEN_BYTES:
            del kept[next(iter(kept))]


def _size(page: Page) -> int:
    original, image = page.original, page.document.image
    files = (original.body if original else b"", image.data if image else b"")
    return _ROW_BYTES + len(page.document.content) + sum(map(len, files))


def save(db: Connection, page: Page) -> int:
    """Insert or replace a copy, and queue it for indexing unless its text is unchanged."""
    row = _row(page)
    if not page.is_portion:
        row["original"] = None
    elif original := page.original:
        row["original"] = hashlib.sha256(original.body).hexdigest()
        row["footprint"] += len(original.body)
        db.execute(
            "insert or ignore into originals values (?, ?, ?, ?)",
            (row["original"], original.media_type, original.charset, original.body),
        )
    unchanged = db.execute(
        f"select content = :content and title = :title from pages where {_SAME_COPY}", row
    ).get
    page_id: int = db.execute(
        f"insert into pages ({', '.join(row)}) values ({', '.join(f':{name}' for name in row)})"
        f" on conflict do update set {', '.join(f'{name} = :{name}' for name in row)} returning id",
        row,
    ).get
    # A search result leads to the plain page, which does not say what actions revealed.
    if not unchanged and page.mode != "raw" and not page.actions:
        db.execute("delete from sections where page = ?", (page_id,))
        db.execute("insert or ignore into unindexed_pages values (?)", (page_id,))
    return page_id


def load_outline(stored: str) -> tuple[Heading, ...]:
    return tuple(Heading(title=t, level=n, start_index=i) for t, n, i in json.loads(stored))


def _identity(page: Page) -> dict[str, Any]:
    own = {name: getattr(page, name) for name in ("url", "in_library", "first_page")}
    return own | {"mode": stored_mode(page.mode, page.actions)}


_PLAIN = (
    "url", "final_url", "via", "extractor", "etag", "last_modified",
    "fetched_at", "expires_at", "shown_at",
)  # fmt: skip
"""The fields of a page that are stored as they are."""


def _row(page: Page) -> dict[str, Any]:
    document, pages, image = page.document, page.document.pages, page.document.image
    outline = json.dumps([(h.title, h.level, h.start_index) for h in document.outline or ()])
    anchors, anchor_ends = (
        json.dumps(dict(each), separators=(",", ":"))
        for each in (document.anchors, document.anchor_ends)
    )
    texts = outline, anchors, anchor_ends, page.links or "", document.left_out
    unindexed = *texts, image.data if image else b""
    text_bytes = len(document.content.encode())
    return {
        **{name: getattr(page, name) for name in _PLAIN},
        **_identity(page),
        "last_page": pages and pages.last,
        "page_count": pages and pages.total,
        "complete": document.complete,
        "host": urlsplit(page.final_url).hostname or "",
        "title": document.title,
        "published": document.published and document.published.isoformat(),
        "footprint": _ROW_BYTES + text_bytes * _INDEXED_SIZE + sum(map(len, unindexed)),
        "links": _LINKS_NOT_STORED if page.lacks_links else page.links,
        "controls": None if page.controls is None else json.dumps(page.controls),
        "needs": None if page.in_library else page.needs,
        "metadata": json.dumps(dict(document.metadata)),
        "notes": json.dumps(document.notes),
        "outline": outline,
        "anchors": anchors,
        "anchor_ends": anchor_ends,
        "content": document.content,
        "left_out": document.left_out,
        "image_type": image and image.media_type,
        "image": image and image.data,
    }


def _load(db: Connection, url: str, modes: tuple[str, ...]) -> list[Page]:
    cursor = db.execute(
        f"select * from pages where url = ? and mode in ({', '.join('?' * len(modes))})",
        (url, *modes),
    )
    pages = [
        _page(
            {
                column: value
                for (column, _), value in zip(cursor.get_description(), row, strict=True)
            }
        )
        for row in cursor
    ]
    return sorted(pages, key=lambda page: -page.fetched_at)


def _page(row: dict[str, Any]) -> Page:
    pages = image = None
    if row["page_count"] is not None:
        pages = PageRange(first=row["first_page"], last=row["last_page"], total=row["page_count"])
    if row["image"] is not None:
        image = Image(data=row["image"], media_type=row["image_type"])
    document = Document(
        content=row["content"],
        left_out=row["left_out"],
        title=row["title"],
        published=row["published"] and date.fromisoformat(row["published"]),
        metadata=json.loads(row["metadata"]),
        anchors=json.loads(row["anchors"]),
        anchor_ends=json.loads(row["anchor_ends"]),
        outline=load_outline(row["outline"]),
        image=image,
        pages=pages,
        complete=bool(row["complete"]),
        notes=tuple(json.loads(row["notes"])),
    )
    lacks_links = row["links"] == _LINKS_NOT_STORED
    mode, *actions = row["mode"].split("\n")
    return Page(
        mode=mode,
        actions=tuple(map(Action.parse, actions)),
        controls=row["controls"] and tuple(json.loads(row["controls"])),
        document=document,
        in_library=bool(row["in_library"]),
        links=None if lacks_links else row["links"],
        lacks_links=lacks_links,
        needs=row["needs"],
        **{name: row[name] for name in _PLAIN},
    )
