"""Which view of a stored page a request asks for. Pure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar
from urllib.parse import unquote

from local_websearch.api.errors import WebSearchError
from local_websearch.api.lexical import bm25
from local_websearch.read.views.links import links_of, listing, recorded_links
from local_websearch.read.views.matches import matches
from local_websearch.read.views.outline import outline
from local_websearch.read.views.part import part
from local_websearch.read.views.section import section, span
from local_websearch.read.views.view import View, ViewName
from local_websearch.store.pages import Page

_T = TypeVar("_T")


class PastTheEndError(WebSearchError):
    """`start_index` lies beyond the text."""


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What is to be shown of each page."""

    view: ViewName = "page"
    query: str | None = None
    find: str | None = None
    start_index: int = 0


def view_of(page: Page, fragment: str, wanted: Wanted, max_length: int) -> View:
    """Any view but excerpts and pictures."""
    document, start_index = page.document, wanted.start_index
    if wanted.view in ("links", "sitemap"):
        # A site's list was put in order as it was made, and may have 50,000 links.
        every = (recorded_links(page.links) or []) if wanted.view == "sitemap" else links_of(page)
        links = _narrowed(every, wanted, lambda link: f"{link.text} {unquote(link.url)}")
        return listing(wanted.view, links, start_index=start_index, max_length=max_length)
    if start_index > len(document.content):
        so_far = " so far; calling again reads on" if page.has_more_pages else ""
        raise PastTheEndError(f"the page has {len(document.content)} characters{so_far}")
    if wanted.view == "page" and wanted.find:
        # Source code and data are given as they are, with no marks of ours to see through.
        is_markdown = page.mode != "raw" and bool(document.outline or page.links)
        return matches(
            document,
            wanted.find,
            is_markdown=is_markdown,
            start_index=start_index,
            max_length=max_length,
        )
    if wanted.view == "page":
        shown = part(document, start_index=start_index, fragment=fragment, max_length=max_length)
        return shown if start_index else replace(shown, image=document.image)
    place = span(document, fragment) if fragment else None
    if wanted.view == "section" and place:
        return section(document, *place, start_index=start_index, max_length=max_length)
    return _outline(page, place, wanted, max_length, missed=bool(fragment and not place))


def _outline(
    page: Page, place: tuple[int, int] | None, wanted: Wanted, max_length: int, *, missed: bool
) -> View:
    start, end = place or (wanted.start_index, len(page.document.content))
    headings = [each for each in page.document.outline or () if start <= each.start_index < end]
    headings = sorted(
        _narrowed(headings, wanted, lambda each: each.title), key=lambda each: each.start_index
    )
    shown = outline(headings, max_length)
    note = ["The #fragment is not in the text, so this is the page's outline."] if missed else []
    return replace(shown, notes=note + shown.notes)


def _narrowed(items: Sequence[_T], wanted: Wanted, text_of: Callable[[_T], str]) -> list[_T]:
    """Those that hold `find`, and share words with `query`, best first."""
    if wanted.find:
        items = [each for each in items if wanted.find.casefold() in text_of(each).casefold()]
    if not wanted.query:
        return list(items)
    scores = bm25(wanted.query, [text_of(each) for each in items])
    return [items[at] for at in sorted(range(len(items)), key=lambda at: -scores[at]) if scores[at]]
