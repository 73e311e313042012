"""Orders search results and chooses passages, with the first reranker that is ready."""

import asyncio
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from local_websearch.api.context import Models
from local_websearch.api.documents import Document
from local_websearch.api.errors import WebSearchError
from local_websearch.api.plugins import Reranker
from local_websearch.models.service import SwitchedOffError
from local_websearch.rank.blend import blend, is_named_by, standing_among_engines
from local_websearch.rank.candidates import Candidate, Candidates, find_candidates
from local_websearch.rank.meaning import Meanings
from local_websearch.rank.sections import Section
from local_websearch.supervision import Chain

_BY_WORDS = 16
_BY_MEANING = 8
_EMBEDDED_CHARACTERS = 16_000
_EMBEDDED_CHARACTERS_ABROAD = 120_000
_SAME_LANGUAGE = 0.4
# Each step may take this share of the time that is left, so that the next still has some.
_SHARE_OF_TIME = 0.8
_LEAST_SECONDS = 0.1


@dataclass(frozen=True)
class Ordering:
    indexes: list[int]
    reranker: str | None
    notes: list[str]


@dataclass(frozen=True)
class Passage:
    page: int
    start: int
    end: int
    heading: str
    answers: bool


@dataclass(frozen=True)
class Selection:
    passages: list[Passage]
    answered: bool
    reranker: str | None
    notes: list[str]


class Ranker:
    def __init__(self, rerankers: Chain[Reranker], models: Models) -> None:
        self._rerankers = rerankers
        self._models = models
        self._meanings = Meanings(models)

    def warm(self, *, passages: bool = False) -> None:
        """Start loading what `order`, or `passages`, will use."""
        if reranker := next(iter(self._rerankers), None):
            with suppress(WebSearchError), self._rerankers.watch(reranker):
                reranker.warm()
            if passages and reranker.answers_above is not None:
                self._models.warm("embedder")

    async def order(
        self,
        query: str,
        texts: Sequence[str],
        prior: Sequence[float],
        *,
        seconds: float,
        first_url: str = "",
    ) -> Ordering:
        """`texts` are sorted by `prior`, their fused scores. The first is at `first_url`."""
        deadline = time.monotonic() + seconds
        notes: list[str] = []
        for reranker in self._rerankers if texts else ():
            with _doing_without(reranker.name, notes):
                scores = await self._score(reranker, query, texts, deadline)
                indexes = blend(scores, standing_among_engines(prior), reranker.weight)
                if is_named_by(query, texts[0], first_url):
                    indexes = [0, *(index for index in indexes if index != 0)]
                return Ordering(indexes, reranker.name, notes)
        return Ordering(list(range(len(texts))), None, notes)

    async def passages(
        self, query: str, pages: Sequence[Document], *, limit: int, seconds: float
    ) -> Selection:
        """The quotations that bear most on the query, from all the pages together."""
        deadline = time.monotonic() + seconds
        found = await asyncio.to_thread(
            find_candidates, query, pages, time.monotonic() + _SHARE_OF_TIME * seconds
        )
        notes = [] if found.complete else ["Time ran out before the end of a very long page."]
        shortlist = found.ranked[: max(_BY_WORDS, limit)]
        for reranker in self._rerankers if shortlist else ():
            with _doing_without(reranker.name, notes):
                judged = await self._judge(reranker, query, found, shortlist, deadline, notes)
                return _select(judged, limit, reranker.name, notes)
        return _select([(each, found.shares_words(each)) for each in shortlist], limit, None, notes)

    async def _judge(
        self,
        reranker: Reranker,
        query: str,
        found: Candidates,
        shortlist: list[Candidate],
        deadline: float,
        notes: list[str],
    ) -> list[tuple[Candidate, bool]]:
        """The candidates in their final order, each with whether it seems to answer."""
        scores = await self._score(reranker, query, [each.text for each in shortlist], deadline)
        # The order so far is that of words alone. A reranker with a bar judges better than they
        # do. One that counts for less than the engines knows no more, and only settles near ties.
        if (bar := reranker.answers_above) is None:
            weight = reranker.weight if reranker.weight >= 0.5 else reranker.weight**3
            verdicts = [found.shares_words(each) for each in shortlist]
        else:
            weight = math.sqrt(reranker.weight)
            best = max(range(len(scores)), key=scores.__getitem__)
            if scores[best] < bar or not shortlist[best].has_most_words:
                with _doing_without("embeddings", notes):
                    more = await self._by_meaning(query, found, shortlist, deadline)
                    texts = [each.text for each in more]
                    scores += await self._score(reranker, query, texts, deadline) if more else []
                    shortlist = shortlist + more
            verdicts = _verdicts(found, shortlist, scores, bar)
        order = blend(scores, [each.score for each in shortlist], weight)
        order.sort(key=lambda index: not verdicts[index])
        return [(shortlist[index], verdicts[index]) for index in order]

    async def _by_meaning(
        self, query: str, found: Candidates, shortlist: list[Candidate], deadline: float
    ) -> list[Candidate]:
        if len(found.ranked) <= len(shortlist) + _BY_MEANING:
            return found.ranked[len(shortlist) :]
        abroad = found.known < _SAME_LANGUAGE
        nearest = await self._meanings.nearest(
            query,
            found.ranked[len(shortlist) :],
            characters=_EMBEDDED_CHARACTERS_ABROAD if abroad else _EMBEDDED_CHARACTERS,
            seconds=(deadline - time.monotonic()) * _SHARE_OF_TIME**2,
        )
        return nearest[:_BY_MEANING]

    async def _score(
        self, reranker: Reranker, query: str, texts: Sequence[str], deadline: float
    ) -> list[float]:
        seconds = max(_LEAST_SECONDS, _SHARE_OF_TIME * (deadline - time.monotonic()))
        async with asyncio.timeout(seconds):
            with self._rerankers.watch(reranker):
                scores = [float(score) for score in await reranker.score(query, texts)]
                if len(scores) != len(texts):
                    raise ValueError(f"{len(scores)} scores for {len(texts)} texts")
                if not all(map(math.isfinite, scores)):
                    raise ValueError("a score is not a finite number")
                if not 0 <= reranker.weight <= 1:
                    raise ValueError("its weight is not between 0 and 1")
        return scores


