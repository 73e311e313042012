"""Blends a reranker's scores with the order that came before it."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from local_websearch.api.lexical import is_stop_word
from local_websearch.api.text import words

# As in "rust book", or beside a site's name, "irs official website". More words make a question.
_NAMING_WORDS = 2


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
    parts = urlsplit(url)
    labels = (parts.hostname or "").split(".")[:-1]
    asked = words(query)
    joined = (asked[:length] for length in range(len(asked), 0, -1))
    site = next((each for each in joined if "".join(each) in labels), None)
    site = site or [word for word in asked if word in labels]
    others = {word for word in asked if word not in site and not is_stop_word(word)}
    absent = others.difference(words(f"{text} {url}"))
    typed = sum(not others.isdisjoint(words(each)) for each in query.split())
    if typed > _NAMING_WORDS or not (site or others - absent):
        return False
    # A home page seldom bears the words that ask for it, such as "official site".
    return not absent or (bool(labels) and parts.path in ("", "/"))
