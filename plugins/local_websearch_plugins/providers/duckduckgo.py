"""DuckDuckGo, through its page for browsers without JavaScript."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from local_websearch import (
    Context,
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    UnrecognisedError,
    hookimpl,
)
from local_websearch_plugins.providers.scraper import CAPTCHA, Scraper
from local_websearch_plugins.providers.wording import date_range, within
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import first_text, href_of, parse_html, text_of
from local_websearch_plugins.shared.urls import is_on, parameter, split

if TYPE_CHECKING:
    from bs4 import Tag

_URL = "https://html.duckduckgo.com/html/"
_LONGEST_QUERY = 499  # It refuses 500 characters.
# The region menu of its own page, less "all regions": `wt-wt` is reported to draw a CAPTCHA every
# time. Where a country has several, the first is the default.
_REGIONS = """
    us-en us-es ar-es at-de au-en be-nl be-fr bg-bg br-pt ca-en ca-fr ch-de ch-fr cl-es cn-zh co-es
    cz-cs de-de dk-da ee-et es-es es-ca fi-fi fr-fr gr-el hk-tzh hr-hr hu-hu id-en ie-en il-en in-en
    is-is it-it jp-jp kr-kr lt-lt lv-lv mx-es my-en nl-nl no-no nz-en pe-es ph-en pk-en pl-pl pt-pt
    ro-ro ru-ru se-sv sg-en sk-sk sl-sl th-en tr-tr tw-tzh ua-uk uk-en vn-en xa-ar za-en
"""
_COUNTRY_SPELLINGS = {"GB": "uk", "SA": "xa", "SI": "sl"}
_WITHOUT_LATER_PAGES = ("cn-zh", "hk-tzh", "tw-tzh")  # Asking for one draws a 403.
_FORMS_KEPT = 64  # A few pages of each recent search; a lost form costs a request.
_BANG = re.compile(r"(?<!\S)(![^\s\"=]+)(?!\S)")
# Long enough for the longest query, escaped. Cutting the forms out spares a second whole parse.
_PAGING_FORM = re.compile(r"<form\b[^>]{0,300}>(.{0,9000}?)</form>", re.DOTALL)
_NO_MATCH = re.compile(r"^\s*No\s+(?:more\s+)?results(?:\.| found)")


class DuckDuckGo(Scraper):
    name = "duckduckgo"
    rate_per_min = 20  # About 13 requests back to back are reported to draw a block.
    time_ranges = ("day", "week", "month", "year")
    applies_language = True
    applies_page = True
    impersonate = "chrome131"  # Reported to pass where chrome124 did not.

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._next_forms: dict[tuple[str, int], dict[str, str]] = {}
        """By a search's first fields and a page, the form on that page that leads to the next."""
        self._posts = False
        """Whether first pages are asked for with POST, since that worked when GET did not."""

    async def search(self, query: Query) -> list[SearchResult]:
        """A later page needs a token from the page before it; asking without draws a block."""
        if query.page > 1 and _region(query) in _WITHOUT_LATER_PAGES:
            return []
        request = self.build_request(query)
        search, form = repr(request.params), None
        if query.page == 1:
            response, results = await self._first_page(request)
        else:
            if (search, query.page - 1) not in self._next_forms:
                await self.search(replace(query, page=query.page - 1))
            if not (form := self._next_forms.get((search, query.page - 1))):
                return []
            response, results = await self._ask(_posted(request, {**request.cookies, **form}))
        self._next_forms[search, query.page] = _next_form(response, form or {})
        if len(self._next_forms) > _FORMS_KEPT:
            del self._next_forms[next(iter(self._next_forms))]
        return results

    async def _first_page(self, request: Request) -> tuple[Response, list[SearchResult]]:
        """Each method has failed at times while the other worked. A refusal still means stop."""
        posts, posted = self._posts, _posted(request, {**request.params, "b": ""})
        try:
            return await self._ask(posted if posts else request)
        except UnrecognisedError:
            answer = await self._ask(request if posts else posted)
        self._posts = not posts
        return answer

    async def _ask(self, request: Request) -> tuple[Response, list[SearchResult]]:
        response = await self.context.http.send(request)
        return response, await self.parse_in_thread(response)

    def build_request(self, query: Query) -> Request:
        # Unquoted, a word such as `!important` redirects to another site's search.
        query = within(replace(query, text=_BANG.sub(r'"\1"', query.text)), _LONGEST_QUERY)
        filters = {"kl": _region(query)}
        if query.time_range:
            filters["df"] = query.time_range[0]
        elif days := date_range(query):
            filters["df"] = "{}..{}".format(*days)
        return Request(
            url=_URL,
            params={"q": query.text_with_site, **filters},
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

    def target(self, href: str) -> str:
        return _target(href)

    def wall(self, page: Tag, response: Response) -> str | None:
        challenge = "#challenge-form, .anomaly-modal__title, form[action*='anomaly.js']"
        return CAPTCHA if response.status == 202 or page.select_one(challenge) else None

    def says_no_match(self, page: Tag) -> bool:
        return bool(page.select_one(".result--no-result, .no-results")) or any(
            _NO_MATCH.match(text_of(cell)) for cell in page.select("td")
        )


def _posted(request: Request, form: Mapping[str, str]) -> Request:
    return replace(request, method="POST", params={}, form=form)


def _region(query: Query) -> str:
    """The nearest region that it has: by country and language, by country, by language."""
    regions, language = _REGIONS.split(), query.language
    country = _COUNTRY_SPELLINGS.get(query.region or "", query.region or "").lower()
    in_country = [region for region in regions if region.startswith(f"{country}-")]
    in_language = [region for region in regions if region.endswith(f"-{language}")]
    exact = [region for region in (f"{country}-{language}",) if region in regions]
    at_home = [region for region in (f"{language}-{language}",) if region in regions]
    return (exact or in_country or at_home or in_language or regions)[0]


def _next_form(response: Response, sent: Mapping[str, str]) -> dict[str, str]:
    """The hidden fields of the paging form that starts further on than the one that was sent."""
    for markup in _PAGING_FORM.findall(response.text):
        inputs = parse_html(markup).select("input[type=hidden][name]")
        form = {str(field["name"]): str(field.get("value", "")) for field in inputs}
        if form.get("s", "").isdecimal() and int(form["s"]) > int(sent.get("s", 0)):
            return form
    return {}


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
