"""Questions on Stack Overflow or another Stack Exchange site, through the API."""

import html
import re
import time
from collections.abc import Callable

from local_websearch import Context, Provider, Query, Request, Response, SearchResult, hookimpl
from local_websearch_plugins.providers.wording import epoch_range, first_matching_domain
from local_websearch_plugins.shared import stackexchange_api
from local_websearch_plugins.shared.markup import plain, shorten
from local_websearch_plugins.shared.services import Record, counted, describe

_SITE = re.compile(
    r"(?:[a-z]+\.)*(?:stackoverflow|superuser|serverfault|askubuntu|[a-z0-9]+\.stackexchange)\.com"
    r"|mathoverflow\.net"
)


class StackExchange(Provider):
    name = "stackexchange"
    settings = (stackexchange_api.KEY,)
    rate_per_min = (
        10  # The quota is 300 a day, shared with the fast path: no burst should spend it.
    )
    time_ranges = ("day", "week", "month", "year")
    applies_dates = True
    applies_page = True

    def __init__(self, context: Context, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(context)
        self._api = stackexchange_api.Api(context, clock)

    def build_request(self, query: Query) -> Request:
        site = first_matching_domain(query, _SITE) or self.context.options.get("site")
        params = {
            "q": query.text,
            "sort": "relevance",
            "order": "desc",
            "pagesize": str(query.limit),
            "page": str(query.page),
        }
        bounds = zip(("fromdate", "todate"), epoch_range(query), strict=True)
        params |= {name: str(max(0, second)) for name, second in bounds if second is not None}
        return self._api.request("search/advanced", str(site or "stackoverflow"), params)

    def check_status(self, response: Response) -> None:
        self._api.check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        return self._api.read(response).results("items", _result)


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
