"""Blends a reranker's scores with the order that came before it."""

from collections.abc import Sequence


def blend(scores: Sequence[float], standing: Sequence[float], weight: float) -> list[int]:
    """Indexes, best first. Scores may be on any scale; `standing` runs from 0 to 1."""
    low, high = min(scores), max(scores)
    blended = [
        weight * (score - low) / (high - low or 1) + (1 - weight) * before
        for score, before in zip(scores, standing, strict=True)
    ]
    return sorted(range(len(blended)), key=lambda index: -blended[index])


def standing_among_engines(prior: Sequence[float]) -> list[float]:
    """Fused scores show agreement but barely tell first from fifth, so place counts as well."""
    best = max(prior) or 1
    return [(fused / best + 1 / place) / 2 for place, fused in enumerate(prior, 1)]
