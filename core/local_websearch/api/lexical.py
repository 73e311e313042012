"""Relevance by shared words, with no model.

A text is indexed under each word's English stem, whatever its language. Looser terms are added,
which count for less: the stems of the text's own language, the parts of an identifier, and single
Chinese characters. A query is too short to show its language, so each of its words is looked up
under every language's stem. Those are kept apart by a prefix, so no English text is ever found by
another language's endings.

The store's index holds the output of `index_terms`: a change to that needs a migration.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from local_websearch.api.stemming import (
    ENGLISH,
    LATIN_LANGUAGES,
    language_of,
    language_of_script,
    stem,
)
from local_websearch.api.text import fold, lazy_pattern, words

# BM25's customary values, which SQLite's FTS5 uses too.
K1, B = 1.2, 0.75
LOOSE_WEIGHT = 0.5
"""What a loose term counts for, so that the word as it was typed comes first."""
MARK = "·"
"""It is in each term that is not simply a word. FTS5 takes all that is not ASCII for a letter."""
UNMARKED_LANGUAGE = "tr"
"""For a text that shows no language. Turkish has few function words, so its notes often do not."""

_ENGLISH_STOP_WORDS = """
    a an and are as at be been by can could did do does for from had has have how i in into is it
    its me my of on or s should that the their there these they this those to was were what when
    where which who whom why will with would you your
"""
# The short ones are endings that an apostrophe sets apart from a name.
_TURKISH_STOP_WORDS = """
    bir bu da dan de hangi hangisi hangisidir icin ile kac kimdir mi midir mu nasil ne neden nedir
    neler nelerdir nerede neresi nin nun olan olarak ve veya ya ye yi
"""
_STOP_WORDS = frozenset((_ENGLISH_STOP_WORDS + _TURKISH_STOP_WORDS).split())

_NAME_WITH_SIGNS = lazy_pattern(r"(?<![^\W_])([cf])(\+\+|#)(?![^\W\d])", re.IGNORECASE)
# `g++`, `.env`, `--force`, `$PATH`, `@property`, `#include`.
_SIGNED = lazy_pattern(
    r"(?<![^\s`'\"(\[])(?:([.$@#]|--)([a-z][a-z\d]*+)|([a-z][a-z\d]*+)(\+\+))", re.IGNORECASE
)
_SIGN_NAMES = {".": "dot", "$": "dollar", "@": "at", "#": "hash", "--": "dashes", "++": "pluses"}
_JOINT = r"(?:::|[._/:\u2010-]|__)"
# Words joined by punctuation, or one with a capital inside.
_COMPOUND = lazy_pattern(rf"(?<![^\W_])(?:[^\W_]++(?:{_JOINT}[^\W_]++)++|[^\W_]+?[A-Z][^\W_]*+)")
_EAST_ASIAN = lazy_pattern("[\u2e80-\U0010ffff]+")
_WRAPPED = lazy_pattern(r"-\r?\n[ \t]*+(?=\w)")
_PART_BREAK = lazy_pattern(r"[\W_]+")
_HUMP = lazy_pattern(r"(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_VERSION = lazy_pattern(r"^v(\d+)$")
_LONGEST_COMPOUND = 100  # Anything longer is encoded data.
_HAN = lazy_pattern("[\u3400-\u9fff\U00020000-\U0002ffff]")
_SYLLABLE = lazy_pattern("[\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff]")


@dataclass(frozen=True)
class QueryWord:
    """One word of a query, with the terms under which a text may have it."""

    term: str
    loose: tuple[str, ...] = ()
    optional: bool = False
    """It only adds weight: a text without it can still have all that was asked for."""


def terms(text: str, language: str | None = None) -> list[str]:
    """One folded stem for each content word, to compare texts of one language.

    Words in Latin letters are stemmed as English unless `language` names another.
    """
    return [
        stem(word, language_of_script(word) or language or ENGLISH) for word in _content_words(text)
    ]


def index_terms(text: str, language: str | None) -> list[str]:
    """All the terms under which a text is found. `language` is what `language_of` made of it."""
    language = language or UNMARKED_LANGUAGE
    found = [term for word in _content_words(text) for term in _word_terms(word, language)]
    # Most of a text is plain words, which need no closer look.
    odd = " ".join(
        word for word in _WRAPPED.sub("-", text).split() if not (word.isalpha() and word.islower())
    )
    for compound in _compounds(odd):
        found += _compound_terms(compound)
    found += _signed_names(odd)
    if not text.isascii():
        found += (MARK + each for each in _SYLLABLE.findall(fold(text)))
    return found


def count_words(found: Iterable[str]) -> int:
    """How many words gave these `index_terms`."""
    return sum(MARK not in term for term in found)


@lru_cache(maxsize=16)
def query_words(query: str, languages: tuple[str, ...] = LATIN_LANGUAGES) -> tuple[QueryWord, ...]:
    """What to look for among `index_terms`, in texts of these languages."""
    foreign = [each for each in languages if each != ENGLISH]
    wanted = []
    for word in _content_words(query):
        own = language_of_script(word)
        stems = (f"{each}{MARK}{stem(word, each)}" for each in ([own] if own else foreign))
        term = stem(word, ENGLISH)
        wanted.append(QueryWord(term, (MARK + term, *stems, *_VERSION.findall(word))))
    for compound in _compounds(query):
        for pair in _pairs(compound):
            is_number = MARK in pair
            wanted.append(QueryWord(pair, () if is_number else (MARK + pair,), not is_number))
    wanted += (QueryWord(name, optional=True) for name in _signed_names(query))
    # A word of one character, within a sentence, is in none of the pairs that a text gives.
    if not query.isascii():
        wanted += (QueryWord(each, (MARK + each,), True) for each in _HAN.findall(fold(query)))
    unique: dict[str, QueryWord] = {}
    for each in wanted:
        unique.setdefault(each.term, each)
    return tuple(unique.values())


def coverage(query: str, text: str) -> float:
    """The share of the query's words that the text has, in any form."""
    present = set(index_terms(text, language_of(text)))
    wanted = _required_terms(query)
    return sum(not present.isdisjoint(each) for each in wanted) / max(1, len(wanted))


