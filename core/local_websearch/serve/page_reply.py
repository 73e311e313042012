"""A view of a page as text for a model, or as JSON for a program."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from local_websearch.api.documents import Document
from local_websearch.api.errors import UnreadableError, WebSearchError
from local_websearch.api.quoting import Passage
from local_websearch.api.text import words
from local_websearch.flow.rate_limit import RateLimitError
from local_websearch.net.address import Address
from local_websearch.read.fetch import Fetched
from local_websearch.read.lines import one_line
from local_websearch.read.views.choosing import PastTheEndError, Wanted
from local_websearch.read.views.outline import as_lines, shorten
from local_websearch.read.views.view import View
from local_websearch.serve.arguments import ArgumentError
from local_websearch.serve.schemas import MODES
from local_websearch.serve.untrusted import defuse, label, remarks, without_facts, without_marks
from local_websearch.store.pages import Page

_TEXT_OUTLINE = 25  # About a tenth of a default part.
_JSON_OUTLINE = 200  # Programs can take more, but a reference manual has thousands.


def failure(error: WebSearchError) -> str:
    if isinstance(error, PastTheEndError):
        return str(ArgumentError(f"start_index: {error}"))
    if isinstance(error, RateLimitError | ArgumentError):
        return str(error)
    verb = "parse" if isinstance(error, UnreadableError) else "fetch"
    return f"Could not {verb} the page: {one_line(str(error), 500)}"


def as_text(fetched: Fetched, wanted: Wanted, notes: list[str], *, alone: bool = True) -> str:
    """Beside other pages, a page's title stands inside the label, and it gets no outline."""
    page, view = fetched.loaded.page, fetched.view
    if view.matches is not None and not view.count:
        return "\n".join([_no_match(page, wanted), *remarks(notes)])
    document, first = page.document, not wanted.start_index
    parts = _parts(view, document)
    is_opening = view.name == "page" and view.matches is None and first and not view.start_index
    if (
        alone
        and document.outline
        and (view.excerpts == [] or (is_opening and view.next_start_index))
    ):
        outline = as_lines(shorten(document.outline, _TEXT_OUTLINE))
        parts = [*(each.rstrip("\n") for each in parts), f"Outline (start_index):\n{outline}"]
    facts = [f"Published: {document.published}"] if document.published and first else []
    if Address.lenient(page.final_url).key != page.url:
        facts.append(f"URL: {one_line(page.final_url, 500)}")
    title = f"# {document.title or 'Untitled Page'}"
    text = "\n\n".join(filter(None, ["" if alone else without_marks(title), *parts]))
    body = "\n\n".join(filter(None, [without_facts(text), "\n".join(facts)]))
    lines = [
        f"{defuse(title)}\n" if alone else "",
        label(body, "third-party text and title"),
        *remarks(notes),
        _position(view, page, wanted, alone=alone),
    ]
    return "\n".join(filter(None, lines))


def as_json(fetched: Fetched, notes: list[str]) -> dict[str, Any]:
    page, document, view = fetched.loaded.page, fetched.loaded.page.document, fetched.view
    own: dict[str, Any] = {}
    if view.excerpts is not None:
        own["excerpts"] = [_excerpt(each, document) for each in view.excerpts]
    if view.matches is not None:
        own |= {"match_count": view.count, "matches": list(map(asdict, view.matches))}
    if view.links is not None:
        own |= {"link_count": view.count, "links": list(map(asdict, view.links))}
    outline = view.outline or []
    if view.name == "page" and view.matches is None and not view.excerpts:
        outline = shorten(document.outline or (), _JSON_OUTLINE)
    return {
        "url": page.final_url,
        "title": document.title,
        "content": view.content,
        "start_index": view.start_index,
        "next_start_index": view.next_start_index,
        "total_length": len(document.content) if view.length is None else view.length,
        "complete": page.complete,
        **own,
        "outline": list(map(asdict, outline)),
        "published": document.published and document.published.isoformat(),
        "fetched_at": datetime.fromtimestamp(page.fetched_at, UTC).isoformat(timespec="seconds"),
        "via": page.via,
        "extractor": page.extractor,
        "cached": fetched.loaded.cached,
        "notes": notes,
    }


def _excerpt(passage: Passage, document: Document) -> dict[str, Any]:
    return {
        "heading": " › ".join((*passage.above, *passage.subject)) or passage.heading,
        "start_index": passage.start,
        "text": document.content[passage.start : passage.end],
        "table_header": passage.lead if passage.lead.startswith("|") else None,
        "context": "\n".join(filter(None, (passage.lead, passage.body))),
    }


