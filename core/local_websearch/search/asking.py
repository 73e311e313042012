"""Asks one provider. Whatever happens becomes an attempt with one outcome."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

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
from local_websearch.flow.steps import step
from local_websearch.languages import Languages
from local_websearch.net.failures import CutShortError
from local_websearch.read.lines import one_line
from local_websearch.search.decoys import is_decoy
from local_websearch.search.model import Attempt, Outcome
from local_websearch.search.screening import apply_filters, to_hits
from local_websearch.supervision import Chain


class _DecoyError(WebSearchError):
    pass


_NO_RERANKERS = Chain[Reranker](())
_DETAIL_CHARACTERS = 200  # A cause and its fix. Every engine may have a line in one reply.
_OUTCOMES = (
    (_DecoyError, Outcome.IRRELEVANT),
    (BlockedError, Outcome.BLOCKED),
    (UnrecognisedError, Outcome.UNRECOGNISED),
    (StalledError, Outcome.TIMEOUT),
    (WebSearchError, Outcome.ERROR),
)


async def ask(
    providers: Chain[Provider],
    provider: Provider,
    query: Query,
    languages: Languages,
    *,
    blocked_domains: Sequence[str] = (),
    rerankers: Chain[Reranker] = _NO_RERANKERS,
    seconds: float,
) -> Attempt:
    started = time.monotonic()
    with step("provider", name=provider.name, query=query.text) as facts:
        try:
            async with asyncio.timeout(seconds):
                # Judging is watched too: results of the wrong shape are the plugin's fault.
                with providers.watch(provider):
                    results = list(given := await provider.search(query))
                    if provider.serves_decoys and await is_decoy(query.text, results, rerankers):
                        raise _DecoyError("decoy results about something else")
                    attempt = _judge(provider, query, results, languages, blocked_domains)
                    if isinstance(given, SearchResults):
                        attempt = replace(attempt, notes=(*map(str, given.notes), *attempt.notes))
        except TimeoutError:
            attempt = _failed(provider, StalledError(f"no answer in {seconds:.0f} s"))
        except WebSearchError as error:
            attempt = _failed(provider, error)
        facts.update(outcome=attempt.outcome.value, hits=len(attempt.hits), cause=attempt.detail)
    return replace(attempt, ms=round((time.monotonic() - started) * 1000))


def _judge(
    provider: Provider,
    query: Query,
    results: list[SearchResult],
    languages: Languages,
    blocked_domains: Sequence[str],
) -> Attempt:
    name = provider.name
    if not results:
        return Attempt(provider=name, outcome=Outcome.EMPTY)
    hits = to_hits(results, provider, languages, datetime.now(UTC).date())
    if not hits:
        raise UnrecognisedError("no result had a usable link")
    by_date = query.time_range is not None and query.time_range not in provider.time_ranges
    hits, cause = apply_filters(hits, query, blocked_domains, by_date=by_date)
    if not hits:
        return Attempt(provider=name, outcome=Outcome.FILTERED, detail=cause)
    notes: tuple[str, ...] = ()
    if by_date:
        notes = (f"time_range was not applied by {name}; only results dated older were dropped.",)
    return Attempt(provider=name, outcome=Outcome.OK, hits=tuple(hits), notes=notes)


def _failed(provider: Provider, error: WebSearchError) -> Attempt:
    unreachable = isinstance(error, UnreachableError) and not isinstance(error, CutShortError)
    own = [each.name for each in provider.settings if each.required and "_BASE_URL" in each.name]
    if unreachable and own:  # The user's own server.
        error = UnreachableError(error, fix=f"start it, or correct {own[0]}")
    return Attempt(
        provider=provider.name,
        outcome=next(outcome for kind, outcome in _OUTCOMES if isinstance(error, kind)),
        detail=one_line(str(error), _DETAIL_CHARACTERS),
        fix=error.fix,
        retry_after=error.retry_after if isinstance(error, BlockedError | StatusError) else None,
        unreachable=unreachable,
    )
