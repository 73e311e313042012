"""What a search is asked, and what it reports."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Literal

from local_websearch.api.errors import WebSearchError
from local_websearch.api.search import TimeRange
from local_websearch.config.profile import Execution

Strategy = Literal["fallback", "aggregate", "auto"]


@dataclass(frozen=True, kw_only=True)
class SearchRequest:
    query: str
    max_results: int = 5
    strategy: Strategy = "fallback"
    domain: str | None = None
    deep: bool = False
    time_range: TimeRange | None = None
    language: tuple[str, str | None] | None = None
    """The language and region, when the caller named them."""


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
    score: float = 0.0
    """Its fused score: how high, and how many, engines placed it."""


@dataclass(frozen=True, kw_only=True)
class Attempt:
    provider: str
    outcome: Outcome
    detail: str = ""
    ms: int = 0
    hits: tuple[Hit, ...] = ()
    notes: tuple[str, ...] = ()
    retry_after: float | None = None
    unreachable: bool = False
    """No connection could be made, which may be our network's fault and not the engine's."""

    def __str__(self) -> str:
        return f"{self.provider}: {self.outcome}" + (f" ({self.detail})" if self.detail else "")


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
    cache_ttl: float


@dataclass(frozen=True, kw_only=True)
class Quotation:
    text: str
    url: str
    title: str
    heading: str
    answers: bool


@dataclass(kw_only=True)
class SearchReport:
    """Filled in as the search goes."""

    query: str
    plan: Plan
    hits: list[Hit] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cache: Literal["miss", "exact", "semantic", "stale"] = "miss"
    reranker: str | None = None
    sources: list[str] = field(default_factory=list)
    """With `deep`, the pages that were read."""
    quotations: list[Quotation] = field(default_factory=list)
    answered: bool | None = None
    """None unless `deep` was asked for."""


class SearchError(WebSearchError):
    """No engine answered, and nothing stored could stand in."""

    def __init__(self, message: str, report: SearchReport) -> None:
        super().__init__(message)
        self.report = report
