"""The cheap first stage of choosing passages: every section, scored by the words it shares."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, zip_longest

from local_websearch.api.documents import Document
from local_websearch.api.lexical import rarities, score_counts, terms
from local_websearch.api.text import words
from local_websearch.config.limits import QUOTATION_CHARACTERS
from local_websearch.rank.sections import Section, iter_sections
from local_websearch.rank.structure import plain

_ALWAYS_READ = 200
_HEADING_COUNT = 2.0
_PARENT_COUNT = 0.3
_TITLE_COUNT = 0.1
_PREFIX_LENGTH = 5
_PREFIX_WEIGHT = 0.5
_PAIR_WEIGHT = 0.25
_LINK_LIST_PENALTY = 0.8
_MOST_WORDS = 0.6
_ENOUGH_WORDS = 0.2
_NEAR_THE_BEST = 0.3
_SAME_WORDS = 0.8

_CAMEL_CASE = re.compile(r"\b[A-Za-z][a-z]*+[A-Z]\w*")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LINK_TEXT = re.compile(r"\[([^\[\]]*+)\]\(")


@dataclass(frozen=True, slots=True)
class Candidate:
    page: int
    section: Section
    text: str
    """As a model should read it: under its heading, and without link targets."""
    score: float
    """From 0 to 1, the best candidate's."""
    coverage: float
    """The share of the query's terms that it holds, with rare ones counting for more."""
    links: float
    """The share of its text that is links: a table of contents names all and says nothing."""

    @property
    def has_most_words(self) -> bool:
        return self.coverage >= _MOST_WORDS and self.score >= _NEAR_THE_BEST

    def repeats(self, other: "Candidate") -> bool:
        """Manuals often give one example twice, in two dialects."""
        if not (self.is_code and other.is_code and self.section.heading == other.section.heading):
            return False
        mine, theirs = set(words(self.text)), set(words(other.text))
        return len(mine & theirs) >= _SAME_WORDS * len(mine | theirs)

    @property
    def is_code(self) -> bool:
        return "```" in self.text


@dataclass(frozen=True)
class Candidates:
    ranked: list[Candidate]
    """Best first. Those that share no word follow, from the top of each page down."""
    known: float
    """The share of the query's terms that occur anywhere: low when the languages differ."""
    complete: bool

    def shares_words(self, candidate: Candidate) -> bool:
        """Enough to seem an answer. Words that no page has at all count against it twice."""
        shared = candidate.coverage * self.known
        return shared >= _ENOUGH_WORDS and candidate.score >= _NEAR_THE_BEST


def find_candidates(query: str, pages: Sequence[Document], deadline: float) -> Candidates:
    """Reads the pages side by side, so that a deadline cuts off only the ends of the longest."""
    matcher = _Matcher(query)
    found: list[tuple[int, Section, str, float]] = []
    counts: list[dict[str, float]] = []
    lengths: list[int] = []
    seen: set[str] = set()
    complete = True
    for number, (page, section) in enumerate(_side_by_side(pages)):
        if number > _ALWAYS_READ and time.monotonic() > deadline:
            complete = False
            break
        markdown = pages[page].content[section.start : section.end]
        body = plain(markdown)
        subject = section.term or section.heading
        text = body if body.startswith(subject) else f"{subject}\n{body}"
        if text in seen:
            continue
        seen.add(text)
        count, length = matcher.count(body, section, pages[page].title)
        linked = sum(len(label) + 4 for label in _LINK_TEXT.findall(markdown))
        found.append((page, section, text, min(1.0, linked / max(1, len(body)))))
        counts.append(count)
        lengths.append(length)

    weights = matcher.weights(counts)
    scores = [
        score * (1 - _LINK_LIST_PENALTY * links**2)
        for score, (*_, links) in zip(score_counts(weights, counts, lengths), found, strict=True)
    ]
    best = max(scores, default=0) or 1
    ranked = [
        Candidate(page, section, text, score / best, matcher.coverage(count, weights), links)
        for (page, section, text, links), score, count in zip(found, scores, counts, strict=True)
    ]
    ranked.sort(key=lambda candidate: -candidate.score)
    anywhere = {term for count in counts for term in count}
    known = sum(_beginning(term) in anywhere for term in matcher.terms) / max(1, len(matcher.terms))
    return Candidates(ranked, known, complete)


def _side_by_side(pages: Sequence[Document]) -> Iterator[tuple[int, Section]]:
    for row in zip_longest(*(iter_sections(page, size=QUOTATION_CHARACTERS) for page in pages)):
        yield from ((page, section) for page, section in enumerate(row) if section)


class _Matcher:
    """Counts a query's features in texts: its terms, their beginnings, and neighbouring pairs.

    Beginnings stand in for the stemmers of other languages, and pairs find `buf.fill` as a name.
    """

    def __init__(self, query: str) -> None:
        self._split: Callable[[str], list[str]] = terms if terms(query) else words
        self.terms = list(dict.fromkeys(self._split(query)))
        self._beginnings = {term[:_PREFIX_LENGTH] for term in self.terms + self._parts(query)}
        self._wanted = frozenset(self._features(query)[0])
        self._count_title = cache(lambda title: self._count(title)[0])

    def count(self, body: str, section: Section, title: str) -> tuple[dict[str, float], int]:
        count, length = self._count(body)
        for text, worth in (
            (section.term or section.heading, _HEADING_COUNT),
            (section.heading if section.term else section.parent, _PARENT_COUNT),
            (title, _TITLE_COUNT),
        ):
            for feature in self._count_title(text):
                count[feature] = count.get(feature, 0) + worth
        return count, length

    def weights(self, counts: Sequence[dict[str, float]]) -> dict[str, float]:
        kinds = {"*": _PREFIX_WEIGHT, "+": _PAIR_WEIGHT}
        rarity = rarities(sorted(self._wanted), counts)
        return {feature: kinds.get(feature[0], 1) * rarity[feature] for feature in rarity}

    def coverage(self, count: dict[str, float], weights: dict[str, float]) -> float:
        if not count:
            return 0
        held = (term for term in self.terms if _beginning(term) in count)
        return sum(weights[term] for term in held) / sum(weights[term] for term in self.terms)

    def _count(self, text: str) -> tuple[dict[str, float], int]:
        features, length = self._features(text)
        return dict(Counter(filter(self._wanted.__contains__, features))), length

    def _features(self, text: str) -> tuple[list[str], int]:
        """Only those that could match the query are spelt out. Also the length in terms."""
        found = self._split(text)
        near = [
            term for term in found + self._parts(text) if term[:_PREFIX_LENGTH] in self._beginnings
        ]
        exact = set(near)
        pairs = [f"+{a} {b}" for a, b in pairwise(found) if a in exact and b in exact]
        return [*filter(exact.__contains__, found), *map(_beginning, near), *pairs], len(found)

    def _parts(self, text: str) -> list[str]:
        """`poolSize` also answers to `pool` and `size`."""
        names = " ".join(_CAMEL_CASE.findall(text))
        return self._split(_CAMEL_HUMP.sub(" ", names)) if names else []


def _beginning(term: str) -> str:
    return f"*{term[:_PREFIX_LENGTH]}"
