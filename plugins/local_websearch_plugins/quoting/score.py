"""Scores units: a cheap first stage for all at once, then a reranker's word on the best.

The signals are combined by `weights.json`, which `python -m evals.answers.fit` writes.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from local_websearch import fold, language_of, words
from local_websearch_plugins.quoting.index import Field, PageIndex, stem, tokens
from local_websearch_plugins.quoting.pieces import Unit

Numbers = NDArray[np.floating[Any]]

# A longer question is a pasted log or file, whose start says what it is about.
_MOST_TOKENS = 40
# BM25's usual constants.
_K1, _B = 1.2, 0.75
# A word in what a unit is about counts as two in its body, and one further above as a third.
_IN_SUBJECT, _IN_SETTING = 2.0, 0.3
# Words that begin alike are half a match. That stands in for the stemmers of other languages.
_BEGINNING, _LIKE_BEGINNING = 5, 0.5
# Unrelated words reach a cosine of about 0.25, and a word's own forms about 0.8. No other word is
# quite as good as the one asked for.
_UNRELATED, _SAME, _AT_BEST = 0.25, 0.85, 0.9
# A question's words are often spread over a screenful: this many units either way, fading.
_REACH, _FADING = 3, 0.8
# The most frequent words, which is all of them in five long manuals. Each costs 30 microseconds.
_MOST_COMPARED = 12_000
# Beyond these, the first stage's order holds hardly any answer that a reranker would find.
_KEPT = 60
# One example in two dialects, as manuals often give it, shares at least this much of its words.
_SAME_WORDS = 0.8
# Two pages have a whole sentence in common only if one copies the other. "Default: 0" is no copy.
_TELLING_WORDS = 12


@dataclass(frozen=True)
class _Located:
    """Where the question's tokens are. Each array has a row for each token."""

    matches: Numbers
    """How well it matches each token of the pages."""
    held: Numbers
    """Its best match in each unit."""
    counts: Numbers
    rarity: Numbers


