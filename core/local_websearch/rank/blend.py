"""Blends a reranker's scores with the order that came before it."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from local_websearch.api.text import words

# Words that ask for a site's own page, and that the page seldom bears.
_SITE_WORDS = frozenset(
    words(
        "the official site website web home homepage page login log sign in docs documentation "
        "resmi sitesi ana sayfa sayfası giriş girişi"
    )
)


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


def is_named_by(query: str, text: str, url: str) -> bool:
    """Whether the query is just this result's name, or its site's and a word or two more.

    A site's own page says little about itself, so every reranker prefers an article about it.
    """
    name = set(words(query)) - _SITE_WORDS
    labels = (urlsplit(url).hostname or "").split(".")[:-1]
    joined = "".join(word for word in words(query) if word in name)
    if joined and joined in labels:
        return True
    longest = 3 if name.intersection(labels) else 2
    return 0 < len(name) <= longest and name <= set(words(f"{text} {url}"))
