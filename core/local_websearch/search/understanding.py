"""What a query is after, and what it says in English: the first plugin that decides wins."""

import asyncio
from collections.abc import Awaitable, Callable, Collection

from local_websearch.api.errors import WebSearchError
from local_websearch.api.plugins import Classifier, Translator
from local_websearch.config.profile import DEFAULT_INTENT
from local_websearch.models.service import SwitchedOffError
from local_websearch.read.lines import one_line
from local_websearch.supervision import Chain, P

_SECONDS = 8


class Understanding:
    def __init__(
        self,
        classifiers: Chain[Classifier],
        translators: Chain[Translator],
        intents: Collection[str],
    ) -> None:
        self._classifiers = classifiers
        self._translators = translators
        self._intents = intents

    async def intent(self, query: str) -> tuple[str, list[str]]:
        """The intent, and notes."""

        async def classify(classifier: Classifier) -> str | None:
            intent = await classifier.classify(query)
            return intent if intent in self._intents else None

        intent, problems = await _first(self._classifiers, classify)
        if intent is None and problems:
            return DEFAULT_INTENT, [f"Intent was taken as {DEFAULT_INTENT}: {problems[0]}."]
        return intent or DEFAULT_INTENT, []

    async def english(self, query: str, language: str) -> tuple[str | None, list[str]]:
        """The translation, and notes."""
        english, problems = await _first(
            self._translators, lambda translator: translator.translate(query, language)
        )
        if english is None:
            cause = problems[0] if problems else f"no translator is available for {language}"
            return None, [f"Not also searched in English: {cause}."]
        return english, [f'Also searched in English as "{english}".']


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
