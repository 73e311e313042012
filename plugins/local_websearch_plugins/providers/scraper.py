"""What the engines with no API share: how a page becomes exactly one outcome."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

from local_websearch import (
    BlockedError,
    Provider,
    Response,
    SearchResult,
    UnrecognisedError,
    results_by_structure,
)
from local_websearch_plugins.shared.markup import parse_html, text_of
from local_websearch_plugins.shared.services import usable

if TYPE_CHECKING:
    from bs4 import Tag

CAPTCHA = "CAPTCHA"
CONSENT = "consent wall"


class Scraper(Provider, ABC):
    """Results come first, so one that mentions a CAPTCHA is never taken for a wall."""

    @abstractmethod
    def results(self, page: Tag) -> Iterable[SearchResult]:
        """The organic results, in page order. Those with no title or web link are dropped."""

    @abstractmethod
    def wall(self, page: Tag, response: Response) -> str | None:
        """The kind of refusal that the reply is. Go by elements: visible text is localised."""

    @abstractmethod
    def says_no_match(self, page: Tag) -> bool:
        """Whether the page has the engine's own "nothing found"."""

    def target(self, href: str) -> str:
        """The address that a result's link leads to, or "" for an advertisement."""
        return href

    def check_status(self, response: Response) -> None:
        if response.status >= 300 and (kind := self.wall(parse_html(response.text), response)):
            raise BlockedError(f"{kind} (HTTP {response.status})", retry_after=response.retry_after)
        super().check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        page = parse_html(response.text)
        if results := usable(self.results(page)):
            return results
        if kind := self.wall(page, response):
            raise BlockedError(kind, retry_after=response.retry_after)
        if self.says_no_match(page):
            return []
        if not text_of(page.body):
            raise BlockedError("blank page", retry_after=response.retry_after)
        if results := results_by_structure(response, target=self.target):
            return results
        raise UnrecognisedError
