"""Merges result lists by reciprocal rank fusion. Pure."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from local_websearch.search.model import Hit

_DAMPING = 60
"""The value in the paper that introduced the method (Cormack and others, 2009)."""


def fuse(lists: Iterable[Sequence[Hit]]) -> list[Hit]:
    """Each list adds 1 / (60 + rank), once a page. Ties keep the order first seen."""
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
