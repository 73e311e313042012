"""`deep=true`: reads the best pages and quotes the passages that answer."""

from collections.abc import Sequence

from local_websearch.flow.deadline import Deadline
from local_websearch.flow.rate_limit import Permit
from local_websearch.flow.steps import step
from local_websearch.rank.ranker import Ranker
from local_websearch.read.lines import one_line
from local_websearch.read.loader import Loader
from local_websearch.search.model import Answer, Hit, Quotation, SearchRequest
from local_websearch.search.result_pages import read_results

_QUOTATIONS = 4
_RANKING_SECONDS = 15


class DeepSearch:
    def __init__(self, loader: Loader, ranker: Ranker) -> None:
        self._loader = loader
        self._ranker = ranker

    async def answer(
        self, request: SearchRequest, hits: Sequence[Hit], permit: Permit, deadline: Deadline
    ) -> Answer:
        read = await read_results(self._loader, hits, request.max_results, permit, deadline)
        if not read.pages:
            only = ["No page could be read, so these are search results only."] if hits else []
            return Answer(notes=(*read.notes, *only))
        documents = [page.document for _, page in read.pages]
        with step("quote", pages=len(documents)):
            selection = await self._ranker.passages(
                request.query,
                documents,
                limit=_QUOTATIONS,
                seconds=deadline.allow(_RANKING_SECONDS),
            )
        quotations = []
        for passage in selection.passages:
            hit, document = read.pages[passage.page][0], documents[passage.page]
            quotations.append(
                Quotation(
                    text=document.content[passage.start : passage.end],
                    url=hit.url,
                    title=document.title or hit.title,
                    heading=one_line(passage.heading, 100),
                    answers=passage.answers,
                )
            )
        return Answer(
            answered=selection.answered,
            sources=tuple(hit.url for hit, _ in read.pages),
            quotations=tuple(quotations),
            notes=(*read.notes, *selection.notes),
        )
