"""A search from end to end: plan, gather, rerank, quote."""

import asyncio
from datetime import UTC, datetime, timedelta

from local_websearch.api.search import Query
from local_websearch.config.limits import RESULTS
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.pacing import Toll
from local_websearch.rank.ranker import Ranker
from local_websearch.search.deep import DeepSearch
from local_websearch.search.explanations import NO_PROVIDER
from local_websearch.search.fusion import preferred_first
from local_websearch.search.gathering import Gathering
from local_websearch.search.language import detect_language, usual_region
from local_websearch.search.model import SearchError, SearchReport, SearchRequest
from local_websearch.search.planner import plan

_DAYS = {"day": 1, "week": 7, "month": 31, "year": 365}
_ENGINE_SECONDS = 30
_RERANKING_SECONDS = 10


class Searcher:
    def __init__(self, gathering: Gathering, ranker: Ranker, deep: DeepSearch) -> None:
        self._gathering = gathering
        self._ranker = ranker
        self._deep = deep

    async def search(self, request: SearchRequest, toll: Toll, deadline: Deadline) -> SearchReport:
        report = await self._plan(request)
        self._ranker.warm(passages=request.deep)
        query = await _query(request)
        engine_time = Deadline(deadline.allow(_ENGINE_SECONDS, share=0.7))
        await self._gathering.fill(report, request, query, toll, engine_time)
        if report.hits:
            await self._rerank(report, deadline)
        if request.deep:
            await self._deep.quote(report, request.max_results, toll, deadline)
        report.hits = report.hits[: request.max_results]
        return report

    async def _plan(self, request: SearchRequest) -> SearchReport:
        intent, notes = None, list[str]()
        if request.strategy == "auto":
            intent, notes = await self._gathering.understanding.intent(request.query)
        roster = self._gathering.federation.roster()
        ideal = plan(request.strategy, intent, self._gathering.profile, roster)
        report = SearchReport(query=request.query, plan=ideal, notes=notes)
        if not roster.names:
            raise SearchError(NO_PROVIDER, report)
        return report

    async def _rerank(self, report: SearchReport, deadline: Deadline) -> None:
        hits, rest = report.hits[:RESULTS], report.hits[RESULTS:]
        ordering = await self._ranker.order(
            report.query,
            [f"{hit.title}\n{hit.snippet}" for hit in hits],
            [hit.score for hit in hits],
            seconds=deadline.allow(_RERANKING_SECONDS, share=0.5),
            first_url=hits[0].url,
        )
        ranked = [hits[index] for index in ordering.indexes] + rest
        report.hits = preferred_first(ranked, self._gathering.profile.domains.prefer)
        report.reranker = ordering.reranker
        report.notes += ordering.notes


async def _query(request: SearchRequest) -> Query:
    language: str | None
    if request.language:
        language, region = request.language
    else:
        language = await asyncio.to_thread(detect_language, request.query)
        region = usual_region(language) if language else None
    days = _DAYS.get(request.time_range or "")
    return Query(
        text=request.query,
        domain=request.domain,
        language=language,
        region=region,
        time_range=request.time_range,
        since=datetime.now(UTC) - timedelta(days=days) if days else None,
        # Always the most that can be shown, so that one stored list serves every `max_results`.
        limit=RESULTS,
    )
