"""A long file is read a portion of its pages at a time, and the portions joined."""

import re
from dataclasses import replace

from local_websearch.api.documents import Document, Source
from local_websearch.api.errors import UnreadableError, WebSearchError
from local_websearch.flow.deadline import Deadline
from local_websearch.read.parser import Parser
from local_websearch.store.pages import Page

_PORTION = 200
"""Nearly every paper, report and manual is whole in one, which takes a few seconds at most."""
_PORTION_AFTER_JUMP = 20
"""Enough for several replies, from a page that was asked for by its number."""
_SHARE_OF_TIME = 0.4
"""A reader checks the time between pages, and lays them out afterwards."""
_LEAST_SECONDS = 3
"""With less, a portion would be cut short or lost."""
_PAGE = re.compile(r"(?:^|&)page=(\d{1,9})(?:&|$)", re.IGNORECASE)


def page_number(fragment: str) -> int | None:
    """Of `#page=N`, which viewers combine with other parameters."""
    return max(1, int(found[1])) if (found := _PAGE.search(fragment)) else None


def start_for(page: int | None) -> int:
    """Where to begin reading: at the top, unless the page lies beyond the first portion."""
    return page if page and page > _PORTION else 1


def first_portion(source: Source, start: int, deadline: Deadline) -> Source:
    pages = range(start, start + (_PORTION if start == 1 else _PORTION_AFTER_JUMP))
    return replace(source, pages=pages, seconds=deadline.remaining * _SHARE_OF_TIME)


async def read_on(
    parser: Parser, page: Page, original: Source, characters: float, deadline: Deadline
) -> tuple[Page, str | None]:
    """Add pages until there are more than `characters`. Also why it stopped short, if it did."""
    document = page.document
    while (pages := document.pages) and pages.last < pages.total:
        if len(document.content) > characters:
            break
        if deadline.remaining < _LEAST_SECONDS:
            return replace(page, document=document), "time ran out; calling again reads on"
        wanted = range(pages.last + 1, pages.last + 1 + _PORTION)
        source = replace(original, pages=wanted, seconds=deadline.remaining * _SHARE_OF_TIME)
        try:
            parsed = await parser.parse_file(source, deadline, page.mode)
            document = _joined(document, parsed.document)
        except WebSearchError as error:
            return replace(page, document=document), f"from page {wanted.start}, {error}"
    return replace(page, document=document), None


def describe(page: Page) -> str | None:
    """Which pages a copy holds, unless it has all."""
    if (pages := page.document.pages) and page.is_portion:
        return f"pages {pages.first} to {pages.last} of {pages.total}"
    return None


def _joined(before: Document, after: Document) -> Document:
    assert before.pages is not None
    if not after.pages or not after.pages.last >= after.pages.first == before.pages.last + 1:
        raise UnreadableError("the extractor gave other pages than were asked for")
    shift = len(before.content) + len("\n\n")
    outline = (replace(each, start_index=each.start_index + shift) for each in after.outline or ())
    return replace(
        before,
        content=f"{before.content}\n\n{after.content}",
        anchors={name: at + shift for name, at in after.anchors.items()} | dict(before.anchors),
        anchor_ends={name: at + shift for name, at in after.anchor_ends.items()}
        | dict(before.anchor_ends),
        outline=(*(before.outline or ()), *outline),
        pages=replace(before.pages, last=after.pages.last),
        complete=before.complete and after.complete,
        notes=tuple(dict.fromkeys((*before.notes, *after.notes))),
    )
