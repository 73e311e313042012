"""Gets fresh results: asks the plan's providers, then the reserves, and fuses their lists."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from local_websearch.config.limits import RESULTS
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.tasks import cancel
from local_websearch.search import explanations
from local_websearch.search.federation import Federation
from local_websearch.search.fusion import fuse
from local_websearch.search.model import Attempt, Outcome, Plan, Question, Results
from local_websearch.search.screening import enforce
from local_websearch.search.understanding import Understanding

# Four engines that each stall are all given up by then, and a third of the call is left.
_PLAN_SECONDS = 30
_PLAN_SHARE = 0.7
_INCOMPLETE_TTL = 300
"""The translator, or the engine that failed, may be ready by then."""


@dataclass(frozen=True, kw_only=True)
class Asked:
    results: Results
    """With the notes that hold for as long as the hits do."""
    answered: bool
    """A provider that speaks for the whole web did its job, even if it found nothing."""
    passing_notes: tuple[str, ...]
    ttl: float
    """For how long the results may be reused."""


class Engines:
    def __init__(self, federation: Federation, understanding: Understanding) -> None:
        self._federation = federation
        self._understanding = understanding
        self._providers = federation.by_name

    def need_network(self, names: Sequence[str]) -> list[bool]:
        return [self._providers[name].uses_network for name in names]

    def online(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        """The library's provider may have been asked although the profile does not name it."""
        asked = [each for each in attempts if each.provider in self._providers]
        return [each for each in asked if self._providers[each.provider].uses_network]

    async def ask(self, plan: Plan, question: Question, deadline: Deadline) -> Asked:
        plan_time = Deadline(deadline.allow(_PLAN_SECONDS, share=_PLAN_SHARE))
        given, notes, whole = await self._ask_plan(plan, question, plan_time)
        if plan.reserves and not self._answered(given):
            reserve_time = Deadline(deadline.remaining * _PLAN_SHARE)
            reserves = await self._federation.ask_reserves(plan, question.query, reserve_time)
            given, notes, whole = given + reserves, notes + explanations.reserve(reserves), False

        attempts = [enforce(question.filters, attempt) for attempt in given]
        hits = fuse(attempt.hits for attempt in attempts)
        aggregate = plan.execution == "aggregate"
        whole = whole and not (aggregate and not all(each.outcome.answered for each in attempts))
        shortfalls = explanations.shortfalls(attempts, one_is_enough=bool(hits) and not aggregate)
        notes += self.caveats(question, attempts) + (shortfalls if aggregate else [])
        return Asked(
            results=Results(
                hits=tuple(hits),
                attempts=tuple(attempts),
                notes=tuple(notes),
                progress={a.provider: self.progress(a, 1) for a in given if a.outcome.answered},
            ),
            answered=self._answered(given),
            passing_notes=() if aggregate else tuple(shortfalls),
            ttl=plan.cache_ttl if whole else min(plan.cache_ttl, _INCOMPLETE_TTL),
        )

    def caveats(self, question: Question, attempts: Sequence[Attempt]) -> list[str]:
        """What the providers that gave hits could not apply."""
        useful = [attempt for attempt in attempts if attempt.hits]
        notes = [note for attempt in attempts for note in attempt.notes]
        if question.language_was_given:
            notes += explanations.language_ignored(self._providers[a.provider] for a in useful)
        if question.filters.has_dates:
            undated = [each for each in useful if not all(hit.published for hit in each.hits)]
            notes += explanations.dates_ignored(self._providers[a.provider] for a in undated)
        return notes

    def progress(self, attempt: Attempt, times: int) -> int:
        """`times`, or 0 if there is no use in asking this provider again.

        One that has no pages may still have more, if it gave as many as it was asked for.
        """
        if self._providers[attempt.provider].applies_page:
            return 0 if attempt.outcome is Outcome.EMPTY else times
        return times if len(attempt.hits) >= RESULTS * times else 0

    async def _ask_plan(
        self, plan: Plan, question: Question, deadline: Deadline
    ) -> tuple[list[Attempt], list[str], bool]:
        """As typed and in English at once. Also notes, and whether all was asked that should be."""
        original = asyncio.create_task(self._federation.execute(plan, question.query, deadline))
        try:
            english, notes = await self._understanding.in_english(question)
            translated = await self._federation.execute(plan, english, deadline) if english else []
            return await original + translated, notes, bool(english or not notes)
        finally:
            await cancel([original])

    def _answered(self, attempts: Sequence[Attempt]) -> bool:
        """That a local provider or a specialist has nothing does not mean that the web has not."""
        names, online = self._federation.names(), self.online(attempts)
        decisive = [each for each in online if each.provider in (*names.general, *names.reserves)]
        return any(each.hits for each in attempts) or any(
            each.outcome.answered for each in decisive or online or attempts
        )
