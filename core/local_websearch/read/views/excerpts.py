"""The excerpts of a page that bear on a query."""

from collections.abc import Sequence

from local_websearch.api.documents import Document
from local_websearch.rank.ranker import Ranker
from local_websearch.rank.results import Quote
from local_websearch.read.views.view import Excerpt, View

# The most that is quoted, when no passage is sure: under half of what a plain fetch gives.
_QUOTED_CHARACTERS = 4_000


async def excerpts(
    documents: Sequence[Document], query: str, ranker: Ranker, *, max_length: int, seconds: float
) -> list[View]:
    """The best of all the documents, which share `max_length`. There is a view for each."""
    characters = min(max_length, _QUOTED_CHARACTERS)
    selection = await ranker.passages(query, documents, characters=characters, seconds=seconds)
    quotes = {(each.page, each.quote): each.heading for each in selection.passages if each.answers}
    found: list[list[Excerpt]] = [[] for _ in documents]
    room = max_length
    for (page, quote), heading in quotes.items():
        if quote.end - quote.start <= room or not any(found):
            found[page].append(_excerpt(documents[page], quote, heading, room))
            room -= quote.end - quote.start + len("\n\n")
    if selection.missing:
        nothing = f"No passage matches: the text does not mention {' or '.join(selection.missing)}."
    elif selection.answered:
        nothing = "No passage matches the query as well as those of the other pages."
    else:
        nothing = "No passage matches the query. Try other words, or read a section."
    return [
        View(
            content="\n\n".join(excerpt.text for excerpt in its),
            start_index=its[0].start_index if its else 0,
            next_start_index=None,
            excerpts=its,
            notes=[*([] if its else [nothing]), *selection.notes],
        )
        for its in found
    ]


def _excerpt(document: Document, quote: Quote, heading: str, room: int) -> Excerpt:
    return Excerpt(
        heading=" › ".join((*quote.above, *quote.subject)) or heading,
        start_index=quote.start,
        text=document.content[quote.start : quote.end][:room],
        table_header=quote.lead if quote.lead.startswith("|") else None,
        context="\n".join(filter(None, (quote.lead, quote.body[:room]))),
    )
