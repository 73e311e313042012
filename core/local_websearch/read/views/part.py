"""A part of a page: from an offset, or from where a fragment points. Pure."""

import re
from collections import Counter

from local_websearch.api.documents import Document
from local_websearch.api.text import words
from local_websearch.markdown import blocks
from local_websearch.read.views.view import View

_NEAR = 0.3
"""How much of a part may be given up to end it at a boundary."""
_LINES = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?")


def part(document: Document, *, start_index: int, fragment: str, max_length: int) -> View:
    content, stop, notes = document.content, None, []
    if fragment and not start_index:
        if place := locate(document, fragment):
            start_index, stop = min(place[0], len(content)), place[1]
        if not place or start_index == len(content):
            start_index = 0
            pages = f" (the file has {document.pages.total} pages)" if document.pages else ""
            notes.append(f"The #fragment is not in the text{pages}, so this starts at the top.")
    end = part_end(content, start_index, max_length)
    end = stop if stop is not None and stop - start_index <= max_length else end
    unread = document.pages and document.pages.last < document.pages.total
    return View(
        content=content[start_index:end],
        start_index=start_index,
        next_start_index=end if end < len(content) or unread else None,
        notes=notes,
    )


def part_end(content: str, start: int, max_length: int) -> int:
    """Where the part from `start` ends: between blocks, else lines, else words."""
    limit = start + max_length
    if limit >= len(content):
        return len(content)
    earliest = limit - int(max_length * _NEAR)
    # Whether a line is inside a code fence shows only from the top, which is too far in a huge
    # page; there, the part's own start has to do.
    origin = 0 if limit < 500_000 else start
    after_heading, boundary = False, 0
    for block in blocks(content[origin : limit + 1]):
        if origin + block.start >= earliest and not after_heading:
            boundary = content.rfind("\n", 0, origin + block.start + 1) + 1
        after_heading = block.kind == "heading"
    if start < boundary <= limit:
        return boundary
    for separator in ("\n", ". ", "。", " "):
        if (found := content.rfind(separator, earliest, limit)) >= 0:
            return found + len(separator)
    return limit


def locate(document: Document, fragment: str) -> tuple[int, int | None] | None:
    """Where a fragment starts and, for a range of lines such as `L10-L20`, where it ends."""
    for name in (fragment, f"user-content-{fragment}"):
        if name in document.anchors:
            return document.anchors[name], None
    if lines := _LINES.fullmatch(fragment):
        return _line_range(document.content, int(lines[1]), int(lines[2]) if lines[2] else None)
    # Markdown has no ids: its renderers make them from the headings.
    repeats = Counter[str]()
    for heading in document.outline or ():
        slug = "".join(words(heading.title))
        if slug and f"{slug}{repeats[slug] or ''}" == "".join(words(fragment)):
            return heading.start_index, None
        repeats[slug] += 1
    return None


def _line_range(content: str, first: int, last: int | None) -> tuple[int, int | None] | None:
    starts = [0, *(match.end() for match in re.finditer("\n(?=.)", content, re.DOTALL))]
    first, last = (first, None) if last is None else sorted((first, last))
    if not 1 <= first <= len(starts):
        return None
    return starts[first - 1], starts[last] if last and last < len(starts) else None
