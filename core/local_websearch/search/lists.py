"""One query's list of results: from the cache, the engines, or whatever can stand in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from local_websearch.config.limits import RECENT_SECONDS
from local_websearch.config.profile import Profile
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.durations import describe_duration
from local_websearch.flow.rate_limit import Permit
from local_websearch.flow.steps import step
from local_websearch.flow.tasks import SharedCalls
from local_websearch.search import explanations
from local_websearch.search.cache import Cached, QueryCache, scope_of
from local_websearch.search.engines import Asked, Engines
from local_websearch.search.further import Further
from local_websearch.search.model import Attempt, Plan, Question, Results, SearchError
from local_websearch.search.stand_ins import StandIns


@dataclass(frozen=True, kw_only=True)
class ResultList:
    question: Question
    plan: Plan
    permit: Permit
    results: Results
    passing_notes: tuple[str, ...] = ()
    """About this call, and not to be stored with the results."""
    stored_as: str | None = None
    """The query under which the cache has it."""
    beside: tuple[Attempt, ...] = ()
    """The library's clear matches, which are yet to join the results."""

    @property
    def text(self) -> str:
        return self.question.query.text


@dataclass(frozen=True, kw_only=True)
class Lists:
    cache: QueryCache
    engines: Engines
    further: Further
    stand_ins: StandIns
    profile: Profile
    identities: Mapping[str, str]
    crosslingual: bool
    _in_flight: SharedCalls[Asked] = field(default_factory=SharedCalls)

    async def get(
        self, question: Question, plan: Plan, permit: Permit, deadline: Deadline
    ) -> ResultList:
        found = ResultList(question=question, plan=plan, permit=permit, results=Results())
        scope, text = self.scope(found), question.query.text
        with step("cache", query=text) as facts:
            cached = await self.cache.exact(scope, text)
            if cached and not cached.expired:
                age = f"Results stored {describe_duration(cached.age)} ago."
                return replace(
                    found,
                    results=replace(cached.results, cache="exact"),
                    passing_notes=(age,) if cached.age > RECENT_SECONDS else (),
                    stored_as=text,
                )
            if near := await self.cache.reworded(scope, text):
                note = f'Results stored {describe_duration(near.age)} ago for "{near.query}".'
                results = replace(near.results, cache="semantic")
                return replace(found, results=results, passing_notes=(note,), stored_as=near.query)
            facts["outcome"] = "miss"
        return await self._ask(found, cached, deadline)

    def notes(self, found: ResultList) -> tuple[str, ...]:
        results, nothing = found.results, []
        if not results.hits:
            online = bool(self.engines.online(results.attempts))
            nothing = [explanations.nothing_found(found.question, results.attempts, online=online)]
        # That the results are another wording's matters more than how they came about.
        lasting, passing = results.notes, found.passing_notes
        own = passing + lasting if results.cache == "semantic" else lasting + passing
        return *nothing, *own, *found.question.notes

    def can_extend(self, found: ResultList) -> bool:
        stale = found.results.cache == "stale"
        return not stale and bool(self.further.next_to_ask(found.plan, found.results))

    def has_run_out(self, found: ResultList) -> bool:
        return not self.further.candidates(found.plan, found.results)

    async def extend(self, found: ResultList, deadline: Deadline) -> ResultList:
        """With one more round of asking."""
        if not self.can_extend(found):
            return found
        if any(self.engines.need_network(self.further.next_to_ask(found.plan, found.results))):
            await found.permit.acquire()
        results = await self.further.ask(found.plan, found.question, found.results, deadline)
        found, text = replace(found, results=results), found.question.query.text
        if not self._is_worth_storing(results):
            return found
        if found.stored_as:
            await self.cache.extend(self.scope(found), found.stored_as, results)
        else:
            await self.cache.put(self.scope(found), text, results, found.plan.cache_ttl)
        return replace(found, stored_as=found.stored_as or text)

    def scope(self, found: ResultList) -> str:
        question, plan = found.question, found.plan
        query, (primaries, secondaries) = question.query, plan.usual
        given = (query.language, query.region) if question.language_was_given else None
        return scope_of(
            (plan.strategy, plan.execution, len(primaries), plan.cache_ttl),
            [self.identities[name] for name in primaries + secondaries],
            (query.domain, query.time_range, query.market, given),
            (self.profile.domains.block, self.crosslingual),
            # Without filters, the scope is what release 1.0 stored its results under.
            *([question.filters] if question.filters else []),
        )

    async def _ask(
        self, found: ResultList, expired: Cached | None, deadline: Deadline
    ) -> ResultList:
        question, plan, scope = found.question, found.plan, self.scope(found)

        async def ask_and_store() -> Asked:
            asked = await self.engines.ask(plan, question, deadline)
            if self._is_worth_storing(asked.results):
                await self.cache.put(scope, question.query.text, asked.results, asked.ttl)
            return asked

        names = plan.primaries + plan.secondaries + plan.reserves
        key = scope, question.query.text
        if key not in self._in_flight and any(self.engines.need_network(names)):
            await found.permit.acquire()
        asked = await self._in_flight.run(key, ask_and_store)
        results, attempts = asked.results, asked.results.attempts
        if not asked.answered:
            stored = await self.stand_ins.find(question, expired, deadline.remaining / 2)
            if stored is None:
                online = self.engines.online(attempts)
                raise SearchError(explanations.outage(online or attempts), plan, attempts)
            results = replace(stored, attempts=attempts, notes=stored.notes + results.notes)
        stored_as = question.query.text if self._is_worth_storing(asked.results) else None
        return replace(
            found, results=results, passing_notes=asked.passing_notes, stored_as=stored_as
        )

    def _is_worth_storing(self, results: Results) -> bool:
        """What is local changes, and is as quick as the cache."""
        names = [name for hit in results.hits for name in hit.providers]
        return bool(names) and all(self.engines.need_network(names))
