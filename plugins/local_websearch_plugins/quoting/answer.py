"""Finds what answers a question in some pages: index, match, rerank, judge, select."""

import asyncio
import time
from collections.abc import Sequence

from local_websearch import (
    Document,
    Models,
    NotReadyError,
    QuoteRequest,
    Quotes,
    Scorer,
    SwitchedOffError,
)
from local_websearch_plugins.quoting.index import PageIndex, PageIndexes
from local_websearch_plugins.quoting.names import missing_names
from local_websearch_plugins.quoting.passages import for_reranker, select
from local_websearch_plugins.quoting.score import Candidates, Matches, combine, fitted_weights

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


class Answerer:
    """Answers questions, and keeps the latest pages' indexes for the next."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._indexes = PageIndexes()

    async def answer(self, request: QuoteRequest, pages: Sequence[Document]) -> Quotes:
        question, now = request.question, time.monotonic()
        indexes = await asyncio.to_thread(
            self._indexes.of, pages, now + _INDEXING_SHARE * (request.deadline - now), question
        )
        complete = all(index.complete for index in indexes)
        notes = [] if complete else ["Time ran out before the end of a very long page."]
        if any(index.is_narrowed for index in indexes):
            notes.append("Of a huge file, only the parts with the query's rarest words were read.")
        if not any(index.units for index in indexes):
            return Quotes(notes=tuple(notes))
        missing = await asyncio.to_thread(missing_names, question, indexes)
        rerankers = () if missing.asked_for else request.rerankers
        by_meaning = bool(rerankers) and rerankers[0].answers_above is not None
        found = await self._first_stage(request, indexes, by_meaning, notes)
        judge = await _rerank(rerankers, indexes, found)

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
            characters=request.characters,
            answered=answered,
            reranked=trust >= 1,
        )
        return Quotes(
            passages=passages,
            confidence="high" if answered else "none",
            missing=() if answered else missing.asked_for or missing.mentioned,
            notes=tuple(notes),
        )

    async def _first_stage(
        self, request: QuoteRequest, indexes: list[PageIndex], by_meaning: bool, notes: list[str]
    ) -> Candidates:
        """Score every unit by its words, and by their meaning if the embedder is ready."""
        matches = await asyncio.to_thread(Matches, request.question, indexes)
        words, cosines = list[str](), None
        if by_meaning:
            asked, words = await asyncio.to_thread(matches.to_compare)
            try:
                async with asyncio.timeout(_MEANING_SHARE * (request.deadline - time.monotonic())):
                    cosines = await self._models.compare_words(asked, words) if words else None
            except SwitchedOffError:
                pass
            except (TimeoutError, NotReadyError) as error:
                notes.append(f"Ranked without embeddings: {str(error) or 'it ran out of time'}.")

        def candidates() -> Candidates:
            weights = fitted_weights()["words" if cosines is None else "meaning"]
            return Candidates(indexes, matches, combine(matches.signals(words, cosines), weights))

        return await asyncio.to_thread(candidates)


async def _rerank(
    rerankers: Sequence[Scorer], indexes: list[PageIndex], found: Candidates
) -> Scorer | None:
    """Have the first reranker that works score the likeliest candidates, and return it."""
    for reranker in rerankers:
        # Only a reranker with a bar promises scores that compare from one call to the next.
        for count in ROUNDS if reranker.answers_above is not None else [sum(ROUNDS)]:
            chosen = found.next_to_read(count)
            places = (found.places[each] for each in chosen)
            texts = [for_reranker(indexes[page], number) for page, number in places]
            if not texts or (scores := await reranker.score(texts)) is None:
                break
            found.scores.update(zip(chosen, scores, strict=True))
        if found.scores:
            return reranker
    return None


def _trust(reranker: Scorer) -> float:
    """Rate a reranker against the one that the weights were fitted with, whose weight is 0.7.

    One with no bar that counts for less than the engines knows no more than the first stage does.
    """
    if reranker.answers_above is None and reranker.weight < 0.5:
        return reranker.weight**3
    return max(1, 0.3 / max(1 - reranker.weight, 0.01))


def _seems_answered(found: Candidates, judge: Scorer | None) -> bool:
    shared = found.shared.max()
    if judge is None or judge.answers_above is None:
        return bool(shared >= _ENOUGH_WORDS)
    return bool(max(found.scores.values()) >= judge.answers_above or shared >= _MOST_WORDS)