@lru_cache(maxsize=16)
def _required_terms(query: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset((w.term, *w.loose)) for w in query_words(query) if not w.optional)


def is_stop_word(word: str) -> bool:
    """Whether a word is too common to search for."""
    return fold(word) in _STOP_WORDS


def bm25(query: str, texts: Sequence[str]) -> list[float]:
    """Score each text against the query, with the texts themselves as the corpus."""
    if wanted := query_words(query):
        usual = language_of(" ".join(text[:200] for text in texts[:10]))
        split = [index_terms(text, language_of(text) or usual) for text in texts]
    else:  # It has only stop words.
        wanted = tuple(map(QueryWord, dict.fromkeys(words(query))))
        split = list(map(words, texts))
    counts, lengths = list(map(Counter, split)), list(map(count_words, split))
    mean_length = sum(lengths) / max(1, len(lengths)) or 1
    scores = [0.0] * len(texts)
    for word in wanted:
        held = {
            place: count.get(word.term, 0) + LOOSE_WEIGHT * sum(map(count.__getitem__, word.loose))
            for place, count in enumerate(counts)
            if word.term in count or not count.keys().isdisjoint(word.loose)
        }
        rarity = math.log((len(texts) + 1) / (len(held) + 0.5))
        for place, times in held.items():
            damping = K1 * (1 - B + B * lengths[place] / mean_length)
            scores[place] += rarity * (K1 + 1) * times / (times + damping)
    return scores


def _content_words(text: str) -> list[str]:
    if "++" in text or "#" in text:
        text = _NAME_WITH_SIGNS.sub(lambda m: m[1] + ("sharp " if m[2] == "#" else "pp "), text)
    return [word for word in words(text) if word not in _STOP_WORDS]


@lru_cache(maxsize=1 << 16)
def _word_terms(word: str, language: str) -> tuple[str, ...]:
    own = language_of_script(word) or (language if word.isascii() and word.isalpha() else ENGLISH)
    loose = _VERSION.findall(word) if own == ENGLISH else [stem(word, own)]
    prefix = MARK if own == ENGLISH else own + MARK
    return stem(word, ENGLISH), *(prefix + each for each in loose)


def _compounds(text: str) -> list[str]:
    """Find the words that have parts. Chinese or Japanese around a name is no part of it."""
    return _COMPOUND.findall(text if text.isascii() else _EAST_ASIAN.sub(" ", text))


@lru_cache(maxsize=1 << 14)
def _compound_terms(compound: str) -> tuple[str, ...]:
    """`renewPermit` is also found by `renew` and `permit`, and `e-mail` by `email`."""
    if len(compound) > _LONGEST_COMPOUND:
        return ()
    humped = [parts for each in _PART_BREAK.split(compound) if len(parts := _HUMP.split(each)) > 1]
    inner = [stem(word, ENGLISH) for parts in humped for word in _content_words(" ".join(parts))]
    return tuple(each if MARK in each else MARK + each for each in (*inner, *_pairs(compound)))


def _pairs(compound: str) -> Iterator[str]:
    """A term for each two neighbouring parts, which tells `4.10` from a 4 and a 10."""
    if len(compound) > _LONGEST_COMPOUND:
        return
    for first, second in pairwise(words(_HUMP.sub(" ", compound))):
        if first[-1].isdigit() and second[0].isdigit():
            yield f"{first.removeprefix('v')}{MARK}{second}"
        else:
            yield stem(first + second, ENGLISH)


def _signed_names(text: str) -> list[str]:
    return [
        f"{_SIGN_NAMES[before or after]}{MARK}{(name or other).lower()}"
        for before, name, other, after in _SIGNED.findall(text)
    ]
