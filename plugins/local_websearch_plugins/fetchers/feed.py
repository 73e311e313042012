"""A blog or news index as the entries of the feed that it links to. No feed's path is guessed."""

import re
from dataclasses import replace

from local_websearch import Document, Fetcher, Request, Response, Source, WebSearchError, hookimpl
from local_websearch_plugins.feeds import MEDIA_TYPES, read_feed
from local_websearch_plugins.shared.urls import is_web_link, split

_SECTIONS = frozenset({"blog", "news", "articles", "post", "posts"})
# With a query it is a search, a filter or a later page, which the feed would not reflect.
_INDEX = re.compile(
    rf"https?://[^/?]++/(?P<parent>[^?]*/)?(?P<section>{'|'.join(sorted(_SECTIONS))})"
    r"(?:/|/index\.html?)?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+")
_DECLARATION = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(?P<tag>(?:link|base)\s[^<>]*+>))", re.IGNORECASE | re.DOTALL
)
_PAGE_HEADERS = {"Accept": "text/markdown, text/html;q=0.9, */*;q=0.8"}
_NOTE = "These are the entries of the feed that the page links to; mode=full gives the page itself."


class BlogIndex(Fetcher):
    name = "feed"

    async def fetch(self, url: str) -> Document | Response | None:
        if not _INDEX.fullmatch(url):
            return None
        page = await self.context.http.send(Request(url=url, headers=_PAGE_HEADERS))
        if page.status != 200 or "html" not in page.media_type:
            return page
        link = await self.context.workers.run(_own_feed, page)
        if not link:
            return page
        try:
            feed = await self.context.http.send(Request(url=link))
            feed.raise_for_status()
            source = Source(
                url=feed.url, body=feed.body, media_type="text/xml", charset=feed.charset
            )
            document = await self.context.workers.run(read_feed, source)
        except WebSearchError:
            return page
        return replace(document, notes=(_NOTE, *document.notes))


def _own_feed(page: Response) -> str | None:
    """The feed of this index, as against that of the whole site, another section or comments."""
    index = _INDEX.fullmatch(page.url)
    if not index and split(page.url).path.strip("/"):
        return None  # A redirect led to an article or a sign-in page.
    parent = _words(index["parent"] or "") if index else set()
    section = {index["section"].lower()} if index else _SECTIONS
    general = None
    for link, title in _declared_feeds(page):
        address = split(link)
        words = _words(f"{address.path} {address.query}")
        if "comments" in words | _words(title) or not parent <= words:
            continue
        if words & section:
            return link
        if not words & {"blog", "news"}:
            general = general or link
    return general


def _declared_feeds(page: Response) -> list[tuple[str, str]]:
    """The address and title of each. Only these tags are parsed: the page's depth is unchecked."""
    from selectolax.lexbor import LexborHTMLParser

    tags = (f"<{match['tag']}" for match in _DECLARATION.finditer(page.text) if match["tag"])
    tree = LexborHTMLParser("".join(tags))
    declared = tree.css_first("base[href]")
    base = split(declared.attributes["href"] or "", page.url).geturl() if declared else page.url
    feeds = []
    for node in tree.css("link[rel~=alternate i][href][type]"):
        values = {name: (value or "").strip() for name, value in node.attributes.items()}
        link = split(values["href"], base).geturl()
        if values["type"].lower() in MEDIA_TYPES and values["href"] and is_web_link(link):
            feeds.append((link, values.get("title", "")))
    return feeds


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [BlogIndex]
