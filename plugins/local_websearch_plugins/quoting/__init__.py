"""The built-in quoter: it cuts pages into units, scores them, and quotes the likeliest.

`answer.py` has the steps in order. docs/models.md describes them.
"""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from local_websearch import Context, Document, Quoter, QuoteRequest, Quotes, Scorer, hookimpl

if TYPE_CHECKING:
    from local_websearch_plugins.quoting.answer import Answerer


class Weighted(Quoter):
    name = "weighted"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._answerer: Answerer | None = None

    def warm(self, rerankers: Sequence[Scorer]) -> None:
        if ranks_by_meaning(rerankers):
            self.context.models.warm_words()
            self.context.models.warm("library_embedder")

    async def prepare(self, request: QuoteRequest, document: Document) -> None:
        await (await self._loaded()).prepare(request, document)

    async def quote(self, request: QuoteRequest, documents: Sequence[Document]) -> Quotes:
        return await (await self._loaded()).answer(request, documents)

    async def _loaded(self) -> Answerer:
        """Import the rest on first use, since numpy would slow the server's start."""
        if self._answerer is None:
            module = await asyncio.to_thread(import_module, f"{__name__}.answer")
            self._answerer = self._answerer or module.Answerer(self.context.models)
        return self._answerer


def ranks_by_meaning(rerankers: Sequence[Scorer]) -> bool:
    """Say whether the profile ranks with a model. One that puts BM25 first wants none loaded."""
    return bool(rerankers) and rerankers[0].answers_above is not None


@hookimpl
def register_quoters() -> list[type[Quoter]]:
    return [Weighted]
