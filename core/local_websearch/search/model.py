"""The data of a search: what it is asked, with its filters, and what it reports."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Literal, Self
from urllib.parse import unquote, urlsplit

from local_websearch.api.documents import Document
from local_websearch.api.errors import WebSearchError
from local_websearch.api.quoting import Quotes
from local_websearch.api.search import Query, TimeRange
from local_websearch.config.profiles import Category, Execution, Strategy, normalise_domain
from local_websearch.net.urls import Address

_EXCLUSIONS_SENT = 5
"""Operators count towards an engine's limit on a query, which can be 32 words."""
_SITE_OPERATOR = re.compile(r'"[^"]*"|(?<!\S)\(?site:(\S+?)\)?(?:\s+OR)?(?!\S)', re.IGNORECASE)

CacheUse = Literal["miss", "exact", "semantic", "stale"]
"""`stale`: no engine answered, so an expired list or stored pages stand in."""


@dataclass(frozen=True, order=True)
class Site:
    """A host with its subdomains, and optionally only a path on them."""

    host: str
    path: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        host = normalise_domain(text)
        _, slash, path = text.strip().rpartition("://")[2].partition("/")
        return cls(host, _comparable(urlsplit(f"//host{slash}{path}").path.removesuffix("*")))

    def __str__(self) -> str:
        return self.host + self.path

    def covers(self, other: "Site") -> bool:
        """Say whether another site lies within this one, by whole steps: `/3` is not `/3.12`."""
        on_host = f".{other.host}".endswith(f".{self.host}")
        return on_host and f"{other.path}/".startswith(f"{self.path}/")


@dataclass(frozen=True, kw_only=True)
class Filters:
    included: tuple[Site, ...] = ()
    excluded: tuple[Site, ...] = ()
    start_date: date | None = None
    end_date: date | None = None

    def __bool__(self) -> bool:
        return bool(self.included or self.excluded or self.has_dates)

    def __str__(self) -> str:
        """Name the arguments that are set."""
        given = self.included, self.excluded, self.start_date, self.end_date
        names = "include_domains", "exclude_domains", "start_date", "end_date"
        return ", ".join(name for name, value in zip(names, given, strict=True) if value)

    @property
    def has_dates(self) -> bool:
        return bool(self.start_date or self.end_date)

    def allow(self, address: Address, published: date | None) -> bool:
        """Say whether a result passes. One with no date may lie in the range, so it does."""
        site = Site(address.host, _comparable(urlsplit(address.key).path))
        return (
            (not self.included or any(each.covers(site) for each in self.included))
            and not any(each.covers(site) for each in self.excluded)
            and (published is None or (self.start_date or date.min) <= published)
            and (published is None or published <= (self.end_date or date.max))
        )

    def tell(self, query: Query) -> Query:
        """Add to a query as much of the filters as engines take: hosts, but not paths."""
        hosts = tuple(dict.fromkeys(site.host for site in self.included))
        within = [Site(host) for host in hosts or filter(None, [query.domain])]
        excluded = [
            site.host
            for site in self.excluded
            if not site.path and (not within or any(each.covers(site) for each in within))
        ]
        return replace(
            query,
            domain=hosts[0] if len(hosts) == 1 else None if hosts else query.domain,
            domains=hosts if len(hosts) > 1 else (),
            excluded_domains=tuple(excluded[:_EXCLUSIONS_SENT]),
            start_date=self.start_date,
            end_date=self.end_date,
        )


def without_site_operators(text: str) -> tuple[str, list[str]]:
    """Split a text from what its `site:` operators name. A quoted one is only a phrase."""
    named = [found[1] for found in _SITE_OPERATOR.finditer(text) if found[1]]
    rest = _SITE_OPERATOR.sub(lambda found: "" if found[1] else found[0], text)
    return " ".join(rest.split()), named


def _comparable(path: str) -> str:
    """Spell a path as people type it, without its escapes or capitals."""
    return unquote(path).casefold().rstrip("/")


@dataclass(frozen=True, kw_only=True)
class SearchRequest:
    query: str
    more_queries: tuple[str, ...] = ()
    source: str = "all"
    """Or `web`, `library`, or a library source's name."""
    page: int = 1
    filters: Filters = field(default_factory=Filters)
    max_results: int = 5
    strategy: Strategy = "fallback"
    category: Category | None = None
    domain: str | None = None
    deep: bool = False
    time_range: TimeRange | None = None
    language: tuple[str, str | None] | None = None
    """The language and region, when the caller named them."""

    @property
    def is_for_library(self) -> bool:
        """Nothing is sent anywhere."""
        return self.source not in ("all", "web")


