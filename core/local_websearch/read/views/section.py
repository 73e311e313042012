"""Only what a fragment names: an element, a definition, a heading's section or some lines. Pure."""

import re

from local_websearch.api.documents import Document
from local_websearch.markdown import blocks
from local_websearch.read.views.part import locate, part_end
from local_websearch.read.views.view import View

_PAGE_ANCHOR = re.compile(r"page=(\d+)")


def span(document: Document, fragment: str) -> tuple[int, int] | None:
    place = locate(document, fragment)
    if place is None or place[0] >= len(document.content):
        return None
    start, end = place
    for name in (fragment, f"user-content-{fragment}"):
        end = end or document.anchor_ends.get(name)
    if page := _PAGE_ANCHOR.fullmatch(fragment):
        end = end or document.anchors.get(f"page={int(page[1]) + 1}", len(document.content))
    return start, end if end and end > start else _end_by_structure(document, start)


def section(document: Document, start: int, end: int, *, start_index: int, max_length: int) -> View:
    """`start_index` is an offset in the page, as in any other view of its text."""
    start = min(max(start, start_index), end)
    stop = end if end - start <= max_length else part_end(document.content, start, max_length)
    text = document.content[start:stop]
    return View(
        name="section",
        content=text if stop < end else text.rstrip(),
        start_index=start,
        next_start_index=stop if stop < end else None,
    )


def _end_by_structure(document: Document, start: int) -> int:
    """A heading's section ends at the next of its rank. A block takes what is indented under it."""
    content = document.content
    later = [each for each in document.outline or () if each.start_index >= start]
    if later and not content[start : later[0].start_index].strip():
        peers = (each.start_index for each in later[1:] if each.level <= later[0].level)
        return next(peers, len(content))
    limit = later[0].start_index if later else len(content)
    if document.outline == () and not document.anchors:  # Lines of a text that has no blocks.
        return content.find("\n", start) + 1 or limit
    text = content[content.rfind("\n", 0, start) + 1 : limit]
    offset, depth = limit - len(text), _indent(text)
    for block in list(blocks(text))[1:]:
        if _indent(text[text.rfind("\n", 0, block.start) + 1 : block.end]) <= depth:
            return offset + block.start
    return limit


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip(" :"))
