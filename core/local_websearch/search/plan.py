"""Understands a query (its intent, language and English), and decides who is asked and how."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from local_websearch.api.errors import SwitchedOffError, WebSearchError
from local_websearch.api.plugins import Classifier, Translator
from local_websearch.api.search import Query
from local_websearch.config.limits import RESULTS
from local_websearch.config.profiles import DEFAULT_INTENT, Category, Intent, Profile, Strategy
from local_websearch.logs import step
from local_websearch.search.model import (
    Filters,
    Plan,
    Question,
    SearchRequest,
    Site,
    without_site_operators,
)
from local_websearch.search.notes import no_specialist
from local_websearch.supervision import Chain, Languages, P
from local_websearch.text import one_line
from local_websearch.timing import Deadline

_SECONDS = 8
"""For each plugin: enough to load a model."""
_DAYS = {"day": 1, "week": 7, "month": 31, "year": 365}


@dataclass(frozen=True, kw_only=True)
class Understanding:
    classifiers: Chain[Classifier]
    translators: Chain[Translator]
    languages: Languages
    intents: Collection[str]
    translated_intents: Collection[str]
    """Empty unless searches are cross-lingual."""

    async def understand(self, text: str, request: SearchRequest) -> Question:
        text, filters, notes = _reconciled(text, request)
        with step("understand", query=text) as facts:
            intent, problems = (
                await self._intent(text) if request.strategy == "auto" else (None, [])
            )
            language, region = request.language or await self._locale(text)
            facts.update(intent=intent, language=language)
        days = _DAYS.get(request.time_range or "")
        query = Query(
            text=text,
            domain=request.domain,
            language=language,
            region=region,
            time_range=request.time_range,
            since=datetime.now(UTC) - timedelta(days=days) if days else None,
            # Always the most that can be shown, so that one stored list serves every `max_results`.
            limit=RESULTS,
        )
        return Question(
            query=filters.tell(query),
            filters=filters,
            source=request.source,
            language_was_given=bool(request.language),
            intent=intent,
            notes=(*notes, *problems),
        )

    async def in_english(
        self, question: Question, deadline: Deadline
    ) -> tuple[Query | None, list[str]]:
        """Translate the query, if it should be asked in English too. Returns that, and notes."""
        query = question.query
        if not self.translated_intents or (language := query.language) in (None, "en"):
            return None, []
        seconds = deadline.allow(_SECONDS, share=0.3)
        if (
            question.intent or (await self._intent(query.text, seconds))[0]
        ) not in self.translated_intents:
            return None, []
        english, problems = await _first(
            self.translators,
            lambda translator: translator.translate(query.text, str(language)),
            seconds,
        )
        if english is None:
            cause = problems[0] if problems else f"no translator is available for {language}"
            return None, [f"Not also searched in English: {cause}."]
        translated = replace(query, text=english, language="en", region="US")
        return translated, [f'Also searched in English as "{english}".']

    async def _locale(self, query: str) -> tuple[str | None, str | None]:
        language = await asyncio.to_thread(self.languages.detect, query)
        return (self.languages.locale(language) or (language, None)) if language else (None, None)

    async def _intent(self, query: str, seconds: float = _SECONDS) -> tuple[str, list[str]]:
        """Classify a query. Returns its intent, and notes."""

        async def classify(classifier: Classifier) -> str | None:
            intent = await classifier.classify(query)
            return intent if intent in self.intents else None

        intent, problems = await _first(self.classifiers, classify, seconds)
        if intent is None and problems:
            return DEFAULT_INTENT, [f"Intent was taken as {DEFAULT_INTENT}: {problems[0]}."]
        return intent or DEFAULT_INTENT, []


def _reconciled(text: str, request: SearchRequest) -> tuple[str, Filters, list[str]]:
    """Move the text's `site:` operators into the filters, where the two would conflict.

    Returns the text, the filters and notes.
    """
    filters = request.filters
    allowed = filters.included or ((Site(request.domain),) if request.domain else ())
    rest, named = without_site_operators(text)
    sites = []
    for name in named:
        with suppress(ValueError):
            sites.append(Site.parse(name))
    narrower = [site for site in sites if not any(each.covers(site) for each in filters.excluded)]
    if not named or (not allowed and narrower == sites):
        return text, filters, []
    if allowed:
        narrower = [site for site in narrower if any(each.covers(site) for each in allowed)]
    outside = ["A site: in the query lies outside the domains allowed, and was dropped."]
    if narrower and set(narrower) != set(allowed):
        filters = replace(filters, included=tuple(narrower))
    text = rest or (allowed or sites)[0].host
    return text, filters, outside if len(narrower) < len(named) else []


async def _first(
    chain: Chain[P], consult: Callable[[P], Awaitable[str | None]], seconds: float
) -> tuple[str | None, list[str]]:
    problems = []
    for plugin in chain:
        try:
            async with asyncio.timeout(seconds):
                with chain.watch(plugin):
                    if answer := one_line(await consult(plugin) or "", 500):
                        return answer, []
        except TimeoutError:
            problems.append(f"{plugin.name} took over {seconds:.0f} s")
        except SwitchedOffError:
            continue
        except WebSearchError as error:
            problems.append(str(error).rstrip("."))
    return None, problems


@dataclass(frozen=True)
class ProviderNames:
    """The providers that may be asked, in configured order."""

    all: tuple[str, ...]
    specialists: frozenset[str] = frozenset()
    reserves: tuple[str, ...] = ()
    on_request: tuple[str, ...] = ()
    """Those that only a `category` asks."""

    def of_category(self, category: Category, profile: Profile) -> list[str]:
        usable = self.all + self.on_request
        return [name for name in profile.categories.get(category, ()) if name in usable]

    @property
    def general(self) -> list[str]:
        return [name for name in self.all if name not in self.specialists]


def make_plan(
    strategy: Strategy,
    intent: str | None,
    profile: Profile,
    providers: ProviderNames,
    resting: Collection[str] = (),
    category: Category | None = None,
) -> Plan:
    """Decide who is asked. A category's specialists are asked at once, beside the first engines."""
    rules = profile.intent(intent or DEFAULT_INTENT)
    if strategy != "auto":
        rules = Intent(execution=strategy, cache_ttl=rules.cache_ttl)
    preferred = [name for name in rules.prefer if name in providers.all]
    # With only specialists to ask, they are the general engines.
    general = providers.general or list(providers.all)
    extra = providers.of_category(category, profile) if category else []
    candidates = list(dict.fromkeys([*extra, *preferred, *general]))
    if extra and rules.execution == "fallback":
        rules = rules.model_copy(update={"execution": "aggregate", "primaries": 1})

    def roles(awake: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        others = [name for name in awake if name not in extra]
        primaries = others[: rules.primaries] if rules.execution == "aggregate" else others
        if not set(primaries) & set(general):
            primaries = primaries + [name for name in others if name in general][:1]
        spare = [name for name in providers.all if name in others and name not in primaries]
        return (*(name for name in awake if name in extra), *primaries), tuple(spare)

    primaries, secondaries = roles([name for name in candidates if name not in resting])
    return Plan(
        strategy=strategy,
        execution=rules.execution,
        intent=intent,
        profile=profile.name,
        primaries=primaries,
        secondaries=secondaries,
        resting=tuple(name for name in candidates if name in resting),
        reserves=providers.reserves,
        usual=roles(candidates),
        # News that is asked for by name ages as fast as news that a classifier found.
        cache_ttl=min(rules.cache_ttl, profile.intents.get(category or "", rules).cache_ttl),
        notes=(no_specialist(category),) if category and not extra else (),
    )
