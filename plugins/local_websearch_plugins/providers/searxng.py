"""The user's own SearXNG instance, through its JSON API."""

import re

from local_websearch import (
    BlockedError,
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    Setting,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import shorten
from local_websearch_plugins.shared.services import Record

# SearXNG takes such words out of a query: `<1000` is a timeout, `:id` a language, `!g` an engine.
_COMMAND = re.compile(r"(?<!\S)(?:<\d+|:\w[\w-]*|![^\s=]\S*)(?!\S)")


class Searxng(Provider):
    name = "searxng"
    settings = (
        Setting(
            name="SEARXNG_BASE_URL",
            description="The address of a SearXNG instance that has the JSON format enabled",
            required=True,
        ),
    )
    rate_per_min = 0  # The instance is the user's own.
    time_ranges = ("day", "week", "month", "year")
    applies_language = True
    applies_page = True

    def build_request(self, query: Query) -> Request:
        base = self.context.settings["SEARXNG_BASE_URL"].rstrip("/")
        params = {"q": _as_text(query.text_with_site), "format": "json"}
        if query.page > 1:
            params["pageno"] = str(query.page)
        if query.language:
            params["language"] = query.market
        if query.time_range:
            params["time_range"] = query.time_range
        return Request(
            url=base if base.endswith("/search") and base.count("/") > 2 else f"{base}/search",
            params=params,
            headers={"Accept-Language": query.accept_language},
        )

    def check_status(self, response: Response) -> None:
        if response.status == 403:
            raise BlockedError(
                "HTTP 403", fix="add json to search.formats in the instance's settings.yml"
            )
        if response.status == 429:
            raise BlockedError(
                "HTTP 429 from the instance's limiter",
                retry_after=response.retry_after,
                fix="add this machine to pass_ip in its limiter.toml, or set server.limiter: false",
            )
        super().check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        reply = Record(response.json())
        results = reply.results("results", _result)
        failed = [
            ": ".join(map(str, engine)) if isinstance(engine, list) else str(engine)
            for engine in reply.values("unresponsive_engines")
        ]
        if failed and not results:
            raise WebSearchError(
                shorten(f"the instance's engines failed ({'; '.join(failed)})"),
                fix="enable others in its settings.yml",
            )
        return results


def _as_text(text: str) -> str:
    # More quotation marks would end a quoted phrase.
    return _COMMAND.sub(r"(\g<0>)" if '"' in text else r'"\g<0>"', text)


def _result(entry: Record) -> SearchResult:
    return SearchResult(
        title=entry.text("title"),
        url=entry.text("url"),
        snippet=entry.text("content"),
        published=iso_date(entry.text("publishedDate")),
    )


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Searxng]
