"""Where a crawl goes: the path that it keeps to, and the links that a page's text does not show."""

import re
from collections.abc import Collection, Sequence
from posixpath import commonpath
from urllib.parse import urljoin, urlsplit

from local_websearch import Frontier, Source

# `en/`, `pt-br/`, `stable/`, `v2/`, `3.12/`: one edition of a manual, among others beside it.
_EDITION = re.compile(
    r"(?:(?:[a-z]{2}(?:[-_][A-Za-z]{2,4})?|latest|stable|current|main|master|v?\d[\w.-]*)/)*"
)


def root_of(given: str, final: str, links: Sequence[str]) -> str:
    """Return the path that a crawl keeps to, when its first address led to `final`."""
    asked = urljoin(final, urlsplit(Frontier(given).root).path)
    if final.startswith(asked):
        edition = _EDITION.match(final, len(asked))
        return asked + (edition[0] if edition else "")
    # The site chose another address. The page's links tell which of the two has pages under it.
    return max(
        (Frontier(final).root, asked), key=lambda root: len(Frontier(root).within(final, links))
    )


def parent_of(root: str) -> str | None:
    """Return the path above, unless that is a whole site, which the user has not asked for."""
    parent = urljoin(root, "..")
    return None if urlsplit(parent).path == "/" else parent


def wider_root(root: str, outside: Collection[str]) -> str:
    """Return the deepest path that has `root` under it, and the pages that it links to."""
    # Every page links to the site's front, which says nothing about where the manual begins.
    paths = [urlsplit(url).path for url in outside if urlsplit(url).path != "/"] or ["/"]
    return urljoin(root, commonpath([urlsplit(root).path, *paths]).rstrip("/") + "/")


def read_markup(page: Source) -> tuple[list[str], bool]:
    """Return the addresses of a page's frames and links, and whether it has scripts."""
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(page.text)
    targets = [node.attrs.get("src") for node in tree.css("frame, iframe")]
    targets += [node.attrs.get("href") for node in tree.css("a, area")]
    return list(filter(None, targets)), tree.css_first("script") is not None
