"""Asks the profile's rerankers for scores, and does without one that fails or is too slow."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.api.plugins import Reranker
from local_websearch.flow.backoff import Backoff
from local_websearch.models.service import SwitchedOffError
from local_websearch.supervision import Chain

# Each step may take this share of the time that is left, so that the next still has some.
_SHARE_OF_TIME = 0.8
# Even after the deadline, a reranker that needs no model has time to finish.
_LEAST_SECONDS = 0.1
# The default model loads and scores within this. Missing a shorter deadline is not its fault.
_FAIR_SECONDS = 4.0


class Rerankers:
    def __init__(
        self,
        chain: Chain[Reranker],
        clock: Callable[[], float] = time.monotonic,
        fair_seconds: float = _FAIR_SECONDS,
    ) -> None:
        self.chain = chain
        self._fair_seconds = fair_seconds
        self._slow: defaultdict[str, Backoff] = defaultdict(lambda: Backoff(clock))

    async def score(
        self, reranker: Reranker, query: str, texts: Sequence[str], deadline: float
    ) -> list[float]:
        async with self.allow(reranker.name, _SHARE_OF_TIME * (deadline - time.monotonic())):
            with self.chain.watch(reranker):
                return _checked(reranker, await reranker.score(query, texts), len(texts))

    @asynccontextmanager
    async def allow(self, name: str, seconds: float) -> AsyncIterator[None]:
        """What ran out of time is rested, and then has less time until it keeps up again."""
        slow = self._slow[name]
        if slow.pausing:
            raise NotReadyError("it was too slow a moment ago")
        limit = min(seconds, self._fair_seconds) if slow.cause else seconds
        try:
            async with asyncio.timeout(max(_LEAST_SECONDS, limit)):
                yield
        except TimeoutError:
            if seconds >= self._fair_seconds and not slow.pausing:
                slow.record("too slow")
            raise
        slow.clear()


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
    try:
        yield
    except SwitchedOffError:
        pass
    except TimeoutError:
        notes.append(f"Ranked without {name}: it ran out of time.")
    except WebSearchError as error:
        notes.append(f"Ranked without {name}: {error}.")
