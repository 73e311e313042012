"""Puts a PDF's pages, bookmarks and metadata together as one document."""

import re
from collections.abc import Iterator

from local_websearch import Document, Heading, PageRange, UnreadableError
from local_websearch_plugins.extractors.pdf.paragraphs import page_text
from local_websearch_plugins.extractors.pdf.reading import Bookmark, Contents
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.urls import file_name

_DAY = re.compile(r"(?:D:)?(\d{4})-?(\d\d)-?(\d\d)")
_LISTED_PAGES = 10


def assemble(contents: Contents, url: str) -> Document:
    texts = [page_text(lines) for lines in contents.pages]
    first = contents.first_page
    if not any(texts) and len(texts) == contents.page_count:
        raise UnreadableError("the PDF has no text layer: it is probably scanned, and needs OCR")
    pages, starts, offset = [], [], 0
    for number, text in enumerate(texts, first):
        pages.append(f"[Page {number}]\n\n{text}".rstrip())
        starts.append(offset)
        offset += len(pages[-1]) + 2
    outline = [
        Heading(
            title=mark.title,
            level=mark.level,
            start_index=starts[index] + _place(mark, pages[index]),
        )
        for mark in contents.bookmarks
        if mark.title and 0 <= (index := mark.page_index + 1 - first) < len(pages)
    ]
    day = _DAY.match(contents.created)
    return Document(
        content="\n\n".join(pages),
        title=contents.title if contents.title.lower() not in ("", "untitled") else file_name(url),
        published=iso_date("-".join(day.groups())) if day else None,
        anchors={f"page={number}": start for number, start in enumerate(starts, first)},
        outline=tuple(sorted(outline, key=lambda heading: heading.start_index)),
        pages=PageRange(first=first, last=first + len(texts) - 1, total=contents.page_count),
        notes=tuple(_notes(texts, first)),
    )


def _place(bookmark: Bookmark, page: str) -> int:
    """Where the bookmark's heading stands on its page, else the top."""
    title = _letters(bookmark.title)
    offset, opening = 0, 0
    for line in page.split("\n") if title else ():
        letters = _letters(line)
        if letters == title:
            return offset
        if not opening and letters.startswith(title):
            opening = offset
        offset += len(line) + 1
    return opening


def _letters(text: str) -> str:
    """A page and its bookmark often number and space a heading differently."""
    return "".join(filter(str.isalpha, text)).casefold()


def _notes(texts: list[str], first: int) -> Iterator[str]:
    if empty := [str(number) for number, text in enumerate(texts, first) if not text]:
        more = f" and {len(empty) - _LISTED_PAGES:,} more" if len(empty) > _LISTED_PAGES else ""
        listed = ", ".join(empty[:_LISTED_PAGES])
        yield f"Pages with no text layer (blank, scanned or damaged): {listed}{more}."
