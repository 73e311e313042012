"""One attempt: asks one provider, or the library, and judges what comes back.

Whatever happens becomes an `Attempt` with one outcome. Its hits are tidied, dated and filtered.
"""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from urllib.parse import quote

from local_websearch.api.errors import (
    BlockedError,
    StalledError,
    StatusError,
    UnreachableError,
    UnrecognisedError,
    WebSearchError,
)
from local_websearch.api.plugins import Provider, Reranker
from local_websearch.api.search import Query, SearchResult, SearchResults
from local_websearch.config.limits import QUOTATION_CHARACTERS, TITLE_CHARACTERS, URL_CHARACTERS
from local_websearch.logs import step
from local_websearch.net.failures import CutShortError
from local_websearch.net.urls import Address
from local_websearch.search.decoys import is_decoy
from local_websearch.search.model import Attempt, Filters, Hit, Outcome
from local_websearch.supervision import Chain, Faults, Languages
from local_websearch.text import one_line, strip_invisible

LIBRARY = "library"
"""What the library's attempts and hits go by."""

_WEB_SNIPPET_CHARACTERS = 400
"""Engines' own snippets are shorter. An API's abstract is cut to their size."""
_BY_STRUCTURE = "read by structure, since its markup has changed"
_DETAIL_CHARACTERS = 200  # A cause and its fix. Every engine may have a line in one reply.


class _DecoyError(WebSearchError):
    pass


_OUTCOMES = (
    (_DecoyError, Outcome.IRRELEVANT),
    (BlockedError, Outcome.BLOCKED),
    (UnrecognisedError, Outcome.UNRECOGNISED),
    (StalledError, Outcome.TIMEOUT),
    (WebSearchError, Outcome.ERROR),
)


@dataclass(frozen=True, kw_only=True)
class Attempts:
    """Makes attempts. None of its methods raises for a failure: that is an outcome."""

    faults: Faults
    languages: Languages
    rerankers: Chain[Reranker]
    """They help to tell a decoy."""
    blocked_domains: Sequence[str]

    async def of_provider(self, provider: Provider, query: Query, seconds: float) -> Attempt:
        async def search() -> Attempt:
            # Judging is watched too: results of the wrong shape are the plugin's fault.
            with self.faults.watch(provider):
                given = await provider.search(query)
                results = SearchResults(given, notes=getattr(given, "notes", ()))
                if provider.serves_decoys and await is_decoy(query.text, results, self.rerankers):
                    raise _DecoyError("decoy results about something else")
                attempt = self._judge(
                    provider.name,
                    query,
                    results,
                    is_local=not provider.uses_network,
                    applies_time_range=query.time_range in provider.time_ranges,
                )
            if getattr(given, "by_structure", False):
                return replace(attempt, by_structure=True, detail=attempt.detail or _BY_STRUCTURE)
            return attempt

        own = [s.name for s in provider.settings if s.required and "_BASE_URL" in s.name]
        fix = f"start it, or correct {own[0]}" if own else ""
        return await _timed(provider.name, query, search, seconds, fix_if_unreachable=fix)

    async def of_library(
        self, find: Callable[[], Awaitable[SearchResults]], query: Query, seconds: float
    ) -> Attempt:
        async def search() -> Attempt:
            results = await find()
            return self._judge(LIBRARY, query, results, is_local=True, applies_time_range=False)

        return await _timed(LIBRARY, query, search, seconds)

    def _judge(
        self,
        name: str,
        query: Query,
        results: SearchResults,
        *,
        is_local: bool,
        applies_time_range: bool,
    ) -> Attempt:
        attempt = Attempt(provider=name, outcome=Outcome.EMPTY, notes=(*map(str, results.notes),))
        if not results:
            return attempt
        today = datetime.now(UTC).date()
        hits = to_hits(results, name, self.languages, today, is_local=is_local)
        if not hits:
            raise UnrecognisedError("no result had a usable link")
        by_date = query.time_range is not None and not applies_time_range
        hits, cause = _within_query(hits, query, self.blocked_domains, by_date=by_date)
        if not hits:
            return replace(attempt, outcome=Outcome.FILTERED, detail=cause)
        if by_date:
            note = f"time_range was not applied by {name}; only results dated older were dropped."
            attempt = replace(attempt, notes=(*attempt.notes, note))
        return replace(attempt, outcome=Outcome.OK, hits=tuple(hits))


