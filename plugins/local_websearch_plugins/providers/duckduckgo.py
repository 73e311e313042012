"""DuckDuckGo, through its page for browsers without JavaScript."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from local_websearch import Provider, Query, Request, Response, SearchResult, hookimpl
from local_websearch_plugins.providers.scraper import CAPTCHA, Scraper
from local_websearch_plugins.providers.wording import within
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import first_text, href_of, text_of
from local_websearch_plugins.shared.urls import is_on, parameter, split

if TYPE_CHECKING:
    from bs4 import Tag

_URL = "https://html.duckduckgo.com/html/"
_LONGEST_QUERY = 499
_IRREGULAR_REGIONS = {
    "ar-SA": "xa-ar",
    "en-GB": "uk-en",
    "ja-JP": "jp-jp",
    "ko-KR": "kr-kr",
    "nb-NO": "no-no",
    "sl-SI": "sl-sl",
    "zh-HK": "hk-tzh",
    "zh-TW": "tw-tzh",
}
_BANG = re.compile(r"(?<!\S)(![^\s\"=]+)(?!\S)")
_NO_MATCH = re.compile(r"^\s*No\s+(?:more\s+)?results(?:\.| found)")


class DuckDuckGo(Scraper):
    name = "duckduckgo"
    rate_per_min = 20
    time_ranges = ("day", "week", "month", "year")
    applies_language = True
    impersonate = "chrome131"

    def build_request(self, query: Query) -> Request:
        # Unquoted, a word such as `!important` redirects to another site's search.
        query = within(replace(query, text=_BANG.sub(r'"\1"', query.text)), _LONGEST_QUERY)
        filters = {"kl": _region(query)}
        if query.time_range:
            filters["df"] = query.time_range[0]
        return Request(
            url=_URL,
            method="POST",
            form={"q": query.text_with_site, "b": "", **filters},
            cookies=filters,
            headers={
                "Accept-Language": query.accept_language,
                "Referer": _URL,
                "Sec-Fetch-Site": "same-origin",
            },
        )

    def results(self, page: Tag) -> Iterator[SearchResult]:
        for card in page.select(".web-result:not(.result--ad, .result--no-result)"):
            yield _result(card.select_one("a.result__a"), [card])
        for link in page.select("tr:not(.result-sponsored) > td > a.result-link"):
            yield _result(link, _rows_below(link))

    def wall(self, page: Tag, response: Response) -> str | None:
        challenge = "#challenge-form, .anomaly-modal__title, form[action*='anomaly.js']"
        return CAPTCHA if response.status == 202 or page.select_one(challenge) else None

    def says_no_match(self, page: Tag) -> bool:
        return bool(page.select_one(".result--no-result, .no-results")) or any(
            _NO_MATCH.match(text_of(cell)) for cell in page.select("td")
        )


def _region(query: Query) -> str:
    if not (query.language and query.region):
        return "wt-wt"
    return _IRREGULAR_REGIONS.get(query.market, f"{query.region.lower()}-{query.language}")


def _rows_below(link: Tag) -> list[Tag]:
    """The lite page is one table, in which a result runs on until the next link."""
    rows = []
    row = link.find_parent("tr")
    while row and (row := row.find_next_sibling("tr")) and not row.select_one("a.result-link"):
        rows.append(row)
    return rows


def _result(link: Tag | None, parts: list[Tag]) -> SearchResult:
    def text(selector: str) -> str:
        return "".join(first_text(part, selector) for part in parts)

    return SearchResult(
        title=text_of(link),
        url=_target(href_of(link)),
        snippet=text(".result__snippet, .result-snippet"),
        published=iso_date(text(".timestamp, .result__url ~ span")),
    )


def _target(href: str) -> str:
    link = split(href, _URL)
    if is_on(link, "duckduckgo.com") and link.path.rstrip("/") == "/l":
        href = parameter(link, "uddg")
        link = split(href)
    is_advertisement = is_on(link, "duckduckgo.com") and link.path == "/y.js"
    return "" if is_advertisement else href


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [DuckDuckGo]
