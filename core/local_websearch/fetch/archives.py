"""The library's archives, each with the plugin that reads it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from local_websearch.api.errors import UnreadableError, WebSearchError
from local_websearch.api.library import Archive, ArchiveFile, SavedPage
from local_websearch.api.search import Query, SearchResult
from local_websearch.api.sources import LibrarySource
from local_websearch.logs import step
from local_websearch.net.urls import Address
from local_websearch.store.sources import Sources
from local_websearch.supervision import Chain
from local_websearch.timing import Deadline

_READ_SECONDS = 10
"""One page of a file on a sleeping disk. The web still has most of a call after it."""
_SEARCHING_SHARE = 0.6
"""A plugin is told of this share of the time, since its last search cannot be interrupted."""


class Archives:
    def __init__(self, plugins: Chain[Archive], sources: Sources) -> None:
        self._plugins = plugins
        self._sources = sources

    def reader_for(self, path: Path) -> Archive | None:
        name = path.name.lower()
        able = (p for p in self._plugins if any(name.endswith(s.lower()) for s in p.suffixes))
        return next(able, None)

    def check_ready(self, plugin: Archive) -> None:
        with self._plugins.watch(plugin):
            plugin.check_ready()

    async def describe(self, plugin: Archive, path: Path) -> ArchiveFile:
        with self._plugins.watch(plugin):
            plugin.check_ready()
            return await plugin.describe(path)

    async def search(
        self, source: LibrarySource, query: Query, seconds: float
    ) -> list[SearchResult]:
        async with self._opened(source, seconds) as (plugin, file):
            return list(await plugin.search(file, query, seconds * _SEARCHING_SHARE))

    async def read(
        self, address: Address, deadline: Deadline, problems: list[str]
    ) -> tuple[LibrarySource, SavedPage] | None:
        """Read a page from the newest archive that has it. `problems` gets what went wrong."""
        holders = {
            source: source.archive
            for source in await self._sources.archives()
            if source.archive and _covers(source.archive, address)
        }
        for source in sorted(holders, key=lambda each: holders[each].made, reverse=True):
            try:
                async with self._opened(source, deadline.allow(_READ_SECONDS)) as (plugin, file):
                    if page := await plugin.read(file, address.url):
                        return source, page
            except WebSearchError as error:
                problems.append(f"The archive {source.name} could not be read: {error}.")
        return None

    @asynccontextmanager
    async def _opened(
        self, source: LibrarySource, seconds: float
    ) -> AsyncIterator[tuple[Archive, ArchiveFile]]:
        assert source.archive
        with step("archive", name=source.name):
            if not (plugin := self.reader_for(source.archive.path)):
                raise UnreadableError("the plugin that reads it is not installed, or is disabled")
            try:
                async with asyncio.timeout(seconds):
                    if not await asyncio.to_thread(source.archive.path.exists):
                        raise UnreadableError(missing(source.archive.path))
                    with self._plugins.watch(plugin):
                        plugin.check_ready()
                        yield plugin, source.archive
            except TimeoutError:
                raise UnreadableError(f"it gave no answer in {seconds:.0f} s") from None


def missing(path: Path) -> str:
    return f"{path} has moved or gone; `library add` it from its new place, or `library remove` it"


def _covers(file: ArchiveFile, address: Address) -> bool:
    """Say whether an archive may have an address. A site is the same under http and https."""
    if not address.is_web:
        return address.key.startswith(Address.lenient(f"{file.path.as_uri()}/").key)
    base = urlsplit(file.base_url)
    return address.key.partition("://")[2].startswith(f"{base.netloc}{base.path}")
