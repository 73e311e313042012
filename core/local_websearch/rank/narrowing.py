"""Chooses the parts of a huge data file that are worth indexing for one question. Pure."""

import math
from bisect import bisect_right
from collections import Counter

from local_websearch.api.lexical import is_stop_word
from local_websearch.api.text import fold, words

Span = tuple[int, int]

_BLOCK = 4_000
_BLOCKS_KEPT = 100
"""Together they are as long as a large manual, which is indexed in a second or so."""
_STEM = 5  # Letters. So `painted` finds `painting`, without a pass of the stemmer over every word.
_OVERLAP = 100  # For a word that a block's edge cuts.


def promising(content: str, question: str) -> list[Span]:
    """In order: the blocks that hold the most of the question's words, rare ones counting most."""
    asked = {w[:_STEM] if w.isalpha() else w for w in words(question) if not is_stop_word(w)}
    blocks, start = list[Span](), 0
    while start < len(content):
        end = content.rfind("\n", start + _BLOCK // 2, start + _BLOCK) + 1 or start + _BLOCK
        blocks.append((start, end))
        start = end
    texts = (fold(content[start : end + _OVERLAP]) for start, end in blocks)
    found = [[word for word in asked if word in text] for text in texts]
    holding = Counter(word for its in found for word in its)
    scores = [sum(math.log(1 + len(blocks) / holding[word]) for word in its) for its in found]
    best = sorted(range(len(blocks)), key=lambda number: -scores[number])[:_BLOCKS_KEPT]
    return [blocks[number] for number in sorted(best)]


def parts_within(spans: list[Span], start: int, end: int) -> list[Span]:
    """What the spans cover of a section. A short one, such as a record, is not cut."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    parts = [(max(start, left), min(end, right)) for left, right in spans[first:] if left < end]
    return [(start, end)] if parts and end - start <= 2 * _BLOCK else parts
