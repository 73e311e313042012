"""`deep=true`: reads the best pages and quotes the passages that answer."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from local_websearch.api.errors import NotReadyError, RateLimitError, WebSearchError
from local_websearch.api.quoting import Quotes
from local_websearch.fetch.loader import Loader
from local_websearch.fetch.model import Loaded
from local_websearch.fetch.parser import pages_held
from local_websearch.logs import step
from local_websearch.net.urls import Address
from local_websearch.quoting import Quoting
from local_websearch.search.model import Answer, AnswerSource, Hit
from local_websearch.tasks import cancel
from local_websearch.text import one_line
from local_websearch.timing import Deadline, Permit

# The most that is quoted, when no passage is sure. With its sources and the other results, a reply
# then stays under 6,000 characters.
QUOTED_CHARACTERS = 4_400
# Time to load the models and rank very long pages.
_RANKING_SECONDS = 15
# Reading more pages is worth beginning only with this much time: half to read, and half to rank.
_SECOND_LOOK_SECONDS = 10

# The TypeScript server read three to five pages. As many again may replace those that fail.
_FEWEST_PAGES, _MOST_PAGES, _MOST_TRIED = 3, 5, 10
# The rest of the call is for ranking.
_READING_SECONDS, _READING_SHARE = 20, 0.7
_SLOW_SECONDS = 4
"""A healthy page comes well within this, even through the browser."""


@dataclass(frozen=True)
class ResultPages:
    pages: list[tuple[Hit, Loaded]]
    left: list[Hit]
    """Those that were too slow, or were not begun."""
    failures: dict[Hit, str]
    remarks: list[str]

    @property
    def notes(self) -> list[str]:
        failures = list(self.failures.values())[:_MOST_PAGES]
        return [*([f"Could not read {'; '.join(failures)}."] if failures else []), *self.remarks]

    def followed_by(self, later: "ResultPages") -> "ResultPages":
        failures = self.failures | later.failures
        for hit, _ in later.pages:
            failures.pop(hit, None)
        remarks = list(dict.fromkeys(self.remarks + later.remarks))
        return ResultPages(self.pages + later.pages, later.left, failures, remarks)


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


async def read_results(
    load: Callable[[Address], Coroutine[Any, Any, Loaded]],
    hits: Sequence[Hit],
    wanted: int,
    deadline: Deadline,
    seconds: float = _READING_SECONDS,
) -> ResultPages:
    """Read the best results' pages at once. The next result replaces one that fails or lags.

    `load` has the whole call's deadline, since a fetch may join its read and outlast this one.
    """
    wanted = min(max(wanted, _FEWEST_PAGES), _MOST_PAGES)
    patience = Deadline(deadline.allow(seconds, share=_READING_SHARE))
    waiting, tasks = list(hits[:_MOST_TRIED]), dict[asyncio.Task[Loaded], Hit]()
    slow: set[asyncio.Task[Loaded]] = set()
    try:
        while patience.remaining:
            loaded = [task for task in tasks if task.done() and not task.exception()]
            running = {task for task in tasks if not task.done()}
            while waiting and len(loaded) + len(running - slow) < wanted:
                hit = waiting.pop(0)
                running.add(task := asyncio.create_task(load(replace(hit.address, fragment=""))))
                tasks[task] = hit
            if not running or len(loaded) >= wanted or (loaded and running <= slow):
                break
            done, _ = await asyncio.wait(
                running,
                timeout=patience.allow(_SLOW_SECONDS, share=1),
                return_when=asyncio.FIRST_COMPLETED,
            )
            if not done:
                slow |= running
                if len(loaded) >= _FEWEST_PAGES:
                    break
    finally:
        await cancel(tasks)
    return _sort_out(tasks, hits[len(tasks) :])


def _sort_out(tasks: dict[asyncio.Task[Loaded], Hit], others: Sequence[Hit]) -> ResultPages:
    pages, failures, notes, limited = [], {}, [], []
    for task, hit in tasks.items():
        name = hit.address.host or one_line(hit.url, 80)
        error = TimeoutError("too slow") if task.cancelled() else task.exception()
        if error is None:
            loaded = task.result()
            pages.append((hit, loaded))
            notes += [f"{name}: {note}" for note in loaded.notes]
            if not loaded.page.complete:
                notes.append(
                    f"{name}: only {pages_held(loaded.page) or 'a part'} could be searched."
                )
        elif isinstance(error, RateLimitError):
            limited = [f"Not every page was read. {error}"]
        elif isinstance(error, WebSearchError | TimeoutError):
            # What the user can do about a sign-in comes last.
            failures[hit] = (
                f"{name} ({one_line(str(error), 300 if ' login ' in str(error) else 80)})"
            )
        else:
            raise error
    slow = [hit for task, hit in tasks.items() if task.cancelled()]
    return ResultPages(pages, [] if limited else [*slow, *others], failures, limited + notes)
