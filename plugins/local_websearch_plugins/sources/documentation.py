"""A catalogue's documentation set: `library add devdocs:python~3.12`."""

import asyncio
import hashlib
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

from local_websearch import (
    Catalog,
    CatalogEntry,
    LibraryJob,
    LibrarySource,
    Link,
    NewSource,
    SavedPage,
    SourceItem,
    SourceKind,
    SourcePage,
    Step,
    Summary,
    UnreadableError,
    WebSearchError,
    hookimpl,
    page_key,
)
from local_websearch_plugins.sources.catalog import (
    announcement,
    catalog_named_by,
    catalog_of,
    find_entry,
)
from local_websearch_plugins.sources.exclusions import is_excluded_url


class DocumentationSet(SourceKind):
    name = "documentation"
    takes = "a catalogue's set such as devdocs:SLUG"
    is_local = False

    async def locate(self, given: str, job: LibraryJob) -> list[NewSource] | None:
        catalog = catalog_named_by(given, job)
        if catalog and catalog.has_archives and job.by_tool:
            raise WebSearchError(
                f"an archive is the user's to download: local-websearch-mcp library add {given}"
            )
        if not catalog or catalog.has_archives:
            return None
        entry = await find_entry(catalog, given, job)
        return [NewSource(location=f"{catalog.name}:{entry.name}")]

    async def read(self, source: LibrarySource, job: LibraryJob) -> AsyncIterator[SourceItem]:
        from local_websearch_plugins.sources.download import download, locked

        catalog = catalog_of(source.location, job)
        entry = await find_entry(catalog, source.location, job)
        version = entry.version and f"{entry.version} {list(source.excluded)}"
        if version and version == source.version:
            for url in await job.held(source):
                yield Step(url, "unchanged")
            yield Summary(version=version, attribution=entry.attribution)
            return
        job.announce(announcement(entry))
        # An interrupted reading finds its files here, unless the set has changed since.
        downloads = catalog.context.data_dir / "downloads" / _digest(entry.name.encode())[:12]
        folder = downloads / _digest(version.encode())[:12]
        async with locked(downloads):  # Several stores may share the data folder.
            try:
                http = catalog.context.http
                files = {each.name: await download(http, each, folder, job) for each in entry.files}
                unpacked = _unpack(catalog, entry, files, job)
                async for item in _changes(unpacked, source, entry, version, job):
                    yield item
            except WebSearchError:
                await asyncio.to_thread(shutil.rmtree, downloads, ignore_errors=True)
                raise
            await asyncio.to_thread(shutil.rmtree, downloads, ignore_errors=True)


async def _changes(
    unpacked: AsyncIterator[SavedPage | Link],
    source: LibrarySource,
    entry: CatalogEntry,
    version: str,
    job: LibraryJob,
) -> AsyncIterator[SourceItem]:
    """Yield what differs between the set and the pages that are held."""
    held, symbols, pages = await job.held(source), list[Link](), 0
    async for item in unpacked:
        if isinstance(item, Link):
            symbols.append(item)
        elif not is_excluded_url(item.source.url, f"/{entry.name}/", source.excluded):
            url = page_key(item.source.url)
            fingerprint = _digest(item.source.body + item.title.encode(errors="replace"))
            job.progress("pages", pages := pages + 1)
            if (old := held.pop(url, None)) and old.fingerprint == fingerprint:
                yield Step(url, "unchanged")
            else:
                yield SourcePage(url=url, content=item, fingerprint=fingerprint)
    if not pages:
        raise UnreadableError("the set holds no pages")
    for url in held:
        yield Step(url, "removed")
    yield Summary(version=version, attribution=entry.attribution, symbols=symbols)


async def _unpack(
    catalog: Catalog, entry: CatalogEntry, files: dict[str, Path], job: LibraryJob
) -> AsyncIterator[SavedPage | Link]:
    """Run the catalogue's `unpack` in a thread, a page at a time."""

    def up_to_a_page() -> list[SavedPage | Link]:
        taken: list[SavedPage | Link] = []
        with job.watch(catalog):
            for item in items:
                taken.append(item)
                if isinstance(item, SavedPage):
                    break
        return taken

    with job.watch(catalog):
        items = iter(catalog.unpack(entry, files))
    while taken := await asyncio.to_thread(up_to_a_page):
        for item in taken:
            yield item


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@hookimpl
def register_sources() -> list[type[SourceKind]]:
    return [DocumentationSet]
