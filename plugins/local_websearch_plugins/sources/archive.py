"""A file with an index of its own, such as a ZIM. Only what it says of itself is stored."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from local_websearch import (
    Archive,
    ArchiveFile,
    LibraryJob,
    LibrarySource,
    NewSource,
    NotReadyError,
    SourceItem,
    SourceKind,
    Step,
    Summary,
    UnreadableError,
    WebSearchError,
    hookimpl,
    local_path,
)
from local_websearch_plugins.sources.catalog import (
    announcement,
    catalog_named_by,
    catalog_of,
    find_entry,
)


class ArchiveSource(SourceKind):
    name = "archive"
    takes = "an archive such as FILE.zim or kiwix:NAME"

    async def locate(self, given: str, job: LibraryJob) -> list[NewSource] | None:
        if (catalog := catalog_named_by(given, job)) and catalog.has_archives:
            _check_options(job)
            entry = await find_entry(catalog, given, job)
            return [NewSource(location=f"{catalog.name}:{entry.name}")]
        path = await asyncio.to_thread(local_path(given).resolve)
        if not job.archive_for(path) or not await asyncio.to_thread(path.is_file):
            return None
        _check_options(job)
        file = await _describe(path, job)
        moved = (
            each.location
            for each in await job.sources()
            if each.archive and _is_same(each.archive, file) and not each.archive.path.exists()
        )
        return [NewSource(location=str(path), moved_from=next(moved, None))]

    async def read(self, source: LibrarySource, job: LibraryJob) -> AsyncIterator[SourceItem]:
        path, old = Path(source.location), source.archive
        is_downloaded = not path.is_absolute()
        if is_downloaded:
            # An archive is many gigabytes, so a refresh never fetches a newer one.
            path = old.path if old and job.purpose != "add" else await _download(source, job)
        if not await asyncio.to_thread(path.exists):
            raise UnreadableError(f"{path} has moved or gone")
        file = await _describe(path, job)
        if file != old:
            facts = file.title, file.made, f"{file.pages:,} pages, searched in place"
            job.announce(f"{', '.join(filter(None, facts))}. {file.limitation}".strip())
        yield Step(str(path), "unchanged" if file == old else "updated" if old else "added")
        yield Summary(archive=file, attribution=file.attribution)
        # The new file is on record by now, so the download that it replaces can go.
        if is_downloaded and old and old.path.parent == path.parent:
            in_use = {each.archive.path for each in await job.sources() if each.archive}
            if old.path not in in_use:
                with suppress(OSError):
                    old.path.unlink()


async def _download(source: LibrarySource, job: LibraryJob) -> Path:
    """Download the catalogue's newest file, unless it is there already."""
    from local_websearch_plugins.sources.download import download

    catalog = catalog_of(source.location, job)
    entry = await find_entry(catalog, source.location, job)
    remote, folder = entry.files[0], catalog.context.data_dir
    _ready_reader(Path(remote.name), job)
    if not (folder / remote.name).exists():
        job.announce(f"{announcement(entry)} It goes to {folder}.")
    return await download(catalog.context.http, remote, folder, job)


async def _describe(path: Path, job: LibraryJob) -> ArchiveFile:
    with job.watch(reader := _ready_reader(path, job)):
        return await reader.describe(path)


def _ready_reader(path: Path, job: LibraryJob) -> Archive:
    if not (reader := job.archive_for(path)):
        raise NotReadyError(f"no plugin that is installed and enabled reads {path.suffix} files")
    with job.watch(reader):
        reader.check_ready()
    return reader


def _check_options(job: LibraryJob) -> None:
    if any(job.options.excluded or ()):
        raise WebSearchError("--exclude does not apply to an archive, which is searched whole")


def _is_same(one: ArchiveFile, other: ArchiveFile) -> bool:
    return (one.title, one.pages, one.made) == (other.title, other.pages, other.made)


@hookimpl
def register_sources() -> list[type[SourceKind]]:
    return [ArchiveSource]
