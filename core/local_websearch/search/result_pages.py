"""Reads the pages of the best results, several at once, for a deep search."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, replace
from typing import Any

from local_websearch.api.errors import WebSearchError
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.rate_limit import RateLimitError
from local_websearch.flow.tasks import cancel
from local_websearch.net.address import Address
from local_websearch.read import portions
from local_websearch.read.lines import one_line
from local_websearch.read.loader import Loaded
from local_websearch.search.model import Hit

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


async def read_results(
    load: Callable[[Address], Coroutine[Any, Any, Loaded]],
    hits: Sequence[Hit],
    wanted: int,
    deadline: Deadline,
    seconds: float = _READING_SECONDS,
) -> ResultPages:
    """The next result replaces one that fails or is slow.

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
                    f"{name}: only {portions.describe(loaded.page) or 'a part'} could be searched."
                )
        elif isinstance(error, RateLimitError):
            limited = [f"Not every page was read. {error}"]
        elif isinstance(error, WebSearchError | TimeoutError):
            failures[hit] = f"{name} ({one_line(str(error), 80)})"
        else:
            raise error
    slow = [hit for task, hit in tasks.items() if task.cancelled()]
    return ResultPages(pages, [] if limited else [*slow, *others], failures, limited + notes)
