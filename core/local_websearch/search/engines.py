"""Gets fresh results from the providers, in rounds.

The first round carries out the plan, and turns to the reserves if engines fail. Later rounds
ask for more, when a filter has left too few results or a later page is wanted.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, replace
from typing import Any

from local_websearch.api.plugins import Provider
from local_websearch.api.search import Query
from local_websearch.config.limits import RESULTS
from local_websearch.config.profiles import Profile
from local_websearch.logs import step
from local_websearch.search import notes
from local_websearch.search.attempt import Attempts, filtered
from local_websearch.search.health import Health
from local_websearch.search.model import Attempt, Outcome, Plan, Question, Results, SearchRequest
from local_websearch.search.order import fuse
from local_websearch.search.plan import ProviderNames, Understanding, make_plan
from local_websearch.supervision import Chain
from local_websearch.tasks import cancel
from local_websearch.timing import Deadline

# Four engines that each stall are all given up by then, and a third of the call is left.
_PLAN_SECONDS = 30
_PLAN_SHARE = 0.7
_ATTEMPT_SECONDS = 15
"""Room for an engine that needs the browser."""
_PATIENCE_SECONDS = 20
"""For a paced engine's turn, when none is free. It leaves a deep search half of the call."""
_INCOMPLETE_TTL = 300
"""The translator, or the engine that failed, may be ready by then."""
_MOST_BARREN_PAGES = 3
"""An engine with so many pages in a row filtered out seldom does better further down."""


@dataclass(frozen=True, kw_only=True)
class FirstRound:
    results: Results
    """With the notes that hold for as long as the hits do."""
    answered: bool
    passing_notes: tuple[str, ...]
    """About this call, and not to be stored."""
    ttl: float
    """For how long the results may be reused."""


