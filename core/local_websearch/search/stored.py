"""The stored pages' three parts in a search.

They are all of it when `source` names the library. Their clear matches stand beside the web's
results. And when no engine answers, they stand in.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from local_websearch.api.errors import WebSearchError
from local_websearch.api.plugins import Provider
from local_websearch.config.limits import RESULT_PAGES, RESULTS
from local_websearch.library.search import LibrarySearch
from local_websearch.search.attempt import Attempts, filtered
from local_websearch.search.model import (
    Attempt,
    Question,
    Results,
    SearchRequest,
    UnknownSourceError,
)
from local_websearch.search.order import fuse
from local_websearch.store.sources import WHOLE_SOURCES, Sources, named
from local_websearch.supervision import Chain
from local_websearch.text import one_line
from local_websearch.timing import Deadline, describe_duration

_ALONE_SECONDS = 25  # With no engine to wait for, over half of a call.
_BESIDE_SECONDS = 8  # Time for the embedder to load, which the first search of a server needs.
_BESIDE_SHARE = 0.4
"""Of the results shown, at most: two of the usual five, so that the web keeps most."""
_BEST_MATCH_PLACE = 2
"""At worst third, so that it is among the pages that a deep search reads."""
_NAMES_SHOWN = 20  # Enough to choose from. The `library` tool lists them all.


@dataclass(frozen=True, kw_only=True)
class StoredPages:
    library: LibrarySearch | None
    """None if DISABLED_PLUGINS names it."""
    providers: Chain[Provider]
    """Other packages' providers that have stored pages of their own."""
    sources: Sources
    attempts: Attempts
    clock: Callable[[], float] = time.time

    async def resolve(self, source: str) -> tuple[str, list[str]]:
        """Return the name or the shared alias that `source` means, and a note if there is none."""
        if source in ("all", "web"):
            return source, []
        if not (self.library or any(self.providers)):
            raise WebSearchError("Search is unavailable: the library's provider is disabled.")
        sources = await self.sources.all()
        if source not in WHOLE_SOURCES:
            if self.library and "@" in source:  # An upgrade changes what a package is called.
                await self.library.updates.catch_up(named(sources, source.rpartition("@")[0]))
                sources = await self.sources.all()
            if not (found := named(sources, source)):
                names = ", ".join([*WHOLE_SOURCES, *(s.name for s in sources[:_NAMES_SHOWN])])
                problem = f'source: expected one of {names} (got "{one_line(source, 60)}")'
                raise UnknownSourceError(f"Invalid arguments: {problem}")
            source = found[0].name if len(found) == 1 else source
        return source, [] if sources else ["The library is empty. The library tool adds to it."]

    async def library_only(
        self, question: Question, request: SearchRequest, deadline: Deadline
    ) -> Results:
        """Search the library, or the one source of it that the request names."""
        # Nothing asks on for more, so all that paging or a filter can need is asked for at once.
        limit = RESULTS * (RESULT_PAGES if request.page > 1 or request.filters else 1)
        seconds = deadline.allow(_ALONE_SECONDS)
        attempts = await self._search(question, request.source, limit, seconds)
        return Results(
            hits=tuple(fuse(attempt.hits for attempt in attempts)),
            attempts=tuple(attempts),
            notes=_notes(attempts),
        )

    async def clear_matches(self, question: Question, deadline: Deadline) -> list[Attempt]:
        """Find the library's pages that match well enough to stand beside the web's."""
        try:
            if not await self.sources.all():
                return []
        except WebSearchError:  # A store that is locked must not cost us the web's results.
            return []
        return await self._search(question, "all", RESULTS, deadline.allow(_BESIDE_SECONDS))

    async def stand_in(self, question: Question, seconds: float) -> Results | None:
        """Find any stored pages that match, for when no engine has answered."""
        if question.source == "web":
            return None
        attempts = await self._search(question, None, RESULTS, seconds)
        if not (hits := fuse(attempt.hits for attempt in attempts)):
            return None
        ages = sorted(self.clock() - hit.stored_at for hit in hits if hit.stored_at)
        span = " to ".join(dict.fromkeys(map(describe_duration, ages[:1] + ages[-1:])))
        note = f"No engine answered: these are stored pages{f', read {span} ago' if span else ''}."
        notes = note, *(each for attempt in attempts for each in attempt.notes)
        return Results(hits=tuple(hits), notes=notes, cache="stale")

    async def _search(
        self, question: Question, source: str | None, limit: int, seconds: float
    ) -> list[Attempt]:
        """Search everything that is stored at once. `source` is as in `Query.source`."""
        query = replace(question.query, source=source, limit=limit)
        searches = [self.attempts.of_provider(each, query, seconds) for each in self.providers]
        if self.library:
            find = partial(self.library.search, query)
            searches.insert(0, self.attempts.of_library(find, query, seconds))
        return [filtered(each, question.filters) for each in await asyncio.gather(*searches)]


def with_library_matches(web: Results, attempts: Sequence[Attempt], max_results: int) -> Results:
    """Put the library's best second, fourth and so on, until the reranker has had its say."""
    hits = list(web.hits)
    own = fuse(attempt.hits for attempt in attempts)[: max(1, int(max_results * _BESIDE_SHARE))]
    for rank, hit in enumerate(own):
        keys = [each.address.merge_key for each in hits]
        if hit.address.merge_key in keys:
            same = hits[place := keys.index(hit.address.merge_key)]
            hits[place] = replace(
                same, providers=tuple(dict.fromkeys(same.providers + hit.providers))
            )
        else:
            before = hits[: 2 * rank + 1]
            score = before[-1].score if before else hit.score
            worst = _BEST_MATCH_PLACE if rank == 0 and hit.worst_place is None else hit.worst_place
            hits.insert(len(before), replace(hit, score=score, worst_place=worst))
    shown = [each for each in attempts if each.hits or not each.outcome.answered]
    notes = tuple(dict.fromkeys(web.notes + _notes(attempts)))
    return replace(web, hits=tuple(hits), attempts=(*web.attempts, *shown), notes=notes)


def _notes(attempts: Sequence[Attempt]) -> tuple[str, ...]:
    failed = [f"No results from {each}." for each in attempts if not each.outcome.answered]
    return *(note for each in attempts for note in each.notes), *failed
