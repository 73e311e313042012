"""Ranks with a model that reads the query and each text together."""

from collections.abc import Sequence

from local_websearch import Reranker, hookimpl

# The query is read again with every text, so a pasted page of it would take seconds.
_LONGEST_QUERY = 400


class CrossEncoder(Reranker):
    name = "cross_encoder"
    weight = 0.7
    answers_above = -2.5

    def warm(self) -> None:
        self.context.models.warm("cross_encoder")

    async def score(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        return await self.context.models.cross_encode(query[:_LONGEST_QUERY], texts)


@hookimpl
def register_rerankers() -> list[type[Reranker]]:
    return [CrossEncoder]
