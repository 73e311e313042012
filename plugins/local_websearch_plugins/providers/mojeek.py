"""Mojeek, through its result page. It now challenges nearly every client."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from local_websearch import Provider, Query, Request, Response, SearchResult, hookimpl
from local_websearch_plugins.providers.scraper import CAPTCHA, Scraper
from local_websearch_plugins.providers.wording import date_range
from local_websearch_plugins.shared.markup import first_text, href_of, text_of

if TYPE_CHECKING:
    from bs4 import Tag

_PAGE_SIZE = 10


class Mojeek(Scraper):
    name = "mojeek"
    rate_per_min = 10  # No limit is reported; a small engine gets half of DuckDuckGo's.
    time_ranges = ("day", "week", "month", "year")
    applies_language = True
    applies_page = True
    impersonate = "chrome"

    def build_request(self, query: Query) -> Request:
        params = {"q": query.text_with_site}
        days = date_range(query) if query.start_date else None
        if first := days[0] if days else query.since:
            params["since"] = f"{first:%Y%m%d}"
        if query.page > 1:
            params["s"] = str((query.page - 1) * _PAGE_SIZE + 1)
        locale = {"lb": query.language, "arc": query.region}
        return Request(
            url="https://www.mojeek.com/search",
            params=params,
            headers={"Accept-Language": query.accept_language},
            cookies={name: value.lower() for name, value in locale.items() if value},
        )

    def results(self, page: Tag) -> Iterator[SearchResult]:
        for card in page.select("ul.results-standard > li"):
            link = card.select_one("h2 a")
            yield SearchResult(
                title=text_of(link), url=href_of(link), snippet=first_text(card, "p.s")
            )

    def wall(self, page: Tag, response: Response) -> str | None:
        return CAPTCHA if page.select_one(".captcha-wrap, altcha-widget") else None

    def says_no_match(self, page: Tag) -> bool:
        return "No pages found matching" in text_of(page.body)


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Mojeek]
