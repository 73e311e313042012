"""Ranks sections by BM25: their own, and their whole page's. Every word and every match counts."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from local_websearch.api.lexical import K1, LOOSE_WEIGHT, B, QueryWord
from local_websearch.store.segments import Integers, SectionArrays

_Numbers = NDArray[np.floating[Any]]

_EXACT = round(1 / LOOSE_WEIGHT)  # Sums of whole numbers stay exact.
_HEADING_WEIGHT = 2
_PAGE_SHARE = 0.6
"""On SciFact's 809 training claims, 0 gives an nDCG@10 of 0.684, and 0.5 to 0.9 about 0.697."""
_EVERY_WORD = 1.5
"""For a section with all the words. BM25 alone lets one word, repeated, count for 2.2."""
_SECTIONS_A_PAGE = 3
"""So that one long page does not crowd out the rest."""


class _Bm25:
    """Scores that grow term by term. A text of length 0 is outside the corpus."""

    def __init__(self, lengths: Integers) -> None:
        self._lengths = lengths
        self._texts = int(np.count_nonzero(lengths))
        self._mean_length = int(lengths.sum()) / self._texts
        self.scores = np.zeros(len(lengths), np.float32)

    def add(self, holders: Integers, counts: _Numbers) -> None:
        lengths = self._lengths.take(holders)
        # Unlike FTS5's, this weight stays above zero for a word that most texts have.
        rarity = math.log((self._texts + 1) / (np.count_nonzero(lengths) + 0.5))
        gain = np.multiply(lengths, K1 * B / self._mean_length, dtype=np.float32)
        gain += counts
        gain += K1 * (1 - B)
        np.divide(counts, gain, out=gain)
        gain *= rarity * (K1 + 1)
        np.add.at(self.scores, holders, gain)


def best_sections(
    sections: SectionArrays, words: Iterable[QueryWord], limit: int
) -> dict[int, float]:
    """Ids with their scores, best first."""
    if not sections.lengths.any():
        return {}
    # A page's sections are neighbours.
    edges = _edges_of_runs(sections.pages)
    page_at = np.arange(len(edges) - 1, dtype=np.int32).repeat(np.diff(edges))
    page_lengths = np.add.reduceat(sections.lengths, edges[:-1], dtype=np.int32)
    own, pages = _Bm25(sections.lengths), _Bm25(page_lengths)
    with_every_word = None
    for word in words:
        found, weights = _occurrences(sections, word)
        weight_before = np.zeros(len(found) + 1, np.int32)
        np.cumsum(weights, out=weight_before[1:])
        cuts = _edges_of_runs(found)
        places, weight_before = found.take(cuts[:-1]), weight_before.take(cuts)
        own.add(places, _counts(weight_before))
        holders = page_at.take(places)
        cuts = _edges_of_runs(holders)
        pages.add(holders.take(cuts[:-1]), _counts(weight_before.take(cuts)))
        if not word.optional:
            before = places if with_every_word is None else with_every_word
            with_every_word = places if before is places else _shared(before, places)

    # Only the best pages' sections need the sum of both scores.
    scores, bonus = own.scores, pages.scores * (_PAGE_SHARE / (1 - _PAGE_SHARE))
    if with_every_word is not None:
        whole = scores[with_every_word] + bonus[page_at[with_every_word]]
        scores[with_every_word] += whole * (_EVERY_WORD - 1)
    peaks = (np.maximum.reduceat(scores, edges[:-1]) + bonus) * (page_lengths > 0)
    offered = np.array(
        [
            edges[page] + place
            for page in _highest(peaks, limit)
            for place in _highest(scores[edges[page] : edges[page + 1]], _SECTIONS_A_PAGE)
        ],
        np.intp,
    )
    sums = (scores[offered] + bonus[page_at[offered]]) * (1 - _PAGE_SHARE)
    best = _highest(sums, limit)
    return dict(zip(sections.ids(offered[best]), sums[best].tolist(), strict=True))


def _occurrences(sections: SectionArrays, word: QueryWord) -> tuple[Integers, Integers]:
    """The sorted places of a word's occurrences, and what each counts for, in loose terms."""
    found = sections.occurrences(word.term)
    weights: Integers | int = _EXACT
    loose = [*map(sections.occurrences, word.loose), *sections.outdated_occurrences(word.term)]
    if any(map(len, loose)):
        marked = np.sort(np.concatenate([found * 2 + 1, *(each * 2 for each in loose)]))
        found, weights = marked >> 1, 1 + (marked & 1) * (_EXACT - 1)
    return found >> 1, weights + (found & 1) * (weights * (_HEADING_WEIGHT - 1))


def _counts(weight_before: Integers) -> _Numbers:
    counts: _Numbers = np.multiply(np.diff(weight_before), LOOSE_WEIGHT, dtype=np.float32)
    return counts


def _edges_of_runs(values: Integers) -> Integers:
    """Where each run of equal values starts, and where the last ends."""
    changes = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    return np.flatnonzero(changes)


def _shared(some: Integers, others: Integers) -> Integers:
    """Of two sorted arrays."""
    few, many = sorted((some, others), key=len)
    return few.compress(many.take(many.searchsorted(few), mode="clip") == few)


def _highest(scores: _Numbers, limit: int) -> Integers:
    """Where the highest scores above zero are. Of equal ones, the earlier comes first."""
    least = np.partition(scores, -limit)[-limit] if len(scores) > limit else 0
    places = np.flatnonzero((scores >= least) & (scores > 0))
    return places[np.argsort(-scores[places], kind="stable")[:limit]]
