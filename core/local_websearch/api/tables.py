"""Answering from a document's tables, for `fetch_content`'s `view=tables` and `sql`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from local_websearch.api.documents import Document
from local_websearch.api.plugins import Plugin


@dataclass(frozen=True, kw_only=True)
class TableRequest:
    """What is asked of a document's tables."""

    sql: str | None = None
    """None asks for a list of the tables."""
    start_index: int = 0
    """The list begins with the table at this offset."""
    characters: int = 10_000
    """The most that the reply's text may have."""


@dataclass(frozen=True, kw_only=True)
class TableReply:
    """What a `TableEngine` found."""

    text: str = ""
    """Markdown. The host labels it as the page's own text."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """Fields for the JSON reply, such as `columns` and `rows`."""
    error: str = ""
    """Why the query failed. `text` may then list the names that it could have used."""
    next_start_index: int | None = None
    notes: tuple[str, ...] = ()
    """Short remarks for the reader. Like `error`, in our own words: never text from the page."""


class TableEngine(Plugin, ABC):
    """Lists a document's tables, and runs queries on them."""

    @abstractmethod
    async def answer(self, request: TableRequest, document: Document) -> TableReply | None:
        """List the tables or run the query. None leaves it to the next engine."""

    async def advice(self, document: Document, offsets: Sequence[int]) -> str | None:
        """Return a note for the reader of the excerpts at these offsets, if SQL would do better."""
        return None
