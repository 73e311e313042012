"""Finds a site's pages in its own lists: `llms.txt` and the sitemaps."""

import html
import re
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import urljoin

from local_websearch.api.context import Http, Workers
from local_websearch.api.documents import Link
from local_websearch.api.errors import StatusError, WebSearchError
from local_websearch.api.http import Request, Response
from local_websearch.config.limits import DOCUMENT_BYTES
from local_websearch.net.locations import Frontier
from local_websearch.net.robots import Robots
from local_websearch.read.views.links import markdown_links

_MOST_SITEMAPS = 20
"""Large sites list thousands, nearly all for other paths."""
_MOST_PAGES = 50_000
"""What one sitemap may hold, by its specification."""
_LOCATION = re.compile(r"<(?:\w+:)?loc>\s*+(?:<!\[CDATA\[)?([^<\]\s]++)")


@dataclass(kw_only=True)
class Discovery:
    """One look at one site. What it has found so far is there even if it is cut short."""

    http: Http
    robots: Robots
    workers: Workers
    root: str
    """The pages under this URL are wanted."""
    wait_turn: Callable[[str], Awaitable[None]]
    """Before each request. It raises if the URL may not be read."""

    def __post_init__(self) -> None:
        self.pages: list[Link] = []
        self.complete = False
        """Every list that the site has was read to its end."""
        self._missed = False

    async def run(self) -> None:
        folders = list(dict.fromkeys((self.root, urljoin(self.root, "/"))))
        for folder in folders:
            await self._read(f"{folder}llms.txt")
        sitemaps = [f"{folder}sitemap.xml" for folder in folders]
        with suppress(WebSearchError):
            sitemaps = list(dict.fromkeys([*await self.robots.sitemaps(self.root), *sitemaps]))
        read = 0
        while read < min(len(sitemaps), _MOST_SITEMAPS) and len(self.pages) < _MOST_PAGES:
            listed = await self._read(sitemaps[read])
            read += 1
            # Those of our own path first, since only so many are read.
            waiting = dict.fromkeys(
                each for each in sitemaps[read:] + listed if each not in sitemaps[:read]
            )
            sitemaps[read:] = sorted(waiting, key=lambda url: not url.startswith(self.root))
        self.complete = read == len(sitemaps) and not self._missed

    async def _read(self, url: str) -> list[str]:
        """Take a list's pages, and return the further sitemaps that it names."""
        try:
            await self.wait_turn(url)
        except WebSearchError:
            return []
        try:
            response = await self.http.send(Request(url=url))
            response.raise_for_status()
            pages, sitemaps = await self.workers.run(
                _listed, replace(response, request=None), self.root
            )
        except WebSearchError as error:
            self._missed |= not (isinstance(error, StatusError) and error.status in (403, 404, 410))
            return []
        self._missed |= len(self.pages) + len(pages) > _MOST_PAGES
        self.pages += pages[: _MOST_PAGES - len(self.pages)]
        return sitemaps


def _listed(response: Response, root: str) -> tuple[list[Link], list[str]]:
    if response.body.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            body = zlib.decompressobj(wbits=31).decompress(response.body, DOCUMENT_BYTES)
            response = replace(response, body=body)
    locations = [html.unescape(each) for each in _LOCATION.findall(response.text)]
    if "sitemapindex" in response.text[:2000]:
        return [], locations
    links = [Link(text="", url=each) for each in locations] or markdown_links(response.text)
    frontier = Frontier(root)
    return [
        replace(link, url=url)
        for link in links
        for url in frontier.within(response.url, [link.url])
    ], []
