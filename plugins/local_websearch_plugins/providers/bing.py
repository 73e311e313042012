"""Bing, through its result page. Without its home page's cookies it mostly serves decoys."""

from __future__ import annotations

import time
from base64 import urlsafe_b64decode
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import TYPE_CHECKING

from local_websearch import (
    Context,
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.providers.scraper import CAPTCHA, Scraper
from local_websearch_plugins.providers.wording import EPOCH, date_range
from local_websearch_plugins.shared.markup import first_text, href_of, text_of
from local_websearch_plugins.shared.urls import is_on, parameter, split

if TYPE_CHECKING:
    from bs4 import Tag

CHALLENGE = "div.captcha, .captcha_header, #turnstile-widget"

_HOME = "https://www.bing.com/"
_COOKIES_LAST = 30 * 60  # As long as the client that found this cure keeps them.
_WARM_UP_TIMEOUT = 2.0  # Under the default `hedge_after`, so that the search itself still starts.
_PAGE_SIZE = 10
_PERIODS = {"day": "ez1", "week": "ez2", "month": "ez3"}


class Bing(Scraper):
    name = "bing"
    rate_per_min = 20  # No limit is reported; the same as DuckDuckGo's.
    time_ranges = ("day", "week", "month", "year")
    applies_language = True
    applies_dates = True
    applies_page = True
    impersonate = "edge"  # Part of the reported cure for decoys.
    serves_decoys = True

    def __init__(self, context: Context, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(context)
        self._clock = clock
        self._warm_until = 0.0

    async def search(self, query: Query) -> list[SearchResult]:
        if self._clock() >= self._warm_until:
            headers = {"Accept-Language": query.accept_language}
            with suppress(WebSearchError):
                await self.context.http.send(
                    Request(url=_HOME, headers=headers, timeout=_WARM_UP_TIMEOUT)
                )
                self._warm_until = self._clock() + _COOKIES_LAST
        return await super().search(query)

    def build_request(self, query: Query) -> Request:
        # `form` marks a search from the home page's box. Adding `count` brings decoys back.
        params = {"q": query.text_with_site, "form": "QBRE", "setlang": query.language or "en"}
        if "-" in query.market:
            params["mkt"] = query.market
        if query.page > 1:
            params["first"] = str((query.page - 1) * _PAGE_SIZE + 1)
        if days := date_range(query):
            params["filters"] = _between(*days)
        elif query.time_range in _PERIODS:
            params["filters"] = f'ex1:"{_PERIODS[query.time_range]}"'
        elif query.since:
            first = query.since.date()
            params["filters"] = _between(first, first + timedelta(days=366))
        return Request(
            url=f"{_HOME}search",
            params=params,
            headers={
                "Accept-Language": query.accept_language,
                "Referer": _HOME,
                "Sec-Fetch-Site": "same-origin",
            },
        )

    def results(self, page: Tag) -> Iterator[SearchResult]:
        for label in page.select(".b_algo .algoSlug_icon"):
            label.extract()
        for card in page.select("li.b_algo:not(.b_ad, .b_ad *, .b_ans *, #b_context *)"):
            link = card.select_one("h2 a, a:has(> h2)")
            yield SearchResult(
                title=text_of(link),
                url=_target(href_of(link)),
                snippet=first_text(card, ".b_caption p", "p"),
            )

    def target(self, href: str) -> str:
        return _target(href)

    def wall(self, page: Tag, response: Response) -> str | None:
        return CAPTCHA if page.select_one(CHALLENGE) else None

    def says_no_match(self, page: Tag) -> bool:
        return bool(page.select_one(".b_no"))


def is_advertisement(url: str) -> bool:
    link = split(url)
    return is_on(link, "bing.com") and link.path.startswith(("/aclick", "/aclk"))


def _between(first: date, last: date) -> str:
    return f'ex1:"ez5_{(first - EPOCH).days}_{(last - EPOCH).days}"'


def _target(href: str) -> str:
    link = split(href, _HOME)
    if is_on(link, "bing.com") and link.path == "/ck/a":
        packed = parameter(link, "u").removeprefix("a1")
        try:
            href = urlsafe_b64decode(f"{packed}==").decode()
        except ValueError:
            return ""
    return "" if is_advertisement(href) else href


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Bing]
