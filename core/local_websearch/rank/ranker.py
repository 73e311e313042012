"""Orders search results and chooses passages, with the first reranker that is ready."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from local_websearch.api.documents import Document
from local_websearch.api.errors import WebSearchError
from local_websearch.api.plugins import Reranker
from local_websearch.models.service import LocalModels
from local_websearch.rank.blend import blend, is_named_by, standing_among_engines
from local_websearch.rank.rerankers import Rerankers, doing_without
from local_websearch.rank.results import Selection
from local_websearch.supervision import Chain

if TYPE_CHECKING:
    from local_websearch.rank.passages import PassageFinder


@dataclass(frozen=True)
class Ordering:
    indexes: list[int]
    reranker: str | None
    notes: list[str]


class Ranker:
    def __init__(self, rerankers: Chain[Reranker], models: LocalModels) -> None:
        self._rerankers = Rerankers(rerankers)
        self._models = models
        self._finder: PassageFinder | None = None

    def warm(self, *, passages: bool = False) -> None:
        """Start loading what `order`, or `passages`, will use."""
        if reranker := next(iter(self._rerankers.chain), None):
            with suppress(WebSearchError), self._rerankers.chain.watch(reranker):
                reranker.warm()
            if passages and reranker.answers_above is not None:
                self._models.warm_words()

    async def order(
        self,
        query: str,
        texts: Sequence[str],
        prior: Sequence[float],
        *,
        seconds: float,
        first_url: str = "",
        discount: float = 0,
    ) -> Ordering:
        """`texts` are sorted by `prior`, their fused scores. The first is at `first_url`.

        `discount` comes off the reranker's weight.
        """
        deadline = time.monotonic() + seconds
        notes: list[str] = []
        for reranker in self._rerankers.chain if texts else ():
            with doing_without(reranker.name, notes):
                scores = await self._rerankers.score(reranker, query, texts, deadline)
                weight = max(0, reranker.weight - discount)
                indexes = blend(scores, standing_among_engines(prior), weight)
                if is_named_by(query, texts[0], first_url):
                    indexes = [0, *(index for index in indexes if index != 0)]
                return Ordering(indexes, reranker.name, notes)
        return Ordering(list(range(len(texts))), None, notes)

    async def passages(
        self, query: str, pages: Sequence[Document], *, characters: int, seconds: float
    ) -> Selection:
        """What bears most on the query in all the pages together, quoted in so many characters."""
        deadline = time.monotonic() + seconds
        self.warm(passages=True)
        if self._finder is None:
            # It needs numpy and a Markdown parser, which would slow the server's start.
            module = await asyncio.to_thread(import_module, "local_websearch.rank.passages")
            self._finder = self._finder or module.PassageFinder(self._rerankers, self._models)
        return await self._finder.find(query, pages, characters, deadline)
