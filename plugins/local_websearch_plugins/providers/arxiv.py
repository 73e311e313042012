"""Papers on arXiv, through its Atom API."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from local_websearch import (
    BlockedError,
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    UnrecognisedError,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.providers.scraper import Engine
from local_websearch_plugins.providers.wording import keywords
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import href_of, parse_xml, shorten, text_of
from local_websearch_plugins.shared.services import IDENTITY, readable

if TYPE_CHECKING:
    from bs4 import Tag

# They say what kind of page is wanted, and a paper seldom says so of itself.
_ABOUT_PAPERS = frozenset({"arxiv", "paper", "papers", "preprint", "preprints", "pdf"})
_MOST_TERMS = 12


class Arxiv(Engine):
    name = "arxiv"
    rate_per_min = 10
    time_ranges = ("day", "week", "month", "year")

    def build_request(self, query: Query) -> Request:
        terms = keywords(query.text)
        terms = [term for term in terms if term.lower() not in _ABOUT_PAPERS] or terms
        # Bare words would be ORed, and punctuation would be read as syntax.
        phrases = filter(None, (" ".join(re.findall(r"\w+(?:\.\w+)*", term)) for term in terms))
        clauses = [f'all:"{each}"' if " " in each else f"all:{each}" for each in phrases]
        clauses = clauses[:_MOST_TERMS]
        if query.since:
            clauses.append(f"submittedDate:[{query.since:%Y%m%d%H%M} TO 299912312359]")
        return Request(
            url="https://export.arxiv.org/api/query",
            params={
                "search_query": " AND ".join(clauses),
                "max_results": str(query.limit),
                "sortBy": "relevance",
            },
            headers=IDENTITY,
        )

    def check_status(self, response: Response) -> None:
        if response.body.startswith(b"Rate exceeded"):
            raise BlockedError("rate limit", retry_after=response.retry_after)
        super().check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        feed = parse_xml(response.body)
        entries = feed.find_all("entry")
        if not entries and text_of(feed.find("totalResults")) != "0":
            raise UnrecognisedError
        if entries and "/api/errors" in text_of(entries[0].find("id")):
            raise WebSearchError(shorten(f"API error: {text_of(entries[0].find('summary'))}"))
        return readable([_result(entry) for entry in entries])


def _result(entry: Tag) -> SearchResult:
    return SearchResult(
        title=text_of(entry.find("title")),
        url=href_of(entry.find("link", rel="alternate")) or text_of(entry.find("id")),
        snippet=shorten(text_of(entry.find("summary"))),
        published=iso_date(text_of(entry.find("published"))),
    )


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Arxiv]
