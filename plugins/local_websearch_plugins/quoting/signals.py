"""The cheap first stage: a score of signs that a unit answers, for all units at once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from local_websearch import fold, language_of
from local_websearch_plugins.quoting.index import Field, PageIndex, stem, tokens
from local_websearch_plugins.quoting.pieces import Unit
from local_websearch_plugins.quoting.question import (
    YEAR,
    displaced_names,
    is_comparison,
    language,
    proper_names,
    searched_words,
    wanted_value,
)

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
# What schema.org calls a page that is about one thing, which its title names.
_ONE_THING = re.compile("Product|Application|Game|Recipe|Event|Job|Business|Course|Book")
# A shorter unit is a caption or a byline, and no step into the text.
_PROSE = 100
# Paragraphs. An encyclopaedia's first is often a note on other meanings.
_OPENING = 3


@dataclass(frozen=True)
class _Located:
    """Where the question's tokens are. Each array has a row for each token."""

    matches: Numbers
    """How well it matches each token of the pages."""
    held: Numbers
    """Its best match in each unit."""
    counts: Numbers
    rarity: Numbers


@dataclass(frozen=True)
class Evidence:
    """How well the likeliest units match each word of the question, from 0 to 1."""

    words: list[str]
    """As the question spells them. A part of a word, such as `Size` of `poolSize`, is empty."""
    rarity: Numbers
    is_name: NDArray[np.bool]
    in_best: Numbers
    """In the likeliest unit, its headings or its page's title."""
    in_chosen: Numbers
    on_page: Numbers
    """Anywhere on the likeliest unit's page."""
    anywhere: Numbers
    in_title: Numbers
    """In the title of the likeliest unit's page."""
    title_fit: float
    """How many of the words that title has, against the page whose title has most."""
    in_other_title: NDArray[np.bool]
    """In the title of a page that fits the question at least as well as that one's."""
    is_displaced: NDArray[np.bool]
    """It is a name, and the likeliest unit has another in its place."""
    is_other_year: NDArray[np.bool]
    """It is a year that the units do not give, though they give another."""
    lacking_value: str
    """Such as "a price", if that is asked for and none of the units has one."""
    is_foreign: bool
    """The question is in another language than that unit, so its words say little."""


