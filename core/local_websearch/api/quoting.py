"""Choosing what to quote from pages, for `deep` and for `fetch_content`'s `query`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from local_websearch.api.documents import Document
from local_websearch.api.fields import settle
from local_websearch.api.plugins import Plugin

Confidence = Literal["high", "low", "none"]


class Scorer(Protocol):
    """One of the profile's rerankers, bound to a question and its deadline."""

    name: str
    weight: float
    answers_above: float | None

    async def score(self, texts: Sequence[str]) -> list[float] | None:
        """Score each text. None: the reranker failed or ran out of time, which the host notes."""


@dataclass(frozen=True, kw_only=True)
class QuoteRequest:
    """A question, and the means to answer it."""

    question: str
    characters: int
    """The most that the quoted passages may have together."""
    deadline: float
    """By `time.monotonic()`. Return what you have by then."""
    rerankers: Sequence[Scorer] = ()
    """In the profile's order."""


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A stretch of a document, and how to word it. Only its place is required."""

    document: int
    """Which of the documents, from 0."""
    start: int
    end: int
    """Offsets in its `whole_text`, which begins with its `content`."""
    body: str = ""
    """As it is shown, such as without link targets. By default, the text itself."""
    lead: str = ""
    """What must be read first: its table's header, or its list's introduction."""
    subject: tuple[str, ...] = ()
    """What it describes, unless it says so itself."""
    above: tuple[str, ...] = ()
    """The headings that tell it from a like passage."""
    heading: str = ""
    """The nearest heading, for JSON."""
    focus: tuple[int, int] | None = None
    """The part that matters most, which JSON gives verbatim. By default, its start.

    Passages that differ only in their focus and heading are quoted once.
    """
    quoted: bool = True
    """False: only JSON lists it, as a runner-up."""

    def __post_init__(self) -> None:
        settle(self, "body", "lead", "heading")

    @property
    def text(self) -> str:
        """All that a reply quotes."""
        return "\n".join(filter(None, (*self.subject, self.lead, self.body)))


@dataclass(frozen=True, kw_only=True)
class Quotes:
    """What a `Quoter` found."""

    passages: Sequence[Passage] = ()
    """Best first."""
    confidence: Confidence = "none"
    """That the quoted passages answer. With `none`, nothing is quoted."""
    missing: tuple[str, ...] = ()
    """With `low`, what the passages lack. With `none`, words of the question that no page has."""
    notes: tuple[str, ...] = ()
    """Short remarks for the reader, in our own words: never text from a page."""


class Quoter(Plugin, ABC):
    """Chooses the passages that answer a question, and says how sure it is."""

    def warm(self, rerankers: Sequence[Scorer]) -> None:
        """Called before the pages are read, so that a model can load meanwhile."""

    async def prepare(self, request: QuoteRequest, document: Document) -> None:
        """Called for a page that arrives before others, to do early what `quote` will need.

        It is cancelled when `quote` begins. Not every page is prepared.
        """

    @abstractmethod
    async def quote(self, request: QuoteRequest, documents: Sequence[Document]) -> Quotes | None:
        """Search all the documents together. None leaves it to the next quoter."""
