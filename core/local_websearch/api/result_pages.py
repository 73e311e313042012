"""Reads a search engine's result page by its structure, for when a redesign defeats the selectors.

It looks at no class or id. Results are the repeated items that each have a titled link to another
site, and some text of their own about the query.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, parse_qsl, urldefrag, urljoin, urlsplit

from local_websearch.api.http import Response
from local_websearch.api.lexical import coverage
from local_websearch.api.search import SearchResult, SearchResults
from local_websearch.api.text import lazy_pattern

if TYPE_CHECKING:
    from bs4 import Tag

_FURNITURE = (
    "script, style, noscript, template, svg, nav, aside, dialog, body > header, body > footer,"
    " [role=navigation], [role=complementary], [role=banner], [role=contentinfo], [role=dialog]"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5")
_INLINE = frozenset(("a", "b", "strong", "em", "i", "u", "mark", "span", "code", "wbr", "font"))
_QUERY_FIELDS = ("q", "p", "query")
_ADDRESS = lazy_pattern(r"(?:https?://)?(?:[\w-]+\.)+[a-z]{2,}(?:/\S*| *[›>].*)?|.*https?://\S.*")
_OPAQUE = lazy_pattern(r"[\w=-]{40,}")
_AD_LINK = lazy_pattern(
    r"^https?://[^/?]*\b(?:doubleclick\.net|googleadservices\.com)/"
    r"|/(?:aclk|aclick|pagead|y\.js)\b|[?&](?:gclid|msclkid|adurl|ad_domain|ad_provider)="
)
_AD_LABEL = lazy_pattern(
    r"\W*(?:ads?|advertisements?|promoted|sponsored(?: links?| results?)?|anzeigen?|gesponsert"
    r"|annonces?|sponsorisé|anuncios?|anúncios?|patrocinados?|annuncio|sponsorizzato|advertentie"
    r"|gesponsord|reklam|sponsorlu|реклама|广告|廣告|広告|スポンサー|광고|إعلان)(?:\s*[·:(–-].*)?",
    re.IGNORECASE,
)
_MOST_LINKS = 3_000  # Ten times what the busiest saved page has.
_MOST_GROUPS = 12  # Of like links, the largest first. Each costs a reading of its items' text.
_SHORTEST_SNIPPET = 25  # Characters. Less is a label, such as a site's name or a date.


@dataclass(frozen=True)
class _Link:
    element: Tag
    url: str
    title: str
    heading: str
    """The kind of heading that it is or holds, if any."""


def results_by_structure(
    response: Response, *, query: str | None = None, target: Callable[[str], str] | None = None
) -> SearchResults:
    """Find the results of an HTML page without selectors. An empty list means that it has none.

    Call it only for a page that is no wall, and does not say "nothing found". `query` is taken from
    the request or the page's search box if not given. `target` turns a link's `href` into the
    address that it leads to, or into "" for an advertisement.
    """
    from bs4 import BeautifulSoup

    page = BeautifulSoup(f"<!doctype html>{response.text}", "lxml")
    query = _query_of(response, page) if query is None else query
    for element in page.select(_FURNITURE):
        element.extract()
    engine = response.request.url if response.request else response.url
    links = list(_titled_links(page, engine, target or str))

    groups: dict[tuple[str, ...], list[_Link]] = defaultdict(list)
    for link in links:
        groups[link.heading, *(parent.name for parent in link.element.parents)].append(link)
    largest = sorted(map(_first_of_each, groups.values()), key=len, reverse=True)[:_MOST_GROUPS]
    lists = [(group, _read(group, query, engine)) for group in largest]
    group, results = max(lists, key=lambda each: _weight(*each), default=([], []))
    if results:
        results = _read(_with_neighbours(group, links), query, engine) or results
    return SearchResults(results, by_structure=bool(results))


def _weight(links: Sequence[_Link], results: Sequence[SearchResult]) -> float:
    """How likely a list is the page's own. One site's further links under a result are not."""
    sites = {urlsplit(result.url).hostname for result in results}
    return (len(results) + len(sites)) * (1.5 if links[0].heading else 1)


def _query_of(response: Response, page: Tag) -> str:
    request = response.request
    sent = {**request.params, **(request.form or {})} if request else {}
    boxes = page.select(", ".join(f"input[name={n}], textarea[name={n}]" for n in _QUERY_FIELDS))
    found = [sent.get(name) for name in _QUERY_FIELDS] + [b.get("value", b.text) for b in boxes]
    return str(next(filter(None, found), ""))


def _titled_links(page: Tag, engine: str, target: Callable[[str], str]) -> Iterator[_Link]:
    for element in page.select("a[href]", limit=_MOST_LINKS):
        url = _destination(target(str(element["href"]).strip()), engine)
        if not url or "sponsored" in element.get_attribute_list("rel"):
            continue
        inner, outer = element.find(_HEADINGS), element.find_parent(_HEADINGS)
        if not (inner or outer) and _is_in_a_sentence(element):
            continue
        if title := _title(element, inner):
            heading = inner or outer
            yield _Link(element, url, title, heading.name if heading else "")


def _destination(href: str, engine: str) -> str:
    """The other site's address that a link leads to, through the engine's redirect if need be."""
    try:
        url = urljoin(engine, href) if href else ""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or _AD_LINK.search(url):
            return ""
        if not _is_own(parts, engine):
            return url.partition("#:~:")[0]
        fields = dict(parse_qsl(parts.query.replace("+", "%2B")))
        for value in fields.values():
            if value.startswith(("http://", "https://")) and not _is_own(urlsplit(value), engine):
                return _destination(value, engine)
    except ValueError:
        return ""
    return url if _OPAQUE.fullmatch(fields.get("url", "")) else ""


def _is_own(link: SplitResult, engine: str) -> bool:
    """Whether a link stays with the engine. Its company's other sites can be results."""
    host, own = f".{link.hostname}", f".{urlsplit(engine).hostname}"
    return host.endswith(own) or own.endswith(host.removeprefix(".www"))


