"""Brave's Search API, for users who have a key."""

from local_websearch import (
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    Setting,
    hookimpl,
)
from local_websearch_plugins.providers.wording import date_range, within
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import plain
from local_websearch_plugins.shared.services import Record, rejected_key

# The limits in its documentation.
_MOST_CHARACTERS, _MOST_WORDS, _MOST_RESULTS, _LAST_PAGE = 400, 50, 20, 10
# It refuses a request that names any other country or language.
_COUNTRIES = """
    AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE
    TR TW US ZA
"""
_LANGUAGES = """
    ar bg bn ca cs da de en es et eu fi fr gl gu he hi hr hu is it jp kn ko lt lv ml mr ms nb nl pa
    pl pt-br pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-hans zh-hant
"""
_SPELLINGS = {
    "ja": "jp",
    "no": "nb",
    "pt": "pt-br",
    "pt-PT": "pt-pt",
    "zh": "zh-hans",
    "zh-HK": "zh-hant",
    "zh-TW": "zh-hant",
}


class BraveApi(Provider):
    name = "brave_api"
    settings = (
        Setting(
            name="BRAVE_API_KEY",
            description="A key for the Brave Search API",
            secret=True,
            required=True,
        ),
    )
    rate_per_min = 60  # Its smallest plan has allowed one request a second.
    burst = 1
    time_ranges = ("day", "week", "month", "year")
    applies_language = True
    applies_dates = True
    applies_page = True

    async def search(self, query: Query) -> list[SearchResult]:
        return await super().search(query) if query.page <= _LAST_PAGE else []

    def build_request(self, query: Query) -> Request:
        params = {
            "q": within(query, _MOST_CHARACTERS, _MOST_WORDS).text_with_site,
            "count": str(min(query.limit, _MOST_RESULTS)),
        }
        if query.page > 1:
            params["offset"] = str(query.page - 1)
        if days := date_range(query):
            params["freshness"] = "{}to{}".format(*days)
        elif query.time_range:
            params["freshness"] = f"p{query.time_range[0]}"
        if query.region and query.region in _COUNTRIES.split():
            params["country"] = query.region
        if query.language:
            language = _SPELLINGS.get(query.market) or _SPELLINGS.get(
                query.language, query.language
            )
            if language in _LANGUAGES.split():
                params["search_lang"] = language
        return Request(
            url="https://api.search.brave.com/res/v1/web/search",
            params=params,
            headers={
                "Accept": "application/json",
                "X-Subscription-Token": self.context.settings["BRAVE_API_KEY"],
            },
            follow_redirects=False,  # The key goes nowhere else.
        )

    def check_status(self, response: Response) -> None:
        if response.status in (401, 422):
            code = Record.of_json(response.text).child("error").text("code")
            if response.status == 401 or "TOKEN" in code:
                raise rejected_key("BRAVE_API_KEY", response)
        super().check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        reply = Record(response.json())
        if reply.text("type") == "search" and "web" not in reply:
            return []
        return reply.child("web").results("results", web_result)


def web_result(entry: Record) -> SearchResult:
    return SearchResult(
        title=entry.text("title"),
        url=entry.text("url"),
        snippet=plain(entry.text("description")),
        published=iso_date(entry.text("page_age")),
    )


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [BraveApi]
