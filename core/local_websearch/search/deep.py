"""`deep=true`: reads the best pages and quotes the passages that answer."""

from collections.abc import Sequence
from dataclasses import replace

from local_websearch.flow.deadline import Deadline
from local_websearch.flow.rate_limit import Permit
from local_websearch.flow.steps import step
from local_websearch.rank.ranker import Ranker
from local_websearch.read.lines import one_line
from local_websearch.read.loader import Loader
from local_websearch.search.model import Answer, Hit, Quotation
from local_websearch.search.result_pages import read_results
from local_websearch.store.pages import Page

# The most that is quoted, when no passage is sure. With its sources and the other results, a reply
# then stays under 6,000 characters.
_QUOTED_CHARACTERS = 4_400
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
    ) -> Answer:
        """`share` is this question's part of the characters that a reply may quote."""
        read = await read_results(self._loader, hits, max_results, permit, deadline)
        if not read.pages:
            only = ["No page could be read, so these are search results only."] if hits else []
            return Answer(notes=(*read.notes, *only))
        answer = await self._quote(query, read.pages, read.notes, share, deadline)
        rest = hits[read.tried :]
        if answer.answered or not rest or deadline.remaining < _SECOND_LOOK_SECONDS:
            return answer
        more = await read_results(
            self._loader, rest, max_results, permit, deadline, _SECOND_LOOK_SECONDS / 2
        )
        notes = list(dict.fromkeys(read.notes + more.notes))
        if not more.pages:
            return replace(answer, notes=tuple(dict.fromkeys([*notes, *answer.notes])))
        return await self._quote(query, read.pages + more.pages, notes, share, deadline)

    async def _quote(
        self,
        query: str,
        pages: Sequence[tuple[Hit, Page]],
        notes: Sequence[str],
        share: float,
        deadline: Deadline,
    ) -> Answer:
        with step("quote", pages=len(pages)):
            selection = await self._ranker.passages(
                query,
                [page.document for _, page in pages],
                characters=int(share * _QUOTED_CHARACTERS),
                seconds=deadline.allow(_RANKING_SECONDS),
            )
        quotations = [
            Quotation(
                text=page.document.content[passage.start : passage.end],
                start_index=passage.start,
                quote=passage.quote,
                url=hit.url,
                title=page.document.title or hit.title,
                heading=one_line(passage.heading, 100),
                answers=passage.answers,
            )
            for passage in selection.passages
            for hit, page in [pages[passage.page]]
        ]
        return Answer(
            answered=selection.answered,
            missing=selection.missing,
            sources=tuple(hit.url for hit, _ in pages),
            quotations=tuple(quotations),
            notes=(*notes, *selection.notes),
        )
