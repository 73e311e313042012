"""Carries out a plan: hedged fallback, or aggregation in parallel."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from local_websearch.api.plugins import Provider, Reranker
from local_websearch.api.search import Query
from local_websearch.config.profile import Profile
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.tasks import cancel
from local_websearch.languages import Languages
from local_websearch.search.asking import ask
from local_websearch.search.health import Health
from local_websearch.search.model import Attempt, Outcome, Plan
from local_websearch.search.planner import ProviderNames
from local_websearch.supervision import Chain

_ATTEMPT_SECONDS = 15
"""Room for an engine that needs the browser."""
_PATIENCE_SECONDS = 8
"""For a paced engine's turn, when none is left to pass to: two turns at 15 searches a minute."""


class Federation:
    def __init__(
        self,
        providers: Chain[Provider],
        specialists: frozenset[str],
        reserves: frozenset[str],
        health: Health,
        languages: Languages,
        rerankers: Chain[Reranker],
        profile: Profile,
    ) -> None:
        self.providers = providers
        self.by_name = {provider.name: provider for provider in providers.all}
        self.health = health
        self._specialists = specialists
        self._reserves = reserves
        self._languages = languages
        self._rerankers = rerankers
        self._profile = profile

    def names(self, *, local: bool = True) -> ProviderNames:
        names = [each.name for each in self.providers if local or each.uses_network]
        return ProviderNames(
            tuple(name for name in names if name not in self._reserves),
            self._specialists,
            tuple(name for name in names if name in self._reserves),
        )

    async def execute(self, plan: Plan, query: Query, deadline: Deadline) -> list[Attempt]:
        """Every attempt that was made: the plan's resting providers, then in the order started."""
        race = _Race(lambda name: self._attempt(name, query, deadline), self._profile.hedge_after)
        try:
            if plan.execution == "aggregate":
                await race.together(plan.primaries)
            await race.in_turn(plan.secondaries if race.started else plan.primaries)
        finally:
            abandoned = await race.finish()
        for attempt in abandoned:
            if attempt.ms >= self._profile.hedge_after * 1000:
                await self.health.record(attempt)
        resting = [_resting(name, self.health.why_resting(name) or "") for name in plan.resting]
        if any(self.health.next_turn(name) == 0 for name in plan.reserves):
            return resting + race.attempts
        return await self._wait_for_paced(resting + race.attempts, query, deadline)

    async def ask_reserves(self, plan: Plan, query: Query, deadline: Deadline) -> list[Attempt]:
        """Strictly in turn, and no further than the first answer: each one sees the query."""
        attempts: list[Attempt] = []
        for place, name in enumerate(plan.reserves):
            share = Deadline(deadline.remaining / (len(plan.reserves) - place))
            attempts.append(await self._attempt(name, query, share))
            if attempts[-1].outcome.answered:
                break
        return await self._wait_for_paced(attempts, query, deadline)

    async def _wait_for_paced(
        self, attempts: list[Attempt], query: Query, deadline: Deadline
    ) -> list[Attempt]:
        """If nothing came of the attempts, a short wait for a paced engine beats an error."""
        patience = Deadline(deadline.allow(_PATIENCE_SECONDS, share=0.5))
        while not any(map(self._settles, attempts)):
            paced = [each.provider for each in attempts if each.outcome is Outcome.RESTING]
            name = min(paced, key=self.health.next_turn, default=None)
            if name is None or (wait := self.health.next_turn(name)) >= patience.remaining:
                break
            await asyncio.sleep(wait)
            attempt = await self._attempt(name, query, deadline)
            attempts = [*(each for each in attempts if each.provider != name), attempt]
        return attempts

    def _settles(self, attempt: Attempt) -> bool:
        """That a specialist or a local provider has nothing leaves the question open."""
        name = attempt.provider
        general = self.by_name[name].uses_network and name not in self._specialists
        return bool(attempt.hits) or (general and attempt.outcome.answered)

    async def _attempt(self, name: str, query: Query, deadline: Deadline) -> Attempt:
        if reason := self.health.admit(name):
            return _resting(name, reason)
        attempt = await ask(
            self.providers,
            self.by_name[name],
            query,
            self._languages,
            blocked_domains=self._profile.domains.block,
            rerankers=self._rerankers,
            seconds=deadline.allow(_ATTEMPT_SECONDS, share=1),
        )
        await self.health.record(attempt)
        return attempt


def _resting(name: str, reason: str) -> Attempt:
    return Attempt(provider=name, outcome=Outcome.RESTING, detail=reason)


class _Race:
    """The attempts of one search."""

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
