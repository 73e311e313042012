"""The library's part in a search: all of it when `source` says so, or else beside the web."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from local_websearch.api.errors import WebSearchError
from local_websearch.api.plugins import Provider
from local_websearch.config.limits import RESULT_PAGES, RESULTS
from local_websearch.flow.deadline import Deadline
from local_websearch.languages import Languages
from local_websearch.read.lines import one_line
from local_websearch.search.asking import ask
from local_websearch.search.fusion import fuse
from local_websearch.search.model import Attempt, Hit, Question, Results, SearchRequest
from local_websearch.search.screening import enforce
from local_websearch.store.sources import WHOLE_SOURCES, named
from local_websearch.store.store import Store
from local_websearch.supervision import Chain

_ALONE_SECONDS = 25  # With no engine to wait for, over half of a call.
_BESIDE_SECONDS = 8  # Time for the embedder to load, which the first search of a server needs.
_BESIDE_SHARE = 0.4
"""Of the results shown, at most: two of the usual five, so that the web keeps most."""
_BEST_MATCH_PLACE = 2
"""At worst third, so that it is among the pages that a deep search reads."""
_NAMES_SHOWN = 20  # Enough to choose from. The `library` tool lists them all.


@dataclass(frozen=True, kw_only=True)
class OwnLibrary:
    store: Store
    providers: Chain[Provider]
    languages: Languages
    blocked_domains: Sequence[str]

    async def resolve(self, source: str) -> tuple[str, list[str]]:
        """`source` as providers get it, and notes on what is missing from it."""
        if source in ("all", "web"):
            return source, []
        if not list(self.providers):
            raise WebSearchError("Search is unavailable: the library's provider is disabled.")
        sources = await self.store.sources.all()
        if source not in WHOLE_SOURCES:
            if not (one := named(sources, source)):
                names = ", ".join([*WHOLE_SOURCES, *(s.name for s in sources[:_NAMES_SHOWN])])
                problem = f'source: expected one of {names} (got "{one_line(source, 60)}")'
                raise UnknownSourceError(f"Invalid arguments: {problem}")
            sources, source = [one], one.name
        if not sources:
            return source, ["The library is empty. The library tool adds to it."]
        unfinished = ", ".join(each.name for each in sources if not each.completed_at)
        return source, [f"Not yet read whole, so pages may be missing: {unfinished}."] * bool(
            unfinished
        )

    async def alone(
        self, question: Question, request: SearchRequest, deadline: Deadline
    ) -> Results:
        # Nothing asks on for more, so all that paging or a filter can need is asked for at once.
        limit = RESULTS * (RESULT_PAGES if request.page > 1 or request.filters else 1)
        attempts = await self._ask(question, request.source, limit, deadline.allow(_ALONE_SECONDS))
        return Results(
            hits=tuple(fuse(attempt.hits for attempt in attempts)),
            attempts=tuple(attempts),
            notes=_notes(attempts),
        )

    async def clear_matches(self, question: Question, deadline: Deadline) -> list[Attempt]:
        try:
            if not await self.store.sources.all():
                return []
        except WebSearchError:  # A store that is locked must not cost us the web's results.
            return []
        return await self._ask(question, "all", RESULTS, deadline.allow(_BESIDE_SECONDS))

    async def _ask(
        self, question: Question, source: str, limit: int, seconds: float
    ) -> list[Attempt]:
        query = replace(question.query, source=source, limit=limit)
        asking = (
            ask(
                self.providers,
                provider,
                query,
                self.languages,
                blocked_domains=self.blocked_domains,
                seconds=seconds,
            )
            for provider in self.providers
        )
        return [enforce(question.filters, each) for each in await asyncio.gather(*asking)]


class UnknownSourceError(WebSearchError):
    pass


def beside(web: Results, attempts: Sequence[Attempt], max_results: int) -> Results:
    """The library's best stand second, fourth and so on, until the reranker has had its say."""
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


def origin_notes(
    hits: Sequence[Hit], attempts: Iterable[Attempt], first_rank: int | None
) -> list[str]:
    """Name the results that only the library gave: by number, or by site in a deep reply."""
    own = {attempt.provider for attempt in attempts}
    names = dict.fromkeys(
        str(rank) if first_rank else hit.address.host
        for rank, hit in enumerate(hits, first_rank or 1)
        if hit.address.is_web and own.issuperset(hit.providers)
    )
    which = f"{'result' if first_rank else 'results on'} {', '.join(names)}"
    return [f"From the library, not the live web: {which}."] if names else []


def _notes(attempts: Sequence[Attempt]) -> tuple[str, ...]:
    failed = [f"No results from {each}." for each in attempts if not each.outcome.answered]
    return *(note for each in attempts for note in each.notes), *failed
