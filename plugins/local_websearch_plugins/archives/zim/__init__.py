"""Kiwix's ZIM files, through libzim, which is the `kiwix` extra.

libzim is native code that a damaged file can crash, and is not thread-safe, so only workers use it.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from local_websearch import (
    Archive,
    ArchiveFile,
    NotReadyError,
    Query,
    SavedPage,
    SearchResult,
    hookimpl,
)


class Zim(Archive):
    name = "zim"
    suffixes = (".zim", ".zimaa")

    def check_ready(self) -> None:
        if not find_spec("libzim"):
            raise NotReadyError(
                "a ZIM file needs the kiwix extra: run `local-websearch-mcp setup --extra kiwix`"
            )

    def diagnose(self) -> None:
        if not find_spec("libzim"):
            return
        try:
            import_module("libzim.reader")
        except ImportError as error:
            fix = "run `local-websearch-mcp setup --extra kiwix`"
            if sys.platform == "win32":
                fix = "install the Microsoft Visual C++ Redistributable"
            raise NotReadyError(f"libzim does not load ({error})", fix=fix) from error

    async def describe(self, path: Path) -> ArchiveFile:
        return await self.context.workers.run(_describe, path)

    async def search(self, file: ArchiveFile, query: Query, seconds: float) -> list[SearchResult]:
        return await self.context.workers.run(_search, file, query.text, query.limit, seconds)

    async def read(self, file: ArchiveFile, url: str) -> SavedPage | None:
        return await self.context.workers.run(_read, file, url)


# These keep libzim's import out of the server.
def _describe(path: Path) -> ArchiveFile:
    from local_websearch_plugins.archives.zim.reading import describe

    return describe(path)


def _search(file: ArchiveFile, text: str, limit: int, seconds: float) -> list[SearchResult]:
    from local_websearch_plugins.archives.zim.searching import search

    return search(file, text, limit, seconds)


def _read(file: ArchiveFile, url: str) -> SavedPage | None:
    from local_websearch_plugins.archives.zim.reading import read

    return read(file, url)


@hookimpl
def register_archives() -> list[type[Archive]]:
    return [Zim]
