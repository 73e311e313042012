"""Reads a catalogue's documentation set into the library."""

import asyncio
import hashlib
import shutil
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import Path

from local_websearch.api.documents import Link
from local_websearch.api.errors import UnreadableError, WebSearchError
from local_websearch.api.library import Catalog, CatalogEntry, SavedPage
from local_websearch.flow.deadline import Deadline
from local_websearch.library.catalogs import Catalogs
from local_websearch.library.download import download
from local_websearch.library.exclusions import is_excluded_url
from local_websearch.library.progress import Progress, Step, describe_size
from local_websearch.library.symbols import symbol_key
from local_websearch.library.whole import FILE_SECONDS, kept_page
from local_websearch.net.address import Address
from local_websearch.read.parser import Parser
from local_websearch.store.sources import (
    HeldPage,
    LibraryFullError,
    LibrarySource,
    SourceRemovedError,
)
from local_websearch.store.store import Store


@dataclass(kw_only=True)
class DocumentationSet:
    """One pass over one source."""

    source: LibrarySource
    catalog: Catalog
    catalogs: Catalogs
    store: Store
    parser: Parser
    progress: Progress
    tool_limit: int | None

    async def steps(self) -> AsyncIterator[Step]:
        entry = await self.catalogs.find(self.catalog, self.source.location)
        held = await self.store.sources.held_pages(self.source)
        version = entry.version and f"{entry.version} {list(self.source.excluded)}"
        if version and version == self.source.version:
            await self.store.sources.complete(self.source, (), time.time())
            for url in held:
                yield Step(url, "unchanged")
            return
        self.progress.announce(announcement(entry))
        # An interrupted reading finds its files here, unless the set has changed since.
        # Several stores may share the data folder, so each has downloads of its own.
        owner = _digest(f"{self.store.database.path} {self.source.id}")
        downloads = self.catalog.context.data_dir / "downloads" / owner
        folder = downloads / _digest(f"{entry.name} {version}")
        try:
            http = self.catalog.context.http
            files = {f.name: await download(http, f, folder, self.progress) for f in entry.files}
            async for step in self._read(entry, files, held, version):
                yield step
        except WebSearchError:
            await asyncio.to_thread(shutil.rmtree, downloads, ignore_errors=True)
            raise
        await asyncio.to_thread(shutil.rmtree, downloads, ignore_errors=True)

    async def _read(
        self, entry: CatalogEntry, files: dict[str, Path], held: dict[str, HeldPage], version: str
    ) -> AsyncIterator[Step]:
        symbols, pages = list[tuple[str, str]](), 0
        async for item in self._unpack(entry, files):
            if isinstance(item, Link):
                symbols.append((symbol_key(item.text), item.url))
            elif not is_excluded_url(item.source.url, f"/{entry.name}/", self.source.excluded):
                key = Address.lenient(item.source.url).key
                step = await self._read_page(item, key, held.pop(key, None))
                # With no version, the next refresh tries the failed pages again.
                version, pages = "" if step.result == "failed" else version, pages + 1
                self.progress.update("pages", pages, None)
                yield step
        if not pages:
            raise UnreadableError("the set holds no pages")
        await self.store.symbols.replace(self.source.id, symbols)
        await self.store.sources.describe(
            replace(self.source, version=version, attribution=entry.attribution)
        )
        await self.store.sources.complete(self.source, list(held), time.time())
        for url in held:
            yield Step(url, "removed")

    async def _unpack(
        self, entry: CatalogEntry, files: dict[str, Path]
    ) -> AsyncIterator[SavedPage | Link]:
        def up_to_a_page() -> list[SavedPage | Link]:
            taken: list[SavedPage | Link] = []
            with self.catalogs.plugins.watch(self.catalog):
                for item in items:
                    taken.append(item)
                    if isinstance(item, SavedPage):
                        break
            return taken

        with self.catalogs.plugins.watch(self.catalog):
            items = iter(self.catalog.unpack(entry, files))
        while taken := await asyncio.to_thread(up_to_a_page):
            for item in taken:
                yield item

    async def _read_page(self, saved: SavedPage, key: str, held: HeldPage | None) -> Step:
        fingerprint = hashlib.sha256(
            saved.source.body + saved.title.encode(errors="replace")
        ).hexdigest()
        if held and held.fingerprint == fingerprint:
            return Step(key, "unchanged")
        try:
            page = kept_page(key, await self.parser.parse_saved(saved, Deadline(FILE_SECONDS)))
            record = HeldPage(fingerprint, (), time.time())
            await self.store.sources.hold(self.source, page, record, self.tool_limit)
        except (SourceRemovedError, LibraryFullError):
            raise
        except WebSearchError as error:
            return Step(key, "failed", str(error))
        return Step(key, "updated" if held else "added")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def announcement(entry: CatalogEntry) -> str:
    size = f", {describe_size(entry.size)}" if entry.size else ""
    return f"Downloading {entry.title}{size}. {entry.attribution}".strip()
