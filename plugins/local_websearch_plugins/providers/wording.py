"""Fits a query to what an engine accepts."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from local_websearch import Query, is_stop_word

_TERM = re.compile(r'"[^"]+"|[^\s"]+')
# Not stop words, but an engine would take them for operators or demand them of every result.
_CONNECTIVES = ("about", "but", "if", "no", "not", "such", "then", "vs")
# They say what kind of page is wanted, and a paper seldom says so of itself.
_ABOUT_PAPERS = frozenset({"arxiv", "pubmed", "paper", "papers", "preprint", "preprints", "pdf"})
_MOST_PAPER_TERMS = 12  # Each must match, so more would only make sure that nothing does.
EPOCH = date(1970, 1, 1)


def within(query: Query, characters: int, words: int | None = None) -> Query:
    """Drop last words until the query fits an engine's limits with its `site:` operators."""

    def crowds_out_the_text(operators: str) -> bool:
        return len(operators) > characters / 2 or len(operators.split()) > (words or characters) / 2

    # The host enforces the domains anyway, whereas nothing makes up for lost words.
    if crowds_out_the_text(_operators(query)):
        query = replace(query, excluded_domains=())
    if crowds_out_the_text(_operators(query)):
        query = replace(query, domains=())
    operators = _operators(query)
    room = characters - len(operators)
    text = " ".join(query.text.split()[: words - len(operators.split()) if words else None])
    if len(text) > room:
        text = text[: room + 1].rpartition(" ")[0] or text[:room]
    return replace(query, text=text)


def keywords(text: str) -> list[str]:
    """The words and quoted phrases that matter, for an engine that demands every one."""
    terms = [term for found in _TERM.findall(text) if (term := found.rstrip("?!,;."))]
    return [term for term in terms if not _is_filler(term.strip("()"))] or terms


def paper_keywords(text: str) -> list[str]:
    """The words and phrases for an index of papers, without the punctuation that is its syntax."""
    terms = keywords(text)
    terms = [term for term in terms if term.lower() not in _ABOUT_PAPERS] or terms
    phrases = filter(None, (" ".join(re.findall(r"\w+(?:\.\w+)*", term)) for term in terms))
    return list(phrases)[:_MOST_PAPER_TERMS]


def published_between(query: Query) -> tuple[date, date] | None:
    """The first and last day that the dates or the time range allow. Papers go back before 1970."""
    if not (query.start_date or query.end_date or query.since):
        return None
    starts = [query.start_date or date(1000, 1, 1), *([query.since.date()] if query.since else [])]
    return max(starts), query.end_date or date(2999, 12, 31)


def date_range(query: Query) -> tuple[date, date] | None:
    """The first and last day, for an engine that needs both. None unless a date was asked for."""
    if not (query.start_date or query.end_date):
        return None
    first = max(query.start_date or EPOCH, query.since.date() if query.since else EPOCH)
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)  # It has begun east of Greenwich.
    return first, query.end_date or max(first, tomorrow)


def epoch_range(query: Query) -> tuple[int | None, int | None]:
    """The first and last second that the time range and the dates allow."""
    day = 86_400
    starts = [int(query.since.timestamp())] if query.since else []
    if query.start_date:
        starts.append((query.start_date - EPOCH).days * day)
    end = ((query.end_date - EPOCH).days + 1) * day - 1 if query.end_date else None
    return max(starts, default=None), end


def first_matching_domain(query: Query, pattern: re.Pattern[str]) -> str | None:
    """The domain asked for that names one of a service's own sites."""
    return next(filter(pattern.fullmatch, (query.domain or "", *query.domains)), None)


def _is_filler(word: str) -> bool:
    return is_stop_word(word) or word.lower() in _CONNECTIVES


def _operators(query: Query) -> str:
    return query.text_with_site.removeprefix(query.text)
