"""`library` and `cache`: managing what is stored."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import nullcontext
from functools import partial

from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.host.application import Application
from local_websearch.library.manager import Options
from local_websearch.library.overview import overview
from local_websearch.library.progress import Progress, Step
from local_websearch.serve import library_tool
from local_websearch.serve.cli.running import FAILURE, SUCCESS
from local_websearch.serve.cli.terminal import Terminal

Job = Callable[[Progress], AsyncIterator[Step]]


async def add(
    app: Application,
    terminal: Terminal,
    given: Sequence[str],
    options: Options,
    delay: float,
    vectors: bool,
) -> int:
    library = app.use_cases.library
    jobs: dict[str, Job] = {
        each: partial(library.add, each, options, delay=delay) for each in given
    }
    return await _read_all(app, terminal, jobs, vectors=vectors)


async def refresh(
    app: Application,
    terminal: Terminal,
    given: Sequence[str],
    delay: float,
    vectors: bool,
    force: bool,
) -> int:
    library = app.use_cases.library
    sources = [await library.find(each) for each in given] or await app.store.sources.all()
    jobs: dict[str, Job] = {
        s.location: partial(library.refresh, s, delay=delay, force=force) for s in sources
    }
    if not jobs:
        terminal.say("The library is empty.")
    while await app.indexer.renew_some():
        pass
    return await _read_all(app, terminal, jobs, vectors=vectors)


async def list_sources(app: Application, terminal: Terminal) -> int:
    rows = [
        (
            each.source.location,
            each.pages,
            library_tool.age(each),
            each.source.name,
            "; ".join(filter(None, (each.remark, each.source.attribution))),
        )
        for each in await overview(app.store)
    ]
    if rows:
        terminal.table(("source", "pages", "read", "name", "notes"), rows)
    else:
        terminal.say("The library is empty. `library add` takes files, folders and URLs.")
    return SUCCESS


async def catalog(app: Application, terminal: Terminal, words: str) -> int:
    offers = await app.use_cases.library.catalogs.search(words)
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
    for source in [await app.use_cases.library.find(each) for each in given]:
        await app.store.upkeep.remove_source(source.id)
        app.use_cases.library.logins.set_for_source(source.location, "")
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


async def _read_all(
    app: Application, terminal: Terminal, jobs: dict[str, Job], *, vectors: bool
) -> int:
    vectors = vectors and app.settings.models.enabled
    async with app.indexer.embedding_meanwhile() if vectors else nullcontext():
        statuses = [await _read(terminal, name, job) for name, job in jobs.items()]
    if vectors and SUCCESS in statuses:
        try:
            with terminal.progress() as show:
                await app.indexer.embed_all(
                    partial(show, "vectors (the text is searchable already)")
                )
        except NotReadyError as error:
            terminal.say(f"Searchable by words only: {error}. `library refresh` adds the vectors.")
    return max(statuses, default=SUCCESS)


async def _read(terminal: Terminal, name: str, job: Job) -> int:
    """Bad pages are reported and passed over. A source fails when nothing of it could be read."""
    tally = Counter[str]()
    try:
        with terminal.progress() as show:
            async for step in job(Progress(show, terminal.say)):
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
    return FAILURE if tally and tally["failed"] + tally["kept"] == tally.total() else SUCCESS
