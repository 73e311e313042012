"""The excerpts of a page that bear on a query."""

import re

from local_websearch.api.documents import Document
from local_websearch.rank.ranker import Ranker
from local_websearch.read.views.view import Excerpt, View

_EXCERPTS = 8
_EXCERPT_BUDGET = 3_000
_TABLE_TOP = re.compile(r"(\|.{1,400})\n\| ?:?-")


async def excerpts(
    document: Document, query: str, ranker: Ranker, *, max_length: int, seconds: float
) -> View:
    selection = await ranker.passages(query, [document], limit=_EXCERPTS, seconds=seconds)
    found, room = list[Excerpt](), min(max_length, _EXCERPT_BUDGET)
    for passage in selection.passages:
        text = document.content[passage.start : passage.end]
        if passage.answers and (len(text) <= room or not found):
            header = table_header(document.content, passage.start)
            found.append(Excerpt(passage.heading, passage.start, text[:room], header))
            room -= len(text) + len(header or "") + len("\n\n")
    notes = [] if found else ["No passage matches the query. Try other words, or read a section."]
    return View(
        content="\n\n".join(excerpt.text for excerpt in found),
        start_index=found[0].start_index if found else 0,
        next_start_index=None,
        excerpts=found,
        notes=[*notes, *selection.notes],
    )


def table_header(content: str, offset: int) -> str | None:
    """The first row of the pipe table that `offset` lies in, unless it lies in that row."""
    top = content.rfind("\n\n", 0, offset)
    header = _TABLE_TOP.match(content, top + 2 if top >= 0 else 0)
    return header[1] if header and header.end(1) < offset else None
