"""Reads files and folders into the library. Only the command line comes here."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from pathlib import Path

from local_websearch.api.documents import Source
from local_websearch.api.errors import LimitError, UnreadableError, WebSearchError
from local_websearch.api.text import HTML_TYPES
from local_websearch.config.limits import DOCUMENT_BYTES, HTML_BYTES
from local_websearch.library.progress import Step
from local_websearch.read.addresses import split_address
from local_websearch.read.extraction import Extraction
from local_websearch.read.media import sniff
from local_websearch.store.pages import Page
from local_websearch.store.sources import Holding, LibrarySource, Sources

SUFFIXES = (".html", ".htm", ".xhtml", ".md", ".markdown", ".mdx", ".txt", ".rst", ".pdf", ".docx")
_NOT_DOCUMENTS = (".", "~$", "node_modules", "__pycache__")
_NEVER = 1e18


class Files:
    def __init__(self, sources: Sources, extraction: Extraction) -> None:
        self._sources = sources
        self._extraction = extraction

    async def read(self, source: LibrarySource) -> AsyncIterator[Step]:
        held = await self._sources.holdings(source)
        paths, errors = await asyncio.to_thread(documents_in, Path(source.location))
        for error in errors:
            yield Step(str(error.filename), "failed", error.strerror or str(error))
        if not paths:  # As when its drive is not mounted.
            if not errors:
                yield Step(source.location, "failed", "it holds no documents; its pages are kept")
            return
        for path in paths:
            url = split_address(path.as_uri())[0]
            try:
                yield await self._read_file(source, path, url, held.pop(url, None))
            except (OSError, WebSearchError) as error:
                yield Step(str(path), "failed", getattr(error, "strerror", None) or str(error))
        # What lies in a folder that could not be listed is not gone.
        gone = [] if errors else list(held)
        await self._sources.complete(source, gone, time.time())
        for url in gone:
            yield Step(url, "removed")

    async def _read_file(
        self, source: LibrarySource, path: Path, url: str, held: Holding | None
    ) -> Step:
        status = await asyncio.to_thread(path.stat)
        fingerprint = f"{status.st_size}:{status.st_mtime_ns}"
        if held and held.fingerprint == fingerprint:
            return Step(str(path), "unchanged")
        extracted = await self._extraction.run(
            await asyncio.to_thread(_load, path, url), "auto", rendered=True
        )
        now = time.time()
        page = Page(
            url=url,
            final_url=url,
            document=extracted.document,
            via="library",
            extractor=extracted.extractor,
            fetched_at=now,
            expires_at=_NEVER,
        )
        await self._sources.hold(source, page, Holding(fingerprint, (), now))
        return Step(str(path), "updated" if held else "added")


def documents_in(root: Path) -> tuple[list[Path], list[OSError]]:
    """The file itself, or the documents under a folder; and what could not be listed."""
    if root.is_file():
        return [root], []
    paths: list[Path] = []
    errors: list[OSError] = []
    for folder, folders, names in os.walk(root, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not name.startswith(_NOT_DOCUMENTS))
        paths += [
            Path(folder, name)
            for name in sorted(names)
            if name.lower().endswith(SUFFIXES) and not name.startswith(_NOT_DOCUMENTS)
        ]
    return paths, errors


def _load(path: Path, url: str) -> Source:
    if not path.is_file():
        raise UnreadableError("not a regular file")
    _check_size(path, DOCUMENT_BYTES)
    body = path.read_bytes()
    media_type = sniff("", url, body)
    if media_type in HTML_TYPES:
        _check_size(path, HTML_BYTES)
    return Source(url=url, body=body, media_type=media_type)


def _check_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise LimitError(f"larger than the limit of {limit // 1_000_000} MB")