@dataclass(kw_only=True)
class Engines:
    """The profile's providers, with their roles."""

    providers: Chain[Provider]
    specialists: frozenset[str]
    reserves: frozenset[str]
    on_request: frozenset[str]
    """The specialists that only a `category` asks."""
    attempts: Attempts
    health: Health
    understanding: Understanding
    profile: Profile

    def __post_init__(self) -> None:
        self._by_name = {provider.name: provider for provider in self.providers.all}

    def names(self, *, local: bool = True) -> ProviderNames:
        """Name the providers that can be used now. `local` includes those that need no network."""
        names = [each.name for each in self.providers if local or each.uses_network]
        return ProviderNames(
            tuple(name for name in names if name not in self.reserves | self.on_request),
            self.specialists,
            tuple(name for name in names if name in self.reserves),
            tuple(name for name in names if name in self.on_request),
        )

    def uses_network(self, name: str) -> bool:
        return name in self._by_name and self._by_name[name].uses_network

    async def plan(self, question: Question, request: SearchRequest) -> Plan:
        """Decide who is asked, given who is resting."""
        names = self.names(local=request.source != "web")
        with step("plan") as facts:
            await self.health.refresh()
            resting = [
                name for name in names.all + names.on_request if self.health.why_resting(name)
            ]
            plan = make_plan(
                request.strategy, question.intent, self.profile, names, resting, request.category
            )
            facts.update(execution=plan.execution, primaries=plan.primaries, resting=plan.resting)
        return plan

    def answered(self, attempts: Sequence[Attempt]) -> bool:
        """Say whether these attempts settle a search: one has hits, or speaks for the whole web.

        That a specialist or a local provider has nothing counts only if no engine was to be asked.
        """
        online = [each for each in attempts if self.uses_network(each.provider)]
        general = [each for each in online if each.provider not in self.specialists]
        return any(each.hits for each in attempts) or any(
            each.outcome.answered for each in general or online or attempts
        )

    async def first_round(self, plan: Plan, question: Question, deadline: Deadline) -> FirstRound:
        """Carry out the plan, then ask the reserves if need be, and fuse the lists."""
        plan_time = Deadline(deadline.allow(_PLAN_SECONDS, share=_PLAN_SHARE))
        given, remarks, is_whole = await self._as_typed_and_in_english(plan, question, plan_time)
        if plan.reserves and not self.answered(given) and not self._only_paced(given):
            reserve_time = Deadline(deadline.remaining * _PLAN_SHARE)
            reserves = await self._reserves_in_turn(plan, question.query, reserve_time)
            given, remarks, is_whole = given + reserves, remarks + notes.reserve(reserves), False

        attempts = [filtered(attempt, question.filters) for attempt in given]
        hits = fuse(attempt.hits for attempt in attempts)
        aggregate = plan.execution == "aggregate"
        if aggregate and not all(each.outcome.answered for each in attempts):
            is_whole = False
        shortfalls = notes.shortfalls(attempts, one_is_enough=bool(hits) and not aggregate)
        remarks += self._caveats(question, attempts) + (shortfalls if aggregate else [])
        return FirstRound(
            results=Results(
                hits=tuple(hits),
                attempts=tuple(attempts),
                notes=tuple(remarks),
                progress={a.provider: self._progress(a, 1) for a in given if a.outcome.answered},
            ),
            answered=self.answered(given),
            passing_notes=() if aggregate else tuple(shortfalls),
            ttl=plan.cache_ttl if is_whole else min(plan.cache_ttl, _INCOMPLETE_TTL),
        )

    async def next_round(
        self, plan: Plan, question: Question, results: Results, deadline: Deadline
    ) -> Results:
        """Return the results with one more batch, which may be empty."""
        progress, known = dict(results.progress), {hit.address.merge_key for hit in results.hits}
        asking = (
            self._next_page(plan, question.query, name, progress.get(name, 0) + 1, deadline)
            for name in self.next_to_ask(plan, results)
        )
        attempts = []
        for given in await asyncio.gather(*asking):
            attempt, name = filtered(given, question.filters), given.provider
            new = tuple(hit for hit in attempt.hits if hit.address.merge_key not in known)
            attempts.append(replace(attempt, hits=new))
            if given.outcome.answered:
                times = progress.get(name, 0) + 1
                # Some engines repeat their last page for ever.
                in_vain = not new and attempt.hits and times > 1
                progress[name] = 0 if in_vain else self._progress(given, times)
        batch = 1 + max((hit.batch for hit in results.hits), default=-1)
        hits = (replace(hit, batch=batch) for hit in fuse(attempt.hits for attempt in attempts))
        return replace(
            results,
            hits=(*results.hits, *hits),
            attempts=(*results.attempts, *attempts),
            notes=tuple(dict.fromkeys((*results.notes, *self._caveats(question, attempts)))),
            progress=progress,
        )

    def with_more(self, plan: Plan, results: Results) -> list[str]:
        """Name who may have more results. A reserve counts only if it is the one that answered."""
        usual = [name for names in plan.usual for name in names]
        asked = [name for name in plan.reserves if name in results.progress]
        return [name for name in usual + asked if results.progress.get(name) != 0]

    def next_to_ask(self, plan: Plan, results: Results) -> list[str]:
        """Choose the next round's providers: those whose last page helped, else one other."""
        failed = {each.provider for each in results.attempts if not each.outcome.answered}
        able = [
            name
            for name in self.with_more(plan, results)
            if name not in failed and not _is_barren(name, results)
        ]
        latest = max((hit.batch for hit in results.hits), default=0)
        helped = {name for hit in results.hits if hit.batch == latest for name in hit.providers}
        new = [name for name in able if name not in results.progress]
        return [name for name in able if name in helped] or (new or able)[:1]

    async def _as_typed_and_in_english(
        self, plan: Plan, question: Question, deadline: Deadline
    ) -> tuple[list[Attempt], list[str], bool]:
        """Run the plan for the query and its translation at once.

        Returns the attempts, notes, and whether all was asked that should have been.
        """
        original = asyncio.create_task(self._run_plan(plan, question.query, deadline))
        try:
            english, remarks = await self.understanding.in_english(question, deadline)
            translated = await self._run_plan(plan, english, deadline) if english else []
            return await original + translated, remarks, bool(english or not remarks)
        finally:
            await cancel([original])

    async def _next_page(
        self, plan: Plan, query: Query, name: str, times: int, deadline: Deadline
    ) -> Attempt:
        """Ask one provider again: for a further page, or for a longer list if it has no pages."""
        if self._by_name[name].applies_page:
            query = replace(query, page=times)
        else:
            query = replace(query, limit=RESULTS * times)
        alone = replace(plan, execution="fallback", primaries=(name,), secondaries=(), resting=())
        return (await self._run_plan(alone, query, deadline))[0]

    async def _run_plan(self, plan: Plan, query: Query, deadline: Deadline) -> list[Attempt]:
        """Race the plan's providers. Returns an attempt for each that was resting, or was begun."""
        hedge_after = self.profile.hedge_after
        race = _Race(lambda name: self._if_admitted(name, query, deadline), hedge_after)
        try:
            if plan.execution == "aggregate":
                await race.together(plan.primaries)
            await race.in_turn(plan.secondaries if race.started else plan.primaries)
        finally:
            abandoned = await race.finish()
        for attempt in abandoned:
            if attempt.ms >= hedge_after * 1000:
                await self.health.record(attempt)
        resting = [_resting(name, self.health.why_resting(name) or "") for name in plan.resting]
        return await self._wait_for_paced(resting + race.attempts, query, deadline)

    async def _reserves_in_turn(
        self, plan: Plan, query: Query, deadline: Deadline
    ) -> list[Attempt]:
        """Ask the reserves one by one, and none after the first answer: each sees the query."""
        attempts: list[Attempt] = []
        for place, name in enumerate(plan.reserves):
            share = Deadline(deadline.remaining / (len(plan.reserves) - place))
            attempts.append(await self._if_admitted(name, query, share))
            if attempts[-1].outcome.answered:
                break
        return await self._wait_for_paced(attempts, query, deadline)

    async def _wait_for_paced(
        self, attempts: list[Attempt], query: Query, deadline: Deadline
    ) -> list[Attempt]:
        """Wait a little for a paced engine's turn, if nothing has come of the attempts."""
        patience = Deadline(deadline.allow(_PATIENCE_SECONDS, share=_PLAN_SHARE))
        while not self.answered(attempts):
            paced = [each.provider for each in attempts if each.outcome is Outcome.RESTING]
            name = min(paced, key=self.health.next_turn, default=None)
            if name is None or (wait := self.health.next_turn(name)) >= patience.remaining:
                break
            await asyncio.sleep(wait)
            attempt = await self._if_admitted(name, query, deadline)
            attempts = [*(each for each in attempts if each.provider != name), attempt]
        return attempts

    async def _if_admitted(self, name: str, query: Query, deadline: Deadline) -> Attempt:
        """Make one attempt, unless the provider is resting or paced, and record how it went."""
        if reason := await self.health.admit(name):
            return _resting(name, reason)
        seconds = deadline.allow(_ATTEMPT_SECONDS, share=1)
        attempt = await self.attempts.of_provider(self._by_name[name], query, seconds)
        await self.health.record(attempt)
        return attempt

    def _only_paced(self, attempts: Sequence[Attempt]) -> bool:
        """Say whether no engine has failed, and all only wait their turn. That is no outage."""
        engines = [
            each
            for each in attempts
            if self.uses_network(each.provider) and each.provider not in self.specialists
        ]
        return bool(engines) and all(
            each.outcome is Outcome.RESTING and not self.health.standing(each.provider).rest_seconds
            for each in engines
        )

    def _caveats(self, question: Question, attempts: Sequence[Attempt]) -> list[str]:
        """Word what the providers that gave hits could not apply."""
        useful = [attempt for attempt in attempts if attempt.hits]
        remarks = [note for attempt in attempts for note in attempt.notes]
        if question.language_was_given:
            remarks += notes.language_ignored(self._by_name[each.provider] for each in useful)
        if question.filters.has_dates:
            undated = [each for each in useful if not all(hit.published for hit in each.hits)]
            remarks += notes.dates_ignored(self._by_name[each.provider] for each in undated)
        return remarks

    def _progress(self, attempt: Attempt, times: int) -> int:
        """Return how often a provider has been asked, or 0 if there is no use in asking again.

        One that has no pages may still have more, if it gave as many as it was asked for.
        """
        if self._by_name[attempt.provider].applies_page:
            return 0 if attempt.outcome is Outcome.EMPTY else times
        return times if len(attempt.hits) >= RESULTS * times else 0