def _parts(view: View, document: Document) -> list[str]:
    if view.excerpts is not None:
        return [
            f"{_place(each['heading'], each['start_index'])}\n{without_marks(each['context'])}"
            for each in (_excerpt(passage, document) for passage in view.excerpts)
        ]
    if view.matches is not None:
        places = (
            f"{_place(m.heading, m.start_index)} {without_marks(m.text)}" for m in view.matches
        )
        return ["\n".join(places)]
    if view.name == "outline":
        return [f"Outline (start_index):\n{view.content}"] if view.content else []
    at_top = view.name == "page" and document.outline and not view.start_index
    return [_without_title(view.content, document) if at_top else view.content]


def _place(heading: str, start_index: int) -> str:
    return f"[{without_marks(one_line(heading, 200)) or 'Top'} | start_index={start_index}]"


def _no_match(page: Page, wanted: Wanted) -> str:
    """It says what was searched, since absence from that is all that it proves."""
    text, document = wanted.find or "", page.document
    extent = "all" if page.complete else "the readable"
    where = f"{extent} {len(document.content)} characters of the page"
    in_title = ", only in its title" if text.casefold() in document.title.casefold() else ""
    rest = (
        " Menus and asides are left out; mode=full has them."
        if page.mode == "auto" and page.links
        else ""
    )
    return f'No match for "{defuse(one_line(text, 100))}" in {where}{in_title}.{rest}'


def _without_title(content: str, document: Document) -> str:
    """The reply shows the title itself, so the page's own heading for it would be a repeat."""
    for heading in (document.outline or ())[:3]:
        start = heading.start_index
        if content.startswith("#", start) and words(heading.title) == words(document.title):
            return content[:start] + content[start:].partition("\n")[2].lstrip("\r\n")
    return content


def _position(view: View, page: Page, wanted: Wanted, *, alone: bool) -> str:
    """How much of the whole this is, and the arguments that give the rest."""
    total, so_far = len(page.document.content), " so far" if page.has_more_pages else ""
    same = _same_again(view, page, wanted, alone=alone)
    onward = view.next_start_index and f" Continue with start_index={view.next_start_index}{same}"
    if view.excerpts is not None:
        size = f"{total} characters{so_far}"
        return (
            f"*The page has {size}. To read on, give a start_index{same}.*"
            if alone or view.excerpts
            else ""
        )
    if view.matches is not None:
        more = f"{onward}." if onward else ""
        return f"*{_some(len(view.matches), view.count, 'match', 'matches')}{so_far}.{more}*"
    if view.links is not None:
        kind = "link" if view.name == "links" else "page"
        narrowed = " that match" if wanted.query or wanted.find else ""
        more = f"{onward}{'' if narrowed else ', or narrow them with a query'}." if onward else ""
        return f"*{_some(len(view.links), view.count, kind, f'{kind}s')}{narrowed}.{more}*"
    if view.name == "image":
        pixels = (
            f"*Pixels {view.start_index} to {view.next_start_index} of {view.length}.{onward}.*"
        )
        return pixels if onward else ""
    if view.name == "outline":
        return f"*The page has {total} characters{so_far}.*"
    end = view.start_index + len(view.content)
    span = f"Characters {view.start_index} to {end} of {total}{so_far}"
    if onward:
        is_whole_page = alone and view.name == "page"
        advice = ", or give a query to get only what you need" if is_whole_page else ""
        return f"*{span}.{onward}{advice}.*"
    if view.name == "section":
        return f"*{span}: the section ends here.*"
    return f"*{span}: the end.*" if view.start_index else ""


def _same_again(view: View, page: Page, wanted: Wanted, *, alone: bool) -> str:
    """The arguments without which an offset would mean another place."""
    same = [
        f"view={view.name}" if view.name != "page" else "",
        f"mode={page.mode}" if page.mode in MODES[1:] else "",
        "the same #fragment" if view.name == "section" else "",
        f"#page={page.first_page} in the url"
        if page.first_page > 1 and view.name != "section"
        else "",
        "the same find" if wanted.find else "",
        "the same query" if wanted.query and view.links is not None else "",
        "" if alone else "this url alone",
    ]
    return "".join(f", {each}" for each in same if each)


def _some(shown: int, count: int, one: str, many: str) -> str:
    every = f"{count} {one if count == 1 else many}"
    return every if shown == count else f"{shown} of {every}"
