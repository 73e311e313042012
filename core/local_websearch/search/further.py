"""Asks for more results, when a filter has left too few or a later page is wanted."""

import asyncio
from dataclasses import replace

from local_websearch.config.limits import RESULTS
from local_websearch.flow.deadline import Deadline
from local_websearch.search.engines import Engines
from local_websearch.search.federation import Federation
from local_websearch.search.fusion import fuse
from local_websearch.search.model import Attempt, Plan, Question, Results
from local_websearch.search.screening import enforce

_MOST_BARREN_PAGES = 3
"""An engine with so many pages in a row filtered out seldom does better further down."""


class Further:
    def __init__(self, federation: Federation, engines: Engines) -> None:
        self._federation = federation
        self._engines = engines

    def candidates(self, plan: Plan, results: Results) -> list[str]:
        """Who may have more. A reserve counts only if it is the one that answered."""
        usual = [name for names in plan.usual for name in names]
        asked = [name for name in plan.reserves if name in results.progress]
        return [name for name in usual + asked if results.progress.get(name) != 0]

    def next_to_ask(self, plan: Plan, results: Results) -> list[str]:
        """Those whose last page helped, else an engine not yet asked, else any other."""
        failed = {each.provider for each in results.attempts if not each.outcome.answered}
        able = [
            name
            for name in self.candidates(plan, results)
            if name not in failed and not _is_barren(name, results)
        ]
        latest = max((hit.batch for hit in results.hits), default=0)
        helped = {name for hit in results.hits if hit.batch == latest for name in hit.providers}
        new = [name for name in able if name not in results.progress]
        return [name for name in able if name in helped] or (new or able)[:1]

    async def ask(
        self, plan: Plan, question: Question, results: Results, deadline: Deadline
    ) -> Results:
        """The results with one more batch, which may be empty."""
        progress, known = dict(results.progress), {hit.address.merge_key for hit in results.hits}
        asking = (
            self._ask_one(plan, question, name, progress.get(name, 0) + 1, deadline)
            for name in self.next_to_ask(plan, results)
        )
        attempts = []
        for given in await asyncio.gather(*asking):
            attempt, name = enforce(question.filters, given), given.provider
            new = tuple(hit for hit in attempt.hits if hit.address.merge_key not in known)
            attempts.append(replace(attempt, hits=new))
            if given.outcome.answered:
                times = progress.get(name, 0) + 1
                # Some engines repeat their last page for ever.
                in_vain = not new and attempt.hits and times > 1
                progress[name] = 0 if in_vain else self._engines.progress(given, times)
        batch = 1 + max((hit.batch for hit in results.hits), default=-1)
        hits = (replace(hit, batch=batch) for hit in fuse(attempt.hits for attempt in attempts))
        notes = dict.fromkeys((*results.notes, *self._engines.caveats(question, attempts)))
        return replace(
            results,
            hits=(*results.hits, *hits),
            attempts=(*results.attempts, *attempts),
            notes=tuple(notes),
            progress=progress,
        )

    async def _ask_one(
        self, plan: Plan, question: Question, name: str, times: int, deadline: Deadline
    ) -> Attempt:
        if self._federation.by_name[name].applies_page:
            query = replace(question.query, page=times)
        else:
            query = replace(question.query, limit=RESULTS * times)
        alone = replace(plan, execution="fallback", primaries=(name,), secondaries=(), resting=())
        return (await self._federation.execute(alone, query, deadline))[0]


def _is_barren(provider: str, results: Results) -> bool:
    """It is left alone for this call, though its list has not run out."""
    latest = [each for each in results.attempts if each.provider == provider][-_MOST_BARREN_PAGES:]
    return len(latest) == _MOST_BARREN_PAGES and not any(each.hits for each in latest)
