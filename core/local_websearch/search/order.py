"""Puts results in order: fuses lists, has them reranked, and cuts the page that is wanted."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from local_websearch.config.limits import RESULTS
from local_websearch.logs import step
from local_websearch.rerank import Rerankers
from local_websearch.search.model import Hit
from local_websearch.timing import Deadline

_RERANKING_SECONDS = 10
"""Enough to load the model. Twenty results then take under half a second."""
_STORED_DISCOUNT = 0.3
"""Stored pages are ordered by their whole text, of which a reranker sees one section. On SciFact,
a reranker at its full weight loses 0.01 of nDCG@10 against this."""
_REMEMBERED_SEARCHES = 200
"""Far more than are paged through at one time."""

_DAMPING = 60
"""The value in the paper that introduced the method (Cormack and others, 2009)."""


@dataclass(frozen=True)
class Ranked:
    by_query: list[list[Hit]]
    """Each query's hits, best first."""
    hits: list[Hit]
    reranker: str | None
    notes: list[str]


class ResultOrder:
    def __init__(self, rerankers: Rerankers, preferred_domains: Sequence[str]) -> None:
        self._rerankers = rerankers
        self._preferred = preferred_domains
        self._shown: OrderedDict[Hashable, dict[int, set[str]]] = OrderedDict()

    async def rank(
        self, lists: Sequence[tuple[str, Sequence[Hit]]], wanted: int, deadline: Deadline
    ) -> Ranked:
        """Rerank and merge the lists by batches, so that one that has grown keeps its beginning."""
        deadline = Deadline(deadline.allow(_RERANKING_SECONDS, share=0.5))
        by_query: list[list[Hit]] = [[] for _ in lists]
        merged: dict[str, Hit] = {}
        rerankers, notes = [], []
        for batch in sorted({hit.batch for _, hits in lists for hit in hits}):
            parts = [[hit for hit in hits if hit.batch == batch] for _, hits in lists]
            if len(merged) < wanted:
                pairs = zip(lists, parts, strict=True)
                ranked = await asyncio.gather(
                    *(self._rerank(q, p, deadline) for (q, _), p in pairs)
                )
                parts = [hits for hits, _, _ in ranked]
                rerankers += [name for _, name, _ in ranked if name]
                notes += [note for _, _, more in ranked for note in more]
            for own, part in zip(by_query, parts, strict=True):
                own.extend(preferred_first(part, self._preferred))
            for hit in preferred_first(_merged(parts), self._preferred):
                merged.setdefault(hit.address.merge_key, hit)
        return Ranked(by_query, list(merged.values()), next(iter(rerankers), None), notes)

    def cut(self, search: Hashable, hits: Sequence[Hit], page: int, size: int) -> list[Hit]:
        """Return the hits from this page on.

        What earlier pages showed is remembered, since the order can change between calls: a model
        finishes loading, or the stored list expires.
        """
        shown = self._shown[search] = self._shown.pop(search, {})
        if len(self._shown) > _REMEMBERED_SEARCHES:
            self._shown.popitem(last=False)
        rest = list(hits)
        for earlier in range(1, page):
            keys = shown.get(earlier, {hit.address.merge_key for hit in rest[:size]})
            rest = [hit for hit in rest if hit.address.merge_key not in keys]
        shown[page] = {hit.address.merge_key for hit in rest[:size]}
        return rest

    async def _rerank(
        self, query: str, hits: list[Hit], deadline: Deadline
    ) -> tuple[list[Hit], str | None, list[str]]:
        if not hits:
            return [], None, []
        with step("rerank") as facts:
            order = await self._rerankers.order(
                query,
                [f"{hit.title}\n{hit.snippet}" for hit in hits[:RESULTS]],
                [hit.score for hit in hits[:RESULTS]],
                discount=_STORED_DISCOUNT if all(hit.stored_at for hit in hits) else 0,
                seconds=deadline.remaining,
                first_url=hits[0].url,
            )
            facts["reranker"] = order.reranker
        ranked = [hits[index] for index in order.indexes] + hits[RESULTS:]
        held = [(hit.worst_place, hit) for hit in hits if hit.worst_place is not None]
        for worst, hit in sorted(held, key=lambda pair: pair[0]):
            if (place := ranked.index(hit)) > worst:
                ranked.insert(worst, ranked.pop(place))
        return ranked, order.reranker, order.notes


def _merged(lists: list[list[Hit]]) -> list[Hit]:
    """Merge the queries' lists, each one's best first, so that no sub-question is crowded out."""
    if len(lists) == 1:
        return lists[0]
    best = {hits[0].address.merge_key for hits in lists if hits}
    return sorted(fuse(lists), key=lambda hit: hit.address.merge_key not in best)


def fuse(lists: Iterable[Sequence[Hit]]) -> list[Hit]:
    """Merge lists by reciprocal rank: each adds 1 / (60 + rank). Ties keep their first order."""
    fused: dict[str, Hit] = {}
    for hits in lists:
        unique: dict[str, Hit] = {}
        for hit in hits:
            unique.setdefault(hit.address.merge_key, hit)
        for rank, (key, hit) in enumerate(unique.items(), 1):
            first = fused.get(key) or replace(hit, score=0.0)
            fused[key] = replace(
                first,
                snippet=first.snippet or hit.snippet,
                published=first.published or hit.published,
                providers=tuple(dict.fromkeys(first.providers + hit.providers)),
                score=first.score + 1 / (_DAMPING + rank),
            )
    return sorted(fused.values(), key=lambda hit: -hit.score)


def preferred_first(hits: Sequence[Hit], domains: Sequence[str]) -> list[Hit]:
    return sorted(hits, key=lambda hit: not any(map(hit.address.is_on, domains)))
