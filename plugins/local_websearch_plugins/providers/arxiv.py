"""Papers on arXiv, through its Atom API."""

from __future__ import annotations

from typing import TYPE_CHECKING

from local_websearch import (
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    UnrecognisedError,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.providers.wording import date_range, paper_keywords
from local_websearch_plugins.shared import arxiv_api
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import href_of, shorten, text_of
from local_websearch_plugins.shared.services import readable

if TYPE_CHECKING:
    from bs4 import Tag


class Arxiv(Provider):
    name = "arxiv"
    rate_per_min = 10  # It allows one call in 3 s, of which the fast path may want half.
    burst = 1
    time_ranges = ("day", "week", "month", "year")
    applies_dates = True
    applies_page = True

    async def search(self, query: Query) -> list[SearchResult]:
        return await self.parse_in_thread(
            await arxiv_api.send(self.context.http, self.build_request(query))
        )

    def build_request(self, query: Query) -> Request:
        # Bare words would be ORed.
        phrases = paper_keywords(query.text)
        clauses = [f'all:"{each}"' if " " in each else f"all:{each}" for each in phrases]
        if days := date_range(query):
            clauses.append("submittedDate:[{:%Y%m%d}0000 TO {:%Y%m%d}2359]".format(*days))
        elif query.since:
            clauses.append(f"submittedDate:[{query.since:%Y%m%d%H%M} TO 299912312359]")
        return Request(
            url=arxiv_api.URL,
            params={
                "search_query": " AND ".join(clauses),
                "start": str((query.page - 1) * query.limit),
                "max_results": str(query.limit),
                "sortBy": "relevance",
            },
        )

    def check_status(self, response: Response) -> None:
        arxiv_api.check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        feed = arxiv_api.read_feed(response.body)
        entries = (feed.find("feed") or feed).find_all("entry", recursive=False)
        if not entries and not _is_past_the_end(feed):
            raise UnrecognisedError
        if entries and "/api/errors" in text_of(entries[0].find("id")):
            raise WebSearchError(shorten(f"API error: {text_of(entries[0].find('summary'))}"))
        return readable([_result(entry) for entry in entries])


def _is_past_the_end(feed: Tag) -> bool:
    """Under load it also sends empty pages from the middle of a list."""
    total, start = text_of(feed.find("totalResults")), text_of(feed.find("startIndex")) or "0"
    return total.isdecimal() and start.isdecimal() and int(start) >= int(total)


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
