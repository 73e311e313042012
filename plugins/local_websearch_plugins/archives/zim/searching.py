"""Puts a question to a ZIM file, whose index finds only the pages that have every word.

The rarest words are asked together, in pairs and alone, and the best pages are then read.
"""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from libzim.reader import Archive
from libzim.search import Query, Searcher
from libzim.suggestion import SuggestionSearcher

from local_websearch import ArchiveFile, LimitError, SearchResult, UnreadableError, is_stop_word
from local_websearch_plugins.archives.zim.passages import best_passage
from local_websearch_plugins.archives.zim.reading import opened, source_of

_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 30  # Of a long question, for each of which the index is asked how common it is.
_RAREST = 6  # That makes 22 searches, and few questions have more words that tell pages apart.
_DAMPING = 10
_LONGEST_TITLE = 5  # In words.
# Half of the 0.5 s that a search may take. Past it, only as many are read as a reply usually needs.
_READING_SECONDS, _USUAL_PAGES = 0.25, 10


def search(file: ArchiveFile, text: str, limit: int, seconds: float) -> list[SearchResult]:
    began = time.monotonic()
    with opened(file.path) as zim:
        ask = _searcher(zim)
        typed = _WORD.findall(text)[: 4 * _MOST_WORDS]
        lowered = list(dict.fromkeys(word.lower() for word in typed))
        words = ([word for word in lowered if not is_stop_word(word)] or lowered)[:_MOST_WORDS]
        counts = {word: ask(word, 0)[0] for word in words}
        rarity = {
            w: math.log((zim.article_count + 1) / (min(n, zim.article_count) + 0.5))
            for w, n in counts.items()
            if n
        }
        scores = _titles(zim, typed, rarity)
        for chosen in _strictest_first(sorted(rarity, key=lambda word: -rarity[word])[:_RAREST]):
            if scores and time.monotonic() > began + seconds / 2:
                break
            weight = sum(rarity[word] for word in chosen)
            for rank, path in enumerate(ask(" ".join(chosen), limit)[1], 1):
                scores[path] += weight / (_DAMPING + rank)
        return _read(zim, file, scores, rarity, limit, began + seconds)


def _searcher(zim: Archive) -> Callable[[str, int], tuple[int, list[str]]]:
    """It gives either the number of matches, or so many of their paths."""
    full_text = Searcher(zim) if zim.has_fulltext_index else None

    def ask(words: str, paths: int) -> tuple[int, list[str]]:
        found = (
            full_text.search(Query().set_query(words))
            if full_text
            else SuggestionSearcher(zim).suggest(words if zim.has_title_index else words.title())
        )
        return (0, list(found.getResults(0, paths))) if paths else (found.getEstimatedMatches(), [])

    return ask


def _strictest_first(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """A loose search of a large file is also a slow one."""
    for size in sorted({len(words), 2, 1} - {0}, reverse=True):
        yield from combinations(words, size)


def _titles(
    zim: Archive, typed: Sequence[str], rarity: dict[str, float]
) -> defaultdict[str, float]:
    """The pages that a run of the question's words names. The index does not favour them."""
    scores: defaultdict[str, float] = defaultdict(float)
    for start in range(min(len(typed), _MOST_WORDS)):
        for end in range(start + 1, min(start + _LONGEST_TITLE, len(typed)) + 1):
            run = " ".join(typed[start:end])
            if not (weight := sum(rarity.get(word.lower(), 0) for word in typed[start:end])):
                continue
            for title in {run, run.capitalize(), run.title()}:
                with suppress(KeyError):
                    path = zim.get_entry_by_title(title).get_item().path
                    scores[path] = max(scores[path], weight / _DAMPING)
    return scores


def _read(
    zim: Archive,
    file: ArchiveFile,
    scores: defaultdict[str, float],
    rarity: dict[str, float],
    limit: int,
    deadline: float,
) -> list[SearchResult]:
    """The index gives only paths. A page's own text gives its snippet, and a second opinion."""
    results: dict[tuple[str, str], tuple[float, SearchResult]] = {}
    enough = time.monotonic() + _READING_SECONDS * limit / 20
    for path, score in sorted(scores.items(), key=lambda pair: -pair[1])[:limit]:
        now = time.monotonic()
        if (results and now > deadline) or (
            len(results) >= max(_USUAL_PAGES, limit // 2) and now > enough
        ):
            break
        with suppress(KeyError, LimitError, UnreadableError):
            entry = zim.get_entry_by_path(path)
            source, title = source_of(zim, file, entry), entry.get_item().title
            snippet, share = best_passage(source, title, rarity)
            result = SearchResult(title=title, url=source.url, snippet=snippet)
            # Some scrapers store a page again under each name that redirects to it.
            results.setdefault((title, snippet), (share + score / max(scores.values()), result))
    return [result for _, result in sorted(results.values(), key=lambda pair: -pair[0])]
