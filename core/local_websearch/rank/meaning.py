"""Finds passages by meaning, for a query in other words than the page's, or another language."""

from __future__ import annotations

import asyncio
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from local_websearch.api.context import Models
from local_websearch.rank.candidates import Candidate

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_GIST_CHARACTERS = 220
_BATCH = 16
_KEPT_VECTORS = 4_000
_MOSTLY_LINKS = 0.7


class Meanings:
    """It keeps recent vectors, since one page is often asked several questions."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: OrderedDict[str, NDArray[np.float32]] = OrderedDict()

    async def nearest(
        self, query: str, candidates: Sequence[Candidate], *, characters: int, seconds: float
    ) -> list[Candidate]:
        """Nearest first, of those that the budgets reach. Long pages are read by their gists."""
        readable = [each for each in candidates if each.links < _MOSTLY_LINKS]
        fits = sum(len(each.text) for each in readable) <= characters
        similarities: list[tuple[float, Candidate]] = []
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                (wanted,) = await self._models.embed([query])
                for first in range(0, len(readable), _BATCH):
                    batch = readable[first : first + _BATCH]
                    texts = [each.text if fits else each.text[:_GIST_CHARACTERS] for each in batch]
                    vectors, spent = await self._embed(texts)
                    similarities += zip((float(v @ wanted) for v in vectors), batch, strict=True)
                    if (characters := characters - spent) <= 0:
                        break
        similarities.sort(key=lambda pair: -pair[0])
        return [candidate for _, candidate in similarities]

    async def _embed(self, texts: list[str]) -> tuple[list[NDArray[np.float32]], int]:
        """The vectors, and how many characters were new."""
        vectors = {text: self._vectors[text] for text in texts if text in self._vectors}
        if new := [text for text in texts if text not in vectors]:
            vectors.update(zip(new, await self._models.embed(new), strict=True))
        for text, vector in vectors.items():
            self._vectors[text] = vector
            self._vectors.move_to_end(text)
        while len(self._vectors) > _KEPT_VECTORS:
            self._vectors.popitem(last=False)
        return [vectors[text] for text in texts], sum(map(len, new))
