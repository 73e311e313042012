"""A search, from top to bottom. In this tree, each method adds one thing to the one that it calls.

run                         orders the lists, cuts the page, and quotes if the search is deep
  _each_query               lets one of several queries fail alone
    _one_query              understands it, and chooses the library or the web
      _web_and_library      searches the library meanwhile, for clear matches
        _cached_or_fresh    reuses a stored list
          _fresh_or_stand_in  asks the engines, and gives what is stored if none answers
  _until_enough             asks on, if filters or paging leave too few results
  _answers                  has `deep.py` read the best pages and quote them
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from local_websearch.api.errors import RateLimitError, WebSearchError
from local_websearch.config.limits import RECENT_SECONDS
from local_websearch.config.profiles import Profile
from local_websearch.logs import step
from local_websearch.rerank import Rerankers
from local_websearch.search import notes
from local_websearch.search.attempt import LIBRARY
from local_websearch.search.cache import Cached, QueryCache, scope_of
from local_websearch.search.deep import DeepSearch
from local_websearch.search.engines import Engines, FirstRound
from local_websearch.search.model import (
    Answer,
    Attempt,
    CacheUse,
    Hit,
    Plan,
    Question,
    Results,
    SearchError,
    SearchReport,
    SearchRequest,
)
from local_websearch.search.order import ResultOrder
from local_websearch.search.plan import ProviderNames, Understanding, make_plan
from local_websearch.search.stored import StoredPages, with_library_matches
from local_websearch.tasks import SharedCalls, cancel, outcome_of
from local_websearch.timing import Deadline, Permit, RateLimit, describe_duration

_LATER_ROUNDS = 10
"""The last page of the longest list is at most the tenth of an engine's."""
_LATER_SECONDS = 12
"""There are results in hand by now, so more are not waited for long."""
_LEAST_SHARE = 1 / 3
"""Of a reply's quotations, for one of several questions: less would not hold a whole entry."""


@dataclass(frozen=True, kw_only=True)
class _Found:
    """One query's list, and what is needed to extend it."""

    question: Question
    plan: Plan
    permit: Permit
    """Counts the query against the rate limit once, on its first use of the network."""
    results: Results = field(default_factory=Results)
    passing_notes: tuple[str, ...] = ()
    """About this call, and not to be stored with the results."""
    stored_as: str | None = None
    """The query under which the cache has it."""
    library_matches: tuple[Attempt, ...] = ()
    """They join the results last, so that they are never cached with the web's."""

    @property
    def text(self) -> str:
        return self.question.query.text


