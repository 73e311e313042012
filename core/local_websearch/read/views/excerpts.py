"""The excerpts of a page that bear on a query."""

from collections.abc import Sequence
from dataclasses import replace

from local_websearch.api.documents import Document
from local_websearch.api.quoting import Passage
from local_websearch.quoting import Quoting, quoted
from local_websearch.read.views.view import View

# The most that is quoted, when no passage is sure: under half of what a plain fetch gives.
_QUOTED_CHARACTERS = 4_000


async def excerpts(
    documents: Sequence[Document], query: str, quoting: Quoting, *, max_length: int, seconds: float
) -> list[View]:
    """Make a view of each document with its share of the best passages, which fill `max_length`."""
    characters = min(max_length, _QUOTED_CHARACTERS)
    quotes = await quoting.quote(query, documents, characters=characters, seconds=seconds)
    found: list[list[Passage]] = [[] for _ in documents]
    room = max_length
    for each in quoted(quotes.passages):
        if each.end - each.start <= room or not any(found):
            end = min(each.end, each.start + room)
            found[each.document].append(replace(each, end=end, body=each.body[:room]))
            room -= each.end - each.start + len("\n\n")
    if quotes.confidence != "none":
        nothing = "No passage matches the query as well as those of the other pages."
    elif quotes.missing:
        nothing = f"No passage matches: the text does not mention {' or '.join(quotes.missing)}."
    else:
        nothing = "No passage matches the query. Try other words, or read a section."
    return [
        View(
            content="\n\n".join(document.content[each.start : each.end] for each in its),
            start_index=its[0].start if its else 0,
            next_start_index=None,
            excerpts=its,
            notes=[*([] if its else [nothing]), *quotes.notes],
        )
        for document, its in zip(documents, found, strict=True)
    ]
