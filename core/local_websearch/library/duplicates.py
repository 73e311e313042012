"""Keeps one of the results that are copies of each other, such as a page and its source text."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from local_websearch.api.lexical import terms
from local_websearch.api.search import SearchResult
from local_websearch.markdown import plain_text
from local_websearch.net.address import Address
from local_websearch.store.pages import Pages

# Shares of two pages' word pairs. One text in two formats differs by its markup, as measured by
# `evals.library_manual`. Versions differ in a sentence or two. Pages with other names, such as two
# invoices, may differ in only the few words that matter.
_FORMATS_SHARE = 0.55
_VERSIONS_SHARE = 0.9
_STRANGERS_SHARE = 0.98
_COMPARED_CHARACTERS = 30_000  # Of each page's beginning, which takes about 5 ms.
_WORD = re.compile(r"[^\W_]+")
# A source published as text has two, as in `.rst.txt`. Other dots are the name's, as in `os.path`.
_SUFFIXES = re.compile(r"(?:/index)?(?:\.(?:rst|md|html?|ipynb))?(?:\.[a-z]{2,8})?/?$")


@dataclass(frozen=True)
class _Text:
    words: list[str]
    is_structured: bool


async def without_copies(
    results: Sequence[SearchResult], query: str, pages: Pages
) -> tuple[list[SearchResult], int]:
    """Also how many went. Only pages that share a name, a title or a passage are compared."""
    texts: dict[str, _Text] = {}

    async def text_of(result: SearchResult) -> _Text:
        if result.url not in texts:
            copies = await pages.copies(Address.lenient(result.url).key, "auto")
            document = copies[0].document if copies else None
            content = plain_text(document.content)[:_COMPARED_CHARACTERS] if document else ""
            words = _WORD.findall(content.casefold())
            texts[result.url] = _Text(words, bool(document and document.outline))
        return texts[result.url]

    kept: list[SearchResult] = []
    for result in results:
        for place, other in enumerate(kept):
            least = _least_share(result, other)
            if least is None or not _adds_nothing(result, other, query):
                continue
            own, others = await text_of(result), await text_of(other)
            if await asyncio.to_thread(shared_pairs, own.words, others.words) >= least:
                # The twin with headings is the one that can be quoted and opened at a section.
                if own.is_structured and not others.is_structured:
                    kept[place] = result
                break
        else:
            kept.append(result)
    return kept, len(results) - len(kept)


def shared_pairs(one: Sequence[str], other: Sequence[str]) -> float:
    """Dice's coefficient of neighbouring words."""
    first, second = set(pairwise(one)), set(pairwise(other))
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _least_share(one: SearchResult, other: SearchResult) -> float | None:
    (name, suffix), (other_name, other_suffix) = _name(one.url), _name(other.url)
    if name == other_name and suffix != other_suffix:
        return _FORMATS_SHARE
    if name == other_name or one.title == other.title:
        return _VERSIONS_SHARE
    return _STRANGERS_SHARE if one.snippet == other.snippet else None


def _name(url: str) -> tuple[str, str]:
    """`guide` and `.rst.txt`."""
    path = unquote(urlsplit(url).path).casefold()
    stem = _SUFFIXES.sub("", path, count=1)
    return stem.rpartition("/")[2], path[len(stem) :]


def _adds_nothing(result: SearchResult, other: SearchResult, query: str) -> bool:
    """A word of the query in only one's title or address, such as a version, tells them apart."""
    own, others = (set(terms(f"{each.title} {unquote(each.url)}")) for each in (result, other))
    return (own & set(terms(query))) <= others | set(terms(other.snippet))
