"""Ranks by shared words. It needs no model, so it is always ready."""

import asyncio
from collections.abc import Sequence

from local_websearch import Reranker, bm25, hookimpl


class Bm25(Reranker):
    name = "bm25"
    # The engines know more than shared words do, so their order counts for more.
    weight = 0.4

    async def score(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        return await asyncio.to_thread(bm25, query, texts)


@hookimpl
def register_rerankers() -> list[type[Reranker]]:
    return [Bm25]
