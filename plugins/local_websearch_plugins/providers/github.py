"""Repositories on GitHub, through the search API."""

from local_websearch import (
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.providers.wording import date_range, keywords, within
from local_websearch_plugins.shared import github_api
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import shorten
from local_websearch_plugins.shared.services import Record, counted, describe

_LONGEST_QUERY = 256  # It refuses more characters, not counting qualifiers.


class GitHub(Provider):
    name = "github"
    settings = (github_api.TOKEN,)
    rate_per_min = 10  # Its limit for searches without a token.
    time_ranges = ("day", "week", "month", "year")
    applies_dates = True
    applies_page = True

    def build_request(self, query: Query) -> Request:
        text = within(Query(text=" ".join(keywords(query.text))), _LONGEST_QUERY).text
        if days := date_range(query):
            text += " pushed:{}..{}".format(*days)
        elif query.since:
            text += f" pushed:>={query.since:%Y-%m-%d}"
        params = {"q": text, "per_page": str(query.limit), "page": str(query.page)}
        return github_api.request(self.context, "search/repositories", params)

    def check_status(self, response: Response) -> None:
        github_api.check_quota(self.context, response)
        super().check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        reply = Record(response.json())
        results = reply.results("items", _result)
        if not results and reply.flag("incomplete_results"):
            raise WebSearchError("its search ran out of time before it found anything")
        return results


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