def _is_in_a_sentence(link: Tag) -> bool:
    beside = (link.previous_sibling, link.next_sibling)
    return any(isinstance(each, str) and len(each.strip()) > 3 and each.text for each in beside)


def _title(link: Tag, heading: Tag | None) -> str:
    """A link may also hold the site's name and address, which come before its title."""
    lines = _lines(heading or link)
    addresses = [place for place, line in enumerate(lines) if _is_address(line)]
    if addresses and addresses[-1] < len(lines) - 1:
        return max(lines[addresses[-1] + 1 :], key=len)
    if addresses and not heading:
        return str(link.get("aria-label", "")) if link.find_parent(_HEADINGS) else ""
    return max(lines, key=len, default="")


def _is_address(line: str) -> bool:
    return len(line) < 300 and bool(_ADDRESS.fullmatch(line))


def _lines(element: Tag, *, split_inline: bool = False) -> list[str]:
    """An element's text, broken where a block begins or ends."""
    from bs4.element import NavigableString

    pieces = []
    for node in element.descendants:
        names = (getattr(each, "name", None) for each in (node, node.previous_sibling))
        if any(
            name and (name not in _INLINE or (split_inline and name == "span")) for name in names
        ):
            pieces.append("\0")
        if type(node) is NavigableString:  # A comment is a subclass.
            pieces.append(node)
    return [line for each in "".join(pieces).split("\0") if (line := " ".join(each.split()))]


def _first_of_each(links: Sequence[_Link]) -> list[_Link]:
    first: dict[str, _Link] = {}
    for link in links:
        first.setdefault(urldefrag(link.url).url, link)
    return list(first.values())


def _items(links: Sequence[_Link]) -> list[Tag]:
    """For each link, the largest element that holds it and none of the others."""
    held = Counter(id(parent) for link in links for parent in link.element.parents)
    return [
        [link.element, *(p for p in link.element.parents if held[id(p)] == 1)][-1] for link in links
    ]


def _with_neighbours(group: Sequence[_Link], links: Sequence[_Link]) -> list[_Link]:
    """Add the results of the same list whose markup differs, as when one has a picture."""
    items = _items(group)
    lists, taken = {id(item.parent) for item in items}, set(map(id, items))
    chosen, others = {id(link) for link in group}, defaultdict(list)
    for link in links:
        item = next((p for p in link.element.parents if id(p.parent) in lists), None)
        if item and id(item) not in taken and link.heading == group[0].heading:
            others[id(item)].append(link)
    # An item with several titled links is a box of videos, places or questions.
    chosen |= {id(each[0]) for each in others.values() if len(_first_of_each(each)) == 1}
    return _first_of_each([link for link in links if id(link) in chosen])


def _read(links: Sequence[_Link], query: str, engine: str) -> list[SearchResult]:
    """The results that these links make, or none unless they look like an answer to the query."""
    if len(links) < 2:
        return []
    results = []
    for link, item in zip(links, _items(links), strict=True):
        parts = _parts(item, link)
        labels = (line for part in parts for line in _lines(part, split_inline=True))
        if not any(_AD_LABEL.fullmatch(line) and line not in link.title for line in labels):
            results.append(SearchResult(title=link.title, url=link.url, snippet=_text(parts, link)))
    told = [each for each in results if each.snippet]
    words = re.sub(r"\S*site:\S+", " ", query)
    about = [r for r in told if not words.strip() or coverage(words, f"{r.title} {r.snippet}")]
    # A consent page links to the engine's own policies, or to each partner's under one title.
    company = f".{urlsplit(engine).hostname}".split(".", 2)[-1]
    hosts = [f".{urlsplit(each.url).hostname}" for each in results]
    is_own = all(h.endswith(f".{company}") and h != f".{urlsplit(engine).hostname}" for h in hosts)
    is_varied = 2 * len({each.title for each in results}) > len(results)
    is_list = len(about) >= max(2, len(results) / 3) and is_varied
    return results if is_list and (not is_own or "site:" in query) else []


def _parts(item: Tag, link: _Link) -> list[Tag]:
    """An item, with what follows it up to the next link if it is bare, as a table's row is."""
    parts = [item]
    if not _text(parts, link):
        for sibling in item.find_next_siblings(limit=3):
            if sibling.name == "a" or sibling.find("a"):
                break
            parts.append(sibling)
    return parts


def _text(parts: Sequence[Tag], link: _Link) -> str:
    lines = (line.removeprefix(link.title).strip() for part in parts for line in _lines(part))
    longest = max((line for line in lines if not _is_address(line)), key=len, default="")
    return longest if len(longest) >= _SHORTEST_SNIPPET else ""
