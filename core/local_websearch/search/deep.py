"""`deep=true`: reads the best pages and quotes the passages that answer."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from local_websearch.api.documents import Document
from local_websearch.api.errors import NotReadyError, RateLimitError, WebSearchError
from local_websearch.fetch.loader import Loader
from local_websearch.fetch.model import Loaded
from local_websearch.fetch.parser import pages_held
from local_websearch.logs import step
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
# How long an uncertain answer waits for slow pages: what a report of 200 pages takes to read.
_UNCERTAIN_SECONDS = 10


class DeepSearch:
    """Answers a question from the pages of its results."""

    def __init__(self, loader: Loader, quoting: Quoting) -> None:
        self._loader = loader
        self._quoting = quoting
        self.slow_seconds = 4.0
        """A healthy page comes well within this, even through the browser."""
        self._finishing: set[asyncio.Task[None]] = set()
        """Reads that were too slow for their call. They go on, so that the next finds them."""

    def warm(self, *, reads_web: bool) -> None:
        """Load the models, and start a parser for the web's pages, while the engines are asked."""
        if reads_web and self._loader.online:
            self._loader.parser.warm()
        self._quoting.warm()

    async def aclose(self) -> None:
        await cancel(self._finishing)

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
        characters = int(share * QUOTED_CHARACTERS)
        wanted = min(max(max_results, _FEWEST_PAGES), _MOST_PAGES)
        prepare = partial(
            self._quoting.prepare, query, characters=characters, seconds=_RANKING_SECONDS
        )
        pages = _ResultPages(self._loader, hits, permit, deadline, prepare, stored_only=stored_only)

        def has_time() -> bool:
            return deadline.remaining >= _SECOND_LOOK_SECONDS

        try:
            self._quoting.check()
            await pages.read(wanted, _READING_SECONDS, self.slow_seconds)
            answer = await self._quote(query, pages, characters, deadline)
            if answer.sources and not answer.answered and has_time():
                await pages.read(wanted, _SECOND_LOOK_SECONDS / 2, self.slow_seconds)
                answer = await self._quote(query, pages, characters, deadline, answer)
            if answer.quotes.confidence != "high" and answer.sources and has_time():
                await pages.finish(_UNCERTAIN_SECONDS if answer.answered else _READING_SECONDS)
                answer = await self._quote(query, pages, characters, deadline, answer)
        except NotReadyError as error:
            answer = Answer(
                notes=(f"Nothing is quoted, so these are search results only: {error}.",)
            )
        except BaseException:
            await cancel(pages.unfinished)
            raise
        finally:
            await pages.stop_preparing()
        for task in pages.unfinished:
            self._finishing.add(task)
            task.add_done_callback(self._finishing.discard)
        return answer

    async def _quote(
        self,
        query: str,
        pages: "_ResultPages",
        characters: int,
        deadline: Deadline,
        earlier: Answer | None = None,
    ) -> Answer:
        """Answer from the pages that have come. The earlier quotes stand if none has come since."""
        await pages.stop_preparing()
        sources, notes = pages.sources(), pages.notes()
        if not sources:
            only = ["No page could be read, so these are search results only."] if notes else []
            return Answer(notes=(*notes, *only))
        if earlier and earlier.sources == sources:
            quotes = earlier.quotes
        else:
            with step("quote", pages=len(sources)):
                quotes = await self._quoting.quote(
                    query,
                    [each.document for each in sources],
                    characters=characters,
                    seconds=deadline.allow(_RANKING_SECONDS),
                )
        return Answer(sources=sources, quotes=quotes, notes=(*notes, *quotes.notes))


