"""Adds sources to the library, and reads them again."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from local_websearch.api.errors import WebSearchError
from local_websearch.flow.tasks import cancel
from local_websearch.library.archive_files import ArchiveFiles
from local_websearch.library.catalogs import Catalogs
from local_websearch.library.files import Files, describe_left_out
from local_websearch.library.indexer import Indexer
from local_websearch.library.listing import list_folder
from local_websearch.library.locations import WEB, at_location, checked_name, locate, named
from local_websearch.library.progress import Progress, Step
from local_websearch.library.sets import DocumentationSet
from local_websearch.library.sites import DEFAULT_DELAY, Crawl
from local_websearch.net.address import Address
from local_websearch.net.logins import Logins
from local_websearch.net.robots import Robots
from local_websearch.read.web import Web
from local_websearch.store.sources import LibrarySource, SourceRemovedError
from local_websearch.store.store import Store

_RECORD_SECONDS = 1  # As often as anyone asks, and too seldom to slow the reading.
_WAITING_SECONDS = 0.2  # Between two looks at a source that someone else is reading.


@dataclass(frozen=True, kw_only=True)
class Options:
    """One that is not given stays as it was, for a source that is there already."""

    name: str | None = None
    crawl: bool = False
    max_pages: int | None = None
    excluded: Sequence[str] | None = None
    ignores: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Manner:
    """How to read a source this once."""

    delay: float = DEFAULT_DELAY
    download: bool = False
    """An archive is many gigabytes, so a newer one is fetched only when this is set."""
    force: bool = False
    """Take what is there now, even where that looks like a loss."""
    tool_limit: int | None = None
    """The bytes of text that the `library` tool may add in all, if it is the one who asks."""


@dataclass(frozen=True, kw_only=True)
class LibraryManager:
    store: Store
    web: Web
    robots: Robots
    indexer: Indexer
    catalogs: Catalogs
    archive_files: ArchiveFiles
    logins: Logins

    async def add(
        self, given: str, options: Options, progress: Progress, delay: float
    ) -> AsyncIterator[Step]:
        """A new source that gives nothing is not kept."""
        location = await self.locate(given, options)
        source = None
        while not source:  # Whoever was reading it may have failed, and removed it.
            source = await self._claim(await self.register(location, options), progress)
        if userinfo := source.is_site and Address.lenient(given).userinfo:
            await asyncio.to_thread(self.logins.set_for_source, location, userinfo)
        try:
            reading = self.read(source, progress, Manner(delay=delay, download=True))
            async with aclosing(reading):
                async for step in reading:
                    yield step
        except WebSearchError:
            await self._remove_if_empty(source)
            raise
        await self._remove_if_empty(source)

    async def _remove_if_empty(self, source: LibrarySource) -> None:
        await self.store.sources.remove_if_empty(source)
        if not at_location(await self.store.sources.all(), source.location):
            self.logins.set_for_source(source.location, "")

    async def refresh(
        self, source: LibrarySource, progress: Progress, delay: float, *, force: bool = False
    ) -> AsyncIterator[Step]:
        if not (claimed := await self._claim(source, progress)):
            raise SourceRemovedError
        async for step in self.read(claimed, progress, Manner(delay=delay, force=force)):
            yield step

    async def _claim(self, source: LibrarySource, progress: Progress) -> LibrarySource | None:
        """Wait until nobody else is reading the source. Returns None if it has been removed."""
        has_waited = False
        while True:
            begun = await self.store.additions.begin(source.id, resumes=False)
            current = next((s for s in await self.store.sources.all() if s.id == source.id), None)
            if begun or not current:
                return current
            if not has_waited:
                progress.announce(f"Waiting for another process that is reading {source.name}.")
            has_waited = True
            await asyncio.sleep(_WAITING_SECONDS)

    async def locate(self, given: str, options: Options) -> str:
        """The location of a new source, once it is seen to be there."""
        if catalog := self.catalogs.named_by(given):
            if catalog.has_archives:
                _check_archive_options(options)
            return f"{catalog.name}:{(await self.catalogs.find(catalog, given)).name}"
        location = locate(given)
        if location.startswith(WEB):
            key = Address.lenient(location).key
            sites = [s for s in await self.store.sources.all() if s.is_site]
            alike = (s.location for s in sites if Address.lenient(s.location).key == key)
            return location if location in {s.location for s in sites} else next(alike, location)
        if self._is_archive(path := Path(location)) and await asyncio.to_thread(path.exists):
            _check_archive_options(options)
            if moved := await self.archive_files.moved_to(path):
                await self.store.sources.describe(replace(moved, location=location))
        elif not (at_location(await self.store.sources.all(), location) and path.is_dir()):  # noqa: ASYNC240
            await asyncio.to_thread(_check_path, path, self.web.parser.suffixes(), options)
        return location

    async def register(self, location: str, options: Options) -> LibrarySource:
        source = await self.store.sources.add(
            location,
            name=None if options.name is None else checked_name(options.name),
            crawl=options.crawl,
            max_pages=options.max_pages,
            excluded=options.excluded and [each for each in options.excluded if each],
            ignores=options.ignores,
        )
        self._check_kept()
        return source

    async def read(
        self, source: LibrarySource, progress: Progress, manner: Manner
    ) -> AsyncGenerator[Step]:
        """Carry out an addition that has begun, and record how it goes and ends."""
        additions, problems = self.store.additions, list[Step]()
        recording = asyncio.create_task(self._record(source, progress))
        remark: str | None = None
        try:
            async for step in self._steps(source, progress, manner):
                self._check_kept()
                await self.indexer.index_some()
                problems += [step] if step.cause else []
                yield step
            while await self.indexer.index_some():
                pass
            remark = _remark(source, problems)
        except Exception as error:
            cause = error if isinstance(error, WebSearchError) else type(error).__name__
            remark = f"failed: {cause}"
            raise
        finally:
            await cancel([recording])
            # One last write, since a second could undo the start of the source's next reading.
            if remark is not None:
                await additions.end(source.id, remark)
            else:
                with suppress(WebSearchError):
                    await additions.interrupt(source.id)

    async def find(self, given: str) -> LibrarySource:
        sources = await self.store.sources.all()
        if source := at_location(sources, locate(given)) or named(sources, given):
            return source
        raise WebSearchError("not a source in the library; `library list` shows them")

    async def _steps(
        self, source: LibrarySource, progress: Progress, manner: Manner
    ) -> AsyncIterator[Step]:
        catalog, path = self.catalogs.named_by(source.location), Path(source.location)
        if source.is_site:
            userinfo = self.logins.for_source(source.location)
            login = replace(Address.lenient(source.location), userinfo=userinfo)
            steps = Crawl(
                source=source,
                store=self.store,
                web=self.web.signed_in(login),
                robots=self.robots,
                delay=manner.delay,
                force=manner.force,
                tool_limit=manner.tool_limit,
                progress=progress,
            ).steps()
        elif catalog and catalog.has_archives and (manner.download or not source.archive):
            yield await self.archive_files.download(source, catalog, progress)
            return
        elif source.archive or self._is_archive(path):
            path = source.archive.path if source.archive and catalog else path
            yield await self.archive_files.read(source, path, progress)
            return
        elif catalog:
            steps = DocumentationSet(
                source=source,
                catalog=catalog,
                catalogs=self.catalogs,
                store=self.store,
                parser=self.web.parser,
                tool_limit=manner.tool_limit,
                progress=progress,
            ).steps()
        elif path.is_absolute():
            steps = Files(
                source=source,
                store=self.store,
                parser=self.web.parser,
                progress=progress,
                force=manner.force,
            ).steps()
        else:
            raise WebSearchError("the plugin for its catalogue is not installed, or is disabled")
        async for step in steps:
            yield step

    def _is_archive(self, path: Path) -> bool:
        return self.archive_files.archives.reader_for(path) is not None and not path.is_dir()

    def _check_kept(self) -> None:
        if self.store.database.path is None:
            raise WebSearchError("the store is in memory, so nothing added would be kept")

    async def _record(self, source: LibrarySource, progress: Progress) -> None:
        recorded = ""
        while True:
            if recorded != progress.text:
                with suppress(WebSearchError):
                    await self.store.additions.advance(source.id, recorded := progress.text)
            await asyncio.sleep(_RECORD_SECONDS)


def _remark(source: LibrarySource, problems: Sequence[Step]) -> str:
    """What concerns the source as a whole, and a count of the pages that fell short."""
    whole = [step for step in problems if step.name == source.location and step.result != "kept"]
    counts = Counter(
        step.result for step in problems if step not in whole and step.result != "kept"
    )
    return "; ".join(
        [f"{'failed: ' * (step.result == 'failed')}{step.cause}" for step in whole]
        + [f"{count} {result}" for result, count in sorted(counts.items())]
    )


def _check_archive_options(options: Options) -> None:
    if any(options.excluded or ()):
        raise WebSearchError("--exclude does not apply to an archive, which is searched whole")


def _check_path(path: Path, suffixes: list[str], options: Options) -> None:
    if re.search("[\ud800-\udfff]", str(path)):
        raise WebSearchError("its name is not valid Unicode; rename it, or add its folder")
    if not path.exists():
        raise WebSearchError("no such file or folder")
    ignores = options.ignores is not False
    listing = list_folder(path, suffixes, options.excluded or (), ignores=ignores)
    if not listing.documents and not listing.errors:
        if left_out := describe_left_out(listing.ignored):
            raise WebSearchError(f"it holds no other documents than those {left_out}")
        if options.excluded and list_folder(path, suffixes, (), ignores=ignores).documents:
            raise WebSearchError("--exclude leaves none of its documents")
        raise WebSearchError(f"the folder holds no documents ({', '.join(suffixes)})")
