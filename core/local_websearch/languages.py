"""Asks the language packs, in the order of their names. The first that knows wins."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import TypeVar

from local_websearch.api.errors import WebSearchError
from local_websearch.api.plugins import LanguagePack
from local_websearch.supervision import Chain

_T = TypeVar("_T")


class Languages:
    def __init__(self, packs: Chain[LanguagePack]) -> None:
        self._packs = packs

    @cached_property
    def page_words(self) -> Mapping[str, str]:
        return {word: meaning for pack in self._packs for word, meaning in pack.page_words.items()}

    def locale(self, name: str) -> tuple[str, str | None] | None:
        return self._first(lambda pack: pack.locale(name))

    def detect(self, query: str) -> str | None:
        return self._first(lambda pack: pack.detect(query))

    def find_date(self, text: str, today: date) -> date | None:
        return self._first(lambda pack: pack.find_date(text, today))

    def same_question(self, query: str, other: str) -> bool:
        return bool(self._first(lambda pack: pack.same_question(query, other)))

    def gist(self, query: str) -> str:
        return self._first(lambda pack: pack.gist(query)) or query

    def _first(self, ask: Callable[[LanguagePack], _T | None]) -> _T | None:
        for pack in self._packs:
            with suppress(WebSearchError), self._packs.watch(pack):
                if answer := ask(pack):
                    return answer
        return None
