"""Questions on Stack Overflow or another Stack Exchange site, through the API."""

import html
import re
import time
from collections.abc import Callable

from local_websearch import (
    BlockedError,
    Context,
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.providers.scraper import Engine
from local_websearch_plugins.shared.markup import plain, shorten
from local_websearch_plugins.shared.services import IDENTITY, Record, counted, describe

_THROTTLED = 502
_SITE = re.compile(
    r"(?:[a-z]+\.)*(?:stackoverflow|superuser|serverfault|askubuntu|[a-z0-9]+\.stackexchange)\.com"
    r"|mathoverflow\.net"
)


class StackExchange(Engine):
    name = "stackexchange"
    rate_per_min = 10
    time_ranges = ("day", "week", "month", "year")

    def __init__(self, context: Context, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(context)
        self._clock = clock
        self._quiet_until = 0.0

    async def search(self, query: Query) -> list[SearchResult]:
        if (wait := self._quiet_until - self._clock()) > 0:
            raise BlockedError("the API asked for a pause", retry_after=wait)
        return await super().search(query)

    def build_request(self, query: Query) -> Request:
        site = str(self.context.options.get("site") or "stackoverflow")
        params = {
            "q": query.text,
            "site": query.domain if query.domain and _SITE.fullmatch(query.domain) else site,
            "sort": "relevance",
            "order": "desc",
            "pagesize": str(query.limit),
            "filter": "withbody",
        }
        if query.since:
            params["fromdate"] = str(int(query.since.timestamp()))
        return Request(
            url="https://api.stackexchange.com/2.3/search/advanced", params=params, headers=IDENTITY
        )

    def check_status(self, response: Response) -> None:
        if response.status == 400:
            error = Record.of_error(response)
            message = html.unescape(error.text("error_message"))
            if error.number("error_id") == _THROTTLED:
                wait = re.search(r"(\d{1,6}) seconds", message)
                raise BlockedError("rate limit", retry_after=float(wait[1]) if wait else None)
            if message:
                raise WebSearchError(shorten(f"HTTP 400: {message}"))
        super().check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        reply = Record(response.json())
        self._quiet_until = self._clock() + reply.number("backoff")
        return reply.results("items", _result)


def _result(entry: Record) -> SearchResult:
    facts = [
        f"score {entry.number('score')}",
        counted(entry.number("answer_count"), "answer"),
        "one accepted" if "accepted_answer_id" in entry else "",
        " ".join(f"[{tag}]" for tag in entry.values("tags")),
    ]
    return SearchResult(
        title=html.unescape(entry.text("title")),
        url=entry.text("link"),
        snippet=describe(shorten(plain(entry.text("body"))), facts),
        published=entry.epoch_date("creation_date"),
    )


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [StackExchange]
