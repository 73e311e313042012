"""Bing News, through its RSS feed."""

from __future__ import annotations

from datetime import date
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from local_websearch import (
    BlockedError,
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    UnrecognisedError,
    hookimpl,
)
from local_websearch_plugins.providers.bing import CHALLENGE
from local_websearch_plugins.providers.scraper import CAPTCHA
from local_websearch_plugins.shared.markup import parse_html, parse_xml, plain, text_of
from local_websearch_plugins.shared.services import describe, readable
from local_websearch_plugins.shared.urls import is_on, parameter, split

if TYPE_CHECKING:
    from bs4 import Tag

_INTERVALS = {"day": "7", "week": "8", "month": "9"}


class BingNews(Provider):
    name = "bing_news"
    rate_per_min = 20  # No limit is reported; the same as Bing's.
    time_ranges = ("day", "week", "month")
    applies_language = True

    def build_request(self, query: Query) -> Request:
        params = {"q": query.text_with_site, "format": "rss", "setmkt": query.market}
        if query.time_range in _INTERVALS:
            params["qft"] = f'interval="{_INTERVALS[query.time_range]}"'
        return Request(
            url="https://www.bing.com/news/search",
            params=params,
            headers={"Accept-Language": query.accept_language},
        )

    def parse(self, response: Response) -> list[SearchResult]:
        # The parser forgives a feed that is cut short, perhaps in the middle of a link.
        if b"</rss>" in response.body and (channel := parse_xml(response.body).find("channel")):
            return readable([_result(item) for item in channel.find_all("item")])
        if parse_html(response.text).select_one(CHALLENGE):
            raise BlockedError(CAPTCHA)
        raise UnrecognisedError("the reply is not a feed, or is cut short")


def _result(item: Tag) -> SearchResult:
    url = text_of(item.find("link"))
    link = split(url)
    summary = plain(text_of(item.find("description")))
    source = text_of(item.find("Source"))
    return SearchResult(
        title=text_of(item.find("title")),
        url=parameter(link, "url") if is_on(link, "bing.com") else url,
        snippet=describe(summary, [source]) if source else summary,
        published=_day(text_of(item.find("pubDate"))),
    )


def _day(timestamp: str) -> date | None:
    try:
        return parsedate_to_datetime(timestamp).date()
    except (ValueError, OverflowError):
        return None


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [BingNews]
