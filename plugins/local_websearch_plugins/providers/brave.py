"""Brave Search, through its result page."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from local_websearch import Provider, Query, Request, Response, SearchResult, hookimpl
from local_websearch_plugins.providers.brave_api import web_result
from local_websearch_plugins.providers.scraper import CAPTCHA, Scraper
from local_websearch_plugins.providers.wording import date_range
from local_websearch_plugins.shared.markup import first_text, href_of, text_of
from local_websearch_plugins.shared.services import Record

if TYPE_CHECKING:
    from bs4 import Tag

_SNIPPETS = (".content", ".snippet-description", ".inline-qa-answer", ".description")
_LITERAL = re.compile(r'("(?:[^"\\]|\\.)*+"?)|(?<=[{,])(\w+):|void 0|(?<!\d)\.(?=\d)')


class Brave(Scraper):
    name = "brave"
    rate_per_min = 6  # About 7 a minute are reported to be tolerated.
    time_ranges = ("day", "week", "month", "year")
    applies_language = True
    applies_page = True
    impersonate = "chrome"

    def build_request(self, query: Query) -> Request:
        params = {"q": query.text_with_site, "source": "web"}
        if query.time_range:
            params["tf"] = f"p{query.time_range[0]}"
        elif days := date_range(query):
            params["tf"] = "{}to{}".format(*days)
        if query.page > 1:
            params["offset"] = str(query.page - 1)
        # Accept-Encoding is left to the browser profile: one that differs from it draws a 429.
        return Request(
            url="https://search.brave.com/search",
            params=params,
            headers={"Accept-Language": query.accept_language},
            cookies={
                "country": (query.region or "all").lower(),
                "ui_lang": query.market.lower(),
                "safesearch": "moderate",
                "useLocation": "0",
                "summarizer": "0",
            },
        )

    def results(self, page: Tag) -> list[SearchResult]:
        """The page holds its results twice. The script has the dates, and outlives a redesign."""
        scripted = _scripted_results(_scripts(page))
        dates = {result.url: result.published for result in scripted}
        shown = [replace(each, published=dates.get(each.url)) for each in _shown_results(page)]
        return shown or scripted

    def wall(self, page: Tag, response: Response) -> str | None:
        return CAPTCHA if 'page:"/captcha"' in _scripts(page) else None

    def says_no_match(self, page: Tag) -> bool:
        if stated := re.search(r"\bnoResults:(true|false)", _scripts(page)):
            return stated[1] == "true"
        # Pages with results have this box too, so it counts only when it stands alone.
        return bool(page.select_one("#search-elsewhere")) and not page.select_one("[data-type=web]")


def _shown_results(page: Tag) -> Iterator[SearchResult]:
    for card in page.select(".snippet[data-type=web]"):
        if title := card.select_one("a .title"):
            yield SearchResult(
                title=text_of(title),
                url=href_of(title.find_parent("a")),
                snippet=first_text(card, *_SNIPPETS),
            )


def _scripts(page: Tag) -> str:
    return "\n".join(script.string or "" for script in page.select("script"))


def _scripted_results(scripts: str) -> list[SearchResult]:
    start = re.search(r'\bweb:(?=\{type:"search")', scripts)
    if start is None:
        return []
    try:
        web, _ = json.JSONDecoder().raw_decode(_LITERAL.sub(_as_json, scripts[start.end() :]))
    except (ValueError, RecursionError):
        return []
    entries = Record(web).values("results")
    return [web_result(Record(entry)) for entry in entries]


def _as_json(token: re.Match[str]) -> str:
    """JavaScript differs by its bare keys, `void 0`, and numbers such as `.5`."""
    string, key = token.groups()
    return string or (f'"{key}":' if key else "0." if token[0] == "." else "null")


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Brave]
