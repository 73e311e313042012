"""Gets a search's hits: from the cache, the engines or, when none answers, the store."""

import asyncio
import time
from collections.abc import Callable, Mapping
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
_INCOMPLETE_TTL = 300  # The translator, or the engine that failed, may be ready by then.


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
    identities: Mapping[str, str]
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
            _recall(report, remembered)
            return
        if reworded := await self.cache.reworded(scope, query.text):
            report.cache = "semantic"
            age = describe_duration(reworded.age)
            _recall(report, reworded, f'Results stored {age} ago for "{reworded.query}".')
            return

        harvest = await self._in_flight.run(
            (scope, query.text),
            lambda: self._harvest(report.plan, request, query, scope, toll, deadline),
        )
        report.plan, report.attempts, report.hits = harvest.plan, harvest.attempts, harvest.hits
        report.notes += harvest.notes
        if not harvest.hits:
            await self._account_for_nothing(report, request, query, remembered)

    async def _account_for_nothing(
        self, report: SearchReport, request: SearchRequest, query: Query, expired: Remembered | None
    ) -> None:
        providers, general = self.federation.by_name, self.federation.roster().general
        online = [each for each in report.attempts if providers[each.provider].uses_network]
        # That the library or a specialist has nothing does not mean that the web has nothing.
        decisive = [each for each in online if each.provider in general] or online
        if any(attempt.outcome.answered for attempt in decisive or report.attempts):
            note = explanations.nothing_found(request, report.attempts, online=bool(online))
            report.notes.insert(0, note)
        else:
            await self._stand_in(report, query, expired, online)

    def _scope(self, ideal: Plan, request: SearchRequest, query: Query) -> str:
        return scope_of(
            (ideal.strategy, ideal.execution, len(ideal.primaries), ideal.cache_ttl),
            [self.identities[name] for name in ideal.primaries + ideal.secondaries],
            (query.domain, query.time_range, query.market, request.language),
            (self.profile.domains.block, self.crosslingual),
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
        aggregate = actual.execution == "aggregate"
        untranslated = notes and translated is None
        if untranslated or (aggregate and not all(each.outcome.answered for each in attempts)):
            ttl = min(ttl, _INCOMPLETE_TTL)

        useful = [attempt for attempt in attempts if attempt.hits]
        hits = fuse(attempt.hits for attempt in useful)
        notes += [note for attempt in useful for note in attempt.notes]
        deaf = [each.provider for each in useful if not providers[each.provider].applies_language]
        if request.language and deaf:
            notes.append(f"language was not applied by {', '.join(dict.fromkeys(deaf))}.")
        shortfalls = explanations.shortfalls(attempts, one_is_enough=bool(hits) and not aggregate)
        # The library changes, and is as quick as the cache.
        if useful and all(providers[attempt.provider].uses_network for attempt in useful):
            lasting = notes + shortfalls if aggregate else notes
            await self.cache.put(scope, query.text, hits, lasting, ttl)
        return _Harvest(actual, attempts, hits, notes + shortfalls)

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
        self, report: SearchReport, query: Query, expired: Remembered | None, online: list[Attempt]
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
            raise SearchError(explanations.outage(online or report.attempts), report)
        ages = sorted(self.clock() - matches[hit.url].fetched_at for hit in hits)
        span = " to ".join(dict.fromkeys(map(describe_duration, (ages[0], ages[-1]))))
        report.cache, report.hits = "stale", fuse([hits])
        report.notes.insert(0, f"No engine answered: these are stored pages, read {span} ago.")


def _recall(report: SearchReport, remembered: Remembered, *notes: str) -> None:
    report.hits = remembered.hits
    report.notes = [*notes, *report.notes, *remembered.notes]
