"""What a page declares about itself. Nothing here is guessed from its prose."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice
from typing import Any

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.nodes import Elements, class_of
from local_websearch_plugins.shared.dates import written_date

_PUBLISHED = (
    "article:published_time",
    "og:article:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dc.date.issued",
    "dcterms.created",
    "dc.date",
    "parsely-pub-date",
    "sailthru.date",
    "pubdate",
    "publishdate",
    "publish-date",
    "publish_date",
    "date",
)
_SEPARATOR = re.compile(r" (?:[-|–—·•»/]|::) |｜")
_NOT_THE_PAGE = ("Comment", "Review", "Answer", "ImageObject", "WebSite", "Organization")
_SUBJECTS = (
    "LiveBlogPosting", "Product", "ProductGroup", "Event", "JobPosting", "Recipe", "QAPage",
    "DiscussionForumPosting", "NewsArticle", "TechArticle", "BlogPosting", "Article",
    "CollectionPage",
)  # fmt: skip
"""The schema.org types that say what a page is about. Of several, the first here wins."""
_LONGEST_TITLE = 300
"""More than the host shows, so that a site's name at the end can still be recognised."""


@dataclass(frozen=True, slots=True)
class Metadata:
    title: str
    published: date | None
    description: str
    kinds: str
    """Its Open Graph and schema.org types, in lower case."""
    type: str = ""
    """The schema.org type of its subject."""


def read_metadata(elements: Elements) -> Metadata:
    meta: dict[str, str] = {}
    for node in elements.tagged("meta"):
        attributes = node.attributes
        name = attributes.get("property") or attributes.get("name") or attributes.get("itemprop")
        if name and (content := attributes.get("content")):
            meta.setdefault(name.lower(), content)
    things = list(_linked_data(elements))
    dates = map(written_date, _declared_dates(elements, meta, things))
    return Metadata(
        title=_title(elements, meta),
        published=next(filter(None, dates), None),
        description=_tidy(meta.get("description") or meta.get("og:description", "")),
        kinds=" ".join([meta.get("og:type", ""), *(str(t.get("@type")) for t in things)]).lower(),
        type=_subject(elements, meta, things),
    )


def _subject(elements: Elements, meta: dict[str, str], things: list[dict[str, Any]]) -> str:
    declared = {name for each in things for name in re.findall(r"\w+", str(each.get("@type")))}
    is_priced = "price" in meta or "product:price:amount" in meta or "og:price:amount" in meta
    if is_priced or "product" in meta.get("og:type", "").lower():
        declared.add("Product")
    elif not declared.intersection(_SUBJECTS) and any(elements.having("itemprop", "price")):
        return "Product"
    return next((name for name in _SUBJECTS if name in declared), "")


def _tidy(text: str) -> str:
    return " ".join(text[: 10 * _LONGEST_TITLE].split())[:_LONGEST_TITLE]


def _title(elements: Elements, meta: dict[str, str]) -> str:
    """The declared title, less the site's name where the page shows which part that is."""
    titles = elements.tagged("title")
    tag = next((t for t in titles if t.parent and t.parent.tag in ("head", "body")), None)
    tab = _tidy(tag.text() if tag else "")
    social = _tidy(meta.get("og:title") or meta.get("twitter:title", ""))
    site = _tidy(meta.get("og:site_name", "")).casefold()
    title = social if social and (social.casefold() != site or not tab) else tab
    if not _SEPARATOR.search(title):
        return title
    heading = _tidy("".join(h1.text() for h1 in elements.tagged("h1")[:1])).rstrip("¶# ").casefold()
    for separator in reversed(list(_SEPARATOR.finditer(title))):
        before, after = title[: separator.start()], title[separator.end() :]
        if after.casefold() == site or (before.casefold() == heading and heading != site):
            return before
        if before.casefold() == site:
            return after
    return title


def _linked_data(elements: Elements) -> Iterator[dict[str, Any]]:
    """The things that JSON-LD describes at its top level."""
    for script in elements.tagged("script"):
        if (script.attrs.get("type") or "").lower() != "application/ld+json":
            continue
        try:
            data = json.loads(script.text(), strict=False)
        except (ValueError, RecursionError):
            continue
        for thing in _objects(data):
            yield thing
            yield from _objects(thing.get("@graph"))
            yield from _objects(thing.get("mainEntity"))


def _objects(value: object) -> list[dict[str, Any]]:
    return [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, dict)]


def _declared_dates(
    elements: Elements, meta: dict[str, str], things: list[dict[str, Any]]
) -> Iterator[object]:
    yield meta.get(_PUBLISHED[0])
    yield from (t.get("datePublished") for t in things if t.get("@type") not in _NOT_THE_PAGE)
    yield from (meta.get(name) for name in _PUBLISHED[1:])
    times = (time for time in elements.tagged("time") if _is_publication(time))
    for marked in islice(chain(elements.having("itemprop", "datepublished"), times), 1):
        yield marked.attrs.get("datetime") or marked.attrs.get("content") or marked.text()


def _is_publication(time: LexborNode) -> bool:
    classes = class_of(time).split()
    return "pubdate" in time.attrs or "published" in classes or "dt-published" in classes
