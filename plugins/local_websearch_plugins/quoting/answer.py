"""Finds what answers a question in some pages: index, match, rerank, judge, select."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from local_websearch import (
    Document,
    Models,
    NotReadyError,
    QuoteRequest,
    Quotes,
    Scorer,
    SwitchedOffError,
)
from local_websearch_plugins.quoting import ranks_by_meaning
from local_websearch_plugins.quoting.index import PageIndex, PageIndexes
from local_websearch_plugins.quoting.names import missing_names
from local_websearch_plugins.quoting.passages import for_reranker, select
from local_websearch_plugins.quoting.score import Candidates, Weights, combine, fitted_weights
from local_websearch_plugins.quoting.signals import Matches
from local_websearch_plugins.quoting.verdict import judge, trust_in

# Reading the pages may take this share of the time. The rest is for matching and reranking.
_INDEXING_SHARE = 0.5
# The wait for an embedder is mostly for its loading. It may take this share of what is left.
_MEANING_SHARE = 0.3
# A reranker reads the likeliest, then those that its scores make likely.
ROUNDS = (8, 4, 4)
# It stops once the rest have this little chance. Reading on answered no more of 369 questions.
_NOT_WORTH_READING = 0.05
# Of a page that arrives early, the embedder and the reranker read this many ahead: what one of
# three like pages brings, in the time between two pages.
_EMBEDDED_AHEAD, _RERANKED_AHEAD = 12, 4
# Pages that come within this time of each other are only waiting for a parser, which needs the
# cores. Most of what the models read ahead would then be wasted.
_TOGETHER_SECONDS = 0.2
# Indexing cannot be stopped, so a longer page waits for the deadline that all pages share.
_LONGEST_AHEAD = 1_000_000
# Vectors and scores for some thirty questions, which take 4 MB.
_REMEMBERED = 2_500
# The models take this many texts at a turn, so no more is lost when the work is cancelled.
_TURN = 8


class Answerer:
    """Answers questions. It keeps the latest indexes, vectors and scores for the next."""

    def __init__(self, models: Models, weights: Weights | None = None) -> None:
        self._models = models
        self._weights = weights or fitted_weights()
        self._indexes = PageIndexes()
        self._indexing: dict[int, asyncio.Task[list[PageIndex]]] = {}
        """By a document's `id`: the work that `prepare` began on it."""
        self._known: OrderedDict[Hashable, Any] = OrderedDict()

    async def prepare(self, request: QuoteRequest, page: Document) -> None:
        """Do for one page what `answer` will need. That makes it sooner, and changes no result."""
        if len(page.whole_text) > _LONGEST_AHEAD or id(page) in self._indexing:
            return
        task = self._indexing[id(page)] = asyncio.create_task(self._index(request, [page]))
        task.add_done_callback(lambda _: self._indexing.pop(id(page)))
        indexes = await asyncio.shield(task)
        if not indexes[0].units or not ranks_by_meaning(request.rerankers):
            return
        await asyncio.sleep(_TOGETHER_SECONDS)
        found = await self.first_stage(request, indexes, [])
        await self.embed(request, indexes, found, [], _EMBEDDED_AHEAD)
        if found.cosines.any():  # Otherwise models are off or busy.
            await self._read(request, request.rerankers[0], indexes, found, _RERANKED_AHEAD)

    async def answer(self, request: QuoteRequest, pages: Sequence[Document]) -> Quotes:
        """Choose the passages that answer, and judge whether they do."""
        if begun := [self._indexing[id(page)] for page in pages if id(page) in self._indexing]:
            await asyncio.wait(begun)
        indexes = await self._index(request, pages)
        complete = all(index.complete for index in indexes)
        notes = [] if complete else ["Time ran out before the end of a very long page."]
        if any(index.is_narrowed for index in indexes):
            notes.append("Of a huge file, only the parts with the query's rarest words were read.")
        if not any(index.units for index in indexes):
            return Quotes(notes=tuple(notes))

        missing = await asyncio.to_thread(missing_names, request.question, indexes)
        found = await self.first_stage(request, indexes, notes)
        reranker = None
        if not missing.asked_for:
            await self.embed(request, indexes, found, notes)
            reranker = await self.rerank(request, indexes, found)

        verdict = judge(found, reranker, missing, self._weights)
        if verdict.confidence == "high" and missing.mentioned:
            notes.append(f"Not in the text that was searched: {', '.join(missing.mentioned)}.")
        passages = await asyncio.to_thread(
            select,
            request.question,
            indexes,
            found,
            trust=trust_in(reranker),
            characters=request.characters,
            confidence=verdict.confidence,
        )
        return replace(verdict, passages=passages, notes=tuple(dict.fromkeys(notes)))

    async def first_stage(
        self, request: QuoteRequest, indexes: list[PageIndex], notes: list[str]
    ) -> Candidates:
        """Score every unit by its words, and by their meaning if the embedder is ready."""
        matches = await asyncio.to_thread(Matches, request.question, indexes)
        words, cosines = list[str](), None
        if ranks_by_meaning(request.rerankers):
            asked, words = await asyncio.to_thread(matches.to_compare)
            with _doing_without_embeddings(notes):
                async with asyncio.timeout(_time_for_meaning(request)):
                    cosines = await self._models.compare_words(asked, words) if words else None

        def candidates() -> Candidates:
            weights = self._weights["words" if cosines is None else "meaning"]
            odds = combine(matches.signals(words, cosines), weights)
            return Candidates(indexes, matches, odds, self._weights)

        return await asyncio.to_thread(candidates)

    async def embed(
        self,
        request: QuoteRequest,
        indexes: list[PageIndex],
        found: Candidates,
        notes: list[str],
        most: int | None = None,
    ) -> None:
        """Give the candidates their cosines with the question, if the embedder is ready."""
        if not ranks_by_meaning(request.rerankers):
            return
        texts = [for_reranker(indexes[page], number) for page, number in found.places[:most]]
        with _doing_without_embeddings(notes):
            async with asyncio.timeout(_time_for_meaning(request)):
                asked, *vectors = await self._remembered(
                    "vector", [request.question, *texts], self._models.embed_passages
                )
            cosines = np.array(vectors) @ asked
            found.cosines = np.pad(cosines, (0, len(found.places) - len(texts)), "minimum")

    async def rerank(
        self, request: QuoteRequest, indexes: list[PageIndex], found: Candidates
    ) -> Scorer | None:
        """Have the first reranker that works score the likeliest candidates, and return it."""
        for reranker in request.rerankers:
            for count in ROUNDS if reranker.answers_above is not None else [sum(ROUNDS)]:
                has_read = await self._read(request, reranker, indexes, found, count)
                if not has_read or found.unread_chance() < _NOT_WORTH_READING:
                    break
            if found.scores:
                return reranker
        return None

    async def _index(self, request: QuoteRequest, pages: Sequence[Document]) -> list[PageIndex]:
        now = time.monotonic()
        deadline = now + _INDEXING_SHARE * (request.deadline - now)
        return await asyncio.to_thread(self._indexes.of, pages, deadline, request.question)

    async def _read(
        self,
        request: QuoteRequest,
        reranker: Scorer,
        indexes: list[PageIndex],
        found: Candidates,
        count: int,
    ) -> bool:
        """Have a reranker score the likeliest of those that it has not read. Say whether it did."""
        chosen = found.next_to_read(count)
        texts = [for_reranker(indexes[page], n) for page, n in (found.places[i] for i in chosen)]
        if reranker.answers_above is None:  # Its scores may not compare from one call to the next.
            scores = await reranker.score(texts) or []
        else:
            kind = reranker.name, request.question
            scores = await self._remembered(kind, texts, reranker.score)
        found.scores.update(zip(chosen, scores, strict=False))
        return bool(scores)

    async def _remembered(
        self, kind: Hashable, texts: list[str], compute: Callable[[list[str]], Awaitable[Any]]
    ) -> list[Any]:
        """Return each text's vector or score, computing only the new ones. If that fails, none."""
        found = {text: self._known[kind, text] for text in texts if (kind, text) in self._known}
        new = [text for text in dict.fromkeys(texts) if text not in found]
        for first in range(0, len(new), _TURN):
            turn = new[first : first + _TURN]
            if (values := await compute(turn)) is None:
                return []
            for text, value in zip(turn, values, strict=True):
                found[text] = self._known[kind, text] = value
            while len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return [found[text] for text in texts]


def _time_for_meaning(request: QuoteRequest) -> float:
    return _MEANING_SHARE * (request.deadline - time.monotonic())


@contextmanager
def _doing_without_embeddings(notes: list[str]) -> Iterator[None]:
    try:
        yield
    except SwitchedOffError:
        pass
    except (TimeoutError, NotReadyError) as error:
        notes.append(f"Ranked without embeddings: {str(error) or 'it ran out of time'}.")
