"""Tells when an engine has answered some other question.

To a client that it distrusts, an engine may send well-formed results about the query's first word
alone, or about nothing in it. No single result gives that away, so the list is judged as a whole,
by how much of the rest of the query its best results hold. No language needs a list of its common
words: those are short everywhere, and a short word counts for little unless it stands beside its
neighbour in the query. `python -m evals.decoys` measures the thresholds.
"""

import asyncio
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import pairwise
from statistics import fmean
from urllib.parse import unquote

from local_websearch.api.errors import WebSearchError
from local_websearch.api.plugins import Reranker
from local_websearch.api.search import SearchResult
from local_websearch.api.text import words
from local_websearch.supervision import Chain

_FEWEST_RESULTS = 3  # A decoy list is a full page; a short one is a narrow query's.
_JUDGED_CHARACTERS = 200  # Engines ignore the end of a pasted paragraph.
_JUDGED_RESULTS = 10  # A page of results, which bounds the reranker's work.
_RERANKER_SECONDS = 1.5  # Enough for a loaded model. One that is loading is not waited for.
_BEST_SHARE = 0.3  # Half or more of real results mention the later words; of decoys, a fifth.
# The support of saved real pages begins near 0.5, and most decoys have under 0.15. Words alone
# draw the line between the two. The reranker decides all but the plainly real.
_NEXT_TO_NONE, _LEAST_SUPPORT, _PLAINLY_REAL = 0.1, 0.3, 0.45
_STEM = 5  # Shorter words are often common ones. Words that begin alike for this long count as one.
_HEAVIEST_WORD = 7  # So that one long word does not outweigh the rest of the query.

_OPERATOR = re.compile(
    r"(?<!\S)(?:-?(?:site|filetype|ext|lang|language|loc|location|before|after):\S+"
    r'|-"[^"]*"|-\w\S*|(?:intitle|inurl|inbody|intext):|(?:OR|AND|NOT)(?!\S))'
)
# Text without spaces comes as pairs of characters. In Thai, Lao, Myanmar and Khmer a pair is two
# letters, which any text has. In Han, katakana and Hangul it is about a word. Hiragana is grammar.
_LETTER_PAIR = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_WORD_PAIR = re.compile("[\u30a0-\u30ff\u3400-\u9fff\uac00-\ud7af]{2}")


async def is_decoy(query: str, results: Sequence[SearchResult], rerankers: Chain[Reranker]) -> bool:
    """Say whether the results, taken together, ignore all of the query but its beginning."""
    query, results = _OPERATOR.sub(" ", query)[:_JUDGED_CHARACTERS], results[:_JUDGED_RESULTS]
    found = support(query, results)
    if found >= _PLAINLY_REAL:
        return False
    answers = await _count_answers(query, results, rerankers)
    if answers is None:
        return found < _LEAST_SUPPORT
    return answers < (_best_count(results) if found < _NEXT_TO_NONE else 1)


def support(query: str, results: Sequence[SearchResult]) -> float:
    """Rate, from 0 to 1, how much of the query after its first word the best results hold."""
    asked, later = words(query), _later_terms(query)
    if not later or len(results) < _FEWEST_RESULTS:
        return 1.0
    texts = [_words_of(result) for result in results]
    vocabulary = {word for text in texts for word in text}
    forms = {term: _forms(term, vocabulary) for term in asked}
    if len(later) == 1 and all(forms.values()):
        return 1.0  # A good list can pass over one word ("python tutorial"), though not wholly.
    weights = {term: _weight(term) for term in later}
    shares = [
        fmean([credit[term] for term in later], weights.values())
        for credit in (_credit(asked, forms, text) for text in texts)
    ]
    best = sorted(shares, reverse=True)[: _best_count(results)]
    # One or two good results do not make up for a list that is otherwise about nothing asked.
    return fmean(best) if best[-1] else 0.0


async def _count_answers(
    query: str, results: Sequence[SearchResult], rerankers: Chain[Reranker]
) -> int | None:
    """Count the results that a loaded reranker takes for answers. None if none can tell."""
    texts = [f"{result.title}. {result.snippet}" for result in results]
    for reranker in rerankers:
        if (threshold := reranker.answers_above) is not None:
            with suppress(WebSearchError, TimeoutError):
                async with asyncio.timeout(_RERANKER_SECONDS):
                    with rerankers.watch(reranker):
                        scores = await reranker.score(query, texts)
                        return sum(score >= threshold for score in scores)
    return None


def _best_count(results: Sequence[SearchResult]) -> int:
    return max(1, round(_BEST_SHARE * len(results)))


def _later_terms(query: str) -> list[str]:
    first, *rest = [found for token in query.split() if (found := words(token))] or [[]]
    if not rest:
        # Without spaces the first word's end is unknown. It is seldom past the fourth character.
        return list(dict.fromkeys(first[min(3, max(1, len(first) // 2)) :]))
    later = dict.fromkeys(word for token in rest for word in token if word not in first)
    return [word for word in later if len(word) > 1 or not word.isascii()]


def _weight(term: str) -> int:
    return _STEM if _WORD_PAIR.fullmatch(term) else min(max(1, len(term) - 1), _HEAVIEST_WORD)


def _credit(asked: list[str], forms: dict[str, set[str]], text: list[str]) -> dict[str, float]:
    """Rate, from 0 to 1, how surely one result has each word of the query."""
    present, neighbours = set(text), set(pairwise(text))
    has = {term: not forms[term].isdisjoint(present) for term in asked}
    credit = {term: has[term] * _credit_alone(term) for term in asked}
    for pair in pairwise(asked):
        if any((left, right) in neighbours for left in forms[pair[0]] for right in forms[pair[1]]):
            credit |= dict.fromkeys(pair, 1.0)
        elif _overlap(*pair) and any(has[term] for term in pair):
            # Overlapping pairs share a character, and every other one straddles two words.
            credit |= {term: max(credit[term], 0.5) for term in pair}
    return credit


def _overlap(left: str, right: str) -> bool:
    return bool(_WORD_PAIR.fullmatch(left) and _WORD_PAIR.fullmatch(right)) and left[1] == right[0]


def _credit_alone(term: str) -> float:
    if _LETTER_PAIR.match(term):
        return 0.0
    return 1.0 if len(term) >= _STEM or _WORD_PAIR.fullmatch(term) else 0.5


def _words_of(result: SearchResult) -> list[str]:
    address = unquote(result.url).partition("//")[2]
    return words(f"{result.title} {result.snippet} {address}")


def _forms(term: str, vocabulary: Iterable[str]) -> set[str]:
    """Find the results' words that stand for a term, or for what the engine corrected it to."""
    forms = {word for word in vocabulary if _same(term, word)}
    if forms or len(term) < _STEM:
        return forms
    return set(get_close_matches(term, vocabulary, n=1, cutoff=0.8))  # One slip in five letters.


def _same(term: str, word: str) -> bool:
    if len(term) == 1 and not term.isascii():  # A whole word in a script whose text comes as pairs.
        return len(word) <= 2 and term in word
    if len(term) >= _STEM:
        # Within a word too: compounds, and names run together in an address.
        stem = term[: max(_STEM, round(0.6 * len(term)))]
        is_root = len(word) >= min(_STEM, len(term) - 1) and term.startswith(word)
        return is_root or term in word or word.startswith(stem)
    return word == term or (len(term) == _STEM - 1 and word.startswith(term))
