"""`deep=true`: reads the best pages and quotes the passages that answer."""

import asyncio
from collections.abc import Sequence
from urllib.parse import urldefrag

from local_websearch.api.errors import WebSearchError
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.pacing import RateLimitError, Toll
from local_websearch.flow.tasks import cancel
from local_websearch.rank.ranker import Ranker
from local_websearch.read.lines import one_line
from local_websearch.read.reader import Reader, Reading
from local_websearch.search.model import Hit, Quotation, SearchReport
from local_websearch.search.urls import host_of

_FEWEST_PAGES, _MOST_PAGES, _MOST_TRIED = 3, 5, 10
_QUOTATIONS = 4
_READING_SECONDS = 20
_SLOW_SECONDS = 4
_RANKING_SECONDS = 15


class DeepSearch:
    def __init__(self, reader: Reader, ranker: Ranker) -> None:
        self._reader = reader
        self._ranker = ranker

    async def quote(
        self, report: SearchReport, max_results: int, toll: Toll, deadline: Deadline
    ) -> None:
        wanted = min(max(max_results, _FEWEST_PAGES), _MOST_PAGES)
        reading_time = Deadline(deadline.allow(_READING_SECONDS, share=0.7))
        read, failures = await self._read(report.hits[:_MOST_TRIED], wanted, toll, reading_time)
        report.answered = False
        if failures:
            report.notes.append(f"Could not read {'; '.join(failures[:5])}.")
        if not read:
            if report.hits:
                report.notes.append("No page could be read, so these are search results only.")
            return
        report.notes += [
            f"{host_of(hit.url)}: {reading.stand_in}" for hit, reading in read if reading.stand_in
        ]
        documents = [reading.page.document for _, reading in read]
        selection = await self._ranker.passages(
            report.query, documents, limit=_QUOTATIONS, seconds=deadline.allow(_RANKING_SECONDS)
        )
        report.sources = [hit.url for hit, _ in read]
        report.answered = selection.answered
        report.notes += selection.notes
        for passage in selection.passages:
            hit, document = read[passage.page][0], documents[passage.page]
            report.quotations.append(
                Quotation(
                    text=document.content[passage.start : passage.end],
                    url=hit.url,
                    title=document.title or hit.title,
                    heading=one_line(passage.heading, 100),
                    answers=passage.answers,
                )
            )

    async def _read(
        self, hits: Sequence[Hit], wanted: int, toll: Toll, deadline: Deadline
    ) -> tuple[list[tuple[Hit, Reading]], list[str]]:
        """Read `wanted` pages at once. The next result replaces one that fails or is slow."""
        waiting, tasks = list(hits), dict[asyncio.Task[Reading], Hit]()
        slow: set[asyncio.Task[Reading]] = set()
        try:
            while deadline.remaining:
                loaded = [task for task in tasks if task.done() and not task.exception()]
                running = {task for task in tasks if not task.done()}
                while waiting and len(loaded) + len(running - slow) < wanted:
                    hit = waiting.pop(0)
                    reading = self._reader.read(
                        urldefrag(hit.url).url, toll=toll, deadline=deadline
                    )
                    running.add(task := asyncio.create_task(reading))
                    tasks[task] = hit
                if not running or len(loaded) >= wanted or (loaded and running <= slow):
                    break
                done, _ = await asyncio.wait(
                    running,
                    timeout=deadline.allow(_SLOW_SECONDS, share=1),
                    return_when=asyncio.FIRST_COMPLETED,
                )
                if not done:
                    slow |= running
                    if len(loaded) >= _FEWEST_PAGES:
                        break
        finally:
            await cancel(tasks)
        return _sort_out(tasks)


def _sort_out(
    tasks: dict[asyncio.Task[Reading], Hit],
) -> tuple[list[tuple[Hit, Reading]], list[str]]:
    read, failures = [], []
    for task, hit in tasks.items():
        error = TimeoutError("too slow") if task.cancelled() else task.exception()
        if error is None:
            read.append((hit, task.result()))
        elif isinstance(error, WebSearchError | TimeoutError) and not isinstance(
            error, RateLimitError
        ):
            failures.append(f"{host_of(hit.url)} ({one_line(str(error), 80)})")
        else:
            raise error
    return read, failures
