"""Tells when an engine has answered some other question.

To a client that it distrusts, an engine may send well-formed results about the query's first word
alone, or about nothing in it. No single result gives that away, so the list is judged as a whole.
"""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from urllib.parse import unquote

from local_websearch.api.search import SearchResult
from local_websearch.api.text import words

_FEWEST_RESULTS = 3
_JUDGED_CHARACTERS = 200
_LEAST_SHARE = 0.3
"""Of real results, half or more mention a later term of the query; of decoys, a fifth or fewer."""
_LEAST_COVERAGE = 0.4
"""Between them, real results have nearly all of the query's words."""
_STEM = 5
"""Words that begin alike for at least this long count as one, whatever their endings."""

_OPERATOR = re.compile(
    r"(?<!\S)(?:-?(?:site|filetype|ext|lang|language|loc|location|before|after):\S+"
    r'|-"[^"]*"|-\w\S*|(?:intitle|inurl|inbody|intext):|(?:OR|AND|NOT)(?!\S))'
)
_UNSPACED_ALPHABET = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_FILLERS = """
    a about an and are as at be best by can did do does for from how i in is it me my not of on or
    that the this to vs was what when where which who why with you your
    bir bu da de en icin ile mi mu nasil ne nedir ve
    das der die ein eine fur im ist mit und von wie zu
    comment con del des du el et la las le les los para por pour que un una une
"""
_FILLER_WORDS = frozenset(_FILLERS.split())


def is_decoy(query: str, results: Sequence[SearchResult]) -> bool:
    """Whether the results, taken together, ignore all of the query but its beginning."""
    query = _OPERATOR.sub(" ", query)[:_JUDGED_CHARACTERS]
    later = _later_terms(query)
    if not later or len(results) < _FEWEST_RESULTS:
        return False
    texts = [_words_of(result) for result in results]
    counts = [sum(_has(text, term) for term in later) for text in texts]
    whole = set().union(*texts)
    asked = {word for word in words(query) if len(word) > 2 and _is_telling(word)}
    if len(later) == 1:
        # A good list can pass over one word ("python tutorial"), but hardly in every result.
        if sum(counts) >= _LEAST_SHARE * len(results):
            return False
        return not all(_has(whole, term) or _is_corrected(whole, term) for term in {*asked, *later})
    # One common word, such as a year, can be in every result of an unrelated list.
    if sum(_has(whole, term) for term in asked) < _LEAST_COVERAGE * len(asked):
        return True
    needed = _beyond_chance(later)
    return sum(count >= needed for count in counts) < _LEAST_SHARE * len(results)


def _later_terms(query: str) -> list[str]:
    """The telling terms after the first word."""
    first, *rest = [found for token in query.split() if (found := words(token))] or [[]]
    if not rest:
        # Without spaces the first word's end is unknown. It is seldom past the fourth character.
        return list(dict.fromkeys(filter(_is_telling, first[min(3, max(1, len(first) // 2)) :])))
    terms = dict.fromkeys(word for token in rest for word in token)
    return [term for term in terms if term not in first and _is_telling(term)]


def _beyond_chance(terms: list[str]) -> int:
    """How many of the terms a result must have. Any text has one or two of many."""
    letter_pairs = sum(bool(_UNSPACED_ALPHABET.match(term)) for term in terms)
    return max(1 if len(terms) < 8 else 2, letter_pairs // 2)


def _is_telling(word: str) -> bool:
    return word not in _FILLER_WORDS and (len(word) > 1 or not word.isascii())


def _words_of(result: SearchResult) -> set[str]:
    address = unquote(result.url).partition("//")[2]
    return set(words(f"{result.title} {result.snippet} {address}"))


def _has(text: set[str], term: str) -> bool:
    return term in text or any(_same(term, word) for word in text)


def _is_corrected(text: set[str], term: str) -> bool:
    return bool(get_close_matches(term, text, n=1, cutoff=0.8))


def _same(term: str, word: str) -> bool:
    if len(term) == 1:  # A whole word in a script whose text comes as pairs.
        return len(word) <= 2 and term in word
    if len(term) >= _STEM:
        # Within a word too: compounds, and names run together in an address.
        stem = term[: max(_STEM, round(0.6 * len(term)))]
        is_root = len(word) >= min(_STEM, len(term) - 1) and term.startswith(word)
        return is_root or term in word or word.startswith(stem)
    return word == term or (len(term) == _STEM - 1 and word.startswith(term))
