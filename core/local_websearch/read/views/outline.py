"""A page's headings. Pure."""

from collections.abc import Sequence

from local_websearch.api.documents import Heading
from local_websearch.read.lines import one_line
from local_websearch.read.views.view import View

_TITLE_CHARACTERS = 60
"""Enough to choose by."""


def outline(headings: Sequence[Heading], max_length: int) -> View:
    shown = list(headings)
    while len(shown) > 1 and (length := len(as_lines(shown))) > max_length:
        shown = shorten(headings, max(1, len(shown) * max_length // length))
    notes = [] if headings else ["No heading was found."]
    if len(shown) < len(headings):
        notes.append(
            f"{len(shown)} of {len(headings)} headings fit, the highest levels first. "
            "A #fragment or a query narrows them."
        )
    content = as_lines(shown)
    return View(
        name="outline",
        content=content,
        start_index=0,
        next_start_index=None,
        outline=shown,
        notes=notes,
    )


def as_lines(headings: Sequence[Heading]) -> str:
    top = min((heading.level for heading in headings), default=0)
    return "\n".join(
        "  " * (each.level - top)
        + f"- {one_line(each.title, _TITLE_CHARACTERS)} ({each.start_index})"
        for each in headings
    )


def shorten(outline: Sequence[Heading], most: int) -> list[Heading]:
    """The highest levels that fit, then an even spread of the next level to fill what is left."""
    kept: list[Heading] = []
    for level in sorted({heading.level for heading in outline}):
        peers = [heading for heading in outline if heading.level == level]
        room = most - len(kept)
        if len(peers) > room:
            if len(kept) < most / 3:
                kept += [peers[index * len(peers) // room] for index in range(room)]
            break
        kept += peers
    return sorted(kept, key=lambda heading: heading.start_index)
