"""Repositories on GitHub, through the search API."""

import time
from dataclasses import replace

from local_websearch import BlockedError, Provider, Query, Request, Response, SearchResult, hookimpl
from local_websearch_plugins.providers.scraper import Engine
from local_websearch_plugins.providers.wording import keywords, within
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import shorten
from local_websearch_plugins.shared.services import IDENTITY, Record, counted, describe


class GitHub(Engine):
    name = "github"
    rate_per_min = 10
    time_ranges = ("day", "week", "month", "year")

    def build_request(self, query: Query) -> Request:
        text = within(replace(query, text=" ".join(keywords(query.text))), 256).text
        if query.since:
            text += f" pushed:>={query.since:%Y-%m-%d}"
        return Request(
            url="https://api.github.com/search/repositories",
            params={"q": text, "per_page": str(query.limit)},
            headers={**IDENTITY, "Accept": "application/vnd.github+json"},
        )

    def check_status(self, response: Response) -> None:
        reset = response.headers.get("x-ratelimit-reset", "")
        spent = response.headers.get("x-ratelimit-remaining", "0") == "0"
        if response.status in (403, 429) and spent and reset.isdecimal():
            wait = response.retry_after or max(0.0, float(reset) - time.time())
            raise BlockedError(f"rate limit (HTTP {response.status})", retry_after=wait)
        super().check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        return Record(response.json()).results("items", _result)


def _result(entry: Record) -> SearchResult:
    facts = [entry.text("language"), counted(entry.number("stargazers_count"), "star")]
    return SearchResult(
        title=entry.text("full_name"),
        url=entry.text("html_url"),
        snippet=describe(shorten(entry.text("description")), facts),
        published=iso_date(entry.text("pushed_at")),
    )


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [GitHub]
