"""What is stored, in place of results, when no engine answers."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from local_websearch.api.plugins import Provider
from local_websearch.flow.durations import describe_duration
from local_websearch.languages import Languages
from local_websearch.search.asking import ask
from local_websearch.search.cache import Cached
from local_websearch.search.fusion import fuse
from local_websearch.search.model import Question, Results
from local_websearch.search.screening import enforce
from local_websearch.supervision import Chain


@dataclass(frozen=True, kw_only=True)
class StandIns:
    providers: Chain[Provider]
    languages: Languages
    blocked_domains: Sequence[str]
    clock: Callable[[], float] = time.time

    async def find(
        self, question: Question, expired: Cached | None, seconds: float
    ) -> Results | None:
        """The same search's old results, or else stored pages that match."""
        if expired:
            age = describe_duration(expired.age)
            note = f"No engine answered: these results were stored {age} ago."
            return replace(expired.results, notes=(note, *expired.results.notes), cache="stale")
        if question.source == "web":
            return None
        attempts = [
            await ask(
                self.providers,
                provider,
                question.query,
                self.languages,
                blocked_domains=self.blocked_domains,
                seconds=seconds,
            )
            for provider in self.providers
        ]
        if not (hits := fuse(enforce(question.filters, attempt).hits for attempt in attempts)):
            return None
        ages = sorted(self.clock() - hit.stored_at for hit in hits if hit.stored_at)
        span = " to ".join(dict.fromkeys(map(describe_duration, ages[:1] + ages[-1:])))
        note = f"No engine answered: these are stored pages{f', read {span} ago' if span else ''}."
        notes = note, *(each for attempt in attempts for each in attempt.notes)
        return Results(hits=tuple(hits), notes=notes, cache="stale")
