"""Asks the profile's rerankers for scores, and orders search results by them."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from local_websearch.api.errors import NotReadyError, SwitchedOffError, WebSearchError
from local_websearch.api.lexical import is_stop_word
from local_websearch.api.plugins import Reranker
from local_websearch.api.text import words
from local_websearch.supervision import Chain
from local_websearch.timing import Backoff

# Each step may take this share of the time that is left, so that the next still has some.
_SHARE_OF_TIME = 0.8
# Even after the deadline, a reranker that needs no model has time to finish.
_LEAST_SECONDS = 0.1
# The default model loads and scores within this. Missing a shorter deadline is not its fault.
_FAIR_SECONDS = 4.0
# As in "rust book", or beside a site's name, "irs official website". More words make a question.
_NAMING_WORDS = 2


@dataclass(frozen=True)
class Ordering:
    indexes: list[int]
    reranker: str | None
    notes: list[str]


class Rerankers:
    """The profile's rerankers. One that fails or is too slow is passed over for the next."""

    def __init__(
        self,
        chain: Chain[Reranker],
        clock: Callable[[], float] = time.monotonic,
        fair_seconds: float = _FAIR_SECONDS,
    ) -> None:
        self.chain = chain
        self._fair_seconds = fair_seconds
        self._slow: defaultdict[str, Backoff] = defaultdict(lambda: Backoff(clock))

    def warm(self) -> None:
        """Start loading the first reranker's model."""
        if reranker := next(iter(self.chain), None):
            with suppress(WebSearchError), self.chain.watch(reranker):
                reranker.warm()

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
        """Order search results by blending a reranker's scores with the engines' order.

        `texts` are sorted by `prior`, their fused scores, and the first is at `first_url`.
        `discount` comes off the reranker's weight.
        """
        deadline = time.monotonic() + seconds
        notes: list[str] = []
        for reranker in self.chain if texts else ():
            with doing_without(reranker.name, notes):
                scores = await self.score(reranker, query, texts, deadline)
                weight = max(0, reranker.weight - discount)
                indexes = _blend(scores, _standing_among_engines(prior), weight)
                if _is_named_by(query, texts[0], first_url):
                    indexes = [0, *(index for index in indexes if index != 0)]
                return Ordering(indexes, reranker.name, notes)
        return Ordering(list(range(len(texts))), None, notes)

    async def best_scores(
        self, query: str, texts: Sequence[str], *, seconds: float
    ) -> tuple[Reranker, list[float]]:
        """Return the first reranker that scores the texts in time, and its scores."""
        deadline = time.monotonic() + seconds
        notes: list[str] = []
        for reranker in self.chain:
            with doing_without(reranker.name, notes):
                return reranker, await self.score(reranker, query, texts, deadline)
        raise NotReadyError(" ".join(["None of the profile's rerankers is ready.", *notes]))

    async def score(
        self, reranker: Reranker, query: str, texts: Sequence[str], deadline: float
    ) -> list[float]:
        """Ask one reranker. One that is late is rested, then has less time until it keeps up."""
        slow = self._slow[reranker.name]
        if slow.pausing:
            raise NotReadyError("it was too slow a moment ago")
        seconds = _SHARE_OF_TIME * (deadline - time.monotonic())
        limit = min(seconds, self._fair_seconds) if slow.cause else seconds
        try:
            async with asyncio.timeout(max(_LEAST_SECONDS, limit)):
                with self.chain.watch(reranker):
                    scores = _checked(reranker, await reranker.score(query, texts), len(texts))
        except TimeoutError:
            if seconds >= self._fair_seconds and not slow.pausing:
                slow.record("too slow")
            raise
        slow.clear()
        return scores


def _checked(reranker: Reranker, given: Sequence[float], texts: int) -> list[float]:
    scores = [float(score) for score in given]
    if len(scores) != texts:
        raise ValueError(f"{len(scores)} scores for {texts} texts")
    if not all(map(math.isfinite, scores)):
        raise ValueError("a score is not a finite number")
    if not 0 <= reranker.weight <= 1:
        raise ValueError("its weight is not between 0 and 1")
    return scores


@contextmanager
def doing_without(name: str, notes: list[str]) -> Iterator[None]:
    """Turn a reranker's failure into a note."""
    try:
        yield
    except SwitchedOffError:
        pass
    except TimeoutError:
        notes.append(f"Ranked without {name}: it ran out of time.")
    except WebSearchError as error:
        notes.append(f"Ranked without {name}: {error}.")


def _blend(scores: Sequence[float], standing: Sequence[float], weight: float) -> list[int]:
    """Return the indexes, best first. Scores may be on any scale; `standing` runs from 0 to 1."""
    low, high = min(scores), max(scores)
    blended = [
        weight * (score - low) / (high - low or 1) + (1 - weight) * before
        for score, before in zip(scores, standing, strict=True)
    ]
    return sorted(range(len(blended)), key=lambda index: -blended[index])


def _standing_among_engines(prior: Sequence[float]) -> list[float]:
    """Rate each result from 0 to 1 by its fused score, which shows agreement, and its place."""
    best = max(prior) or 1
    return [(fused / best + 1 / place) / 2 for place, fused in enumerate(prior, 1)]


def _is_named_by(query: str, text: str, url: str) -> bool:
    """Say whether the query is just this result's name, or its site's and a word or two more.

    A site's own page says little about itself, so every reranker prefers an article about it.
    """
    parts = urlsplit(url)
    labels = (parts.hostname or "").split(".")[:-1]
    asked = words(query)
    joined = (asked[:length] for length in range(len(asked), 0, -1))
    site = next((each for each in joined if "".join(each) in labels), None)
    site = site or [word for word in asked if word in labels]
    others = {word for word in asked if word not in site and not is_stop_word(word)}
    absent = others.difference(words(f"{text} {url}"))
    typed = sum(not others.isdisjoint(words(each)) for each in query.split())
    if typed > _NAMING_WORDS or not (site or others - absent):
        return False
    # A home page seldom bears the words that ask for it, such as "official site".
    return not absent or (bool(labels) and parts.path in ("", "/"))
