"""`library` and `cache`: managing what is stored."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.flow.durations import describe_duration
from local_websearch.host.application import Application
from local_websearch.library.progress import Step
from local_websearch.serve.cli.running import FAILURE, SUCCESS
from local_websearch.serve.cli.terminal import Terminal


@dataclass(frozen=True, kw_only=True)
class Options:
    crawl: bool = False
    max_pages: int | None = None
    delay: float
    vectors: bool


async def add(app: Application, terminal: Terminal, given: Sequence[str], options: Options) -> int:
    jobs = {
        each: app.use_cases.library.add(
            each, crawl=options.crawl, max_pages=options.max_pages, delay=options.delay
        )
        for each in given
    }
    return await _read_all(app, terminal, jobs, options)


async def refresh(
    app: Application, terminal: Terminal, given: Sequence[str], options: Options
) -> int:
    sources = [
        await app.use_cases.library.find(each) for each in given
    ] or await app.store.sources.all()
    jobs = {
        each.location: app.use_cases.library.refresh(each, delay=options.delay) for each in sources
    }
    if not jobs:
        terminal.say("The library is empty.")
    return await _read_all(app, terminal, jobs, options)


async def list_sources(app: Application, terminal: Terminal) -> int:
    rows = [
        (
            source.location,
            source.pages,
            f"{describe_duration(time.time() - source.completed_at)} ago"
            if source.completed_at
            else "unfinished",
        )
        for source in await app.store.sources.all()
    ]
    if rows:
        terminal.table(("source", "pages", "read"), rows)
    else:
        terminal.say("The library is empty. `library add` takes files, folders and URLs.")
    return SUCCESS


async def remove(app: Application, terminal: Terminal, given: Sequence[str]) -> int:
    for source in [await app.use_cases.library.find(each) for each in given]:
        await app.store.sources.remove(source)
        _check_kept(app)
        terminal.say(f"Removed {source.location} ({source.pages} pages).")
    await app.store.upkeep.run(time.time())
    return SUCCESS


async def clear_cache(app: Application, terminal: Terminal) -> int:
    pages, searches = await app.store.upkeep.clear()
    _check_kept(app)
    terminal.say(f"Cleared {pages} pages and {searches} searches. The library is unchanged.")
    return SUCCESS


def _check_kept(app: Application) -> None:
    if app.store.database.path is None and app.store.database.notes:
        raise WebSearchError("The store's file could not be changed.")


async def _read_all(
    app: Application, terminal: Terminal, jobs: dict[str, AsyncIterator[Step]], options: Options
) -> int:
    statuses = [await _read(terminal, name, steps) for name, steps in jobs.items()]
    if options.vectors and app.settings.models.enabled and SUCCESS in statuses:
        try:
            with terminal.progress() as show:
                await app.indexer.embed_all(
                    lambda done, total: show(
                        "vectors (the text is searchable already)", done, total
                    )
                )
        except NotReadyError as error:
            terminal.say(f"Searchable by words only: {error}. `library refresh` adds the vectors.")
    return max(statuses, default=SUCCESS)


async def _read(terminal: Terminal, name: str, steps: AsyncIterator[Step]) -> int:
    """Bad pages are reported and passed over. A source fails when nothing of it could be read."""
    tally = Counter[str]()
    try:
        with terminal.progress() as show:
            async for step in steps:
                tally[step.result] += 1
                show(step.name, tally.total(), None)
                if step.cause:
                    terminal.complain(f"{step.result}: {step.name}: {step.cause}")
    except WebSearchError as error:
        terminal.complain(f"failed: {name}: {error}")
        return FAILURE
    counts = ", ".join(f"{count} {result}" for result, count in sorted(tally.items()))
    terminal.say(f"{name}: {counts or 'no pages'}")
    return FAILURE if tally and tally["failed"] == tally.total() else SUCCESS
