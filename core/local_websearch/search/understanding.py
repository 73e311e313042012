"""A query's intent, its language and its English: the first plugin that decides wins."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from local_websearch.api.errors import SwitchedOffError, WebSearchError
from local_websearch.api.plugins import Classifier, Translator
from local_websearch.api.search import Query
from local_websearch.config.limits import RESULTS
from local_websearch.config.profile import DEFAULT_INTENT
from local_websearch.flow.steps import step
from local_websearch.languages import Languages
from local_websearch.read.lines import one_line
from local_websearch.search.filters import Filters, Site, without_site_operators
from local_websearch.search.model import Question, SearchRequest
from local_websearch.supervision import Chain, P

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

    async def in_english(self, question: Question) -> tuple[Query | None, list[str]]:
        """The query to ask as well, if there should be one, and notes."""
        query = question.query
        if not self.translated_intents or (language := query.language) in (None, "en"):
            return None, []
        if (question.intent or (await self._intent(query.text))[0]) not in self.translated_intents:
            return None, []
        english, problems = await _first(
            self.translators, lambda translator: translator.translate(query.text, str(language))
        )
        if english is None:
            cause = problems[0] if problems else f"no translator is available for {language}"
            return None, [f"Not also searched in English: {cause}."]
        translated = replace(query, text=english, language="en", region="US")
        return translated, [f'Also searched in English as "{english}".']

    async def _locale(self, query: str) -> tuple[str | None, str | None]:
        language = await asyncio.to_thread(self.languages.detect, query)
        return (self.languages.locale(language) or (language, None)) if language else (None, None)

    async def _intent(self, query: str) -> tuple[str, list[str]]:
        """The intent, and notes."""

        async def classify(classifier: Classifier) -> str | None:
            intent = await classifier.classify(query)
            return intent if intent in self.intents else None

        intent, problems = await _first(self.classifiers, classify)
        if intent is None and problems:
            return DEFAULT_INTENT, [f"Intent was taken as {DEFAULT_INTENT}: {problems[0]}."]
        return intent or DEFAULT_INTENT, []


def _reconciled(text: str, request: SearchRequest) -> tuple[str, Filters, list[str]]:
    """A `site:` in the text, beside one of ours, would ask for a page that is on both sites."""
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
    chain: Chain[P], consult: Callable[[P], Awaitable[str | None]]
) -> tuple[str | None, list[str]]:
    problems = []
    for plugin in chain:
        try:
            async with asyncio.timeout(_SECONDS):
                with chain.watch(plugin):
                    if answer := one_line(await consult(plugin) or "", 500):
                        return answer, []
        except TimeoutError:
            problems.append(f"{plugin.name} took over {_SECONDS} s")
        except SwitchedOffError:
            continue
        except WebSearchError as error:
            problems.append(str(error).rstrip("."))
    return None, problems
