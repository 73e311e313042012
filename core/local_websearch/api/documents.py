"""What an extractor is given, and what it makes."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal

from local_websearch.api.fields import settle
from local_websearch.api.text import decode

EVERY_PAGE = range(1, sys.maxsize)


@dataclass(frozen=True, kw_only=True)
class Source:
    """The bytes of a page or a file."""

    url: str
    """After redirects: the base for relative links."""
    body: bytes
    media_type: str = "text/html"
    """Decided by the host from the leading bytes, the header and the name."""
    charset: str | None = None
    pages: range = EVERY_PAGE
    """The pages wanted now, from 1, of a format that has pages. See `Document.pages`."""
    seconds: float = math.inf
    """After this long, a reader of pages should return those that it has."""

    @cached_property
    def text(self) -> str:
        return decode(self.body, self.media_type, self.charset)


@dataclass(frozen=True, kw_only=True)
class Heading:
    title: str
    level: int
    start_index: int


@dataclass(frozen=True, kw_only=True, slots=True)
class Link:
    text: str
    url: str
    """Absolute, or relative to the page."""
    relation: Literal["next", "previous"] | None = None


@dataclass(frozen=True, kw_only=True)
class Image:
    """A picture of a size and type that models take: PNG, JPEG, GIF or WebP."""

    data: bytes = field(repr=False)
    media_type: str


@dataclass(frozen=True, kw_only=True)
class PageRange:
    """Which of a file's pages a document holds, counted from 1."""

    first: int
    last: int
    total: int


@dataclass(frozen=True, kw_only=True)
class Document:
    """A page as the model will read it. Offsets count characters of `content`."""

    content: str
    """Markdown, or the text itself for plain text and source code. No title is added to it."""
    title: str = ""
    published: date | None = None
    """From declared metadata only."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    """What the page declares of itself. Its `type` is a schema.org type, such as `Product`."""
    anchors: Mapping[str, int] = field(default_factory=dict)
    """Where each `#fragment` lands."""
    anchor_ends: Mapping[str, int] = field(default_factory=dict)
    """Where what a fragment names ends. Without one, it ends with its heading's section."""
    outline: tuple[Heading, ...] | None = None
    """None lets the host read the Markdown's headings. Give `()` when it is not Markdown."""
    links: tuple[Link, ...] | None = None
    """Every link, navigation included. None lets the host read the Markdown's links."""
    image: Image | None = None
    """Shown after the text."""
    pages: PageRange | None = None
    """Set it if you heed `Source.pages`. The host asks for the rest when that is needed."""
    complete: bool = True
    """False when content was cut off at a limit, which a note must then name."""
    notes: tuple[str, ...] = ()
    """Short remarks for the reader, in our own words: never text from the page."""
    left_out: str = ""
    """Visible text beside the main content, as Markdown. Only a question searches it."""

    @cached_property
    def whole_text(self) -> str:
        """The content, then what was left out. A passage's offsets count in this."""
        return f"{self.content}\n\n{self.left_out}" if self.left_out else self.content

    def __post_init__(self) -> None:
        settle(self, "content", "title", "left_out")
        if isinstance(self.notes, str):  # A tuple of one that lacks its comma.
            object.__setattr__(self, "notes", (self.notes,) if self.notes else ())


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """What an `Inspector` makes of a page."""

    visible_characters: int
    """About how much text a reader sees."""
    challenge: bool = False
    """A bot wall or a CAPTCHA stands in for the page."""
    sign_in: bool = False
    """A sign-in form is all that it offers."""
    sign_in_form: bool = False
    """It has such a form beside some other text, so a redirect to it asks the reader to sign in."""
    consent_wall: bool = False
    """A request to accept cookies stands in for the page."""
    has_scripts: bool = False
    script_shell: bool = False
    """The content appears only once scripts have run."""
    unfinished: bool = False
    """It shows some text, such as a lead, and scripts seem to fill in the rest."""
    blank: bool = False
    """A script shell that shows nothing of its own but headings and placeholders."""
    frame: str | None = None
    """The address of the first page that it frames."""