class Matches:
    """Where a question's tokens occur in some pages, whose units are numbered as one run."""

    def __init__(self, question: str, indexes: Sequence[PageIndex]) -> None:
        self.units = [unit for index in indexes for unit in index.units]
        self.pages = np.repeat(np.arange(len(indexes)), [len(index.units) for index in indexes])
        self._question = question
        self._tokens = [token for index in indexes for token in index.vocabulary]
        self._stems = [each for index in indexes for each in index.stems]
        self._body = _Joined(indexes, [index.body for index in indexes])
        self._subject = _Joined(indexes, [index.subject for index in indexes])
        self._setting = _Joined(indexes, [index.setting for index in indexes])

        if (language := language_of(question)) not in (None, "en"):
            self._stems = [stem(token, language) for token in self._tokens]
        found = tokens(question)
        if not (asked := {stem(token, language): token for token in found if stem(token)}):
            asked, self._stems = {token: token for token in found}, self._tokens
        self._asked = dict(list(asked.items())[:_MOST_TOKENS])
        self._is_content = np.array([bool(each) for each in self._stems], float)
        self._lengths = self._body.total(self._is_content)
        self._by_words = self._locate(self._match_words())
        changes = [a.path != b.path for a, b in pairwise(self.units)]
        self._opens_entry = np.array([True, *changes]) | np.diff(self.pages, prepend=-1).astype(
            bool
        )

    def to_compare(self) -> tuple[list[str], list[str]]:
        """List what the embedder compares: the question's words and itself; the pages' words."""
        spelt = {fold(word): word for word in re.findall(r"\w+", self._question.lower())}
        asked = [spelt.get(token, token) for token in self._asked.values() if token.isalpha()]
        counts = np.bincount(self._body.tokens, minlength=len(self._tokens)) * self._is_content
        common = (self._tokens[i] for i in np.argsort(-counts, kind="stable") if self._stems[i])
        words = list(dict.fromkeys(word for word in common if word.isalpha()))
        return [*asked, self._question], words[:_MOST_COMPARED]

    def signals(
        self, words: Sequence[str] = (), cosines: Numbers | None = None
    ) -> dict[str, Numbers]:
        """Compute each signal for all units. With `cosines`, words near in meaning match too."""
        exact, rarity = self._by_words.matches, self._by_words.rarity
        subject_words = np.maximum(1, self._subject.total(self._is_content))
        telling = (exact * rarity[:, None] / rarity.max(initial=1e-9)).max(axis=0, initial=0)
        found = {
            "subject": self._subject.total(telling) / subject_words,
            "pairs": self._pairs(),
            "links": np.array([unit.links for unit in self.units]) ** 2,
            "table": np.array([(unit.lead or unit.text)[0] == "|" for unit in self.units], float),
            "length": np.log1p(self._lengths),
            "opening": self._opens_entry.astype(float),
            "page_rank": 1 / (self.pages + 1),
            "page_size": np.log(np.bincount(self.pages)[self.pages]),
        }
        if cosines is None:
            return found | self._relevance(self._by_words)
        columns = {word: column for column, word in enumerate(words)}
        spread = np.pad(cosines, ((0, 0), (0, 1)))[:, [columns.get(t, -1) for t in self._tokens]]
        near = exact.copy()
        rows = [row for row, token in enumerate(self._asked.values()) if token.isalpha()]
        alike = np.clip((spread[:-1] - _UNRELATED) / (_SAME - _UNRELATED), 0, _AT_BEST)
        near[rows] = np.maximum(exact[rows], alike)
        return found | self._relevance(self._locate(near)) | {"gist": self._gist(spread[-1])}

    def shared(self) -> Numbers:
        """Measure how much of the question each unit holds. Rare and absent words weigh most."""
        rarity = self._by_words.rarity
        return np.asarray(rarity @ self._by_words.held / (rarity.sum() or 1))

    def _match_words(self) -> Numbers:
        """Rate how well each of the question's tokens matches each of the pages', from 0 to 1."""
        matches = np.zeros((len(self._asked), len(self._stems)))
        rows: dict[str, list[tuple[int, str]]] = {}
        for row, asked in enumerate(self._asked):
            rows.setdefault(asked[:_BEGINNING], []).append((row, asked))
        for column, other in enumerate(self._stems):
            for row, asked in rows.get(other[:_BEGINNING], ()):
                alike = _LIKE_BEGINNING * (asked.isalpha() and other.isalpha())
                matches[row, column] = 1 if asked == other else alike
        return matches

    def _locate(self, matches: Numbers) -> _Located:
        fields = (self._body, self._subject, self._setting)
        body, subject, setting = (each.best(matches) for each in fields)
        counts = np.array([self._body.total(row) for row in matches]).reshape(body.shape)
        own = np.maximum(body, subject)
        return _Located(
            matches,
            held=np.maximum(own, setting),
            counts=counts + _IN_SUBJECT * subject + _IN_SETTING * setting,
            rarity=np.log((len(self.units) + 1) / (own.sum(axis=1) + 0.5)),
        )

    def _relevance(self, found: _Located) -> dict[str, Numbers]:
        damping = _K1 * (1 - _B + _B * self._lengths / (self._lengths.mean() or 1))
        held, rarity, present = found.held, found.rarity, found.matches.max(axis=1, initial=0)
        bm25 = rarity @ (found.counts / (found.counts + damping))
        bm25 /= bm25.max() or 1

        padded = np.pad(held, ((0, 0), (_REACH, _REACH)))
        around = held
        for shift in range(2 * _REACH + 1):
            shifted = padded[:, shift : shift + len(self.units)]
            around = np.maximum(around, shifted * _FADING ** abs(shift - _REACH))
        entries = np.maximum.reduceat(bm25, np.flatnonzero(self._opens_entry))
        return {
            "bm25": bm25,
            "coverage": present @ held / (present.sum() or 1),
            "around": (rarity * present) @ around / (rarity @ present or 1),
            "neighbour": np.maximum(np.r_[0, bm25[:-1]], np.r_[bm25[1:], 0]),
            "entry": entries[np.cumsum(self._opens_entry) - 1],
        }

    def _pairs(self) -> Numbers:
        """Measure the share of the question whose words follow each other in the unit too."""
        kept = self._is_content[self._body.tokens] > 0
        run, owners = self._body.tokens[kept], self._body.owners[kept]
        weights = self._by_words.rarity * self._by_words.matches.max(axis=1, initial=0)
        found = np.zeros(len(self.units))
        for row, (first, second) in enumerate(pairwise(self._by_words.matches)):
            holders = np.unique(owners[1:][first[run[:-1]] * second[run[1:]] > 0])
            found[holders] += weights[row : row + 2].mean()
        return found / (weights.sum() or 1)

    def _gist(self, cosines: Numbers) -> Numbers:
        """Measure how near the sum of a unit's words is to the question, in deviations."""
        numbers: dict[str, int] = {}
        kinds = np.array([numbers.setdefault(each, len(numbers)) for each in self._stems])
        counts = np.bincount(kinds[self._body.tokens], minlength=len(numbers))[kinds]
        weights = np.log1p(len(self.units) / (counts + 1)) * (cosines != 0)
        total, squares = (
            self._body.total(values) + _IN_SUBJECT**power * self._subject.total(values)
            for power, values in ((1, weights * cosines), (2, weights**2))
        )
        # One middling word is added to each, so that a unit of one word cannot lead.
        nearness = total / np.sqrt(squares + np.median(weights) ** 2 + 1)
        return np.asarray((nearness - nearness.mean()) / (nearness.std() or 1))


