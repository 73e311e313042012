"""Relevance by shared words, with no model."""

import math
from collections import Counter
from collections.abc import Sequence

from local_websearch.api.text import words

_K1 = 1.2
_B = 0.75


def bm25(query: str, texts: Sequence[str]) -> list[float]:
    """Score each text against the query, with the texts themselves as the corpus."""
    counts = [Counter(words(text)) for text in texts]
    mean_length = sum(count.total() for count in counts) / max(1, len(counts)) or 1
    scores = [0.0] * len(texts)
    for term in set(words(query)):
        holders = [index for index, count in enumerate(counts) if term in count]
        rarity = math.log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for index in holders:
            frequency = counts[index][term]
            damping = _K1 * (1 - _B + _B * counts[index].total() / mean_length)
            scores[index] += rarity * frequency * (_K1 + 1) / (frequency + damping)
    return scores
