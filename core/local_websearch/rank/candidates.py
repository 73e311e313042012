"""The units that may answer a question, and how likely each is as the evidence comes in.

The signals are combined by `weights.json`, which `python -m evals.answers.fit` writes.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from local_websearch.api.text import words
from local_websearch.rank.index import PageIndex
from local_websearch.rank.signals import Matches, Numbers
from local_websearch.rank.units import Unit

# Beyond these, the first stage's order holds hardly any answer that a reranker would find.
_KEPT = 60
# One example in two dialects, as manuals often give it, shares at least this much of its words.
_SAME_WORDS = 0.8
# Two pages have a whole sentence in common only if one copies the other. "Default: 0" is no copy.
_TELLING_WORDS = 12


@cache
def fitted_weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(
        files(__package__).joinpath("weights.json").read_bytes()
    )
    return weights


def combine(signals: Mapping[str, Numbers], weights: Mapping[str, float]) -> Numbers:
    return np.asarray(sum(weights[name] * values for name, values in signals.items()))


class Candidates:
    """Best first by the first stage, with no duplicates. A candidate is its place in that order."""

    def __init__(
        self, indexes: Sequence[PageIndex], matches: Matches, first_stage: Numbers
    ) -> None:
        kept: list[int] = []
        seen: list[tuple[int, Unit, set[str]]] = []
        for number in np.argsort(-first_stage, kind="stable")[: 3 * _KEPT].tolist():
            unit = matches.units[number]
            this = int(matches.pages[number]), unit, set(words(unit.text))
            if len(kept) < _KEPT and not any(_repeats(*this, *other) for other in seen):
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
        self._first_stage = first_stage[self.numbers]

    def signals(self) -> dict[str, Numbers]:
        """Scores are standardised, since every reranker has a scale of its own."""
        read, given = list(self.scores), np.array(list(self.scores.values()))
        given /= np.abs(given).max() or 1
        scores, unscored = np.zeros(len(self.numbers)), np.ones(len(self.numbers))
        scores[read], unscored[read] = (given - given.mean()) / (given.std() or 1), 0
        same_page = self.pages[:, None] == self.pages
        adjacent = same_page & (np.abs(self.numbers[:, None] - self.numbers) == 1)
        return {
            "first_stage": self._first_stage,
            "score": scores,
            "unscored": unscored,
            "neighbour": (adjacent * scores).max(axis=1),
            "page": (same_page * scores).max(axis=1),
        }

    def chances(self, trust: float = 1) -> list[float]:
        """That each is the one that answers. `trust` is 1 for a reranker as good as the default."""
        odds = self._first_stage
        if self.scores:
            weights = fitted_weights()["reranked"]
            weights = weights | {"score": weights["score"] * max(1, trust)}
            odds = odds + min(1, trust) * (combine(self.signals(), weights) - odds)
        shares = np.exp(odds - odds.max())
        return list(map(float, shares / shares.sum()))

    def next_to_read(self, count: int) -> list[int]:
        chances = self.chances()
        unread = (each for each in range(len(chances)) if each not in self.scores)
        return sorted(unread, key=lambda each: -chances[each])[:count]


def _repeats(
    page: int, unit: Unit, its: set[str], other_page: int, other: Unit, others: set[str]
) -> bool:
    """Texts that differ in a number, or describe different names, are not the same."""
    if len(its & others) < _SAME_WORDS * len(its | others):
        return False
    same_subject = [*map(words, unit.path[-1:])] == [*map(words, other.path[-1:])]
    if its == others:
        return same_subject or (page != other_page and len(its) >= _TELLING_WORDS)
    is_twin = "```" in unit.text and "```" in other.text
    return is_twin and same_subject and not any(map(str.isdigit, its ^ others))