class Outcome(StrEnum):
    OK = "ok"
    EMPTY = "empty"
    FILTERED = "filtered"
    BLOCKED = "blocked"
    IRRELEVANT = "irrelevant"
    UNRECOGNISED = "unrecognised"
    TIMEOUT = "timeout"
    ERROR = "error"
    RESTING = "resting"

    @property
    def answered(self) -> bool:
        """The engine did its job, even if nothing came of it."""
        return self in (Outcome.OK, Outcome.EMPTY, Outcome.FILTERED)


@dataclass(frozen=True, kw_only=True)
class Hit:
    title: str
    url: str
    snippet: str
    providers: tuple[str, ...]
    published: date | None = None
    stored_at: float | None = None
    worst_place: int | None = None
    """From 0: no reranker puts it lower."""
    batch: int = 0
    """Which round of asking brought it. Each is ranked apart, so that pages never overlap."""
    score: float = 0.0
    """Its fused score: how high, and how many, engines placed it."""

    @cached_property
    def address(self) -> Address:
        return Address.lenient(self.url)


@dataclass(frozen=True, kw_only=True)
class Attempt:
    provider: str
    outcome: Outcome
    detail: str = ""
    ms: int = 0
    hits: tuple[Hit, ...] = ()
    notes: tuple[str, ...] = ()
    retry_after: float | None = None
    fix: str = ""
    """What the user can do about a failure, with which `detail` ends."""
    unreachable: bool = False
    """No connection could be made, which may be our network's fault and not the engine's."""
    by_structure: bool = False
    """The provider's own selectors found nothing, and the shared reader did."""

    def __str__(self) -> str:
        return f"{self.provider}: {self.outcome}" + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True, kw_only=True)
class Question:
    """A query as it was understood."""

    query: Query
    filters: Filters
    source: str = "all"
    language_was_given: bool
    intent: str | None
    """None unless the strategy is `auto`."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Plan:
    strategy: Strategy
    execution: Execution
    intent: str | None
    profile: str
    primaries: tuple[str, ...]
    secondaries: tuple[str, ...]
    """Asked one by one, and only when every primary gave nothing."""
    resting: tuple[str, ...]
    """Part of the plan, but not to be asked now."""
    reserves: tuple[str, ...]
    """Asked one by one, and only when none of the others answered."""
    usual: tuple[tuple[str, ...], tuple[str, ...]]
    """The primaries and secondaries when none is resting, under which results are stored."""
    cache_ttl: float
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class AnswerSource:
    """A page that a deep search read."""

    url: str
    title: str
    document: Document
    origin: str = ""
    """Such as "from the library, read 3 days ago". Empty for a new copy."""


@dataclass(frozen=True, kw_only=True)
class Results:
    """The hits for one query, and where they came from."""

    hits: tuple[Hit, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    notes: tuple[str, ...] = ()
    cache: CacheUse = "miss"
    progress: Mapping[str, int] = field(default_factory=dict)
    """How often each provider has been asked; 0 once it has nothing more."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What a deep search made of the pages."""

    sources: tuple[AnswerSource, ...] = ()
    quotes: Quotes = field(default_factory=Quotes)
    """Its passages' documents are those of `sources`."""
    notes: tuple[str, ...] = ()

    @property
    def answered(self) -> bool:
        return self.quotes.confidence != "none"

    @property
    def quoted_sources(self) -> list[int]:
        """Which sources are quoted, in the order of their best passages."""
        return list(dict.fromkeys(each.document for each in self.quotes.passages if each.quoted))


@dataclass(frozen=True, kw_only=True)
class SearchReport:
    query: str
    plan: Plan
    results: Results
    reranker: str | None
    first_rank: int
    """The number of the first hit, which is above 1 on later pages."""
    answers: Mapping[str, Answer]
    """By question. Empty unless `deep` was asked for."""
    notes: tuple[str, ...]
    """Of every step, in order."""


class SearchError(WebSearchError):
    """No engine answered, and nothing stored could stand in."""

    def __init__(self, message: str, plan: Plan, attempts: tuple[Attempt, ...] = ()) -> None:
        super().__init__(message)
        self.plan = plan
        self.attempts = attempts


class UnknownSourceError(WebSearchError):
    """`source` names nothing in the library."""
