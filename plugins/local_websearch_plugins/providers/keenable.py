"""Keenable's search API, which needs no key."""

from local_websearch import Provider, Query, Request, Response, SearchResult, hookimpl
from local_websearch_plugins.providers.hosted import HostedEngine, optional_key, page_result
from local_websearch_plugins.providers.wording import date_range
from local_websearch_plugins.shared.services import Record

_URL = "https://api.keenable.ai/v1/search"
_MOST_RESULTS = 50  # It refuses more.
_SNIPPET_CHARACTERS = 400  # As much as the host keeps. Unasked, it sends much of each page.


class Keenable(HostedEngine):
    name = "keenable"
    settings = (optional_key("KEENABLE_API_KEY"),)
    # Without a key it allows 1,000 an hour and 10 a second.
    rate_per_min = 16
    burst = 8
    time_ranges = ("day", "week", "month", "year")
    applies_dates = True

    def build_request(self, query: Query) -> Request:
        body: dict[str, object] = {
            "query": query.text,
            "max_results": min(query.limit, _MOST_RESULTS),
            "snippet_max_length": _SNIPPET_CHARACTERS,
        }
        if query.domain:
            body["site"] = query.domain
        if query.start_date and (days := date_range(query)):
            body["published_after"] = days[0].isoformat()
        elif query.since:
            body["published_after"] = query.since.date().isoformat()
        if query.end_date:
            body["published_before"] = query.end_date.isoformat()
        key = {"X-API-Key": self.key} if self.key else {}
        return Request(
            url=_URL if key else f"{_URL}/public",
            method="POST",
            json=body,
            headers={
                "Accept": "application/json",
                "X-Keenable-Title": "local-websearch-mcp",
                **key,
            },
        )

    def parse(self, response: Response) -> list[SearchResult]:
        return Record(response.json()).results("results", _result)


def _result(entry: Record) -> SearchResult:
    snippet = entry.text("snippet") or entry.text("description")
    return page_result(entry.text("title"), entry.text("url"), snippet, entry.text("published_at"))


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Keenable]
