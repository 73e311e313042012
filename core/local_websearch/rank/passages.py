"""Finds what answers a question in some pages: index, match, rerank, judge, select."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from local_websearch.api.documents import Document
from local_websearch.api.errors import WebSearchError
from local_websearch.api.plugins import Reranker
from local_websearch.models.service import LocalModels
from local_websearch.rank.candidates import Candidates, combine, fitted_weights
from local_websearch.rank.index import PageIndex, PageIndexes
from local_websearch.rank.names import missing_names
from local_websearch.rank.quoting import for_reranker
from local_websearch.rank.rerankers import Rerankers, doing_without
from local_websearch.rank.results import Selection
from local_websearch.rank.selection import select
from local_websearch.rank.signals import Matches

# Reading the pages may take this share of the time. The rest is for matching and reranking.
_INDEXING_SHARE = 0.5
# The wait for the embedder is for its loading, since comparing words takes a tenth of a second.
_MEANING_SHARE = 0.4
# A reranker reads the first stage's best, then those that its scores make likely. Reading 36 rather
# than 16 answered no more of 151 questions.
ROUNDS = (12, 8)
# What is quoted hedges against the reranker's mistakes. What comes first follows it more closely,
# since on prose, such as XQuAD's, it is the better judge.
_LEADING = 2
# A model that learnt from prose may undervalue a name, a table or code. So words vouch for a unit
# too, if it has this much of the question. Without a model, far less has to do. Both are set so
# that nine in ten of XQuAD's questions are declined without their article, and few with it.
_MOST_WORDS, _ENOUGH_WORDS = 0.6, 0.27


class PassageFinder:
    def __init__(self, rerankers: Rerankers, models: LocalModels) -> None:
        self._rerankers = rerankers
        self._models = models
        self._indexes = PageIndexes()

    async def find(
        self, question: str, pages: Sequence[Document], characters: int, deadline: float
    ) -> Selection:
        now = time.monotonic()
        indexes = await asyncio.to_thread(
            self._indexes.of, pages, now + _INDEXING_SHARE * (deadline - now), question
        )
        complete = all(index.complete for index in indexes)
        notes = [] if complete else ["Time ran out before the end of a very long page."]
        if any(index.is_narrowed for index in indexes):
            notes.append("Of a huge file, only the parts with the query's rarest words were read.")
        if not any(index.units for index in indexes):
            return Selection(notes=notes)
        missing = await asyncio.to_thread(missing_names, question, indexes)
        rerankers = [] if missing.asked_for else list(self._rerankers.chain)
        by_meaning = bool(rerankers) and rerankers[0].answers_above is not None
        found = await self._candidates(question, indexes, by_meaning, deadline, notes)

        judge = None
        for reranker in rerankers:
            with doing_without(reranker.name, notes):
                await self._rerank(reranker, question, indexes, found, deadline)
                judge = reranker
                break
        answered = not missing.asked_for and _seems_answered(found, judge)
        if answered and missing.mentioned:
            notes.append(f"Not in the text that was searched: {', '.join(missing.mentioned)}.")
        trust = _trust(judge) if judge else 0
        passages = await asyncio.to_thread(
            select,
            question,
            indexes,
            found.places,
            found.chances(trust),
            order=found.chances(trust * _LEADING if trust >= 1 else trust),
            characters=characters,
            answered=answered,
            reranked=trust >= 1,
        )
        lacking = () if answered else missing.asked_for or missing.mentioned
        return Selection(passages, answered, lacking, judge.name if judge else None, notes)

    async def _candidates(
        self,
        question: str,
        indexes: list[PageIndex],
        by_meaning: bool,
        deadline: float,
        notes: list[str],
    ) -> Candidates:
        matches = await asyncio.to_thread(Matches, question, indexes)
        words, cosines = list[str](), None
        if by_meaning:
            asked, words = await asyncio.to_thread(matches.to_compare)
            with doing_without("embeddings", notes):
                seconds = _MEANING_SHARE * (deadline - time.monotonic())
                async with self._rerankers.allow("embeddings", seconds):
                    cosines = await self._models.compare_words(asked, words) if words else None

        def first_stage() -> Candidates:
            weights = fitted_weights()["words" if cosines is None else "meaning"]
            return Candidates(indexes, matches, combine(matches.signals(words, cosines), weights))

        return await asyncio.to_thread(first_stage)

    async def _rerank(
        self,
        reranker: Reranker,
        question: str,
        indexes: list[PageIndex],
        found: Candidates,
        deadline: float,
    ) -> None:
        async def read(count: int) -> None:
            if chosen := found.next_to_read(count):
                places = (found.places[each] for each in chosen)
                texts = [for_reranker(indexes[page], number) for page, number in places]
                scores = await self._rerankers.score(reranker, question, texts, deadline)
                found.scores.update(zip(chosen, scores, strict=True))

        # Only a reranker with a bar promises scores that compare from one call to the next.
        first, *later = ROUNDS if reranker.answers_above is not None else [sum(ROUNDS)]
        await read(first)
        with suppress(TimeoutError, WebSearchError):
            for count in later:
                await read(count)


def _trust(reranker: Reranker) -> float:
    """Against the one that the weights were fitted with, whose own weight is 0.7.

    One with no bar that counts for less than the engines knows no more than the first stage does.
    """
    if reranker.answers_above is None and reranker.weight < 0.5:
        return reranker.weight**3
    return max(1, 0.3 / max(1 - reranker.weight, 0.01))


def _seems_answered(found: Candidates, judge: Reranker | None) -> bool:
    shared = found.shared.max()
    if judge is None or judge.answers_above is None:
        return bool(shared >= _ENOUGH_WORDS)
    return bool(max(found.scores.values()) >= judge.answers_above or shared >= _MOST_WORDS)
