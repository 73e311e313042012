"""Yahoo Search, through its result page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import unquote

from local_websearch import (
    BlockedError,
    LimitError,
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    hookimpl,
)
from local_websearch_plugins.providers.bing import is_advertisement
from local_websearch_plugins.providers.scraper import CONSENT, Scraper
from local_websearch_plugins.shared.markup import first_text, href_of, text_of
from local_websearch_plugins.shared.urls import is_on, split

if TYPE_CHECKING:
    from bs4 import Tag

_PAGE_SIZE = 7
_WRAPPED = re.compile(r"/RU=(.*?)(?:/R[KS]=|$)")


class Yahoo(Scraper):
    name = "yahoo"
    rate_per_min = 15  # No limit is reported; this lies between Brave's and DuckDuckGo's.
    time_ranges = ("day", "week", "month")
    applies_language = True
    applies_page = True
    # Its cookie handshake has failed over HTTP/2. Over HTTP/1.1 a browser sends Host first, as
    # this profile does and the bare `chrome` does not.
    impersonate = "chrome152/http1"

    async def search(self, query: Query) -> list[SearchResult]:
        try:
            return await super().search(query)
        except LimitError as error:
            if "redirect" not in str(error):
                raise
            raise BlockedError("redirect loop in the cookie check") from error

    def build_request(self, query: Query) -> Request:
        params = {"p": query.text_with_site, "iscqry": ""}
        if query.time_range and query.time_range in self.time_ranges:
            params["btf"] = query.time_range[0]
        if query.page > 1:
            params |= {"b": str((query.page - 1) * _PAGE_SIZE + 1), "pz": str(_PAGE_SIZE)}
        return Request(
            url="https://search.yahoo.com/search",
            params=params,
            headers={"Accept-Language": query.accept_language},
            cookies={"sB": f"v=1&vm=i{_language_filter(query)}&pn=10&rw=new&userset=1"},
        )

    def results(self, page: Tag) -> Iterator[SearchResult]:
        for card in page.select(".algo-sr"):
            if link := card.select_one(".compTitle a:has(h3), .compTitle h3 a"):
                yield SearchResult(
                    title=_title(link),
                    url=_target(href_of(link)),
                    snippet=first_text(card, ".compText"),
                )

    def target(self, href: str) -> str:
        return _target(href)

    def wall(self, page: Tag, response: Response) -> str | None:
        url = split(response.url)
        if is_on(url, "consent.yahoo.com") or is_on(url, "guce.yahoo.com"):
            return CONSENT
        if page.select_one("form.consent-form, #consent-page"):
            return CONSENT
        if url.path.startswith("/_bv/"):
            return "cookie check refused"
        if "temporary problems" in first_text(page, ".zrpmsg"):
            return "degraded page that pleads temporary problems"
        return None

    def says_no_match(self, page: Tag) -> bool:
        return bool(page.select_one(".zrp")) or "not find results" in first_text(page, ".zrpmsg")


def _language_filter(query: Query) -> str:
    language = query.language
    if language == "zh":
        language = "zh_cht" if query.region in ("TW", "HK") else "zh_chs"
    return f"&fl=1&vl=lang_{language}" if language else ""


def _title(link: Tag) -> str:
    if heading := link.select_one("h3"):
        return text_of(heading)
    # Regional pages put the link in the heading, with the site's address before the title.
    label = str(link.get("aria-label", ""))
    if not label and (address := link.select_one("span")) and address.next_sibling:
        address.decompose()
    return label or text_of(link)


def _target(href: str) -> str:
    link = split(href)
    if is_on(link, "search.yahoo.com"):
        wrapped = _WRAPPED.search(href)
        href = unquote(wrapped[1]) if wrapped else ""
    return "" if is_advertisement(href) else href


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Yahoo]
