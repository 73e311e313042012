"""Which of an address's stored copies serves a request. Pure."""

from collections.abc import Sequence

from local_websearch.store.pages import Page

OTHER_MODES = ("full", "render")
"""Copies that can stand in for one of mode `auto`."""


def choose(
    copies: Sequence[Page], page_number: int | None, *, continuing: bool, online: bool
) -> Page | None:
    """`copies` are newest first. Offsets hold only within one copy, so paging keeps to it."""
    if page_number is not None:
        holders = [copy for copy in copies if _holds(copy, page_number)]
        copies = [copy for copy in holders if copy.first_page == max(c.first_page for c in holders)]
    # Without a page's number, an offset is into the copy that starts at the top, if there is one.
    elif (from_top := [copy for copy in copies if copy.first_page == 1]) or not continuing:
        copies = from_top
    if continuing:
        return max(copies, key=lambda copy: copy.shown_at, default=None)
    # Offline, what the user chose to keep comes before whatever was fetched since.
    return max(copies, key=lambda copy: copy.in_library and not online, default=None)


def file_keys(key: str) -> list[str]:
    """What a link between a folder's pages may mean, as a web server would read it."""
    path = key.partition("%3F")[0].rstrip("/")  # In a file's key, a query's `?` is escaped.
    endings = ("", "/index.html", ".html", ".md", "/index.md", "/README.md")
    return list(dict.fromkeys([key, *(path + ending for ending in endings)]))


def _holds(copy: Page, page_number: int) -> bool:
    """Or can tell that there is no such page."""
    pages = copy.document.pages
    if pages is None or page_number > pages.total:
        return copy.first_page == 1
    return pages.first <= page_number <= pages.last
