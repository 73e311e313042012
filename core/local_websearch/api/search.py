"""What a provider is asked, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from local_websearch.api.fields import settle, wrong_type

TimeRange = Literal["day", "week", "month", "year"]


@dataclass(frozen=True, kw_only=True)
class Query:
    """One search."""

    text: str
    """The words as typed, without a `site:` operator for `domain`."""
    domain: str | None = None
    """A host. Results elsewhere are dropped after the provider has answered."""
    language: str | None = None
    """Asked for or detected, such as `tr`. None when unknown: do not restrict results."""
    region: str | None = None
    """Such as `TR`: asked for, or the usual one for `language`."""
    time_range: TimeRange | None = None
    since: datetime | None = None
    """Where `time_range` begins, for engines that take a date."""
    domains: tuple[str, ...] = ()
    """Several hosts, of which any will do. A single one comes as `domain` instead."""
    excluded_domains: tuple[str, ...] = ()
    start_date: date | None = None
    end_date: date | None = None
    """Both days are included."""
    page: int = 1
    """Which of the engine's own pages of results. Above 1 only with `applies_page`."""
    source: str | None = None
    """For a provider that `stands_in`: `all` for clear matches to set beside the web's, `library`,
    or one library source's name. None asks for every stored page."""
    limit: int = 10
    """How many results are wanted, for engines that can be told. More or fewer is fine."""

    @property
    def text_with_site(self) -> str:
        """The query as a general web engine takes it."""
        # Two bare `site:` operators would ask for a page that is on both hosts.
        sites = " OR ".join(f"site:{host}" for host in filter(None, (self.domain, *self.domains)))
        excluded = (f"-site:{host}" for host in self.excluded_domains)
        return " ".join(
            filter(None, (self.text, f"({sites})" if self.domains else sites, *excluded))
        )

    @property
    def market(self) -> str:
        """Such as `tr-TR`; `en-US` when the language is unknown."""
        if self.language is None:
            return "en-US"
        return f"{self.language}-{self.region}" if self.region else self.language

    @property
    def accept_language(self) -> str:
        """A value for the `Accept-Language` header."""
        language = self.language or "en"
        wanted = [self.market]
        if language != self.market:
            wanted.append(f"{language};q=0.9")
        if language != "en":
            wanted.append("en;q=0.7")
        return ",".join(wanted)


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    """One hit, in plain text. The host tidies white space and drops links it cannot open."""

    title: str
    url: str
    snippet: str = ""
    published: date | None = None
    """Only when the engine gives a date as data. The host finds dates in the text itself."""
    stored_at: datetime | None = None
    """When a local provider's copy of the page was made."""
    exact: bool = False
    """It is the very entry that the query names, so no reranker moves it from the top."""

    def __post_init__(self) -> None:
        settle(self, "title", "url", "snippet")
        if self.stored_at and not isinstance(self.stored_at, datetime):
            raise wrong_type(self, "stored_at", "a datetime or None")


class SearchResults(list[SearchResult]):
    """A list of results, with remarks for the reader on what failed or was left out.

    `by_structure` says that the provider's own selectors failed, so that it needs mending.
    """

    def __init__(
        self,
        results: Iterable[SearchResult] = (),
        *,
        notes: Iterable[str] = (),
        by_structure: bool = False,
    ) -> None:
        super().__init__(results)
        self.notes = tuple(notes)
        self.by_structure = by_structure