class _Joined:
    """One field of several pages: every token's number, and the unit that it is in."""

    def __init__(self, indexes: Sequence[PageIndex], fields: Sequence[Field]) -> None:
        firsts = np.cumsum([0, *(len(index.vocabulary) for index in indexes[:-1])])
        self.tokens = np.concatenate(
            [np.array(each.tokens, int) + first for each, first in zip(fields, firsts, strict=True)]
        )
        counts = np.concatenate([np.array(each.counts, int) for each in fields])
        self.owners = np.repeat(np.arange(len(counts)), counts)
        self._size = len(counts)

    def total(self, values: Numbers) -> Numbers:
        return np.bincount(self.owners, values[self.tokens], self._size).astype(float)

    def best(self, matches: Numbers) -> Numbers:
        """Find each unit's best match, for each row."""
        found = np.zeros((len(matches), self._size))
        for best, row in zip(found, matches, strict=True):
            hits = np.flatnonzero((row > 0)[self.tokens])
            np.maximum.at(best, self.owners[hits], row[self.tokens[hits]])
        return found


@cache
def fitted_weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(
        files(__package__).joinpath("weights.json").read_bytes()
    )
    return weights


def combine(signals: Mapping[str, Numbers], weights: Mapping[str, float]) -> Numbers:
    return np.asarray(sum(weights[name] * values for name, values in signals.items()))


class Candidates:
    """The units that may answer, best first by the first stage, and their reranker's scores.

    There are no duplicates. A candidate is known by its place in that order.
    """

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
        """Compute the second stage's signals. Scores are standardised, so any scale will do."""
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
        """Estimate each one's chance of answering. `trust` is 1 for the default reranker."""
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
    """Say whether two units say the same. Those that differ in a number or a name do not."""
    if len(its & others) < _SAME_WORDS * len(its | others):
        return False
    same_subject = [*map(words, unit.path[-1:])] == [*map(words, other.path[-1:])]
    if its == others:
        return same_subject or (page != other_page and len(its) >= _TELLING_WORDS)
    is_twin = "```" in unit.text and "```" in other.text
    return is_twin and same_subject and not any(map(str.isdigit, its ^ others))
