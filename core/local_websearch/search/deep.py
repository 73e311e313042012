"""`deep=true`: reads the best pages and quotes the passages that answer."""

from collections.abc import Sequence
from functools import partial

from local_websearch.flow.deadline import Deadline
from local_websearch.flow.rate_limit import Permit
from local_websearch.flow.steps import step
from local_websearch.rank.ranker import Ranker
from local_websearch.rank.results import Selection
from local_websearch.read.lines import one_line
from local_websearch.read.loader import Loaded, Loader
from local_websearch.search.model import Answer, Hit, Quotation
from local_websearch.search.result_pages import ResultPages, read_results

# The most that is quoted, when no passage is sure. With its sources and the other results, a reply
# then stays under 6,000 characters.
QUOTED_CHARACTERS = 4_400
# Time to load the models and rank very long pages.
_RANKING_SECONDS = 15
# Reading more pages is worth beginning only with this much time: half to read, and half to rank.
_SECOND_LOOK_SECONDS = 10


class DeepSearch:
    def __init__(self, loader: Loader, ranker: Ranker) -> None:
        self._loader = loader
        self._ranker = ranker

    async def answer(
        self,
        query: str,
        hits: Sequence[Hit],
        max_results: int,
        permit: Permit,
        deadline: Deadline,
        share: float = 1.0,
        *,
        stored_only: bool = False,
    ) -> Answer:
        """`share` is this question's part of the characters that a reply may quote."""
        load = partial(self._loader.load, permit=permit, deadline=deadline, stored_only=stored_only)
        read = await read_results(load, hits, max_results, deadline)
        if not read.pages:
            only = ["No page could be read, so these are search results only."] if hits else []
            return Answer(notes=(*read.notes, *only))
        selection = await self._select(query, read, share, deadline)
        if not selection.answered and read.left and deadline.remaining >= _SECOND_LOOK_SECONDS:
            more = await read_results(
                load, read.left, max_results, deadline, _SECOND_LOOK_SECONDS / 2
            )
            read = read.followed_by(more)
            if more.pages:
                selection = await self._select(query, read, share, deadline)
        return _answer(read, selection)

    async def _select(
        self, query: str, read: ResultPages, share: float, deadline: Deadline
    ) -> Selection:
        with step("quote", pages=len(read.pages)):
            return await self._ranker.passages(
                query,
                [loaded.page.document for _, loaded in read.pages],
                characters=int(share * QUOTED_CHARACTERS),
                seconds=deadline.allow(_RANKING_SECONDS),
            )


def _answer(read: ResultPages, selection: Selection) -> Answer:
    quotations = []
    for passage in selection.passages:
        hit, loaded = read.pages[passage.page]
        page = loaded.page
        quotations.append(
            Quotation(
                text=page.document.content[passage.start : passage.end],
                start_index=passage.start,
                quote=passage.quote,
                url=hit.url,
                title=page.document.title or hit.title,
                heading=one_line(passage.heading, 100),
                answers=passage.answers,
            )
        )
    return Answer(
        answered=selection.answered,
        missing=selection.missing,
        sources=tuple(hit.url for hit, _ in read.pages),
        origins={hit.url: _origin(hit, loaded) for hit, loaded in read.pages},
        quotations=tuple(quotations),
        notes=(*read.notes, *selection.notes),
    )


def _origin(hit: Hit, loaded: Loaded) -> str:
    """Say that a copy is the library's, or old: under a site's address it would pass for live."""
    whose = "from the library" if loaded.page.in_library and hit.address.is_web else ""
    return ", ".join(filter(None, (whose, loaded.age and f"read {loaded.age} ago")))