@contextmanager
def _doing_without(name: str, notes: list[str]) -> Iterator[None]:
    try:
        yield
    except SwitchedOffError:
        pass
    except TimeoutError:
        notes.append(f"Ranked without {name}: it ran out of time.")
    except WebSearchError as error:
        notes.append(f"Ranked without {name}: {error}.")


def _verdicts(
    found: Candidates, shortlist: list[Candidate], scores: list[float], bar: float
) -> list[bool]:
    """A model that learnt from questions and prose may undervalue a name, a table or code.

    So words can vouch for a passage too: if it has most of them, or if it is their own first
    choice and the model agrees, or at least finds an answer on these pages.
    """
    verdicts = [s >= bar or each.has_most_words for s, each in zip(scores, shortlist, strict=True)]
    if found.shares_words(shortlist[0]) and (any(verdicts) or scores[0] == max(scores)):
        verdicts[0] = True
    return verdicts


def _select(
    judged: list[tuple[Candidate, bool]], limit: int, reranker: str | None, notes: list[str]
) -> Selection:
    passages: list[Passage] = []
    chosen: list[Candidate] = []
    for each, answers in judged:
        if len(chosen) < limit and not any(each.repeats(earlier) for earlier in chosen):
            chosen.append(each)
            section = each.section
            passages.append(
                Passage(each.page, section.start, section.end, _heading(section), answers)
            )
    return Selection(passages, bool(passages) and passages[0].answers, reranker, notes)


def _heading(section: Section) -> str:
    return " › ".join(filter(None, (section.heading, section.term)))
