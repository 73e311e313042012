"""Decides a query's intent by its likeness to the examples, under whichever embedder is set."""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from local_websearch import Classifier, Context, NotReadyError, hookimpl
from local_websearch_plugins.intents.embedding.examples import as_embedded, load_examples

if TYPE_CHECKING:
    from local_websearch_plugins.intents.embedding.learning import IntentModel

_PATIENCE_SECONDS = 4.0
"""Half of what the host allows a classifier. Learning goes on behind the search."""
_EXAMPLES_A_SAVE = 96
"""About a second's work, which is all that a short run can lose."""


class EmbeddingClassifier(Classifier):
    name = "embedding"
    translated_intents = ("technical",)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._model: IntentModel | None = None
        self._learning: asyncio.Task[None] | None = None

    def setup(self) -> None:
        """Learn ahead of the first search. Without an embedder there is nothing to prepare."""
        with suppress(NotReadyError), ThreadPoolExecutor(1) as apart_from_any_loop:
            apart_from_any_loop.submit(asyncio.run, self._learn()).result()

    async def classify(self, query: str) -> str | None:
        (vector,) = await self.context.models.embed([as_embedded(query)])
        if self._model is None:
            if self._learning is None or self._learning.done():
                self._learning = asyncio.create_task(self._learn())
                # If it fails with nobody waiting, the next call starts again and sees why.
                self._learning.add_done_callback(lambda task: task.cancelled() or task.exception())
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.shield(self._learning), _PATIENCE_SECONDS)
        if self._model is None:
            raise NotReadyError("the intent classifier is still learning its examples")
        return self._model.predict(query, vector)

    async def _learn(self) -> None:
        """Progress is saved as it goes, so that even runs too short to finish add up."""
        from local_websearch_plugins.intents.embedding.learning import IntentModel, SavedVectors

        models = self.context.models
        examples = await asyncio.to_thread(load_examples)
        texts = [as_embedded(query) for query in examples]
        (probe,) = await models.embed(texts[:1])
        saved = SavedVectors(self.context.data_dir, [models.embedder_name, *texts])
        vectors = await asyncio.to_thread(saved.load, probe)
        while batch := texts[len(vectors) : len(vectors) + _EXAMPLES_A_SAVE]:
            vectors.extend(await models.embed(batch))
            await asyncio.to_thread(saved.save, vectors)
        self._model = await asyncio.to_thread(IntentModel, examples, vectors)


@hookimpl
def register_classifiers() -> list[type[Classifier]]:
    return [EmbeddingClassifier]
