"""Relevance by shared words, with no model.

The store's index holds the output of `terms`. So its stop words and endings are here and not in a
language pack: they must not change with the plugins that are installed.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache

from local_websearch.api.text import fold, words

# BM25's customary values, which SQLite's FTS5 uses too.
_K1 = 1.2
_B = 0.75
_SHORTEST_STEM = 4  # Shorter stems make unrelated words equal.
_LONGEST_WORD = 40  # Anything longer is a hash or an identifier.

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
_POSSESSIVES = frozenset(("my", "our", "benim", "bizim"))

# Endings as they are once folded, outermost first. A word loses at most one from each group.
_TURKISH_ENDINGS = tuple(
    re.compile(f"(?:{group})$")
    for group in (
        "[dt][iu]r|y?[dt][iu]|ki",
        "n?[dt][ae]n?|n?[iu]n|yl[ae]|(?<=[aeiu])(?:s[iu]|y[aeiu])|(?<=[iu])n[aeiu]|[aeiu]",
        "s?[iu]|[iu]m[iu]z",
        "l[ae]r",
        "m[iu]s|m[ae]k|[iu]?yor|y?[ae]c[ae][gk]",
        "[aeiu]",
    )
)
# Turkish endings that the English stemmer would cut in half, and English words that look the same.
_LOOKS_TURKISH = re.compile(r"\w{4}(?:ler|[ei]ye|(?<![aiou])de|(?<=[fhkps])te)$")
_ENGLISH_AGENTS = ("assembler", "compiler", "controller", "installer", "profiler", "scheduler")
_NAME_WITH_SIGNS = re.compile(r"(?<![^\W_])([cf])(\+\+|#)(?![^\W\d])", re.IGNORECASE)


def terms(text: str) -> list[str]:
    """The folded and stemmed content words. One rule serves English and Turkish alike."""
    if "++" in text or "#" in text:
        text = _NAME_WITH_SIGNS.sub(lambda m: m[1] + ("sharp " if m[2] == "#" else "pp "), text)
    return [_stem(word) for word in words(text) if word not in _STOP_WORDS]


def is_stop_word(word: str) -> bool:
    """Whether a word is too common to search for."""
    return fold(word) in _STOP_WORDS


def is_possessive(word: str) -> bool:
    """Whether a word says that what follows is the asker's own."""
    return word.lower() in _POSSESSIVES


def bm25(query: str, texts: Sequence[str]) -> list[float]:
    """Score each text against the query, with the texts themselves as the corpus."""
    split = terms if terms(query) else words
    counts = [Counter(split(text)) for text in texts]
    lengths = [count.total() for count in counts]
    return score_counts(rarities(split(query), counts), counts, lengths)


def rarities(wanted: Sequence[str], counts: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Each term's inverse document frequency."""
    holders = {term: sum(term in count for count in counts) for term in wanted}
    return {term: math.log((len(counts) + 1) / (held + 0.5)) for term, held in holders.items()}


def score_counts(
    weights: Mapping[str, float], counts: Sequence[Mapping[str, float]], lengths: Sequence[int]
) -> list[float]:
    """BM25 for texts whose terms are counted already."""
    mean_length = sum(lengths) / max(1, len(lengths)) or 1
    scores = []
    for count, length in zip(counts, lengths, strict=True):
        damping = _K1 * (1 - _B + _B * length / mean_length)
        shares = (weights[t] * n / (n + damping) for t, n in count.items() if t in weights)
        scores.append((_K1 + 1) * math.fsum(shares))
    return scores


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    if not (word.isascii() and word.isalpha() and len(word) <= _LONGEST_WORD):
        return word
    stem = word.removesuffix("s")
    if stem.endswith(_ENGLISH_AGENTS) or not _LOOKS_TURKISH.search(stem):
        stem = _english()(word)
    for ending in _TURKISH_ENDINGS:
        if found := ending.search(stem, _SHORTEST_STEM):
            stem = stem[: found.start()]
    return stem


@cache
def _english() -> Callable[[str], str]:
    from py_rust_stemmers import SnowballStemmer

    stem: Callable[[str], str] = SnowballStemmer("english").stem_word
    return stem
