"""A file, or the files under a folder, as they are now: `library add ~/notes`."""

import asyncio
import re
from collections.abc import AsyncIterator

from local_websearch import (
    LibraryJob,
    LibrarySource,
    NewSource,
    SourceItem,
    SourceKind,
    WebSearchError,
    hookimpl,
    local_path,
)

_PREFIXED = re.compile(r"(?!file:)[a-z][a-z0-9_]+:", re.IGNORECASE)


class Folder(SourceKind):
    name = "folder"
    takes = "a file or folder"
    priority = -10

    async def locate(self, given: str, job: LibraryJob) -> list[NewSource] | None:
        path = await asyncio.to_thread(local_path(given).resolve)
        if re.search("[\ud800-\udfff]", str(path)):
            raise WebSearchError("its name is not valid Unicode; rename it, or add its folder")
        if not await asyncio.to_thread(path.exists):
            if _PREFIXED.match(given):
                return None
            raise WebSearchError("no such file or folder")
        return [NewSource(location=str(path))]

    async def read(self, source: LibrarySource, job: LibraryJob) -> AsyncIterator[SourceItem]:
        from local_websearch_plugins.sources.folder_pass import FolderPass

        held, snapshot = await job.held(source), await job.snapshot(source)
        async for item in FolderPass(self.context.workers, source, job, held, snapshot).items():
            yield item

    def has_changed(self, source: LibrarySource, snapshot: bytes) -> bool:
        from local_websearch_plugins.sources.snapshots import has_changed

        return has_changed(source.location, snapshot)


@hookimpl
def register_sources() -> list[type[SourceKind]]:
    return [Folder]
