"""Ranks with a model that reads the query and each text together."""

from collections.abc import Sequence

from local_websearch import Reranker, hookimpl

# The query is read again with every text, so a pasted page of it would take seconds.
_LONGEST_QUERY = 400


class CrossEncoder(Reranker):
    name = "cross_encoder"
    # It orders better than an engine does, but sees only a title and a snippet.
    weight = 0.7
    # A logit of the default model's, set so that nine in ten of XQuAD's questions are declined
    # without their article, and few with it.
    answers_above = -2.5

    def warm(self) -> None:
        self.context.models.warm("cross_encoder")

    async def score(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        return await self.context.models.cross_encode(query[:_LONGEST_QUERY], texts)


@hookimpl
def register_rerankers() -> list[type[Reranker]]:
    return [CrossEncoder]
