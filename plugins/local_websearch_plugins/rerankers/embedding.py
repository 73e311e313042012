"""Ranks by the cosine between the query's embedding and each text's."""

from collections.abc import Sequence

from local_websearch import Reranker, hookimpl


class Embedding(Reranker):
    name = "embedding"
    # By itself, the default embedder orders NovelEval worse than the engine did.
    weight = 0.4
    # A cosine, for the default embedder: unrelated sentences seldom reach it.
    answers_above = 0.45

    def warm(self) -> None:
        self.context.models.warm("embedder")

    async def score(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        vectors = await self.context.models.embed([query, *texts])
        return [float(cosine) for cosine in vectors[1:] @ vectors[0]]


@hookimpl
def register_rerankers() -> list[type[Reranker]]:
    return [Embedding]
