"""`deep=true`: reads the best pages and quotes the passages that answer."""

from collections.abc import Sequence
from functools import partial

from local_websearch.api.errors import NotReadyError
from local_websearch.api.quoting import Quotes
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.rate_limit import Permit
from local_websearch.flow.steps import step
from local_websearch.quoting import Quoting
from local_websearch.read.loader import Loaded, Loader
from local_websearch.search.model import Answer, AnswerSource, Hit
from local_websearch.search.result_pages import ResultPages, read_results

# The most that is quoted, when no passage is sure. With its sources and the other results, a reply
# then stays under 6,000 characters.
QUOTED_CHARACTERS = 4_400
# Time to load the models and rank very long pages.
_RANKING_SECONDS = 15
# Reading more pages is worth beginning only with this much time: half to read, and half to rank.
_SECOND_LOOK_SECONDS = 10


class DeepSearch:
    def __init__(self, loader: Loader, quoting: Quoting) -> None:
        self._loader = loader
        self._quoting = quoting

    def warm(self) -> None:
        """Start loading the models, while the engines are asked."""
        self._quoting.warm()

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
        """Read the best hits and quote what answers, or say why nothing can be quoted.

        `share` is this question's part of the characters that a reply may quote.
        """
        load = partial(self._loader.load, permit=permit, deadline=deadline, stored_only=stored_only)
        try:
            self._quoting.check()
            read = await read_results(load, hits, max_results, deadline)
            if not read.pages:
                only = ["No page could be read, so these are search results only."] if hits else []
                return Answer(notes=(*read.notes, *only))
            quotes = await self._quote(query, read, share, deadline)
            has_time = deadline.remaining >= _SECOND_LOOK_SECONDS
            if quotes.confidence == "none" and read.left and has_time:
                more = await read_results(
                    load, read.left, max_results, deadline, _SECOND_LOOK_SECONDS / 2
                )
                read = read.followed_by(more)
                if more.pages:
                    quotes = await self._quote(query, read, share, deadline)
        except NotReadyError as error:
            return Answer(notes=(f"Nothing is quoted, so these are search results only: {error}.",))
        sources = tuple(_source(hit, loaded) for hit, loaded in read.pages)
        return Answer(sources=sources, quotes=quotes, notes=(*read.notes, *quotes.notes))

    async def _quote(
        self, query: str, read: ResultPages, share: float, deadline: Deadline
    ) -> Quotes:
        with step("quote", pages=len(read.pages)):
            return await self._quoting.quote(
                query,
                [loaded.page.document for _, loaded in read.pages],
                characters=int(share * QUOTED_CHARACTERS),
                seconds=deadline.allow(_RANKING_SECONDS),
            )


def _source(hit: Hit, loaded: Loaded) -> AnswerSource:
    """Describe a page. A library's or an old copy is marked, or it would pass for the live site."""
    document = loaded.page.document
    whose = "from the library" if loaded.page.in_library and hit.address.is_web else ""
    origin = ", ".join(filter(None, (whose, loaded.age and f"read {loaded.age} ago")))
    title = document.title or hit.title
    return AnswerSource(url=hit.url, title=title, document=document, origin=origin)
