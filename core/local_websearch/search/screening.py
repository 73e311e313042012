"""Turns a provider's results into hits: tidied, dated, and held to the filters. Pure."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from urllib.parse import quote

from local_websearch.api.plugins import Provider
from local_websearch.api.search import Query, SearchResult
from local_websearch.config.limits import QUOTATION_CHARACTERS, URL_CHARACTERS
from local_websearch.languages import Languages
from local_websearch.net.address import Address
from local_websearch.read.finishing import TITLE_CHARACTERS
from local_websearch.read.invisible import strip_invisible
from local_websearch.read.lines import one_line
from local_websearch.search.filters import Filters
from local_websearch.search.model import Attempt, Hit, Outcome

_WEB_SNIPPET_CHARACTERS = 400
"""Engines' own snippets are shorter. An API's abstract is cut to their size."""


def to_hits(
    results: Iterable[SearchResult], provider: Provider, languages: Languages, today: date
) -> list[Hit]:
    hits = []
    for result in results:
        url = re.sub(r"[\s<>]", lambda match: quote(match[0]), strip_invisible(result.url.strip()))
        if (address := Address.lenient(url)).userinfo:
            url = address.url
        web = url.lower().startswith(("http://", "https://")) and address.host
        # A file of the library's, or an address that a local source claims.
        local = not provider.uses_network and re.match(r"(?i)(?!https?:)[a-z][\w+.-]*:/", url)
        if len(url) > URL_CHARACTERS or not (web or local):
            continue
        title = one_line(result.title, TITLE_CHARACTERS) or url
        length = _WEB_SNIPPET_CHARACTERS if provider.uses_network else QUOTATION_CHARACTERS
        snippet = one_line(result.snippet, length)
        published = result.published
        # An engine dates its snippets. A date in a stored passage is just part of the text.
        if published is None and provider.uses_network:
            published = languages.find_date(f"{snippet}\n{title}", today)
        hits.append(
            Hit(
                title=title,
                url=url,
                snippet=snippet,
                providers=(provider.name,),
                published=published,
                stored_at=result.stored_at.timestamp() if result.stored_at else None,
                worst_place=0 if result.exact else None,
            )
        )
    return hits


def apply_filters(
    hits: list[Hit], query: Query, blocked: Sequence[str], *, by_date: bool
) -> tuple[list[Hit], str]:
    """Returns what is left and, when that is nothing, which filter took the last."""
    if query.domain and not (hits := [hit for hit in hits if hit.address.is_on(query.domain)]):
        return [], f"no result was on {query.domain}"
    hits = [hit for hit in hits if not any(map(hit.address.is_on, blocked))]
    if not hits:
        return [], "every result was on a blocked domain"
    if by_date and query.since:
        hits = [hit for hit in hits if not hit.published or hit.published >= query.since.date()]
    return hits, "" if hits else f"every result was older than a {query.time_range}"


def enforce(filters: Filters, attempt: Attempt) -> Attempt:
    hits = tuple(hit for hit in attempt.hits if filters.allow(hit.address, hit.published))
    if attempt.hits and not hits:
        cause = f"no result passed {filters}"
        return replace(attempt, outcome=Outcome.FILTERED, detail=cause, hits=(), notes=())
    return replace(attempt, hits=hits)
