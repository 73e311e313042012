"""Wikipedia's search API, in the edition of the query's language."""

import re
from functools import partial
from urllib.parse import quote

from local_websearch import (
    BlockedError,
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.providers.wording import first_matching_domain, within
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import plain, shorten
from local_websearch_plugins.shared.services import Record
from local_websearch_plugins.shared.urls import split

_LONGEST_QUERY = 300  # It refuses more characters.
_CONTACT = "set CONTACT, since it allows more to a client that gives an address"
_EDITION = re.compile(r"[a-z-]+\.wikipedia\.org")


class Wikipedia(Provider):
    name = "wikipedia"
    rate_per_min = 10  # Its limit for a client that gives no contact address.
    applies_language = True
    applies_page = True

    def build_request(self, query: Query) -> Request:
        language = "no" if query.language == "nb" else query.language or "en"
        return Request(
            url=f"https://{_edition(first_matching_domain(query, _EDITION), language)}/w/api.php",
            params={
                "action": "query",
                "list": "search",
                "srsearch": within(Query(text=query.text), _LONGEST_QUERY).text,
                "srlimit": str(query.limit),
                "sroffset": str((query.page - 1) * query.limit),
                "format": "json",
            },
        )

    def check_status(self, response: Response) -> None:
        if response.status in (403, 429):
            wait = response.retry_after
            raise BlockedError(f"HTTP {response.status}", retry_after=wait, fix=_CONTACT)
        super().check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        reply = Record(response.json())
        if "error" in reply:
            error = reply.child("error")
            if error.text("code") == "ratelimited":
                raise BlockedError("rate limit", retry_after=response.retry_after, fix=_CONTACT)
            raise WebSearchError(shorten(f"API error: {error.text('info') or error.text('code')}"))
        edition = _edition(split(response.url).hostname, "en")
        return reply.child("query").results("search", partial(_result, edition))


def _edition(host: str | None, language: str) -> str:
    return host if host and _EDITION.fullmatch(host) else f"{language}.wikipedia.org"


def _result(edition: str, entry: Record) -> SearchResult:
    title = entry.text("title")
    path = quote(title.replace(" ", "_"), safe=";@$!*(),/:", errors="replace")
    return SearchResult(
        title=title,
        url=f"https://{edition}/wiki/{path}",
        snippet=plain(entry.text("snippet")),
        published=iso_date(entry.text("timestamp")),
    )


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Wikipedia]