async def _timed(
    name: str,
    query: Query,
    search: Callable[[], Awaitable[Attempt]],
    seconds: float,
    fix_if_unreachable: str = "",
) -> Attempt:
    """Run a search within its time, log it, and turn its failure into an outcome."""
    started = time.monotonic()
    with step("provider", name=name, query=query.text) as facts:
        try:
            async with asyncio.timeout(seconds):
                attempt = await search()
        except TimeoutError:
            attempt = _failed(name, StalledError(f"no answer in {seconds:.0f} s"))
        except WebSearchError as error:
            attempt = _failed(name, error, fix_if_unreachable)
        facts.update(outcome=attempt.outcome.value, hits=len(attempt.hits), cause=attempt.detail)
    return replace(attempt, ms=round((time.monotonic() - started) * 1000))


def _failed(name: str, error: WebSearchError, fix_if_unreachable: str = "") -> Attempt:
    unreachable = isinstance(error, UnreachableError) and not isinstance(error, CutShortError)
    if unreachable and fix_if_unreachable:
        error = UnreachableError(error, fix=fix_if_unreachable)
    return Attempt(
        provider=name,
        outcome=next(outcome for kind, outcome in _OUTCOMES if isinstance(error, kind)),
        detail=one_line(str(error), _DETAIL_CHARACTERS),
        fix=error.fix,
        retry_after=error.retry_after if isinstance(error, BlockedError | StatusError) else None,
        unreachable=unreachable,
    )


def to_hits(
    results: Sequence[SearchResult],
    provider: str,
    languages: Languages,
    today: date,
    *,
    is_local: bool = False,
) -> list[Hit]:
    """Tidy and date a provider's results, and drop those whose link cannot be opened."""
    hits: list[Hit] = []
    for result in results:
        url = re.sub(r"[\s<>]", lambda match: quote(match[0]), strip_invisible(result.url.strip()))
        if (address := Address.lenient(url)).userinfo:
            url = address.url
        on_the_web = url.lower().startswith(("http://", "https://")) and address.host
        # A file of the library's, or an address that a local source claims.
        at_home = is_local and re.match(r"(?i)(?!https?:)[a-z][\w+.-]*:/", url)
        if len(url) > URL_CHARACTERS or not (on_the_web or at_home):
            continue
        title = one_line(result.title, TITLE_CHARACTERS) or url
        length = QUOTATION_CHARACTERS if is_local else _WEB_SNIPPET_CHARACTERS
        snippet = one_line(result.snippet, length)
        published = result.published
        # An engine dates its snippets. A date in a stored passage is just part of the text.
        if published is None and not is_local:
            published = languages.find_date(f"{snippet}\n{title}", today)
        hits.append(
            Hit(
                title=title,
                url=url,
                snippet=snippet,
                providers=(provider,),
                published=published,
                stored_at=result.stored_at.timestamp() if result.stored_at else None,
                worst_place=sum(h.worst_place is not None for h in hits) if result.exact else None,
            )
        )
    return hits


def _within_query(
    hits: list[Hit], query: Query, blocked: Sequence[str], *, by_date: bool
) -> tuple[list[Hit], str]:
    """Keep the hits that fit the query. If none does, also say which test took the last."""
    if query.domain and not (hits := [hit for hit in hits if hit.address.is_on(query.domain)]):
        return [], f"no result was on {query.domain}"
    hits = [hit for hit in hits if not any(map(hit.address.is_on, blocked))]
    if not hits:
        return [], "every result was on a blocked domain"
    if by_date and query.since:
        hits = [hit for hit in hits if not hit.published or hit.published >= query.since.date()]
    return hits, "" if hits else f"every result was older than a {query.time_range}"


def filtered(attempt: Attempt, filters: Filters) -> Attempt:
    """Drop the hits that the caller's sites and dates rule out."""
    hits = tuple(hit for hit in attempt.hits if filters.allow(hit.address, hit.published))
    if attempt.hits and not hits:
        cause = f"no result passed {filters}"
        return replace(attempt, outcome=Outcome.FILTERED, detail=cause, hits=(), notes=())
    return replace(attempt, hits=hits)