def _is_barren(provider: str, results: Results) -> bool:
    """Say whether the filters have taken all of a provider's last few pages."""
    latest = [each for each in results.attempts if each.provider == provider][-_MOST_BARREN_PAGES:]
    return len(latest) == _MOST_BARREN_PAGES and not any(each.hits for each in latest)


def _resting(name: str, reason: str) -> Attempt:
    return Attempt(provider=name, outcome=Outcome.RESTING, detail=reason)


class _Race:
    """Runs the attempts of one plan side by side, until one has hits."""

    def __init__(
        self, attempt: Callable[[str], Coroutine[Any, Any, Attempt]], hedge_after: float
    ) -> None:
        self._attempt = attempt
        self._hedge_after = hedge_after
        self.started: dict[asyncio.Task[Attempt], tuple[str, float]] = {}
        self.attempts: list[Attempt] = []

    async def together(self, names: Sequence[str]) -> None:
        """Ask all at once. When one list is in, the rest get `hedge_after` more."""
        for name in names:
            self._start(name)
        await self._until_won()
        if self._running:
            await asyncio.wait(self._running, timeout=self._hedge_after)

    async def in_turn(self, names: Sequence[str]) -> None:
        """Ask one after another, starting the next when the latest fails or is slow."""
        for name in names:
            if self._won:
                return
            latest, patience = self._start(name), Deadline(self._hedge_after)
            while not (latest.done() or self._won) and patience.remaining:
                await self._next_done(patience.remaining)
        await self._until_won()

    async def finish(self) -> list[Attempt]:
        """Stop what is still running, and return the attempts that were cut short."""
        now = time.monotonic()
        abandoned = {
            task: Attempt(
                provider=name,
                outcome=Outcome.TIMEOUT,
                detail=f"no answer in {now - began:.1f} s; another engine had answered",
                ms=round((now - began) * 1000),
            )
            for task, (name, began) in self.started.items()
            if not task.done()
        }
        await cancel(abandoned)
        self.attempts = [abandoned.get(task) or task.result() for task in self.started]
        return list(abandoned.values())

    def _start(self, name: str) -> asyncio.Task[Attempt]:
        task = asyncio.create_task(self._attempt(name))
        self.started[task] = (name, time.monotonic())
        return task

    async def _until_won(self) -> None:
        while self._running and not self._won:
            await self._next_done(None)

    async def _next_done(self, seconds: float | None) -> None:
        await asyncio.wait(self._running, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)

    @property
    def _running(self) -> list[asyncio.Task[Attempt]]:
        return [task for task in self.started if not task.done()]

    @property
    def _won(self) -> bool:
        return any(task.done() and task.result().hits for task in self.started)
