"""A view of a page as text for a model, or as JSON for a program."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from local_websearch.api.documents import Document
from local_websearch.api.errors import UnreadableError, WebSearchError
from local_websearch.api.text import words
from local_websearch.flow.rate_limit import RateLimitError
from local_websearch.net.address import Address
from local_websearch.read.fetch import Fetched
from local_websearch.read.lines import one_line
from local_websearch.read.views.outline import shorten
from local_websearch.read.views.view import View
from local_websearch.serve.untrusted import defuse, label, remarks, without_marks
from local_websearch.store.pages import Page

_TEXT_OUTLINE = 25  # About a tenth of a default part.
_JSON_OUTLINE = 200  # Programs can take more, but a reference manual has thousands.


def failure(error: WebSearchError) -> str:
    if isinstance(error, RateLimitError):
        return str(error)
    verb = "parse" if isinstance(error, UnreadableError) else "fetch"
    return f"Could not {verb} the page: {one_line(str(error), 500)}"


def as_text(fetched: Fetched, notes: list[str], *, first: bool) -> str:
    """`first` is true unless the caller is paging on from an offset."""
    page, document, view = fetched.loaded.page, fetched.loaded.page.document, fetched.view
    title = defuse(document.title) or "Untitled Page"
    if view.excerpts is None:
        at_top = document.outline and not view.start_index
        parts = [_without_title(view.content, document) if at_top else view.content]
    else:
        parts = [
            f"[{without_marks(one_line(each.heading, 200)) or 'Top'} | "
            f"start_index={each.start_index}]\n{without_marks(each.context)}"
            for each in view.excerpts
        ]
    wants_outline = view.excerpts == [] or (
        first and view.next_start_index and not view.start_index
    )
    if wants_outline and document.outline:
        parts = [*(each.rstrip("\n") for each in parts), _outline(document)]
    facts = [f"Published: {document.published}"] if document.published and first else []
    if Address.lenient(page.final_url).key != page.url:
        facts.append(f"URL: {one_line(page.final_url, 500)}")
    body = "\n\n".join(filter(None, [*parts, "\n".join(facts)]))
    lines = [f"# {title}\n", label(body, "third-party text and title"), *remarks(notes)]
    return "\n".join(filter(None, [*lines, _position(view, page)]))


def as_json(fetched: Fetched, notes: list[str]) -> dict[str, Any]:
    page, document, view = fetched.loaded.page, fetched.loaded.page.document, fetched.view
    outline = [] if view.excerpts else shorten(document.outline or (), _JSON_OUTLINE)
    excerpts = {} if view.excerpts is None else {"excerpts": list(map(asdict, view.excerpts))}
    return {
        "url": page.final_url,
        "title": document.title,
        "content": view.content,
        "start_index": view.start_index,
        "next_start_index": view.next_start_index,
        "total_length": len(document.content),
        "complete": page.complete,
        **excerpts,
        "outline": list(map(asdict, outline)),
        "published": document.published and document.published.isoformat(),
        "fetched_at": datetime.fromtimestamp(page.fetched_at, UTC).isoformat(timespec="seconds"),
        "via": page.via,
        "extractor": page.extractor,
        "cached": fetched.loaded.cached,
        "notes": notes,
    }


def _without_title(content: str, document: Document) -> str:
    """The reply shows the title itself, so the page's own heading for it would be a repeat."""
    for heading in (document.outline or ())[:3]:
        start = heading.start_index
        if content.startswith("#", start) and words(heading.title) == words(document.title):
            return content[:start] + content[start:].partition("\n")[2].lstrip("\r\n")
    return content


def _outline(document: Document) -> str:
    outline = shorten(document.outline or (), _TEXT_OUTLINE)
    top = min(heading.level for heading in outline)
    lines = (
        f"{'  ' * (h.level - top)}- {one_line(h.title, 60)} ({h.start_index})" for h in outline
    )
    return "\n".join(["Outline (start_index):", *lines])


def _position(view: View, page: Page) -> str:
    total, so_far = len(page.document.content), " so far" if page.has_more_pages else ""
    same_copy = "" if page.mode == "auto" else f", mode={page.mode}"
    if page.first_page > 1:
        same_copy += f" and #page={page.first_page} in the url"
    if view.excerpts is not None:
        size = f"{total} characters{so_far}"
        return f"*The page has {size}. To read on, give a start_index{same_copy}.*"
    end = view.start_index + len(view.content)
    span = f"Characters {view.start_index} to {end} of {total}{so_far}"
    if view.next_start_index is not None:
        return (
            f"*{span}. Continue with start_index={view.next_start_index}{same_copy}, "
            "or give a query to get only what you need.*"
        )
    return f"*{span}: the end.*" if view.start_index else ""
