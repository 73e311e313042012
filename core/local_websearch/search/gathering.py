"""Gets a search's hits: from the cache, the engines or, when none answers, the store."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from local_websearch.api.search import Query
from local_websearch.config.limits import QUOTATION_CHARACTERS
from local_websearch.config.profile import DEFAULT_INTENT, Profile
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.durations import describe_duration
from local_websearch.flow.pacing import Toll
from local_websearch.flow.tasks import SharedCalls, cancel
from local_websearch.library.finder import Finder
from local_websearch.rank.structure import plain
from local_websearch.read.lines import one_line
from local_websearch.search import explanations
from local_websearch.search.cache import QueryCache, Remembered, scope_of
from local_websearch.search.federation import Federation
from local_websearch.search.fusion import fuse
from local_websearch.search.model import (
    Attempt,
    Hit,
    Plan,
    SearchError,
    SearchReport,
    SearchRequest,
)
from local_websearch.search.planner import plan
from local_websearch.search.screening import apply_filters
from local_websearch.search.understanding import Understanding

_TRANSLATED_INTENTS = ("technical", DEFAULT_INTENT)
_UNTRANSLATED_TTL = 300  # The translator may be ready by then.


@dataclass(frozen=True)
class _Harvest:
    plan: Plan
    attempts: list[Attempt]
    hits: list[Hit]
    notes: list[str]


@dataclass(kw_only=True)
class Gathering:
    federation: Federation
    cache: QueryCache
    finder: Finder
    understanding: Understanding
    profile: Profile
    crosslingual: bool
    configuration: object
    """The providers' settings and options: answers made under others are not reused."""
    clock: Callable[[], float] = time.time

    def __post_init__(self) -> None:
        self._in_flight = SharedCalls[_Harvest]()

    async def fill(
        self,
        report: SearchReport,
        request: SearchRequest,
        query: Query,
        toll: Toll,
        deadline: Deadline,
    ) -> None:
        scope = self._scope(report.plan, request, query)
        remembered = await self.cache.exact(scope, query.text)
        if remembered and not remembered.expired:
            report.cache = "exact"
            return _recall(report, remembered)
        if reworded := await self.cache.reworded(scope, query.text):
            report.cache = "semantic"
            age = describe_duration(reworded.age)
            return _recall(report, reworded, f'Results stored {age} ago for "{reworded.query}".')

        harvest = await self._in_flight.run(
            (scope, query.text),
            lambda: self._harvest(report.plan, request, query, scope, toll, deadline),
        )
        report.plan, report.attempts, report.hits = harvest.plan, harvest.attempts, harvest.hits
        report.notes += harvest.notes
        if not any(attempt.outcome.answered for attempt in harvest.attempts):
            await self._stand_in(report, query, remembered)
        elif not harvest.hits:
            report.notes.append(explanations.nothing_found(request, harvest.attempts))
        enough = bool(harvest.hits) and harvest.plan.execution == "fallback"
        report.notes += explanations.shortfalls(harvest.attempts, one_is_enough=enough)
        return None

    def _scope(self, ideal: Plan, request: SearchRequest, query: Query) -> str:
        return scope_of(
            (ideal.strategy, ideal.execution, ideal.primaries, ideal.secondaries, ideal.cache_ttl),
            (query.domain, query.time_range, query.market, request.language),
            (self.profile.domains.block, self.crosslingual, self.configuration),
        )

    async def _harvest(
        self,
        ideal: Plan,
        request: SearchRequest,
        query: Query,
        scope: str,
        toll: Toll,
        deadline: Deadline,
    ) -> _Harvest:
        health, providers = self.federation.health, self.federation.by_name
        await health.refresh()
        roster = self.federation.roster()
        resting = [name for name in roster.names if health.excuse(name)]
        actual = plan(ideal.strategy, ideal.intent, self.profile, roster, resting)
        online = any(providers[name].uses_network for name in actual.primaries + actual.secondaries)
        if online:
            toll.pay()

        ttl = actual.cache_ttl
        original = asyncio.create_task(self.federation.execute(actual, query, deadline))
        try:
            translated, notes = await self._in_english(actual, query, deadline)
            attempts = await original + (translated or [])
        finally:
            await cancel([original])
        if notes and translated is None:
            ttl = min(ttl, _UNTRANSLATED_TTL)

        useful = [attempt for attempt in attempts if attempt.hits]
        hits = fuse(attempt.hits for attempt in useful)
        notes += [note for attempt in useful for note in attempt.notes]
        deaf = [each.provider for each in useful if not providers[each.provider].applies_language]
        if request.language and deaf:
            notes.append(f"language was not applied by {', '.join(dict.fromkeys(deaf))}.")
        # The library changes, and is as quick as the cache.
        if useful and all(providers[attempt.provider].uses_network for attempt in useful):
            await self.cache.put(scope, query.text, hits, notes, ttl)
        return _Harvest(actual, attempts, hits, notes)

    async def _in_english(
        self, actual: Plan, query: Query, deadline: Deadline
    ) -> tuple[list[Attempt] | None, list[str]]:
        if not self.crosslingual or query.language is None or query.language == "en":
            return None, []
        intent = actual.intent or (await self.understanding.intent(query.text))[0]
        if intent not in _TRANSLATED_INTENTS:
            return None, []
        english, notes = await self.understanding.english(query.text, query.language)
        if english is None:
            return None, notes
        translated = replace(query, text=english, language="en", region="US")
        return await self.federation.execute(actual, translated, deadline), notes

    async def _stand_in(
        self, report: SearchReport, query: Query, expired: Remembered | None
    ) -> None:
        if expired:
            report.cache = "stale"
            age = describe_duration(expired.age)
            _recall(report, expired, f"No engine answered: these results were stored {age} ago.")
            return
        matches = {match.url: match for match in await self.finder.find(query, strict=True)}
        hits = [
            Hit(
                title=match.title or url,
                url=url,
                snippet=one_line(plain(match.text), QUOTATION_CHARACTERS),
                providers=("library",),
                published=match.published,
            )
            for url, match in matches.items()
        ]
        hits, _ = apply_filters(hits, query, self.profile.domains.block, by_date=True)
        if not hits:
            raise SearchError(explanations.outage(report.attempts), report)
        ages = sorted(self.clock() - matches[hit.url].fetched_at for hit in hits)
        span = " to ".join(dict.fromkeys(map(describe_duration, (ages[0], ages[-1]))))
        report.cache, report.hits = "stale", fuse([hits])
        report.notes.append(f"No engine answered: these are stored pages, read {span} ago.")


def _recall(report: SearchReport, remembered: Remembered, *notes: str) -> None:
    report.hits = remembered.hits
    report.notes += [*notes, *remembered.notes]
