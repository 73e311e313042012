"""What an extractor is given, and what it makes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from local_websearch.api.dates import as_date
from local_websearch.api.text import decode


@dataclass(frozen=True, kw_only=True)
class Source:
    """The bytes of a page or a file."""

    url: str
    """After redirects: the base for relative links."""
    body: bytes
    media_type: str = "text/html"
    """Decided by the host from the header and the leading bytes."""
    charset: str | None = None

    @cached_property
    def text(self) -> str:
        return decode(self.body, self.media_type, self.charset)


@dataclass(frozen=True, kw_only=True)
class Heading:
    title: str
    level: int
    start_index: int


@dataclass(frozen=True, kw_only=True)
class Document:
    """A page as the model will read it. Offsets count characters of `content`."""

    content: str
    """Markdown, or the text itself for plain text and source code. No title is added to it."""
    title: str = ""
    published: date | None = None
    """From declared metadata only."""
    anchors: Mapping[str, int] = field(default_factory=dict)
    """Where each `#fragment` lands."""
    outline: tuple[Heading, ...] | None = None
    """None lets the host read the Markdown's headings. Give `()` when it is not Markdown."""
    notes: tuple[str, ...] = ()
    """Short remarks for the reader, in our own words: never text from the page."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "published", as_date(self.published))
