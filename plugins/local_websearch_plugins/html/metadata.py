"""What a page declares about itself. Nothing here is guessed from its prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.nodes import Elements, class_of
from local_websearch_plugins.html.schema import Thing, last_word, linked_data, short_name
from local_websearch_plugins.html.subject import find_subjects, kind_of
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
_MODIFIED = ("article:modified_time", "og:updated_time", "datemodified", "dcterms.modified")
_AUTHOR = ("author", "article:author", "citation_author", "dc.creator", "parsely-author")
_SEPARATOR = re.compile(r" (?:[-|–—·•»/]|::) |｜")
_NOT_THE_PAGE = frozenset({"Comment", "Review", "Answer", "ImageObject", "WebSite", "Organization"})
_PAGE_TYPES = (
    "LiveBlogPosting", "Product", "ProductGroup", "Event", "JobPosting", "Recipe", "QAPage",
    "DiscussionForumPosting", "NewsArticle", "TechArticle", "BlogPosting", "Article",
    "CollectionPage",
)  # fmt: skip
"""The schema.org types that say what a page is. Of several, the first here wins."""
_THREAD_ITEMS = frozenset(
    f"{scheme}://schema.org/{name}"
    for scheme in ("http", "https")
    for name in ("QAPage", "DiscussionForumPosting")
)
_MOST_AUTHORS = 5
_LONGEST_TITLE = 300
"""More than the host shows, so that a site's name at the end can still be recognised."""


@dataclass(frozen=True, slots=True)
class Metadata:
    title: str
    published: date | None
    kinds: str
    """Its Open Graph and schema.org types, in lower case."""
    subjects: list[Thing]
    """The product, business, event, recipe or job that the page is about, or its namesakes."""
    things: list[Thing]
    """All that its JSON-LD describes."""
    fields: dict[str, str]
    """Those of `Document.metadata` that it declares."""


def read_metadata(elements: Elements, url: str) -> Metadata:
    meta: dict[str, str] = {}
    for node in elements.tagged("meta"):
        attributes = node.attributes
        name = attributes.get("property") or attributes.get("name") or attributes.get("itemprop")
        if name and (content := attributes.get("content")):
            meta.setdefault(name.lower(), content)
    things = linked_data(elements)
    dates = map(written_date, _declared_dates(elements, meta, things))
    title = _title(elements, meta)
    subjects = find_subjects(elements, meta, things, title, url)
    subject = subjects[0] if subjects else None
    return Metadata(
        title=title,
        published=next(filter(None, dates), None),
        kinds=" ".join([meta.get("og:type", ""), *(n for t in things for n in t.types)]).lower(),
        subjects=subjects,
        things=things,
        fields=_fields(meta, things, _page_type(elements, meta, things, subject)),
    )


def _page_type(
    elements: Elements, meta: dict[str, str], things: list[Thing], subject: Thing | None
) -> str:
    declared = {name for thing in (*things, *filter(None, [subject])) for name in thing.types}
    declared.update(map(last_word, elements.by_value("itemtype").keys() & _THREAD_ITEMS))
    if subject and kind_of(subject) == "event":
        declared.add("Event")
    if "product" in meta.get("og:type", "").lower():
        declared.add("Product")
    elif not declared.intersection(_PAGE_TYPES) and any(elements.having("itemprop", "price")):
        return "Product"
    own = subject.types[:1] if subject else ["Article"] if meta.get("og:type") == "article" else []
    return next((name for name in _PAGE_TYPES if name in declared), "".join(own)[:40])


def _fields(meta: dict[str, str], things: list[Thing], page_type: str) -> dict[str, str]:
    own = [thing for thing in things if _NOT_THE_PAGE.isdisjoint(thing.types)]
    sites = (thing.name("name") for thing in things if "WebSite" in thing.types)
    authors = (", ".join(thing.names("author")[:_MOST_AUTHORS]) for thing in own)
    modified = (*map(meta.get, _MODIFIED), *(thing.text("datemodified") for thing in own))
    found = {
        "type": page_type,
        "author": next(filter(None, authors), "") or _first_name(meta, _AUTHOR),
        "site": _first_name(meta, ("og:site_name",)) or next(filter(None, sites), ""),
        "description": _tidy(meta.get("description") or meta.get("og:description", "")),
        "modified": str(next(filter(None, map(written_date, modified)), "")),
    }
    return {key: value for key, value in found.items() if value}


def _first_name(meta: dict[str, str], tags: tuple[str, ...]) -> str:
    return next(filter(None, (short_name(_tidy(meta.get(tag, ""))) for tag in tags)), "")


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


def _declared_dates(
    elements: Elements, meta: dict[str, str], things: list[Thing]
) -> Iterator[object]:
    yield meta.get(_PUBLISHED[0])
    yield from (t.text("datepublished") for t in things if _NOT_THE_PAGE.isdisjoint(t.types))
    yield from (meta.get(name) for name in _PUBLISHED[1:])
    times = (time for time in elements.tagged("time") if _is_publication(time))
    for marked in islice(chain(elements.having("itemprop", "datepublished"), times), 1):
        yield marked.attrs.get("datetime") or marked.attrs.get("content") or marked.text()


def _is_publication(time: LexborNode) -> bool:
    classes = class_of(time).split()
    return "pubdate" in time.attrs or "published" in classes or "dt-published" in classes
