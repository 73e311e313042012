"""A file, or the files under a folder: `library add ~/notes`."""

import asyncio
import os
import re
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

from local_websearch import (
    DOCUMENT_BYTES,
    HeldPage,
    LibraryJob,
    LibrarySource,
    LimitError,
    Link,
    NewSource,
    SavedPage,
    Source,
    SourceItem,
    SourceKind,
    SourcePage,
    Step,
    Summary,
    UnreadableError,
    WebSearchError,
    hookimpl,
    local_path,
    page_key,
)
from local_websearch_plugins.sources.listing import Listing, holds_private_key, list_folder
from local_websearch_plugins.sources.wording import counted

_LOST_AT_ONCE = 3
"""A folder that is empty after losing so many files is more likely unmounted than cleared."""
_SCREENED = "screened"
"""As a source's version: every file that it holds has been searched for private keys."""
_HOW_TO_DROP = "`library refresh --force` with its name drops them"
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
        if all(each.location != str(path) for each in await job.sources()):
            await asyncio.to_thread(_check_has_documents, path, job)
        return [NewSource(location=str(path))]

    async def read(self, source: LibrarySource, job: LibraryJob) -> AsyncIterator[SourceItem]:
        async for item in _Pass(source, job).items():
            yield item


class _Pass:
    """One pass over one source."""

    def __init__(self, source: LibrarySource, job: LibraryJob) -> None:
        self._source = source
        self._job = job
        self._root = Path(source.location)
        self._with_keys = 0

    async def items(self) -> AsyncIterator[SourceItem]:
        source, job = self._source, self._job
        if not job.force and not await asyncio.to_thread(self._root.exists):
            raise UnreadableError(f"it is not there, so its pages are kept; {_HOW_TO_DROP}")
        held = await job.held(source)
        listing = await asyncio.to_thread(
            list_folder, self._root, job.suffixes, source.excluded, ignores=source.ignores
        )
        for error in listing.errors:
            yield Step(str(error.filename), "failed", error.strerror or str(error))
        for done, path in enumerate(listing.documents):
            job.progress("files", done, len(listing.documents))
            url = page_key(path.as_uri())
            yield (item := await asyncio.to_thread(self._look_at, path, url, held.get(url)))
            if isinstance(item, SourcePage) or item.result != "skipped":
                held.pop(url, None)
        spared = {} if job.force else await asyncio.to_thread(_spared, held, listing)
        for reason, urls in spared.items():
            note = f"{counted(len(urls), 'page')} kept, as {reason}; {_HOW_TO_DROP}"
            yield Step(source.location, "note", note)
            for url in urls:
                del held[url]
                yield Step(url, "kept")
        for url in held:
            yield Step(url, "removed")
        if left_out := _describe_left_out(listing.ignored, self._with_keys):
            yield Step(source.location, "note", left_out)
        yield Summary(
            version=_SCREENED if source.ignores else "",
            symbols=await self._symbols(listing.documents) or (None if spared else []),
            is_checked=bool(listing.documents) or not spared,
        )

    def _look_at(self, path: Path, url: str, held: HeldPage | None) -> SourcePage | Step:
        """Decide about one file. One that is `skipped` loses the page that it had."""
        screens = self._source.ignores and path != self._root
        if _leads_out(path, self._root):
            return Step(str(path), "skipped", "it is a link that leads out of the folder")
        try:
            status = path.stat()
            fingerprint = f"{status.st_size}:{status.st_mtime_ns}"
            is_unchanged = held and held.fingerprint == fingerprint
            if is_unchanged and (not screens or self._source.version == _SCREENED):
                return Step(str(path), "unchanged")
            file = _load(path, url)
        except (OSError, WebSearchError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            return Step(str(path), "skipped" if held and self._job.force else "failed", cause)
        if screens and holds_private_key(file.text):
            self._with_keys += 1
            return Step(str(path), "skipped", "it holds a private key")
        if is_unchanged:
            return Step(str(path), "unchanged")
        return SourcePage(url=url, content=SavedPage(source=file), fingerprint=fingerprint)

    async def _symbols(self, paths: list[Path]) -> list[Link]:
        async def load(url: str) -> Source:
            if _leads_out(path := local_path(url), self._root):
                raise UnreadableError("it lies outside the folder")
            return await asyncio.to_thread(_load, path, url)

        urls = [path.as_uri() for path in paths]
        return await self._job.symbols(f"{self._root.as_uri()}/", urls, load)


def _check_has_documents(path: Path, job: LibraryJob) -> None:
    excluded, ignores = job.options.excluded or (), job.options.ignores is not False
    listing = list_folder(path, job.suffixes, excluded, ignores=ignores)
    if listing.documents or listing.errors:
        return
    if left_out := _describe_left_out(listing.ignored):
        raise WebSearchError(f"it holds no other documents than those {left_out}")
    if excluded and list_folder(path, job.suffixes, (), ignores=ignores).documents:
        raise WebSearchError("--exclude leaves none of its documents")
    raise WebSearchError(f"the folder holds no documents ({', '.join(job.suffixes)})")


def _spared(missing: Iterable[str], listing: Listing) -> dict[str, list[str]]:
    """Find the pages whose files were not listed but may well exist, and group them by why."""
    unlisted = {Path(error.filename) for error in listing.errors}
    spared: defaultdict[str, list[str]] = defaultdict(list)
    by_folder: defaultdict[Path, list[str]] = defaultdict(list)
    for url in missing:
        path = local_path(url)
        if path in listing.others:
            spared[f"no enabled extractor reads {path.suffix.lower()} files"].append(url)
        elif folder := next((each for each in path.parents if each in unlisted), None):
            spared[f"{folder} cannot be listed"].append(url)
        else:
            by_folder[next(filter(os.path.isdir, path.parents))].append(url)
    for folder, urls in by_folder.items():
        if len(urls) >= _LOST_AT_ONCE and _is_empty(folder):
            spared[f"{folder} is empty, like a drive that is not mounted"] = urls
    return spared


def _describe_left_out(ignored: Counter[str], with_keys: int = 0) -> str:
    named = " and ".join(counted(count, kind) for kind, count in sorted(ignored.items()) if count)
    parts = [f"{named} that .gitignore names"] if named else []
    parts += [f"{counted(with_keys, 'file')} with a private key"] if with_keys else []
    return f"left out: {', '.join(parts)} (--no-ignore takes them)" if parts else ""


def _is_empty(folder: Path) -> bool:
    """Whether it shows nothing. A file manager leaves hidden files in any folder that it opens."""
    try:
        return all(each.name.startswith(".") for each in folder.iterdir())
    except OSError:
        return True


def _leads_out(path: Path, root: Path) -> bool:
    """Whether a link leads out. A clone could otherwise bring in any file of the user's."""
    return path != root and not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def _load(path: Path, url: str) -> Source:
    if not path.is_file():
        raise UnreadableError("not a regular file")
    if path.stat().st_size > DOCUMENT_BYTES:
        raise LimitError(f"larger than the limit of {DOCUMENT_BYTES // 1_000_000} MB")
    return Source(url=url, body=path.read_bytes(), media_type="")


@hookimpl
def register_sources() -> list[type[SourceKind]]:
    return [Folder]
