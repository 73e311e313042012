"""Adds an archive to the library. Only what it says of itself is stored."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from local_websearch.api.errors import NotReadyError, UnreadableError
from local_websearch.api.library import Archive, ArchiveFile, Catalog
from local_websearch.library.catalogs import Catalogs
from local_websearch.library.download import download
from local_websearch.library.progress import Progress, Step
from local_websearch.library.sets import announcement
from local_websearch.read.archives import Archives, missing
from local_websearch.store.sources import LibrarySource, Sources


@dataclass(frozen=True, kw_only=True)
class ArchiveFiles:
    archives: Archives
    catalogs: Catalogs
    sources: Sources

    async def read(self, source: LibrarySource, path: Path, progress: Progress) -> Step:
        if not await asyncio.to_thread(path.exists):
            raise UnreadableError(missing(path))
        file = await self.archives.describe(self._reader(path), path)
        await self.sources.describe(replace(source, archive=file, attribution=file.attribution))
        await self.sources.complete(source, (), time.time())
        if source.archive == file:
            return Step(str(path), "unchanged")
        facts = file.title, file.made, f"{file.pages:,} pages, searched in place"
        progress.announce(f"{', '.join(filter(None, facts))}. {file.limitation}".strip())
        return Step(str(path), "updated" if source.archive else "added")

    async def download(self, source: LibrarySource, catalog: Catalog, progress: Progress) -> Step:
        """The catalogue's newest, which replaces one that was downloaded earlier."""
        entry = await self.catalogs.find(catalog, source.location)
        remote, folder = entry.files[0], catalog.context.data_dir
        self.archives.check_ready(self._reader(Path(remote.name)))
        if not (folder / remote.name).exists():
            progress.announce(f"{announcement(entry)} It goes to {folder}.")
        path = await download(catalog.context.http, remote, folder, progress)
        step = await self.read(source, path, progress)
        if source.archive and (old := source.archive.path) != path and old.parent == folder:
            others = await self.sources.all()
            if not any(each.archive and each.archive.path == old for each in others):
                with suppress(OSError):
                    old.unlink()
        return step

    async def moved_to(self, path: Path) -> LibrarySource | None:
        """The source whose file has gone, and is evidently this one."""
        file = await self.archives.describe(self._reader(path), path)
        for source in await self.sources.all():
            if (old := source.archive) and _same(old, file) and not old.path.exists():
                return source
        return None

    def _reader(self, path: Path) -> Archive:
        if plugin := self.archives.reader_for(path):
            return plugin
        raise NotReadyError(f"no plugin that is installed and enabled reads {path.suffix} files")


def _same(one: ArchiveFile, other: ArchiveFile) -> bool:
    return (one.title, one.pages, one.made) == (other.title, other.pages, other.made)
