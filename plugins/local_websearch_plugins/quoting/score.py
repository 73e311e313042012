"""Keeps the units that may answer, and estimates each one's chance as the evidence comes in.

Each stage's signals are combined by `weights.json`, which `python -m evals.answers.fit` writes.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from local_websearch import words
from local_websearch_plugins.quoting.index import PageIndex
from local_websearch_plugins.quoting.pieces import Unit
from local_websearch_plugins.quoting.signals import Matches, Numbers

# The first stage's best, which the embedder reads. With 80, one more of 73 reached the reranker.
_KEPT = 48
# Those this far below the best, in log-odds, are dropped, down to the fewest. That halves what the
# embedder reads, and answered as many of 369 questions.
_HOPELESS, _FEWEST = 6, 16
# The place that a page's opening gets at least: the embedder's word can bring it up from there.
_LIFTED_TO = 15
# In log-odds: enough to keep another product's price out of the quotations, however well it reads.
_OTHER_SUBJECT = 30
# One example in two dialects, as manuals often give it, shares at least this much of its words.
_SAME_WORDS = 0.8
# Two pages have a whole sentence in common only if one copies the other. "Default: 0" is no copy.
_TELLING_WORDS = 12

Weights = Mapping[str, Mapping[str, float]]
"""For each stage, the weight of each of its signals."""


@cache
def fitted_weights() -> Weights:
    weights: Weights = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return weights


def combine(signals: Mapping[str, Numbers], weights: Mapping[str, float]) -> Numbers:
    return np.asarray(sum(weights[name] * values for name, values in signals.items()))


class Candidates:
    """The units that may answer, best first by the first stage, and their reranker's scores.

    There are no duplicates. A candidate is known by its place in that order.
    """

    def __init__(
        self, indexes: Sequence[PageIndex], matches: Matches, first_stage: Numbers, weights: Weights
    ) -> None:
        self.matches = matches
        self._weights = weights
        first_stage = _with_openings(first_stage, matches.openings())
        kept: list[int] = []
        seen: list[tuple[int, Unit, set[str]]] = []
        least = first_stage.max() - _HOPELESS
        for number in np.argsort(-first_stage, kind="stable")[: 3 * _KEPT].tolist():
            if len(kept) >= (_FEWEST if first_stage[number] < least else _KEPT):
                break
            unit = matches.units[number]
            this = int(matches.pages[number]), unit, set(words(unit.text))
            if not any(_repeats(*this, *other) for other in seen):
                kept.append(number)
                seen.append(this)
        firsts = np.cumsum([0, *(len(index.units) for index in indexes)])
        self.numbers = np.array(kept, int)
        self.pages = matches.pages[self.numbers]
        self.places: list[tuple[int, int]] = [
            (int(page), int(number - firsts[page]))
            for page, number in zip(self.pages, kept, strict=True)
        ]
        """Each one's page, and its number among that page's units."""
        self.shared = matches.shared()[self.numbers]
        self.scores: dict[int, float] = {}
        """A reranker's, for those that it has read."""
        self.cosines = np.zeros(len(kept))
        """Each one's with the question, if the embedder has read them."""
        self._first_stage = first_stage[self.numbers]

    def meaning_signals(self) -> dict[str, Numbers]:
        """Compute the signals of the stage by meaning. Cosines are standardised, for any model."""
        spread = self.cosines.std() or 1
        return {
            "by_words": self._first_stage,
            "cosine": (self.cosines - self.cosines.mean()) / spread,
        }

    def prior(self) -> Numbers:
        """Return the log-odds of each before the reranker has read any."""
        if not self.cosines.any():
            return np.asarray(self._first_stage)
        return combine(self.meaning_signals(), self._weights["embedded"])

    def reranked_signals(self) -> dict[str, Numbers]:
        """Compute the last stage's signals. Scores are standardised, so any scale will do."""
        read, given = list(self.scores), np.array(list(self.scores.values()))
        given /= np.abs(given).max() or 1
        scores, unscored = np.zeros(len(self.numbers)), np.ones(len(self.numbers))
        scores[read], unscored[read] = (given - given.mean()) / (given.std() or 1), 0
        same_page = self.pages[:, None] == self.pages
        adjacent = same_page & (np.abs(self.numbers[:, None] - self.numbers) == 1)
        return {
            "first_stage": self.prior(),
            "score": scores,
            "unscored": unscored,
            "neighbour": (adjacent * scores).max(axis=1),
            "page": (same_page * scores).max(axis=1),
            "table": self.matches.is_table[self.numbers],
            "label": self.matches.labelled[self.numbers],
            "value": self.matches.has_value[self.numbers],
        }

    def chances(self, trust: float = 1) -> list[float]:
        """Estimate each one's chance of answering. `trust` is 1 for the default reranker."""
        odds = self.prior()
        if self.scores:
            weights = dict(self._weights["reranked"])
            weights |= {"score": weights["score"] * max(1, trust)}
            odds = odds + min(1, trust) * (combine(self.reranked_signals(), weights) - odds)
        odds = odds - _OTHER_SUBJECT * self.matches.other_subjects[self.pages]
        shares = np.exp(odds - odds.max())
        return list(map(float, shares / shares.sum()))

    def unread_chance(self) -> float:
        """Estimate the chance that one answers which the reranker has not read."""
        return sum(chance for each, chance in enumerate(self.chances()) if each not in self.scores)

    def next_to_read(self, count: int) -> list[int]:
        chances = self.chances()
        unread = (each for each in range(len(chances)) if each not in self.scores)
        return sorted(unread, key=lambda each: -chances[each])[:count]


def _with_openings(odds: Numbers, openings: list[int]) -> Numbers:
    """Lift a page's opening to where the embedder can bring it to the reranker."""
    lifted = odds.copy()
    lifted[openings] = np.maximum(odds[openings], np.sort(odds)[-_LIFTED_TO:][0])
    return lifted


def _repeats(
    page: int, unit: Unit, its: set[str], other_page: int, other: Unit, others: set[str]
) -> bool:
    """Say whether two units say the same. Those that differ in a number or a name do not."""
    if len(its & others) < _SAME_WORDS * len(its | others):
        return False
    same_subject = [*map(words, unit.path[-1:])] == [*map(words, other.path[-1:])]
    if its == others:
        return same_subject or (page != other_page and len(its) >= _TELLING_WORDS)
    is_twin = "```" in unit.text and "```" in other.text
    return is_twin and same_subject and not any(map(str.isdigit, its ^ others))
