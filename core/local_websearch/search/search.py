"""A search from end to end: understand, plan, ask, rank and, if it is deep, read and quote."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from local_websearch.api.errors import WebSearchError
from local_websearch.config.profile import Profile
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.rate_limit import Permit, RateLimit, RateLimitError
from local_websearch.flow.steps import step
from local_websearch.flow.tasks import cancel, outcome_of
from local_websearch.read.lines import one_line
from local_websearch.rerank import Rerankers
from local_websearch.search import explanations, planner
from local_websearch.search.deep import DeepSearch
from local_websearch.search.federation import Federation
from local_websearch.search.lists import Lists, ResultList
from local_websearch.search.model import (
    Answer,
    Attempt,
    CacheUse,
    Hit,
    Question,
    Results,
    SearchError,
    SearchReport,
    SearchRequest,
)
from local_websearch.search.ordering import ResultOrder
from local_websearch.search.own_library import OwnLibrary, beside, origin_notes
from local_websearch.search.understanding import Understanding

_FURTHER_ROUNDS = 10
"""The last page of the longest list is at most the tenth of an engine's."""
_LEAST_SHARE = 1 / 3
"""Of a reply's quotations, for one of several questions: less would not hold a whole entry."""
_FURTHER_SECONDS = 12
"""There are results in hand by now, so more are not waited for long."""


