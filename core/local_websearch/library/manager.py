"""Adds sources to the library, and reads them again."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from local_websearch.api.errors import WebSearchError
from local_websearch.flow.tasks import cancel
from local_websearch.library.archive_files import ArchiveFiles
from local_websearch.library.catalogs import Catalogs
from local_websearch.library.files import Files, documents_in
from local_websearch.library.indexer import Indexer
from local_websearch.library.locations import WEB, at_location, checked_name, locate, named
from local_websearch.library.progress import Progress, Step
from local_websearch.library.sets import DocumentationSet
from local_websearch.library.sites import DEFAULT_DELAY, Crawl
from local_websearch.net.address import Address
from local_websearch.net.robots import Robots
from local_websearch.read.web import Web
from local_websearch.store.sources import LibrarySource
from local_websearch.store.store import Store

_RECORD_SECONDS = 1  # As often as anyone asks, and too seldom to slow the reading.


@dataclass(frozen=True, kw_only=True)
class Options:
    """One that is not given stays as it was, for a source that is there already."""

    name: str | None = None
    crawl: bool = False
    max_pages: int | None = None
    excluded: Sequence[str] | None = None


@dataclass(frozen=True, kw_only=True)
class LibraryManager:
    store: Store
    web: Web
    robots: Robots
    indexer: Indexer
    catalogs: Catalogs
    archive_files: ArchiveFiles

    async def add(
        self, given: str, options: Options, progress: Progress, delay: float
    ) -> AsyncIterator[Step]:
        """A new source that gives nothing is not kept."""
        source = await self.register(await self.locate(given, options), options)
        try:
            async for step in self.refresh(source, progress, delay, download=True):
                yield step
        except WebSearchError:
            await self.remove_if_empty(source)
            raise
        await self.remove_if_empty(source)

    async def refresh(
        self, source: LibrarySource, progress: Progress, delay: float, *, download: bool = False
    ) -> AsyncIterator[Step]:
        """An archive is many gigabytes, so a newer one is fetched only with `download`."""
        await self.store.additions.begin(source.id, resumes=False)
        async for step in self.read(source, progress, delay, download=download):
            yield step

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
        else:
            _check_path(path, self.web.parser.suffixes(), options.excluded or ())
        return location

    async def register(self, location: str, options: Options) -> LibrarySource:
        source = await self.store.sources.add(
            location,
            name=None if options.name is None else checked_name(options.name),
            crawl=options.crawl,
            max_pages=options.max_pages,
            excluded=options.excluded and [each for each in options.excluded if each],
        )
        self._check_kept()
        return source

    async def read(
        self,
        source: LibrarySource,
        progress: Progress,
        delay: float = DEFAULT_DELAY,
        *,
        download: bool = False,
    ) -> AsyncIterator[Step]:
        """Carry out an addition that has begun, and record how it goes and ends."""
        additions, problems = self.store.additions, list[Step]()
        recording = asyncio.create_task(self._record(source, progress))
        remark: str | None = None
        try:
            async for step in self._steps(source, progress, delay, download=download):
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

    async def remove_if_empty(self, source: LibrarySource) -> None:
        sources = self.store.sources
        archives = {each.id for each in await sources.all() if each.archive}
        if source.id not in archives and source.id not in await sources.sizes():
            await sources.remove(source)

    async def _steps(
        self, source: LibrarySource, progress: Progress, delay: float, *, download: bool
    ) -> AsyncIterator[Step]:
        catalog, path = self.catalogs.named_by(source.location), Path(source.location)
        if source.is_site:
            steps = Crawl(
                source=source,
                store=self.store,
                web=self.web,
                robots=self.robots,
                delay=delay,
                progress=progress,
            ).steps()
        elif catalog and catalog.has_archives and (download or not source.archive):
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
                progress=progress,
            ).steps()
        elif path.is_absolute():
            steps = Files(self.store, self.web.parser, progress).read(source)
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
    whole = [step for step in problems if step.name == source.location]
    counts = Counter(step.result for step in problems if step not in whole)
    return "; ".join(
        [f"{'failed: ' * (step.result == 'failed')}{step.cause}" for step in whole]
        + [f"{count} {result}" for result, count in sorted(counts.items())]
    )


def _check_archive_options(options: Options) -> None:
    if any(options.excluded or ()):
        raise WebSearchError("--exclude does not apply to an archive, which is searched whole")


def _check_path(path: Path, suffixes: list[str], excluded: Sequence[str]) -> None:
    if re.search("[\ud800-\udfff]", str(path)):
        raise WebSearchError("its name is not valid Unicode; rename it, or add its folder")
    if not path.exists():
        raise WebSearchError("no such file or folder")
    if not any(documents_in(path, suffixes, excluded)):
        if excluded and any(documents_in(path, suffixes, ())):
            raise WebSearchError("--exclude leaves none of its documents")
        raise WebSearchError(f"the folder holds no documents ({', '.join(suffixes)})")
