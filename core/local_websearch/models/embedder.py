"""An embedder of the library's sections, with what its cosines mean."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from local_websearch.config.settings import ModelSettings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# On SciFact's training claims, 1.5 to 4.5 are within 0.01 of nDCG@10 of each other.
_WEIGHTS = {ModelSettings.library_embedding_model: 2.5}
_USUAL_WEIGHT = 1.0
"""By judgement: a model that was not trained for retrieval should not outweigh the words."""

# No question here has to do with any of the passages.
_QUESTIONS = (
    "how do I renew a passport",
    "which planet has the most moons",
    "python read a csv file line by line",
    "Does coffee raise blood pressure?",
    "cheap flights to Lisbon in March",
    "who wrote the opera Carmen",
)
_PASSAGES = (
    "Pruning\nCut apple trees back in late winter, and take out any branches that cross.",
    "Indexes\nThe planner uses a partial index only if the query's condition implies its own.",
    "Offside\nA player is not penalised for receiving the ball directly from a throw-in.",
    "Results\nMice that lacked the gene had thinner bones than controls at twelve weeks.",
    "Termination\nEither party may end this lease by giving three months' notice in writing.",
    "The siege\nAfter two winters without supplies, the garrison opened the gates in 1453.",
)


class Embedder:
    def __init__(
        self,
        name: str,
        embed: Callable[[Sequence[str]], Awaitable[NDArray[np.float32]]],
        is_on_disk: Callable[[], bool] = lambda: True,
    ) -> None:
        self.name = name
        """Vectors compare only with those made under the same name."""
        self.weight = _WEIGHTS.get(name, _USUAL_WEIGHT)
        """What a lead in nearness is worth against one in words."""
        self.embed = embed
        self.is_on_disk = is_on_disk
        self._unrelated: float | None = None

    async def question(self, text: str) -> Question:
        if self._unrelated is None:
            vectors = await self.embed([*_QUESTIONS, *_PASSAGES])
            cosines = vectors[: len(_QUESTIONS)] @ vectors[len(_QUESTIONS) :].T
            self._unrelated = float(cosines.mean())
        return Question(self, (await self.embed([text]))[0], self._unrelated)


@dataclass(frozen=True)
class Question:
    embedder: Embedder
    vector: NDArray[np.float32]
    unrelated: float
    """The cosine of texts with nothing in common: 0.01 for one model, 0.46 for another."""

    def nearness(self, cosine: float) -> float:
        """0 for an unrelated text and 1 for the same, so that thresholds suit any model."""
        return (cosine - self.unrelated) / max(1 - self.unrelated, 1e-6)

    async def nearness_to(self, texts: Sequence[str]) -> list[float]:
        cosines = await self.embedder.embed(texts) @ self.vector
        return [self.nearness(float(cosine)) for cosine in cosines]
