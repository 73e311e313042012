"""A search from end to end: understand, plan, cache, ask, rerank and, if deep, read and quote."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from local_websearch.config.limits import RESULTS
from local_websearch.config.profile import Profile
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.durations import describe_duration
from local_websearch.flow.rate_limit import Permit, RateLimit
from local_websearch.flow.steps import step
from local_websearch.flow.tasks import SharedCalls
from local_websearch.rank.ranker import Ranker
from local_websearch.search import explanations, planner
from local_websearch.search.cache import QueryCache, scope_of
from local_websearch.search.deep import DeepSearch
from local_websearch.search.engines import Asked, Engines
from local_websearch.search.federation import Federation
from local_websearch.search.fusion import preferred_first
from local_websearch.search.model import (
    Plan,
    Question,
    Results,
    SearchError,
    SearchReport,
    SearchRequest,
)
from local_websearch.search.stand_ins import StandIns
from local_websearch.search.understanding import Understanding

_RERANKING_SECONDS = 10
"""Enough to load the model. Twenty results then take under half a second."""


@dataclass(frozen=True, kw_only=True)
class Search:
    understanding: Understanding
    federation: Federation
    cache: QueryCache
    engines: Engines
    stand_ins: StandIns
    ranker: Ranker
    deep: DeepSearch
    profile: Profile
    identities: Mapping[str, str]
    limit: RateLimit
    _in_flight: SharedCalls[Asked] = field(default_factory=SharedCalls)

    async def run(self, request: SearchRequest, deadline: Deadline) -> SearchReport:
        permit = Permit(self.limit)
        self.ranker.warm(passages=request.deep)
        question = await self.understanding.understand(request)
        plan = await self._plan(request, question)
        found = await self._find(plan, question, permit, deadline)
        results, reranker = await self._rerank(request.query, found, deadline)
        answer = None
        if request.deep:
            answer = await self.deep.answer(
                request.query, results.hits, request.max_results, permit, deadline
            )
        return SearchReport(
            query=request.query,
            plan=plan,
            results=replace(results, hits=results.hits[: request.max_results]),
            reranker=reranker,
            answer=answer,
            notes=(*results.notes, *question.notes, *(answer.notes if answer else ())),
        )

    async def _plan(self, request: SearchRequest, question: Question) -> Plan:
        health, names = self.federation.health, self.federation.names()
        with step("plan") as facts:
            await health.refresh()
            resting = [name for name in names.all if health.why_resting(name)]
            plan = planner.plan(request.strategy, question.intent, self.profile, names, resting)
            facts.update(execution=plan.execution, primaries=plan.primaries, resting=plan.resting)
        if not (names.all or names.reserves):
            raise SearchError(explanations.NO_PROVIDER, plan)
        return plan

    async def _find(
        self, plan: Plan, question: Question, permit: Permit, deadline: Deadline
    ) -> Results:
        """From the cache, else from the engines, else from whatever can stand in."""
        query, scope = question.query, self._scope(plan, question)
        with step("cache", query=query.text) as facts:
            cached = await self.cache.exact(scope, query.text)
            if cached and not cached.expired:
                return Results(hits=cached.hits, notes=cached.notes, cache="exact")
            if near := await self.cache.reworded(scope, query.text):
                note = f'Results stored {describe_duration(near.age)} ago for "{near.query}".'
                return Results(hits=near.hits, notes=(note, *near.notes), cache="semantic")
            facts["outcome"] = "miss"

        key = scope, query.text
        if key not in self._in_flight and self.engines.needs_network(plan):
            await permit.acquire()
        asked = await self._in_flight.run(key, lambda: self._ask(plan, question, scope, deadline))
        notes, online = asked.notes + asked.passing_notes, self.engines.online(asked.attempts)
        if asked.hits:
            return Results(hits=asked.hits, attempts=asked.attempts, notes=notes)
        if asked.answered:
            note = explanations.nothing_found(query, asked.attempts, online=bool(online))
            return Results(attempts=asked.attempts, notes=(note, *notes))
        if stored := await self.stand_ins.find(query, cached, deadline.remaining / 2):
            return replace(stored, attempts=asked.attempts, notes=stored.notes + notes)
        raise SearchError(explanations.outage(online or asked.attempts), plan, asked.attempts)

    async def _ask(self, plan: Plan, question: Question, scope: str, deadline: Deadline) -> Asked:
        asked = await self.engines.ask(plan, question, deadline)
        if asked.ttl is not None:
            await self.cache.put(scope, question.query.text, asked.hits, asked.notes, asked.ttl)
        return asked

    def _scope(self, plan: Plan, question: Question) -> str:
        query, (primaries, secondaries) = question.query, plan.usual
        given = (query.language, query.region) if question.language_was_given else None
        return scope_of(
            (plan.strategy, plan.execution, len(primaries), plan.cache_ttl),
            [self.identities[name] for name in primaries + secondaries],
            (query.domain, query.time_range, query.market, given),
            (self.profile.domains.block, bool(self.understanding.translated_intents)),
        )

    async def _rerank(
        self, query: str, results: Results, deadline: Deadline
    ) -> tuple[Results, str | None]:
        hits, rest = results.hits[:RESULTS], results.hits[RESULTS:]
        if not hits:
            return results, None
        with step("rerank") as facts:
            ordering = await self.ranker.order(
                query,
                [f"{hit.title}\n{hit.snippet}" for hit in hits],
                [hit.score for hit in hits],
                seconds=deadline.allow(_RERANKING_SECONDS, share=0.5),
                first_url=hits[0].url,
            )
            facts["reranker"] = ordering.reranker
        ranked = [*(hits[index] for index in ordering.indexes), *rest]
        ranked = preferred_first(ranked, self.profile.domains.prefer)
        notes = *results.notes, *ordering.notes
        return replace(results, hits=tuple(ranked), notes=notes), ordering.reranker