class Matches:
    """Where a question's tokens occur in some pages, whose units are numbered as one run."""

    def __init__(self, question: str, indexes: Sequence[PageIndex]) -> None:
        self.units = [unit for index in indexes for unit in index.units]
        self.pages = np.repeat(np.arange(len(indexes)), [len(index.units) for index in indexes])
        self.question, self._value = question, wanted_value(question)
        question = searched_words(question)
        self._indexes = indexes
        self._tokens = [token for index in indexes for token in index.vocabulary]
        self._stems = [each for index in indexes for each in index.stems]
        self._body = _Joined(indexes, [index.body for index in indexes])
        self._subject = _Joined(indexes, [index.subject for index in indexes])
        self._setting = _Joined(indexes, [index.setting for index in indexes])

        if (code := language_of(self.question)) not in (None, "en"):
            self._stems = [stem(token, code) for token in self._tokens]
        found = tokens(question)
        if not (asked := {stem(token, code): token for token in found if stem(token)}):
            asked, self._stems = {token: token for token in found}, self._tokens
        self._asked = dict(list(asked.items())[:_MOST_TOKENS])
        self._is_content = np.array([bool(each) for each in self._stems], float)
        self._lengths = self._body.total(self._is_content)
        self._by_words = self._locate(self._match_words())
        self._spelling = {fold(word): word for word in re.findall(r"\w+", question)}
        names = proper_names(question)
        self._is_name = np.array([token in names for token in self._asked.values()], bool)
        value = self._value
        self.has_value = np.array(
            [bool(value and value.given.search(u.text)) for u in self.units], float
        )
        self.is_table = np.array([(u.lead or u.text)[0] == "|" for u in self.units], float)
        self._is_prose = np.array([_is_prose(unit) for unit in self.units])
        self._on_pages = np.zeros((len(self._asked), len(indexes)))
        self._in_titles = np.zeros_like(self._on_pages)
        for page, index in enumerate(indexes):
            title = {stem(token, code) for token in tokens(index.document.title)}
            self._in_titles[:, page] = [each in title for each in self._asked]
            held = self._by_words.held[:, self.pages == page]
            self._on_pages[:, page] = held.max(axis=1, initial=0)
        changes = [a.path != b.path for a, b in pairwise(self.units)]
        self._opens_entry = np.array([True, *changes]) | np.diff(self.pages, prepend=-1).astype(
            bool
        )

    def to_compare(self) -> tuple[list[str], list[str]]:
        """List what the embedder compares: the question's words and itself; the pages' words."""
        asked = [self._spelling.get(t, t).lower() for t in self._asked.values() if t.isalpha()]
        counts = np.bincount(self._body.tokens, minlength=len(self._tokens)) * self._is_content
        common = (self._tokens[i] for i in np.argsort(-counts, kind="stable") if self._stems[i])
        words = list(dict.fromkeys(word for word in common if word.isalpha()))
        return [*asked, self.question], words[:_MOST_COMPARED]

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
            "table": self.is_table,
            "label": self.labelled,
            "length": np.log1p(self._lengths),
            "opening": self._opens_entry.astype(float),
            "left_out": np.array([unit.left_out for unit in self.units], float),
            "depth": np.log1p(self._prose_before()),
            "value": self.has_value,
            "page_rank": 1 / (self.pages + 1),
            "page_size": np.log(np.bincount(self.pages)[self.pages]),
            **{name: values[self.pages] for name, values in self._subjects().items()},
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

    def openings(self) -> list[int]:
        """List the first paragraphs of the page whose title fits best, which give the main facts.

        They name the subject in full and little else, so words alone seldom bring them up.
        """
        fit = self._in_titles.sum(axis=0)
        on_page = np.flatnonzero((self.pages == fit.argmax()) & self._is_prose & (fit.max() > 0))
        return list(map(int, on_page[:_OPENING]))

    @cached_property
    def other_subjects(self) -> NDArray[np.bool]:
        """Mark the pages that never mention a name from the question which titles another page.

        That holds only if some page in the question's language has all such names, and the question
        compares nothing.
        """
        is_word = np.array([not token.isdigit() for token in self._asked.values()], bool)
        is_subject = self._is_name & is_word & self._in_titles.any(axis=1)
        lacks = (self._on_pages[is_subject] == 0).any(axis=0)
        on_subject = np.flatnonzero(self._is_prose & ~lacks[self.pages])[:_OPENING]
        sample = " ".join(self.units[each].text for each in on_subject)
        is_alike = not lacks.all() and language(sample) == language(self.question)
        return np.asarray(lacks & (is_alike and not is_comparison(self.question)))

    def evidence(self, chosen: list[int]) -> Evidence:
        """Gather what the words say of some units, best first, as an answer."""
        page, words = self.pages[chosen[0]], self._by_words
        sample = " ".join(self.units[each].text for each in chosen if self.pages[each] == page)
        spelt = [self._spelling.get(token, "") for token in self._asked.values()]
        # A page that gives a weight has no need of the word "heavier".
        value, has_value = self._value, self.has_value[chosen].any()
        asked_by = value.asked_by if value and has_value else ()
        is_met = np.array([token in asked_by for token in self._asked.values()], bool)
        in_chosen = np.maximum(words.held[:, chosen].max(axis=1), is_met)
        fit = self._in_titles.sum(axis=0)
        best, title = self.units[chosen[0]], self._indexes[page].document.title
        displaced = displaced_names(self.question, "\n".join((*best.path[-1:], best.text)), title)
        is_year = np.array([bool(YEAR.fullmatch(word)) for word in spelt], bool)
        return Evidence(
            words=spelt,
            rarity=words.rarity,
            is_name=self._is_name,
            in_best=words.held[:, chosen[0]],
            in_chosen=in_chosen,
            on_page=np.maximum(self._on_pages[:, page], is_met),
            anywhere=np.maximum(self._on_pages.max(axis=1), is_met),
            in_title=self._in_titles[:, page],
            title_fit=float(fit[page] / (fit.max() or 1)),
            in_other_title=np.asarray(self._in_titles[:, fit >= fit[page]].any(axis=1)),
            is_displaced=np.array([token in displaced for token in self._asked.values()], bool),
            is_other_year=is_year & (in_chosen < 1) & bool(YEAR.search(sample)),
            lacking_value=value.kind if value and not has_value else "",
            is_foreign=language(self.question) != language(sample),
        )

    def _subjects(self) -> dict[str, Numbers]:
        """Rate each page by whether it is about what the question is about.

        That is a proper name, or a word of some page's title. Pages are compared with each other,
        since a question may name several things, or one that no page has.
        """
        is_subject = self._is_name | self._in_titles.any(axis=1)
        lacking = is_subject @ (self._on_pages < 1).astype(float)
        title = self._in_titles.sum(axis=0)
        title /= title.max() or 1
        types = (index.document.metadata.get("type", "") for index in self._indexes)
        is_one_thing = np.array([bool(_ONE_THING.search(each)) for each in types])
        return {
            "title": title,
            "lacks_subject": np.minimum(lacking - lacking.min(), 2),
            "other_thing": is_one_thing * (title < 1).astype(float),
        }

    @cached_property
    def labelled(self) -> Numbers:
        """Measure how much of the question a row's label is, if it has no other word.

        A row says little besides, so "total assets" would otherwise lose to any prose about them.
        """
        rarity = dict(zip(self._asked, self._by_words.rarity, strict=True))
        asked, found, first = frozenset(rarity), np.zeros(len(self.units)), 0
        for index in self._indexes:
            for label in filter(asked.issuperset, index.by_label):
                units = first + np.array(index.by_label[label])
                found[units] = np.maximum(found[units], sum(map(rarity.__getitem__, label)))
            first += len(index.units)
        return np.asarray(found / (found.max() or 1))

    def _prose_before(self) -> Numbers:
        """Count the paragraphs before each unit on its page. The first ones give the main facts."""
        before = np.cumsum(self._is_prose) - self._is_prose
        return np.asarray(before - before[np.searchsorted(self.pages, self.pages)], float)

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
            "detail": self._detail(found),
            "coverage": present @ held / (present.sum() or 1),
            "around": (rarity * present) @ around / (rarity @ present or 1),
            "neighbour": np.maximum(np.r_[0, bm25[:-1]], np.r_[bm25[1:], 0]),
            "entry": entries[np.cumsum(self._opens_entry) - 1],
        }

    def _detail(self, found: _Located) -> Numbers:
        """Measure how much each unit holds of what the question asks beyond its page's title."""
        present = found.rarity * found.matches.max(axis=1, initial=0)
        weights = (present[:, None] * (1 - self._in_titles))[:, self.pages]
        return np.asarray(
            (weights * found.held).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
        )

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


def _is_prose(unit: Unit) -> bool:
    return unit.kind == "text" and len(unit.text) > _PROSE and not unit.left_out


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