class _ResultPages:
    """Reads the pages of one question's results, several at once, and prepares each as it comes.

    A read has the whole call's deadline, since a fetch may join it and outlast the wait for it.
    """

    def __init__(
        self,
        loader: Loader,
        hits: Sequence[Hit],
        permit: Permit,
        deadline: Deadline,
        prepare: Callable[[Document], Coroutine[Any, Any, None]],
        *,
        stored_only: bool,
    ) -> None:
        self._load = partial(loader.load, permit=permit, deadline=deadline, stored_only=stored_only)
        self._read_on = loader.read_on
        self._deadline = deadline
        self._prepare = prepare
        self._waiting = list(hits[:_MOST_TRIED])
        self._tasks: dict[Hit, asyncio.Task[None]] = {}
        self._loaded: dict[Hit, Loaded] = {}
        self._failures: dict[Hit, WebSearchError] = {}
        self._preparing: list[asyncio.Task[None]] | None = None
        """None while no page is waited for."""

    @property
    def unfinished(self) -> set[asyncio.Task[None]]:
        return {task for task in self._tasks.values() if not task.done()}

    async def read(self, count: int, seconds: float, slow_seconds: float) -> None:
        """Wait for so many more pages. The next result replaces one that fails or lags."""
        patience = Deadline(self._deadline.allow(seconds, share=_READING_SHARE))
        before, slow, self._preparing = len(self._loaded), self.unfinished, []
        while patience.remaining:
            come = len(self._loaded) - before
            while self._waiting and come + len(self.unfinished - slow) < count:
                hit = self._waiting.pop(0)
                self._begin(hit, partial(self._load, replace(hit.address, fragment="")))
            running = self.unfinished
            if not running or come >= count or (self._loaded and running <= slow):
                break
            timeout = patience.allow(slow_seconds, share=1)
            done, _ = await asyncio.wait(running, timeout=timeout, return_when="FIRST_COMPLETED")
            if not done:
                slow |= running
                if come >= _FEWEST_PAGES:
                    break

    async def finish(self, seconds: float) -> None:
        """Wait for the slow pages, and for the rest of any long file that was read in part."""
        seconds, self._preparing = self._deadline.allow(seconds, share=_READING_SHARE), []
        for hit, loaded in self._loaded.items():
            if loaded.page.has_more_pages:
                self._begin(hit, partial(self._read_on, loaded, math.inf, self._deadline))
        if running := self.unfinished:
            await asyncio.wait(running, timeout=seconds)

    async def stop_preparing(self) -> None:
        preparing, self._preparing = self._preparing, None
        await cancel(preparing or ())

    def sources(self) -> tuple[AnswerSource, ...]:
        """List the pages that have come, in the order of their results."""
        return tuple(_source(hit, self._loaded[hit]) for hit in self._tasks if hit in self._loaded)

    def notes(self) -> list[str]:
        """Say which pages failed, are still being read, or could be searched only in part."""
        failures, notes = [], []
        for hit, task in self._tasks.items():
            name, error = hit.address.host or one_line(hit.url, 80), self._failures.get(hit)
            if task.done():
                task.result()  # A fault of our own must not pass for a page's.
            if loaded := self._loaded.get(hit):
                notes += [f"{name}: {note}" for note in loaded.notes]
                if not loaded.page.complete:
                    held = pages_held(loaded.page) or "a part"
                    notes.append(f"{name}: only {held} could be searched.")
            elif isinstance(error, RateLimitError):
                notes.insert(0, f"Not every page was read. {error}")
            else:
                cause = str(error or "too slow; it is still being read")
                # What the user can do about a sign-in comes last.
                failures.append(f"{name} ({one_line(cause, 300 if ' login ' in cause else 80)})")
        unread = [f"Could not read {'; '.join(failures[:_MOST_PAGES])}."] if failures else []
        return [*unread, *dict.fromkeys(notes)]

    def _begin(self, hit: Hit, load: Callable[[], Awaitable[Loaded]]) -> None:
        async def keep() -> None:
            try:
                loaded = self._loaded[hit] = await load()
            except WebSearchError as error:
                self._failures[hit] = error
            else:
                # The last page to come gains nothing by it.
                if self._preparing is not None and len(self.unfinished) > 1:
                    self._preparing.append(asyncio.create_task(self._prepare(loaded.page.document)))

        self._tasks[hit] = asyncio.create_task(keep())


def _source(hit: Hit, loaded: Loaded) -> AnswerSource:
    """Describe a page. A library's or an old copy is marked, or it would pass for the live site."""
    document = loaded.page.document
    whose = "from the library" if loaded.page.in_library and hit.address.is_web else ""
    origin = ", ".join(filter(None, (whose, loaded.age and f"read {loaded.age} ago")))
    title = document.title or hit.title
    return AnswerSource(url=hit.url, title=title, document=document, origin=origin)