@dataclass(frozen=True, kw_only=True)
class Search:
    understanding: Understanding
    cache: QueryCache
    engines: Engines
    stored: StoredPages
    rerankers: Rerankers
    order: ResultOrder
    deep: DeepSearch
    profile: Profile
    limit: RateLimit
    identities: Mapping[str, str]
    """Each provider's name with a digest of its settings."""
    crosslingual: bool
    _in_flight: SharedCalls[FirstRound] = field(default_factory=SharedCalls)

    async def run(self, request: SearchRequest, deadline: Deadline) -> SearchReport:
        """Search, or raise `SearchError` if nobody answered and nothing stored can stand in."""
        if request.deep:
            self.deep.warm(reads_web=request.source in ("all", "web"))
        self.rerankers.warm()
        source, source_notes = await self.stored.resolve(request.source)
        request = replace(request, source=source)
        size, wanted = request.max_results, request.page * request.max_results

        found, failures = await self._each_query(request, deadline)
        limit_notes: list[str] = []
        if request.page > 1 or request.filters:
            found, limit_notes = await self._until_enough(found, wanted, deadline)
        found = [
            replace(each, results=with_library_matches(each.results, each.library_matches, size))
            for each in found
        ]

        ranked = await self.order.rank([(f.text, f.results.hits) for f in found], wanted, deadline)
        same_search = replace(request, page=1, deep=False)
        hits = self.order.cut(same_search, ranked.hits, request.page, size)
        answers = await self._answers(request, found, ranked.by_query, hits, deadline)

        first_rank = wanted - size + 1
        matches = [attempt for each in found for attempt in each.library_matches]
        return SearchReport(
            query=request.query,
            plan=found[0].plan,
            results=Results(
                hits=tuple(hits[:size]), attempts=_attempts(found), cache=_cache_use(found)
            ),
            reranker=ranked.reranker,
            first_rank=first_rank,
            answers=answers,
            notes=(
                *source_notes,
                *failures,
                *notes.by_query({each.text: self._notes(each) for each in found}),
                *(limit_notes or self._shortage(request, found, len(ranked.hits))),
                *notes.from_library(hits[:size], matches, None if answers else first_rank),
                *ranked.notes,
                *notes.by_query({text: each.notes for text, each in answers.items()}),
            ),
        )

    async def _each_query(
        self, request: SearchRequest, deadline: Deadline
    ) -> tuple[list[_Found], list[str]]:
        """Search for all the queries at once. Returns their lists, and notes on any that failed."""
        texts = request.query, *request.more_queries
        searches = (outcome_of(self._one_query(text, request, deadline)) for text in texts)
        outcomes = dict(zip(texts, await asyncio.gather(*searches), strict=True))
        failed = {text: each for text, each in outcomes.items() if isinstance(each, WebSearchError)}
        if len(failed) == len(texts):
            raise failed[request.query]
        found = [each for each in outcomes.values() if isinstance(each, _Found)]
        return found, [notes.not_searched(text, error) for text, error in failed.items()]

    async def _one_query(self, text: str, request: SearchRequest, deadline: Deadline) -> _Found:
        question = await self.understanding.understand(text, request)
        if not request.is_for_library:
            return await self._web_and_library(question, request, deadline)
        plan = make_plan(request.strategy, None, self.profile, ProviderNames(()))
        results = await self.stored.library_only(question, request, deadline)
        if not any(attempt.outcome.answered for attempt in results.attempts):
            raise SearchError(notes.library_failed(results.attempts), plan, results.attempts)
        return _Found(question=question, plan=plan, permit=Permit(self.limit), results=results)

    async def _web_and_library(
        self, question: Question, request: SearchRequest, deadline: Deadline
    ) -> _Found:
        plan = await self.engines.plan(question, request)
        if not (any(plan.usual) or plan.reserves):
            offline = not self.profile.network and request.source == "web"
            raise SearchError(notes.NO_WEB if offline else notes.NO_PROVIDER, plan)
        found = _Found(question=question, plan=plan, permit=Permit(self.limit))
        # A profile may list the library, or another provider of stored pages, among its engines.
        # It has then chosen their place in the results already.
        is_in_plan = any(each.name == LIBRARY or each.stands_in for each in self.engines.providers)
        if request.source == "web" or is_in_plan:
            return await self._cached_or_fresh(found, deadline)
        matching = asyncio.create_task(self.stored.clear_matches(question, deadline))
        try:
            found = await self._cached_or_fresh(found, deadline)
            return replace(found, library_matches=tuple(await matching))
        finally:
            await cancel([matching])

    async def _cached_or_fresh(self, found: _Found, deadline: Deadline) -> _Found:
        scope, text = self._scope(found), found.text
        with step("cache", query=text) as facts:
            same = await self.cache.exact(scope, text)
            if same and not same.expired:
                note = f"Results stored {describe_duration(same.age)} ago."
                age = (note,) if same.age > RECENT_SECONDS else ()
                results = replace(same.results, cache="exact")
                return replace(found, results=results, passing_notes=age, stored_as=text)
            if near := await self.cache.reworded(scope, text, deadline):
                note = f'Results stored {describe_duration(near.age)} ago for "{near.query}".'
                results = replace(near.results, cache="semantic")
                return replace(found, results=results, passing_notes=(note,), stored_as=near.query)
            facts["outcome"] = "miss"
        return await self._fresh_or_stand_in(found, deadline, expired=same)

    async def _fresh_or_stand_in(
        self, found: _Found, deadline: Deadline, *, expired: Cached | None
    ) -> _Found:
        """Ask the engines. If none answers, give the expired list, or else stored pages."""
        question, plan, scope = found.question, found.plan, self._scope(found)

        async def ask_and_store() -> FirstRound:
            fresh = await self.engines.first_round(plan, question, deadline)
            if self._is_worth_storing(fresh.results):
                await self.cache.put(scope, found.text, fresh.results, fresh.ttl)
            return fresh

        key, names = (scope, found.text), plan.primaries + plan.secondaries + plan.reserves
        if key not in self._in_flight and any(map(self.engines.uses_network, names)):
            await found.permit.acquire()
        fresh = await self._in_flight.run(key, ask_and_store)
        results, attempts = fresh.results, fresh.results.attempts
        if not fresh.answered:
            seconds = deadline.remaining / 2
            old = _with_age(expired) if expired else await self.stored.stand_in(question, seconds)
            if old is None:
                raise SearchError(notes.outage(self._online(attempts) or attempts), plan, attempts)
            results = replace(old, attempts=attempts, notes=old.notes + results.notes)
        stored_as = found.text if self._is_worth_storing(fresh.results) else None
        return replace(
            found, results=results, passing_notes=fresh.passing_notes, stored_as=stored_as
        )

    async def _until_enough(
        self, found: list[_Found], wanted: int, deadline: Deadline
    ) -> tuple[list[_Found], list[str]]:
        """Extend the lists. Returns them, and a note if the rate limit stopped that."""
        patience = Deadline(deadline.allow(_LATER_SECONDS, share=0.5))
        for _ in range(_LATER_ROUNDS):
            pages = {hit.address.merge_key for each in found for hit in each.results.hits}
            if (
                len(pages) >= wanted
                or not patience.remaining
                or not any(map(self._providers_with_more, found))
            ):
                break
            rounds = (outcome_of(self._one_more_round(each, patience)) for each in found)
            outcomes = await asyncio.gather(*rounds)
            found = [
                new if isinstance(new, _Found) else old
                for old, new in zip(found, outcomes, strict=True)
            ]
            for error in outcomes:
                if isinstance(error, RateLimitError):
                    return found, [f"More results were not asked for. {error}"]
        return found, []

    async def _one_more_round(self, found: _Found, deadline: Deadline) -> _Found:
        if not (names := self._providers_with_more(found)):
            return found
        if any(map(self.engines.uses_network, names)):
            await found.permit.acquire()
        results = await self.engines.next_round(found.plan, found.question, found.results, deadline)
        if not self._is_worth_storing(results):
            return replace(found, results=results)
        if found.stored_as:
            await self.cache.extend(self._scope(found), found.stored_as, results)
        else:
            await self.cache.put(self._scope(found), found.text, results, found.plan.cache_ttl)
        return replace(found, results=results, stored_as=found.stored_as or found.text)

    async def _answers(
        self,
        request: SearchRequest,
        found: list[_Found],
        by_query: list[list[Hit]],
        hits: Sequence[Hit],
        deadline: Deadline,
    ) -> dict[str, Answer]:
        """Answer each question from its own best results, less those of earlier pages."""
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

    def _providers_with_more(self, found: _Found) -> list[str]:
        """Name the providers to ask for more. A list that only stands in cannot be extended."""
        is_stand_in = found.results.cache == "stale"
        return [] if is_stand_in else self.engines.next_to_ask(found.plan, found.results)

    def _scope(self, found: _Found) -> str:
        """Name all but the words that a cached list must share with this search."""
        question, plan = found.question, found.plan
        query, (primaries, secondaries) = question.query, plan.usual
        given = (query.language, query.region) if question.language_was_given else None
        return scope_of(
            (plan.strategy, plan.execution, len(primaries), plan.cache_ttl),
            [self.identities[name] for name in primaries + secondaries],
            (query.domain, query.time_range, query.market, given),
            (self.profile.domains.block, self.crosslingual),
            # Without filters, the scope is the one that stores have had from the first release.
            *([question.filters] if question.filters else []),
        )

    def _is_worth_storing(self, results: Results) -> bool:
        """Say whether all hits are the web's. What is local changes, and is quick to ask again."""
        names = [name for hit in results.hits for name in hit.providers]
        return bool(names) and all(map(self.engines.uses_network, names))

    def _online(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        return [each for each in attempts if self.engines.uses_network(each.provider)]

    def _notes(self, found: _Found) -> tuple[str, ...]:
        results, nothing = found.results, []
        if not results.hits:
            online = bool(self._online(results.attempts))
            nothing = [notes.nothing_found(found.question, results.attempts, online=online)]
        # That the results are another wording's matters more than how they came about.
        lasting, passing = results.notes, found.passing_notes
        own = passing + lasting if results.cache == "semantic" else lasting + passing
        return *nothing, *own, *found.plan.notes, *found.question.notes

    def _shortage(self, request: SearchRequest, found: list[_Found], total: int) -> list[str]:
        """Say so if a list is shorter than was asked for, though more was looked for."""
        looked_further = request.page > 1 or request.filters
        if not looked_further or not 0 < total < request.page * request.max_results:
            return []
        run_out = not any(self.engines.with_more(each.plan, each.results) for each in found)
        return [notes.shortage(total, _attempts(found), run_out=run_out)]


def _with_age(expired: Cached) -> Results:
    note = f"No engine answered: these results were stored {describe_duration(expired.age)} ago."
    return replace(expired.results, notes=(note, *expired.results.notes), cache="stale")


def _attempts(found: list[_Found]) -> tuple[Attempt, ...]:
    return tuple(attempt for each in found for attempt in each.results.attempts)


def _cache_use(found: list[_Found]) -> CacheUse:
    """Choose, of the lists' uses of the cache, the one that the caller most needs to know of."""
    order: tuple[CacheUse, ...] = ("stale", "miss", "semantic", "exact")
    return min((each.results.cache for each in found), key=order.index)
