"""Reads files and folders into the library. Only the command line comes here."""

import asyncio
import os
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from local_websearch.api.documents import Source
from local_websearch.api.errors import LimitError, NoTextError, UnreadableError, WebSearchError
from local_websearch.config.limits import DOCUMENT_BYTES
from local_websearch.flow.deadline import Deadline
from local_websearch.library.listing import Listing, holds_private_key, list_folder
from local_websearch.library.locations import path_of
from local_websearch.library.progress import Progress, Step, counted
from local_websearch.library.symbols import read_symbols
from local_websearch.library.whole import FILE_SECONDS, kept_page, read_whole
from local_websearch.net.address import Address
from local_websearch.read.parser import Parser
from local_websearch.read.portions import first_portion
from local_websearch.read.request import NewPage
from local_websearch.store.sources import HeldPage, LibrarySource, SourceRemovedError
from local_websearch.store.store import Store

_LOST_AT_ONCE = 3
"""A folder that is empty after losing so many files is more likely unmounted than cleared."""
_SCREENED = "screened"
"""As a source's version: every file that it holds has been searched for private keys."""


@dataclass(kw_only=True)
class Files:
    """One pass over one source. With `force`, whatever cannot be read now is dropped."""

    source: LibrarySource
    store: Store
    parser: Parser
    progress: Progress
    force: bool

    def __post_init__(self) -> None:
        self._root = Path(self.source.location)
        self._with_keys = 0

    async def steps(self) -> AsyncIterator[Step]:
        source, suffixes = self.source, self.parser.suffixes()
        held = await self.store.sources.held_pages(source)
        if not self.force and not await asyncio.to_thread(self._root.exists):
            raise UnreadableError(f"it is not there, so its pages are kept; {self._how_to_drop}")
        listing = await asyncio.to_thread(
            list_folder, self._root, suffixes, source.excluded, ignores=source.ignores
        )
        for error in listing.errors:
            yield Step(str(error.filename), "failed", error.strerror or str(error))
        for done, path in enumerate(listing.documents):
            self.progress.update("files", done, len(listing.documents))
            url = Address.parse(path.as_uri()).key
            step = await self._step(path, url, held.get(url))
            if step.result != "skipped":
                held.pop(url, None)
            yield step
        kept = {} if self.force else await asyncio.to_thread(self._spared, held, listing)
        for reason, urls in kept.items():
            note = f"{counted(len(urls), 'page')} kept, as {reason}; {self._how_to_drop}"
            yield Step(source.location, "note", note)
            for url in urls:
                del held[url]
                yield Step(url, "kept")
        if left_out := describe_left_out(listing.ignored, self._with_keys):
            yield Step(source.location, "note", left_out)
        await self._read_symbols(listing.documents, keep_old=bool(kept))
        await self.store.sources.describe(
            replace(source, version=_SCREENED if source.ignores else "")
        )
        # A folder of which nothing could be checked is no newer than it was.
        checked_at = source.completed_at if kept and not listing.documents else time.time()
        await self.store.sources.complete(source, list(held), checked_at)
        for url in held:
            yield Step(url, "removed")

    @property
    def _how_to_drop(self) -> str:
        return "`library refresh --force` with its name drops them"

    def _spared(self, missing: Iterable[str], listing: Listing) -> dict[str, list[str]]:
        """Find the pages whose files were not listed but may well exist, and group them by why."""
        unlisted = {Path(error.filename) for error in listing.errors}
        spared: defaultdict[str, list[str]] = defaultdict(list)
        by_folder: defaultdict[Path, list[str]] = defaultdict(list)
        for url in missing:
            path = path_of(url)
            if path in listing.others:
                spared[f"no enabled extractor reads {path.suffix.lower()} files"].append(url)
            elif folder := next((each for each in path.parents if each in unlisted), None):
                spared[f"{folder} cannot be listed"].append(url)
            else:
                by_folder[next(each for each in path.parents if os.path.isdir(each))].append(url)  # noqa: PTH112 (it never raises)
        for folder, urls in by_folder.items():
            if len(urls) >= _LOST_AT_ONCE and _is_empty(folder):
                spared[f"{folder} is empty, like a drive that is not mounted"] = urls
        return spared

    async def _read_symbols(self, paths: list[Path], *, keep_old: bool) -> None:
        async def load(url: str) -> Source:
            if _leads_out(path := path_of(url), self._root):
                raise UnreadableError("it lies outside the folder")
            return await asyncio.to_thread(_load, path, url)

        urls = [path.as_uri() for path in paths]
        symbols = await read_symbols(self.parser, f"{self._root.as_uri()}/", urls, load)
        if symbols or not keep_old:
            await self.store.symbols.replace(self.source.id, symbols)

    async def _step(self, path: Path, url: str, held: HeldPage | None) -> Step:
        """A file that is `skipped` loses the page that it had."""
        try:
            if await asyncio.to_thread(_leads_out, path, self._root):
                return Step(str(path), "skipped", "it is a link that leads out of the folder")
            return await self._read_file(path, url, held)
        except SourceRemovedError:
            raise
        except (OSError, WebSearchError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            if held and (self.force or isinstance(error, NoTextError)):
                return Step(str(path), "skipped", cause)
            return Step(
                str(path), "failed", f"{cause}; its earlier text is kept" if held else cause
            )

    async def _read_file(self, path: Path, url: str, held: HeldPage | None) -> Step:
        status = await asyncio.to_thread(path.stat)
        fingerprint = f"{status.st_size}:{status.st_mtime_ns}"
        screens = self.source.ignores and path != self._root
        is_unchanged = held and held.fingerprint == fingerprint
        if is_unchanged and (not screens or self.source.version == _SCREENED):
            return Step(str(path), "unchanged")
        file = await asyncio.to_thread(_load, path, url)
        if screens and await asyncio.to_thread(lambda: holds_private_key(file.text)):
            self._with_keys += 1
            return Step(str(path), "skipped", "it holds a private key")
        if is_unchanged:
            return Step(str(path), "unchanged")
        deadline, now = Deadline(FILE_SECONDS), time.time()
        original = first_portion(file, 1, deadline)
        parsed = await self.parser.parse_file(original, deadline)
        page, missing = await read_whole(self.parser, NewPage(kept_page(url, parsed), original))
        # With no fingerprint, a file that was not read whole is tried again.
        record = HeldPage("" if missing else fingerprint, (), now)
        await self.store.sources.hold(self.source, page, record)
        if missing:
            return Step(str(path), "incomplete", missing)
        return Step(str(path), "updated" if held else "added")


def describe_left_out(ignored: Counter[str], with_keys: int = 0) -> str:
    named = " and ".join(counted(count, kind) for kind, count in sorted(ignored.items()) if count)
    parts = [f"{named} that .gitignore names"] if named else []
    parts += [f"{counted(with_keys, 'file')} with a private key"] if with_keys else []
    return f"left out: {', '.join(parts)} (--no-ignore takes them)" if parts else ""


def _is_empty(folder: Path) -> bool:
    """A file manager leaves hidden files in any folder that it has shown."""
    try:
        return all(each.name.startswith(".") for each in folder.iterdir())
    except OSError:
        return True


def _leads_out(path: Path, root: Path) -> bool:
    """A folder from elsewhere, such as a clone, could otherwise bring in any file of the user's."""
    return path != root and not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def _load(path: Path, url: str) -> Source:
    if not path.is_file():
        raise UnreadableError("not a regular file")
    if path.stat().st_size > DOCUMENT_BYTES:
        raise LimitError(f"larger than the limit of {DOCUMENT_BYTES // 1_000_000} MB")
    return Source(url=url, body=path.read_bytes(), media_type="")