@dataclass(frozen=True, kw_only=True)
class Search:
    understanding: Understanding
    federation: Federation
    lists: Lists
    library: OwnLibrary
    rerankers: Rerankers
    ordering: ResultOrder
    deep: DeepSearch
    profile: Profile
    limit: RateLimit

    async def run(self, request: SearchRequest, deadline: Deadline) -> SearchReport:
        (self.deep if request.deep else self.rerankers).warm()
        size, wanted = request.max_results, request.page * request.max_results
        source, about_source = await self.library.resolve(request.source)
        request = replace(request, source=source)
        found, failures = await self._ask_all(request, deadline)
        limited: list[str] = []
        if request.page > 1 or request.filters:
            found, limited = await self._extend(found, wanted, deadline)
        # Only now, so that the library's hits are never stored with the web's.
        found = [replace(f, results=beside(f.results, f.beside, size)) for f in found]

        lists = [(each.text, each.results.hits) for each in found]
        ranked = await self.ordering.rank(lists, wanted, deadline)
        hits = self.ordering.cut(
            replace(request, page=1, deep=False), ranked.hits, request.page, size
        )

        answers = await self._answer(request, found, ranked.by_query, hits, deadline)
        matched = (attempt for each in found for attempt in each.beside)
        return SearchReport(
            query=request.query,
            plan=found[0].plan,
            results=Results(
                hits=tuple(hits[:size]), attempts=_attempts(found), cache=_cache(found)
            ),
            reranker=ranked.reranker,
            first_rank=wanted - size + 1,
            answers=answers,
            notes=(
                *about_source,
                *failures,
                *explanations.by_query({each.text: self.lists.notes(each) for each in found}),
                *(limited or self._shortage(request, found, len(ranked.hits))),
                *origin_notes(hits[:size], matched, None if answers else wanted - size + 1),
                *ranked.notes,
                *explanations.by_query({text: each.notes for text, each in answers.items()}),
            ),
        )

    async def _ask_all(
        self, request: SearchRequest, deadline: Deadline
    ) -> tuple[list[ResultList], list[str]]:
        """A query that fails costs only itself, unless all do."""
        texts = request.query, *request.more_queries
        outcomes = await asyncio.gather(
            *(outcome_of(self._ask(t, request, deadline)) for t in texts)
        )
        failed = {
            t: e for t, e in zip(texts, outcomes, strict=True) if isinstance(e, WebSearchError)
        }
        if len(failed) == len(texts):
            raise failed[request.query]
        notes = [
            f'"{one_line(t, 80)}" was not searched. {one_line(str(e), 300)}'
            for t, e in failed.items()
        ]
        return [each for each in outcomes if isinstance(each, ResultList)], notes

    async def _ask(self, text: str, request: SearchRequest, deadline: Deadline) -> ResultList:
        question = await self.understanding.understand(text, request)
        if request.is_for_library:
            plan = planner.plan(request.strategy, None, self.profile, planner.ProviderNames(()))
            results = await self.library.alone(question, request, deadline)
            if not any(attempt.outcome.answered for attempt in results.attempts):
                raise SearchError(
                    explanations.library_failed(results.attempts), plan, results.attempts
                )
            return ResultList(
                question=question, plan=plan, permit=Permit(self.limit), results=results
            )
        # A profile that names the library's provider has chosen its place already.
        if request.source == "web" or any(each.stands_in for each in self.federation.providers):
            return await self._ask_web(question, request, deadline)
        matching = asyncio.create_task(self.library.clear_matches(question, deadline))
        try:
            found = await self._ask_web(question, request, deadline)
            return replace(found, beside=tuple(await matching))
        finally:
            await cancel([matching])

    async def _ask_web(
        self, question: Question, request: SearchRequest, deadline: Deadline
    ) -> ResultList:
        health, names = self.federation.health, self.federation.names(local=request.source != "web")
        with step("plan") as facts:
            await health.refresh()
            resting = [name for name in names.all if health.why_resting(name)]
            plan = planner.plan(request.strategy, question.intent, self.profile, names, resting)
            facts.update(execution=plan.execution, primaries=plan.primaries, resting=plan.resting)
        if not (names.all or names.reserves):
            offline = not self.profile.network and request.source == "web"
            raise SearchError(explanations.NO_WEB if offline else explanations.NO_PROVIDER, plan)
        return await self.lists.get(question, plan, Permit(self.limit), deadline)

    async def _extend(
        self, found: list[ResultList], wanted: int, deadline: Deadline
    ) -> tuple[list[ResultList], list[str]]:
        """Ask on until there are enough results. Also a note, if the rate limit prevented it."""
        patience = Deadline(deadline.allow(_FURTHER_SECONDS, share=0.5))
        for _ in range(_FURTHER_ROUNDS):
            pages = {hit.address.merge_key for each in found for hit in each.results.hits}
            if (
                len(pages) >= wanted
                or not patience.remaining
                or not any(map(self.lists.can_extend, found))
            ):
                break
            outcomes = await asyncio.gather(
                *(outcome_of(self.lists.extend(f, patience)) for f in found)
            )
            found = [
                n if isinstance(n, ResultList) else o for o, n in zip(found, outcomes, strict=True)
            ]
            for error in outcomes:
                if isinstance(error, RateLimitError):
                    return found, [f"More results were not asked for. {error}"]
        return found, []

    async def _answer(
        self,
        request: SearchRequest,
        found: list[ResultList],
        by_query: list[list[Hit]],
        hits: Sequence[Hit],
        deadline: Deadline,
    ) -> dict[str, Answer]:
        """Each question from its own best results, less those of earlier pages."""
        if not request.deep:
            return {}
        current = {hit.address.merge_key for hit in hits}
        answering = (
            self.deep.answer(
                each.text,
                [hit for hit in own if hit.address.merge_key in current],
                # Several questions read the fewest pages each, as they share one deadline.
                request.max_results if len(found) == 1 else 1,
                each.permit,
                deadline,
                max(_LEAST_SHARE, 1 / len(found)),
                stored_only=request.is_for_library,
            )
            for each, own in zip(found, by_query, strict=True)
        )
        texts = (each.text for each in found)
        return dict(zip(texts, await asyncio.gather(*answering), strict=True))

    def _shortage(self, request: SearchRequest, found: list[ResultList], total: int) -> list[str]:
        """A plain first page may be short without remark, since no more was looked for."""
        if (
            not (request.page > 1 or request.filters)
            or not 0 < total < request.page * request.max_results
        ):
            return []
        run_out = all(map(self.lists.has_run_out, found))
        return [explanations.shortage(total, _attempts(found), run_out=run_out)]


def _attempts(found: list[ResultList]) -> tuple[Attempt, ...]:
    return tuple(attempt for each in found for attempt in each.results.attempts)


def _cache(found: list[ResultList]) -> CacheUse:
    """The one that the caller most needs to know of."""
    order: tuple[CacheUse, ...] = ("stale", "miss", "semantic", "exact")
    return min((each.results.cache for each in found), key=order.index)
