"""Answers as Jina's reranker does, with the first of the profile's that is ready."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from local_websearch import Reranker, Route, bm25, hookimpl
from local_websearch_plugins.routes.fields import SECONDS, Fields, as_json, refuse

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

_MOST_DOCUMENTS = 10_000
_BATCH_CHARACTERS = 8_000  # Under a second's work for the default model.
_MODEL_READS = 2_000  # Of one text: about 512 tokens.
_MODEL_SECONDS = 6  # No batch is begun that would end later. The rest is a margin.


class Rerank(Route):
    name = "rerank"
    path = "/v1/rerank"
    methods = ("POST",)

    async def handle(self, request: Request) -> Response:
        fields = await Fields.of_json(request)
        query = _whole(fields.text("query"))
        texts = list(map(_text_of, fields.items("documents", _MOST_DOCUMENTS)))
        wanted = fields.number("top_n", len(texts))
        if not texts:
            return as_json({"results": []})
        by_words = await asyncio.to_thread(bm25, query, texts)
        order = sorted(range(len(texts)), key=lambda index: -by_words[index])
        reranker, scores = await self._scores(query, [texts[index] for index in order])
        relevance = dict(zip(order, _from_0_to_1(scores, reranker), strict=False))
        order.sort(key=lambda index: -relevance.get(index, 0))
        echoes = fields.word("return_documents") != "false"
        results = [
            {"index": index, "relevance_score": relevance.get(index, 0.0)}
            | ({"document": {"text": texts[index]}} if echoes else {})
            for index in order[:wanted]
        ]
        late = f"Time ran out after the {len(scores)} documents that share most with the query."
        notes = [late] if len(scores) < len(texts) else []
        return as_json({"model": reranker.name, "results": results, "notes": notes})

    async def _scores(self, query: str, texts: Sequence[str]) -> tuple[Reranker, list[float]]:
        """Score as many of the texts, from the first, as there is time for."""
        began = time.monotonic()

        async def score(some: Sequence[str]) -> tuple[Reranker, list[float]]:
            left = SECONDS - (time.monotonic() - began)
            return await self.context.ranking.best_scores(query, some, seconds=left)

        first, *batches = _batches(texts)
        reranker, scores = await score(first)
        if batches and reranker.answers_above is None:  # Its scores compare only within one call.
            return await score(texts)
        took = 0.0  # The first batch may have waited for the model to load.
        for batch in batches:
            now = time.monotonic()
            if now + took > began + _MODEL_SECONDS:
                break
            other, more = await score(batch)
            if other is not reranker:
                break
            scores, took = scores + more, time.monotonic() - now
        return reranker, scores


def _text_of(document: Any) -> str:
    text = document.get("text") if isinstance(document, dict) else document
    if not isinstance(text, str):
        refuse('documents: expected texts, or objects such as {"text": "..."}')
    return _whole(text)


def _whole(text: str) -> str:
    """Replace half an emoji, which a client leaves where it cuts a text, and no tokenizer takes."""
    return text.encode(errors="replace").decode()


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += min(len(text), _MODEL_READS)
        if size >= _BATCH_CHARACTERS or end == len(texts):
            yield texts[start:end]
            start, size = end, 0


def _from_0_to_1(scores: Sequence[float], reranker: Reranker) -> list[float]:
    """Scale scores as clients' thresholds expect. With a model, 0.5 is where a text answers."""
    if (bar := reranker.answers_above) is not None:
        return [(1 + math.tanh((score - bar) / 2)) / 2 for score in scores]  # The logistic curve.
    low, high = min(0.0, *scores), max(scores)
    return [(score - low) / (high - low or 1) for score in scores]


@hookimpl
def register_routes() -> list[type[Route]]:
    return [Rerank]
