"""`library` and `cache`: managing what is stored."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from functools import partial

from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.api.sources import SourceOptions, Step
from local_websearch.app.application import Application
from local_websearch.cli.terminal import FAILURE, SUCCESS, Terminal
from local_websearch.library.job import Job
from local_websearch.serve import library_tool


async def add(
    app: Application,
    terminal: Terminal,
    given: Sequence[str],
    options: SourceOptions,
    delay: float,
    vectors: bool,
) -> int:
    library = app.library
    job = library.job(options=options, delay=delay, on_announce=terminal.say)
    statuses: list[int] = []
    async with _making_vectors(app, terminal, statuses, wanted=vectors):
        for each in given:
            try:
                kind, found = await library.locate(each, job)
            except WebSearchError as error:
                terminal.complain(f"failed: {each}: {error}")
                statuses.append(FAILURE)
                continue
            for new in found:
                steps = partial(library.add, kind, new, each)
                name = new.name if new.name and len(found) > 1 else each
                statuses.append(await _read(terminal, name, job, steps))
    return max(statuses)


async def refresh(
    app: Application,
    terminal: Terminal,
    given: Sequence[str],
    delay: float,
    vectors: bool,
    force: bool,
) -> int:
    library = app.library
    sources = [
        s for each in given for s in await library.find(each)
    ] or await app.store.sources.all()
    if not sources:
        terminal.say("The library is empty.")
    while await app.indexer.renew_some():
        pass
    job = library.job(purpose="refresh", delay=delay, force=force, on_announce=terminal.say)
    statuses: list[int] = []
    async with _making_vectors(app, terminal, statuses, wanted=vectors):
        for source in sources:
            steps = partial(library.refresh, source)
            statuses.append(await _read(terminal, source.location, job, steps))
    return max(statuses, default=SUCCESS)


async def list_sources(app: Application, terminal: Terminal) -> int:
    await app.updates.catch_up(await app.store.sources.all())
    rows = [
        (
            each.source.location,
            each.pages,
            library_tool.age(each),
            each.source.name,
            "; ".join(filter(None, (each.remark, each.source.attribution))),
        )
        for each in await app.library.overview()
    ]
    if rows:
        terminal.table(("source", "pages", "read", "name", "notes"), rows)
    else:
        terminal.say("The library is empty. `library add` takes files, folders and URLs.")
    return SUCCESS


async def list_pages(app: Application, terminal: Terminal, given: str) -> int:
    await app.updates.catch_up(sources := await app.library.find(given))
    pages = [p for s in sources for p in await app.store.sources.titles(s)]
    terminal.table(("url", "title"), pages)
    return SUCCESS


async def catalog(app: Application, terminal: Terminal, words: str) -> int:
    offers = await app.library.offers(words)
    library_tool.check_offers(offers)
    if rows := library_tool.rows(offers):
        terminal.table(("source", "title", "size"), rows)
    else:
        terminal.say("Nothing in the catalogues matches.")
    for note in library_tool.offer_notes(offers):
        terminal.complain(note)
    return SUCCESS


async def remove(app: Application, terminal: Terminal, given: Sequence[str]) -> int:
    sizes = await app.store.sources.sizes()
    for source in [s for each in given for s in await app.library.find(each)]:
        await app.library.remove(source)
        if source.archive:
            terminal.say(f"Removed {source.name}. Its file stays: {source.archive.path}")
        else:
            terminal.say(f"Removed {source.location} ({sizes.get(source.id, 0)} pages).")
    return await _erase(app, terminal)


async def clear_cache(app: Application, terminal: Terminal) -> int:
    pages, searches = await app.store.upkeep.clear()
    terminal.say(f"Cleared {pages} pages and {searches} searches. The library is unchanged.")
    return await _erase(app, terminal)


async def _erase(app: Application, terminal: Terminal) -> int:
    if not await app.store.upkeep.erase():
        size = (await app.store.upkeep.counts()).file_bytes
        terminal.complain(
            "Traces of it may be left in the store's file, which could not be written anew. "
            f"`cache clear` does that when {2.1 * size / 1e6 + 1:.0f} MB are free."
        )
    return SUCCESS


@asynccontextmanager
async def _making_vectors(
    app: Application, terminal: Terminal, statuses: list[int], *, wanted: bool
) -> AsyncIterator[None]:
    """Make vectors while sources are read, and the rest afterwards if any reading succeeded."""
    wanted = wanted and app.settings.models.enabled
    async with app.indexer.embedding_meanwhile() if wanted else nullcontext():
        yield
    if wanted and SUCCESS in statuses:
        try:
            with terminal.progress() as show:
                await app.indexer.embed_all(
                    partial(show, "vectors (the text is searchable already)")
                )
        except NotReadyError as error:
            terminal.say(f"Searchable by words only: {error}. `library refresh` adds the vectors.")


async def _read(
    terminal: Terminal, name: str, job: Job, steps: Callable[[Job], AsyncIterator[Step]]
) -> int:
    """Read one source, and report its bad pages. It fails when nothing of it could be read."""
    tally = Counter[str]()
    try:
        with terminal.progress() as show:
            async for step in steps(replace(job, on_progress=show)):
                if step.result == "note":
                    terminal.say(f"{name}: {step.cause}")
                    continue
                tally[step.result] += 1
                if step.cause:
                    terminal.complain(f"{step.result}: {step.name}: {step.cause}")
    except WebSearchError as error:
        terminal.complain(f"failed: {name}: {error}")
        return FAILURE
    counts = ", ".join(f"{count} {result}" for result, count in sorted(tally.items()))
    terminal.say(f"{name}: {counts or 'no pages'}")
    return FAILURE if tally and tally.keys() <= {"failed", "kept", "skipped"} else SUCCESS
