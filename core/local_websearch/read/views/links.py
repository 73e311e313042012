"""A list of links: a page's own, or a site's pages. Pure."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, urljoin

from local_websearch.api.documents import Link
from local_websearch.net.address import Address
from local_websearch.read.invisible import strip_invisible
from local_websearch.read.lines import one_line
from local_websearch.read.views.view import View, ViewName
from local_websearch.store.pages import Page

LINK_CHARACTERS = 80
"""A card that is one link can hold a whole paragraph."""
_MARKDOWN_LINK = re.compile(
    r"(?<!!)\[((?:[^\[\]]|\[[^\[\]]*+\]){0,500}+)\]\(<?((?:[^()\s<>]|\([^()\s]*+\))++)"
)


def markdown_links(markdown: str) -> list[Link]:
    return [Link(text=text, url=url) for text, url in _MARKDOWN_LINK.findall(markdown)]


def recorded_links(packed: str | None) -> list[Link] | None:
    if (recorded := json.loads(packed or "null")) is None:
        return None
    return [Link(text=text, url=url, relation=relation) for text, url, relation in recorded]


def links_of(page: Page) -> list[Link]:
    """Absolute, each once, and with the next and previous pages first. None to the page itself."""
    if (given := recorded_links(page.links)) is None:
        given = markdown_links(page.document.content)
    found: dict[tuple[Address, str], Link] = {}
    own = Address.lenient(page.final_url)
    schemes = ("http://", "https://", *(() if own.is_web else (f"{own.url.partition(':')[0]}:",)))
    for link in _absolute(given, page.final_url):
        address = Address.lenient(link.url)
        if link.url.lower().startswith(schemes) and address != own:
            first = found.get(key := (address, address.fragment), link)
            text, relation = first.text or link.text, first.relation or link.relation
            found[key] = replace(first, text=text, relation=relation)
    return sorted(
        found.values(), key=lambda link: {"next": 0, "previous": 1}.get(link.relation or "", 2)
    )


def listing(name: ViewName, links: Sequence[Link], *, start_index: int, max_length: int) -> View:
    """Offsets count the characters of the whole list."""
    shown, lines, offset, following = list[Link](), list[str](), 0, None
    for link in links:
        line = _line(link)
        if offset >= start_index and following is None:
            if shown and offset + len(line) > start_index + max_length:
                following = offset
            else:
                shown.append(link)
                lines.append(line)
        offset += len(line) + 1
    return View(
        name=name,
        content="\n".join(lines),
        start_index=start_index,
        next_start_index=following,
        length=offset,
        links=shown,
        count=len(links),
    )


def _absolute(links: Iterable[Link], base: str) -> Iterable[Link]:
    for link in links:
        with suppress(ValueError):
            url = urljoin(base, strip_invisible(link.url).strip())
            url = re.sub(r"[\s<>]", lambda found: quote(found[0]), url)
            yield replace(link, text=one_line(link.text, LINK_CHARACTERS), url=url)


def _line(link: Link) -> str:
    relation = f"({link.relation}) " if link.relation else ""
    return f"- {relation}{link.text}: {link.url}" if link.text else f"- {relation}{link.url}"
