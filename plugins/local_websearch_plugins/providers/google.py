"""Google, at best effort: its page for feature phones, then the desktop page in the browser."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from local_websearch import (
    BlockedError,
    Context,
    FetchError,
    LimitError,
    NotReadyError,
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    SearchResults,
    StatusError,
    UnrecognisedError,
    WebSearchError,
    hookimpl,
    results_by_structure,
)
from local_websearch_plugins.providers.scraper import CAPTCHA, CONSENT, Scraper
from local_websearch_plugins.providers.wording import date_range
from local_websearch_plugins.shared.markup import first_text, href_of, text_of
from local_websearch_plugins.shared.urls import is_on, is_web_link, parameter, split

if TYPE_CHECKING:
    from bs4 import Tag

_HOME = "https://www.google.com/"
_OPAQUE = f"{_HOME}goto?"
_PHONE = {"User-Agent": "Nokia6230/2.0 (05.50) Profile/MIDP-2.0 Configuration/CLDC-1.1"}
_NOT_ORGANIC = ".related-question-pair *, [data-text-ad] *, #tads *, #bottomads *, #rhs *"
_SNIPPETS = (".VwiC3b", ".ITZIwc", "[data-sncf]")
_PAGE_SIZE = 10
_MOST_LINKS_RESOLVED = 20  # Each costs a request, and no reply shows more results.
_LINK_SECONDS = 3  # A redirect has no body to wait for.
# A result page takes the browser's start and up to 3 s for the network to go quiet. A wall that
# keeps the browser busy must leave the host time to ask another engine.
_BROWSER_SECONDS = 8


class Google(Scraper):
    name = "google"
    rate_per_min = 4  # No limit is reported, but CAPTCHAs are common: the lowest of all.
    burst = 2
    time_ranges = ("day", "week", "month", "year")
    applies_language = True
    applies_page = True
    impersonate = "chrome99_android"  # The one profile with which the phone page has answered.

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._needs_browser = False
        """The phone page now refuses many connections, and is then not asked on every search."""

    async def search(self, query: Query) -> list[SearchResult]:
        if self._needs_browser:
            self._needs_browser = False
            return await self._in_browser(query, BlockedError("the phone page refuses us"))
        try:
            results = await super().search(query)
        except (BlockedError, UnrecognisedError, StatusError) as refusal:
            if not _browser_may_help(refusal):
                raise
            return await self._in_browser(query, refusal)
        return await self._resolve_all(results)

    async def _in_browser(self, query: Query, refusal: WebSearchError) -> list[SearchResult]:
        try:
            page = await self.context.browser.render(_desktop_request(query))
        except NotReadyError:
            raise refusal from None
        except (FetchError, LimitError) as failure:  # A wall may spin, or reload itself for ever.
            raise BlockedError(f"{refusal}; in the browser, {failure}") from None
        results = await self.parse_in_thread(page)
        self._needs_browser = True
        return await self._resolve_all(results)

    def build_request(self, query: Query) -> Request:
        return Request(
            url=f"{_HOME}wml/search",
            params={**_params(query), "sca_esv": "1", "ie": "utf8", "oe": "utf8"},
            headers={**_PHONE, "Accept-Language": query.accept_language},
            cookies={"CONSENT": "YES+"},
        )

    def results(self, page: Tag) -> Iterator[SearchResult]:
        for card in page.select("div.zMzFAb"):
            yield SearchResult(
                title=first_text(card, "a.fuLhoc .CVA68e"),
                url=_target(href_of(card.select_one("a.fuLhoc"))),
                snippet=first_text(card, ".taTFJ:has(.FrIlee)"),
            )
        for heading in page.select(f"#rso a h3:not({_NOT_ORGANIC})"):
            yield SearchResult(
                title=text_of(heading),
                url=_target(href_of(heading.find_parent("a"))),
                snippet=_snippet(_card(heading)),
            )

    def target(self, href: str) -> str:
        return _target(href)

    def wall(self, page: Tag, response: Response) -> str | None:
        if _is_captcha(response.url) or page.select_one("#captcha-form, .g-recaptcha"):
            return CAPTCHA
        if page.select_one("#search") or results_by_structure(response, target=_target):
            return None  # A result page has the markers below too.
        if is_on(split(response.url), "consent.google.com") or page.select_one(
            "form[action*='//consent.google.']"
        ):
            return CONSENT
        if page.select_one("#yvlrue, a[href*='emsg=SG_REL'], noscript a[href*='/enablejs']"):
            return "JavaScript wall"
        return "access denied" if response.status == 403 else None

    def says_no_match(self, page: Tag) -> bool:
        if not page.select_one("#search"):
            return "did not match any documents" in text_of(page.body)
        notice = ":is(#topstuff, #botstuff) :is(p[role=heading], .card-section:has(em):has(ul))"
        return bool(page.select_one(notice)) and not page.select_one("#rso a[href]")

    async def _resolve_all(self, results: list[SearchResult]) -> list[SearchResult]:
        outcomes = await asyncio.gather(*map(self._resolve, results[:_MOST_LINKS_RESOLVED]))
        resolved = [each for each in outcomes if isinstance(each, SearchResult)]
        failures = [each for each in outcomes if isinstance(each, WebSearchError)]
        if failures and not resolved:
            raise failures[0]
        by_structure = isinstance(results, SearchResults) and results.by_structure
        return SearchResults(resolved, by_structure=by_structure)

    async def _resolve(self, result: SearchResult) -> SearchResult | WebSearchError:
        """An encrypted link gives up its target only in a redirect, which is not followed."""
        if not result.url.startswith(_OPAQUE):
            return result
        request = Request(
            url=result.url, headers=_PHONE, follow_redirects=False, timeout=_LINK_SECONDS
        )
        try:
            response = await self.context.http.send(request)
            target = response.headers.get("location", "")
            if _is_captcha(target):
                return BlockedError(CAPTCHA)
            if is_web_link(target) and not is_on(split(target), "consent.google.com"):
                return replace(result, url=target)
            self.check_status(response)
        except WebSearchError as error:
            return error
        return UnrecognisedError("the result links do not redirect to their pages")


def _browser_may_help(failure: WebSearchError) -> bool:
    """A CAPTCHA or a rate limit means stop. Any other refusal may be of the phone page alone."""
    if isinstance(failure, StatusError):
        return failure.status in (404, 410)
    return CAPTCHA not in str(failure) and "HTTP 429" not in str(failure)


def _params(query: Query) -> dict[str, str]:
    params = {"q": query.text_with_site, "hl": query.language or "en"}
    if query.language == "zh":
        params["lr"] = "lang_zh-TW" if query.region in ("TW", "HK") else "lang_zh-CN"
    elif query.language:
        params["lr"] = f"lang_{query.language}"
    if query.region:
        params["gl"] = query.region.lower()
    if query.time_range:
        params["tbs"] = f"qdr:{query.time_range[0]}"
    elif days := date_range(query):
        params["tbs"] = "cdr:1,cd_min:{:%m/%d/%Y},cd_max:{:%m/%d/%Y}".format(*days)
    if query.page > 1:
        params["start"] = str((query.page - 1) * _PAGE_SIZE)
    return params


def _desktop_request(query: Query) -> Request:
    return Request(
        url=f"{_HOME}search",
        params={**_params(query), "udm": "14"},
        headers={"Accept-Language": query.accept_language},
        timeout=_BROWSER_SECONDS,
    )


def _snippet(card: Tag) -> str:
    for read_more in card.select('a[href*="#:~:text="]:not(:has(h3))'):
        read_more.decompose()
    return first_text(card, *_SNIPPETS)


def _card(heading: Tag) -> Tag:
    """The nearest element with a snippet, short of one that holds another result."""
    card = heading
    for parent in heading.parents:
        if parent.get("id") == "rso" or card.select_one(", ".join(_SNIPPETS)):
            break
        if len(parent.select("a h3", limit=2)) > 1:
            return heading.css.closest(".tF2Cxc") or card
        card = parent
    return card


def _is_captcha(url: str) -> bool:
    link = split(url, _HOME)
    on_google = is_on(link, "google.com")
    return is_on(link, "sorry.google.com") or (on_google and link.path.startswith("/sorry/"))


def _target(href: str) -> str:
    link = split(href, _HOME)
    if link.hostname != "www.google.com":
        return href
    if link.path == "/goto":
        return f"{_OPAQUE}{link.query}"
    if link.path == "/url":
        return next(filter(is_web_link, (parameter(link, "url"), parameter(link, "q"))), "")
    return "" if link.path in ("/search", "/aclk") else href


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Google]
