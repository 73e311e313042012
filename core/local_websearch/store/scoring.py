"""Ranks sections by BM25: their own, and their whole page's. Every word and every match counts."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from local_websearch.store.segments import Integers, SectionArrays

_Numbers = NDArray[np.floating[Any]]

_K1, _B = 1.2, 0.75  # BM25's customary values.
_HEADING_WEIGHT = 2
_PAGE_SHARE = 0.6
"""On SciFact's 809 training claims, 0 gives an nDCG@10 of 0.684, and 0.5 to 0.9 about 0.697."""
_EVERY_WORD = 1.5
"""For a section with all the words. BM25 alone lets one word, repeated, count for 2.2."""
_SECTIONS_A_PAGE = 3
"""So that one long page does not crowd out the rest."""


class _Bm25:
    """Scores that grow term by term. A text of length 0 is not counted as one."""

    def __init__(self, lengths: Integers) -> None:
        self._lengths = lengths
        self._texts = int(np.count_nonzero(lengths))
        self._mean_length = int(lengths.sum()) / max(1, self._texts)
        self.scores = np.zeros(len(lengths), np.float32)

    def add(self, holders: Integers, counts: Integers) -> None:
        # Unlike FTS5's, this weight stays above zero for a word that most texts have.
        rarity = float(np.log((self._texts + 1) / (len(holders) + 0.5)))
        damping = self._lengths.take(holders) * np.float32(_K1 * _B / self._mean_length)
        often = counts.astype(np.float32)
        damping += often + _K1 * (1 - _B)
        np.add.at(self.scores, holders, rarity * (_K1 + 1) * often / damping)


def best_sections(sections: SectionArrays, terms: Collection[str], limit: int) -> dict[int, float]:
    """Ids with their scores, best first."""
    present = sections.pages > 0
    lengths = sections.lengths * present
    if not lengths.any():
        return {}
    # A page's sections are neighbours.
    edges = np.append(_starts_of_runs(sections.pages), len(lengths))
    page_at = np.arange(len(edges) - 1, dtype=np.int32).repeat(np.diff(edges))
    own, pages = _Bm25(lengths), _Bm25(np.add.reduceat(lengths, edges[:-1], dtype=np.int32))
    words_held = np.zeros(len(lengths), np.int16)
    for term in terms:
        found = sections.occurrences(term)
        found = found.compress(present.take(found >> 1))
        if len(found):
            places, counts = _totals(found >> 1, 1 + (found & 1) * (_HEADING_WEIGHT - 1))
            own.add(places, counts)
            pages.add(*_totals(page_at.take(places), counts))
            words_held[places] += 1
    scores = (1 - _PAGE_SHARE) * own.scores + _PAGE_SHARE * pages.scores.take(page_at)
    scores *= words_held > 0
    scores[words_held == len(terms)] *= _EVERY_WORD
    best_pages = _highest(np.maximum.reduceat(scores, edges[:-1]), limit)
    offered = [
        start + place
        for start, stop in zip(edges[best_pages], edges[best_pages + 1], strict=True)
        for place in _highest(scores[start:stop], _SECTIONS_A_PAGE)
    ]
    best = np.array(offered, np.intp)[_highest(scores[offered], limit)]
    return dict(zip(sections.ids(best), scores[best].tolist(), strict=True))


def _starts_of_runs(values: Integers) -> Integers:
    return np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1])))


def _totals(keys: Integers, amounts: Integers) -> tuple[Integers, Integers]:
    """Each of the sorted keys once, with the sum of its amounts."""
    starts = _starts_of_runs(keys)
    running = np.concatenate(([0], amounts.cumsum()))
    return keys.take(starts), np.diff(running.take(starts), append=running[-1])


def _highest(scores: _Numbers, limit: int) -> Integers:
    """Where the highest scores above zero are. Of equal ones, the earlier comes first."""
    least = np.partition(scores, -limit)[-limit] if len(scores) > limit else 0
    places = np.flatnonzero((scores >= least) & (scores > 0))
    return places[np.argsort(-scores[places], kind="stable")[:limit]]
