"""Fits a query to what an engine accepts."""

import re
from dataclasses import replace

from local_websearch import Query

_TERM = re.compile(r'"[^"]+"|[^\s"]+')
_STOP_WORDS = """
    a about an and are as at be but by can do does for from how i if in into is it no not of on or
    such that the their then there these they this to vs was what when where which who why will with
"""


def within(query: Query, characters: int, words: int | None = None) -> Query:
    """Drop last words until the query fits an engine's limits with its `site:` operator."""
    room = characters - (len(query.text_with_site) - len(query.text))
    text = " ".join(query.text.split()[: words - bool(query.domain) if words else None])
    if len(text) > room:
        text = text[: room + 1].rpartition(" ")[0] or text[:room]
    return replace(query, text=text)


def keywords(text: str) -> list[str]:
    """The words and quoted phrases that matter, for an engine that demands every one."""
    terms = [term for found in _TERM.findall(text) if (term := found.rstrip("?!,;."))]
    stop_words = _STOP_WORDS.split()
    return [term for term in terms if term.strip("()").lower() not in stop_words] or terms
