"""What one `fetch_content` call shows of a page: a part, or the excerpts that bear on a query."""

from dataclasses import dataclass, field

from local_websearch.api.documents import Document
from local_websearch.rank.ranker import Ranker
from local_websearch.read.parts import locate, part_end, table_header

_EXCERPTS = 8
_EXCERPT_BUDGET = 3_000


@dataclass(frozen=True)
class Excerpt:
    heading: str
    start_index: int
    text: str
    table_header: str | None
    """The header of the table in whose middle the excerpt starts."""


@dataclass(frozen=True, kw_only=True)
class View:
    content: str
    start_index: int
    next_start_index: int | None
    excerpts: list[Excerpt] | None = None
    """None unless there was a query."""
    notes: list[str] = field(default_factory=list)


def part(document: Document, *, start_index: int, fragment: str, max_length: int) -> View:
    content, stop, notes = document.content, None, []
    if fragment and not start_index:
        if place := locate(document, fragment):
            start_index, stop = min(place[0], len(content)), place[1]
        if not place or start_index == len(content):
            start_index = 0
            notes.append("The #fragment is not in the text, so this starts at the top.")
    end = part_end(content, start_index, max_length)
    end = stop if stop is not None and stop - start_index <= max_length else end
    return View(
        content=content[start_index:end],
        start_index=start_index,
        next_start_index=end if end < len(content) else None,
        notes=notes,
    )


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
