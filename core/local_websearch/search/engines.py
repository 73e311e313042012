"""Gets fresh results: asks the plan's providers, then the reserves, and fuses their lists."""

import asyncio
from dataclasses import dataclass

from local_websearch.flow.deadline import Deadline
from local_websearch.flow.tasks import cancel
from local_websearch.search import explanations
from local_websearch.search.federation import Federation
from local_websearch.search.fusion import fuse
from local_websearch.search.model import Attempt, Hit, Plan, Question
from local_websearch.search.understanding import Understanding

# Four engines that each stall are all given up by then, and a third of the call is left.
_PLAN_SECONDS = 30
_PLAN_SHARE = 0.7
_INCOMPLETE_TTL = 300
"""The translator, or the engine that failed, may be ready by then."""


@dataclass(frozen=True, kw_only=True)
class Asked:
    hits: tuple[Hit, ...]
    attempts: tuple[Attempt, ...]
    answered: bool
    """A provider that speaks for the whole web did its job, even if it found nothing."""
    notes: tuple[str, ...]
    """These hold for as long as the hits do."""
    passing_notes: tuple[str, ...]
    ttl: float | None
    """None if the hits are not to be stored."""


class Engines:
    def __init__(self, federation: Federation, understanding: Understanding) -> None:
        self._federation = federation
        self._understanding = understanding
        self._providers = federation.by_name

    def needs_network(self, plan: Plan) -> bool:
        names = plan.primaries + plan.secondaries + plan.reserves
        return any(self._providers[name].uses_network for name in names)

    def online(self, attempts: tuple[Attempt, ...]) -> list[Attempt]:
        return [each for each in attempts if self._providers[each.provider].uses_network]

    async def ask(self, plan: Plan, question: Question, deadline: Deadline) -> Asked:
        plan_time = Deadline(deadline.allow(_PLAN_SECONDS, share=_PLAN_SHARE))
        attempts, notes, whole = await self._ask_plan(plan, question, plan_time)
        if plan.reserves and not self._answered(attempts):
            reserve_time = Deadline(deadline.remaining * _PLAN_SHARE)
            reserves = await self._federation.ask_reserves(plan, question.query, reserve_time)
            attempts, notes, whole = (
                (*attempts, *reserves),
                notes + explanations.reserve(reserves),
                False,
            )

        useful = [attempt for attempt in attempts if attempt.hits]
        notes += [note for attempt in useful for note in attempt.notes]
        if question.language_was_given:
            notes += explanations.language_ignored(self._providers[a.provider] for a in useful)
        aggregate = plan.execution == "aggregate"
        whole = whole and not (aggregate and not all(each.outcome.answered for each in attempts))
        shortfalls = explanations.shortfalls(attempts, one_is_enough=bool(useful) and not aggregate)
        ttl = plan.cache_ttl if whole else min(plan.cache_ttl, _INCOMPLETE_TTL)
        return Asked(
            hits=tuple(fuse(attempt.hits for attempt in useful)),
            attempts=attempts,
            answered=self._answered(attempts),
            notes=(*notes, *(shortfalls if aggregate else ())),
            passing_notes=() if aggregate else tuple(shortfalls),
            # What is local changes, and is as quick as the cache.
            ttl=ttl if useful and self.online(tuple(useful)) == useful else None,
        )

    async def _ask_plan(
        self, plan: Plan, question: Question, deadline: Deadline
    ) -> tuple[tuple[Attempt, ...], list[str], bool]:
        """As typed and in English at once. Also notes, and whether all was asked that should be."""
        original = asyncio.create_task(self._federation.execute(plan, question.query, deadline))
        try:
            english, notes = await self._understanding.in_english(question)
            translated = await self._federation.execute(plan, english, deadline) if english else []
            return (*await original, *translated), notes, bool(english or not notes)
        finally:
            await cancel([original])

    def _answered(self, attempts: tuple[Attempt, ...]) -> bool:
        """That a local provider or a specialist has nothing does not mean that the web has not."""
        names, online = self._federation.names(), self.online(attempts)
        decisive = [each for each in online if each.provider in (*names.general, *names.reserves)]
        return any(each.hits for each in attempts) or any(
            each.outcome.answered for each in decisive or online or attempts
        )
