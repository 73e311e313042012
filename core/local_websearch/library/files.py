"""Reads files and folders into the library. Only the command line comes here."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from local_websearch.api.documents import Source
from local_websearch.api.errors import LimitError, UnreadableError, WebSearchError
from local_websearch.config.limits import DOCUMENT_BYTES
from local_websearch.flow.deadline import Deadline
from local_websearch.library.exclusions import is_excluded
from local_websearch.library.locations import locate
from local_websearch.library.progress import Progress, Step
from local_websearch.library.symbols import read_symbols
from local_websearch.library.whole import FILE_SECONDS, kept_page, read_whole
from local_websearch.net.address import Address
from local_websearch.read.parser import Parser
from local_websearch.read.portions import first_portion
from local_websearch.read.request import NewPage
from local_websearch.store.sources import HeldPage, LibrarySource
from local_websearch.store.store import Store

_NOT_DOCUMENTS = (".", "~$", "node_modules", "__pycache__")


class Files:
    def __init__(self, store: Store, parser: Parser, progress: Progress) -> None:
        self._sources = store.sources
        self._symbols = store.symbols
        self._progress = progress
        self._parser = parser

    async def read(self, source: LibrarySource) -> AsyncIterator[Step]:
        held = await self._sources.held_pages(source)
        root = Path(source.location)
        paths, errors = await asyncio.to_thread(
            documents_in, root, self._parser.suffixes(), source.excluded
        )
        for error in errors:
            yield Step(str(error.filename), "failed", error.strerror or str(error))
        if not paths:  # As when its drive is not mounted.
            if not errors:
                yield Step(source.location, "failed", "it holds no documents; its pages are kept")
            return
        for done, path in enumerate(paths):
            self._progress.update("files", done, len(paths))
            url = Address.parse(path.as_uri()).key
            try:
                if await asyncio.to_thread(_leads_out, path, root):
                    yield Step(str(path), "skipped", "it is a link that leads out of the folder")
                    continue
                yield await self._read_file(source, path, url, held.pop(url, None))
            except (OSError, WebSearchError) as error:
                yield Step(str(path), "failed", getattr(error, "strerror", None) or str(error))
        await self._read_symbols(source, root, paths)
        # What lies in a folder that could not be listed is not gone.
        gone = [] if errors else list(held)
        await self._sources.complete(source, gone, time.time())
        for url in gone:
            yield Step(url, "removed")

    async def _read_symbols(self, source: LibrarySource, root: Path, paths: list[Path]) -> None:
        async def load(url: str) -> Source:
            path = Path(locate(url))
            if not path.is_relative_to(root):
                raise UnreadableError("it lies outside the folder")
            return await asyncio.to_thread(_load, path, url)

        urls = [path.as_uri() for path in paths]
        symbols = await read_symbols(self._parser, f"{root.as_uri()}/", urls, load)
        await self._symbols.replace(source.id, symbols)

    async def _read_file(
        self, source: LibrarySource, path: Path, url: str, held: HeldPage | None
    ) -> Step:
        status = await asyncio.to_thread(path.stat)
        fingerprint = f"{status.st_size}:{status.st_mtime_ns}"
        if held and held.fingerprint == fingerprint:
            return Step(str(path), "unchanged")
        deadline, now = Deadline(FILE_SECONDS), time.time()
        original = first_portion(await asyncio.to_thread(_load, path, url), 1, deadline)
        parsed = await self._parser.parse_file(original, deadline)
        page, missing = await read_whole(self._parser, NewPage(kept_page(url, parsed), original))
        # With no fingerprint, a file that was not read whole is tried again.
        await self._sources.hold(source, page, HeldPage("" if missing else fingerprint, (), now))
        if missing:
            return Step(str(path), "incomplete", missing)
        return Step(str(path), "updated" if held else "added")


def documents_in(
    root: Path, suffixes: list[str], excluded: Sequence[str]
) -> tuple[list[Path], list[OSError]]:
    """The file itself, or the documents under a folder; and what could not be listed."""
    if root.is_file():
        return [root], []
    paths: list[Path] = []
    errors: list[OSError] = []
    for folder, folders, names in os.walk(root, onerror=errors.append):
        within = Path(folder).relative_to(root)
        folders[:] = sorted(name for name in folders if _is_wanted(within / name, excluded))
        paths += [
            Path(folder, name)
            for name in sorted(names)
            if name.lower().endswith(tuple(suffixes)) and _is_wanted(within / name, excluded)
        ]
    return paths, errors


def _is_wanted(path: Path, excluded: Sequence[str]) -> bool:
    return not path.name.startswith(_NOT_DOCUMENTS) and not is_excluded(path.as_posix(), excluded)


def _leads_out(path: Path, root: Path) -> bool:
    """A folder from elsewhere, such as a clone, could otherwise bring in any file of the user's."""
    return path != root and not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def _load(path: Path, url: str) -> Source:
    if not path.is_file():
        raise UnreadableError("not a regular file")
    if path.stat().st_size > DOCUMENT_BYTES:
        raise LimitError(f"larger than the limit of {DOCUMENT_BYTES // 1_000_000} MB")
    return Source(url=url, body=path.read_bytes(), media_type="")
