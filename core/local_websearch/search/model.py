"""What a search is asked, and what it reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Literal

from local_websearch.api.documents import Document
from local_websearch.api.errors import WebSearchError
from local_websearch.api.quoting import Quotes
from local_websearch.api.search import Query, TimeRange
from local_websearch.config.profile import Execution, Strategy
from local_websearch.net.address import Address
from local_websearch.search.filters import Filters

CacheUse = Literal["miss", "exact", "semantic", "stale"]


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
