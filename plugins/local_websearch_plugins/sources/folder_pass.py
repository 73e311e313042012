"""One pass over a folder: which files are read, which pages go, and which are kept."""

import asyncio
import hashlib
import os
import stat
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from datetime import date
from pathlib import Path

from local_websearch import (
    DOCUMENT_BYTES,
    HeldPage,
    LibraryJob,
    LibrarySource,
    LimitError,
    Link,
    Source,
    SourceItem,
    SourcePage,
    Step,
    Summary,
    UnreadableError,
    WebSearchError,
    Workers,
    local_path,
    page_key,
)
from local_websearch_plugins.sources import screening
from local_websearch_plugins.sources.files import is_document, page_of
from local_websearch_plugins.sources.listing import File, Listing, is_within, list_folder
from local_websearch_plugins.sources.missing import out_of_reach, remember_folders
from local_websearch_plugins.sources.plain_text import KNOWN_SUFFIXES
from local_websearch_plugins.sources.snapshots import Snapshot
from local_websearch_plugins.sources.wording import counted

_STAMPS_SHOW_EVERY_WRITE = os.name != "nt"
"""Windows keeps no trace of an edit whose time was put back, so there a refresh reads the bytes."""
_EARLIER_SUFFIXES = frozenset(
    """.atom .avif .bmp .csv .doc .docm .docx .eml .epub .gif .gz .htm .html .ipynb .jpeg .jpg .json
    .jsonl .markdown .md .mdown .mdx .mkd .ndjson .odp .ods .odt .pdf .png .pps .ppsx .ppt .pptm
    .pptx .rss .rst .rtf .tif .tiff .tsv .txt .webp .xhtml .xls .xlsb .xlsm .xlsx .xml
    """.split()  # noqa: SIM905
)
"""What release 1.1 read. A folder that it added keeps to these until the user adds it again."""
_OTHER_TYPE = "of types that adding it again would take"
_UNREAD_TYPE = "of types that no enabled extractor reads"
_UNREADABLE = "unreadable"
_DAMAGED = "their files cannot be read now"
_HOW_TO_DROP = "`library refresh --force` with its name drops them"


class FolderPass:
    """One pass over one source."""

    def __init__(
        self,
        workers: Workers,
        source: LibrarySource,
        job: LibraryJob,
        held: dict[str, HeldPage],
        snapshot: bytes,
    ) -> None:
        self._workers = workers
        self._source = source
        self._job = job
        self._root = Path(source.location)
        self._suffixes = job.suffixes
        self._held = held
        self._before = before = Snapshot.unpack(snapshot)
        self._reads_all: bool = job.purpose == "add" or before.facts.get(
            "reads_all", source.completed_at is None
        )
        self._old_suffixes = _EARLIER_SUFFIXES | {_suffix(url) for url in held}
        self._listing = Listing()
        self._missing = set(held)
        self._replaced: list[str] = []
        self._doubted: set[str] = set()
        """The pages whose files may have changed, although their sizes and times have not."""
        self._doubted_before = set(before.facts.get("doubted", ()))
        self._passed_over: dict[str, str] = {}
        """The kind of each listed file that has no page, by its name."""
        self._spared: defaultdict[str, list[str]] = defaultdict(list)
        """The pages that stay although their files were not read, by why."""

    async def items(self) -> AsyncIterator[SourceItem]:
        source, job = self._source, self._job
        self._listing = listing = await asyncio.to_thread(
            list_folder, self._root, source.excluded, ignores=source.ignores
        )
        for error in listing.errors:
            yield Step(str(error.filename), "failed", error.strerror or str(error))
        unchanged, others = await asyncio.to_thread(self._sort_files)
        if not job.force:
            await asyncio.to_thread(self._spare_missing)
        for url in sorted(self._missing):
            yield Step(url, "removed")
        for done, (file, url) in enumerate(others, len(unchanged)):
            job.progress("files", done, len(unchanged) + len(others))
            async for item in self._read(file, url):
                yield item
        for file in unchanged if job.purpose != "update" else ():
            yield Step(file.path, "unchanged")
        for url in (url for urls in self._spared.values() for url in urls):
            yield Step(url, "kept")
        if self._replaced:  # The host keeps the old page if the extractors cannot read the new.
            now = await job.held(source)
            if failed := [url for url in self._replaced if now.get(url) == self._held[url]]:
                self._spared[_DAMAGED] += failed
        left_out = screening.describe_left_out(
            listing.left_out + Counter(self._passed_over.values())
        )
        if not self._held and len(self._passed_over) == len(listing.files) and job.purpose == "add":
            excluded = "outside --exclude" if source.excluded else ""
            raise UnreadableError(
                "; ".join(filter(None, (f"it holds no text {excluded}".strip(), left_out)))
            )
        if left_out:
            yield Step(source.location, "note", left_out)
        yield await self._summary(is_checked=bool(unchanged or others) or not self._spared)

    def _sort_files(self) -> tuple[list[File], list[tuple[File, str]]]:
        """Tell the files that need no reading from those that do, which come newest first."""
        unchanged, others = [], []
        # An earlier release, or `--no-ignore`, may have let private files in.
        is_screened = self._before.facts.get("ignores") or not self._source.ignores
        for file in self._listing.files:
            url = page_key(Path(file.path).as_uri())
            held = self._held.get(url)
            self._missing.discard(url)
            is_current = False
            if held and _has_size_and_time(held, file):
                is_current = self._is_untouched(file, url, held)
                if not is_current:
                    self._doubted.add(url)
            if kind := self._kind_by_type(file):
                self._pass_over(file, url, kind)
            elif is_current and is_screened and not self._job.force:
                unchanged.append(file)
            elif self._job.purpose == "update" and self._was_tried(file):
                if held:
                    self._spared[_DAMAGED].append(url)
                else:
                    kinds = self._before.facts.get("passed_over", {})
                    self._passed_over[file.name] = kinds.get(file.name, _UNREADABLE)
            else:
                others.append((file, url))
        if self._job.purpose == "update":  # What the user has just saved is what they will ask for.
            others.sort(key=lambda pair: -(pair[0].status.st_mtime if pair[0].status else 0))
        return unchanged, others

    def _is_untouched(self, file: File, url: str, held: HeldPage) -> bool:
        """Whether a file with its page's size and time is known to be the one that was read."""
        if not _STAMPS_SHOW_EVERY_WRITE and self._job.purpose != "update" and _has_digest(held):
            return False
        if file.path in self._before.stamps:
            return self._was_tried(file) and url not in self._doubted_before
        # Release 1.1 kept neither stamps nor digests, but it did note when it read the file.
        changed_at = file.status.st_ctime if file.status else 0
        return not _has_digest(held) and changed_at <= held.checked_at

    def _kind_by_type(self, file: File) -> str | None:
        suffix = _suffix(file.name)
        if self._is_named_outright(file):
            return None
        if not self._reads_all and suffix not in self._old_suffixes:
            return _OTHER_TYPE
        is_unread = suffix in _EARLIER_SUFFIXES and not is_document(file.name, self._suffixes)
        return _UNREAD_TYPE if is_unread else None

    def _was_tried(self, file: File) -> bool:
        return self._before.stamps.get(file.path) == self._listing.snapshot.stamps[file.path]

    def _pass_over(self, file: File, url: str, kind: str) -> bool:
        """Count a file that is left out. Returns whether it has a page that must go."""
        is_unread = kind in (_UNREAD_TYPE, screening.BINARY)
        if url in self._held and is_unread and not self._job.force:
            self._spared[f"no enabled extractor reads {_suffix(file.name)} files"].append(url)
            return False
        self._passed_over[file.name] = kind
        self._missing |= {url} & self._held.keys()
        return url in self._held

    async def _read(self, file: File, url: str) -> AsyncIterator[SourcePage | Step]:
        held = self._held.get(url)
        try:
            loaded = await asyncio.to_thread(self._load, file, url)
            if isinstance(loaded, Source):
                fingerprint = await asyncio.to_thread(_fingerprint, file, loaded)
                if held and not self._job.force and self._is_same(file, url, fingerprint):
                    yield Step(file.path, "unchanged")
                else:
                    yield await self._page(file, loaded, fingerprint)
                    self._replaced += [url] if held else []
                return
        except (OSError, WebSearchError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            if held and self._job.force:
                yield Step(url, "removed", cause)
            else:
                yield Step(file.path, "failed", cause)
            if held and not self._job.force:
                self._spared[_DAMAGED].append(url)
            return
        if loaded == screening.PRIVATE:
            yield Step(file.path, "skipped", "it holds credentials")
        elif file.leads_out:
            yield Step(file.path, "skipped", "it is a link that leads out of the folder")
        if self._pass_over(file, url, loaded):
            yield Step(url, "removed")

    def _is_same(self, file: File, url: str, fingerprint: str) -> bool:
        """Whether a file that was read is the one that its page was made of."""
        held = self._held[url]
        if _has_digest(held):
            return held.fingerprint == fingerprint
        return _has_size_and_time(held, file) and url not in self._doubted

    def _load(self, file: File, url: str) -> Source | str:
        """Read a file, or return the kind as which it is left out."""
        if file.leads_out:
            return "linked from outside"
        if not file.status or not stat.S_ISREG(file.status.st_mode):
            raise UnreadableError("not a regular file")
        path, as_document = Path(file.path), is_document(file.name, self._suffixes)
        if self._is_named_outright(file):
            return _read_file(path, url)
        if not as_document:
            with path.open("rb") as opened:
                if screening.is_binary(opened.read(screening.SAMPLE_BYTES)):
                    return screening.BINARY
            if file.status.st_size > screening.TEXT_BYTES:
                return screening.TOO_LARGE
        source = _read_file(path, url)
        kind = screening.kind_by_content(
            source, file.name, is_document=as_document, private=self._source.ignores
        )
        return kind or source

    async def _page(self, file: File, source: Source, fingerprint: str) -> SourcePage:
        assert file.status
        # The extractors tell what a file that is named outright is, by its bytes if need be.
        is_unknown = self._is_named_outright(file) and _suffix(file.name) not in KNOWN_SUFFIXES
        return await page_of(
            source,
            file.name,
            as_document=is_unknown or is_document(file.name, self._suffixes),
            workers=self._workers,
            fingerprint=fingerprint,
            changed=date.fromtimestamp(file.status.st_mtime),  # noqa: DTZ012 (the user's own day)
        )

    def _is_named_outright(self, file: File) -> bool:
        return file.path == self._source.location

    def _spare_missing(self) -> None:
        """Keep the pages whose files were not listed, but may well exist."""
        spared: list[str] = []
        for reason, urls in out_of_reach(self._missing, self._root, self._listing, self._before):
            if urls:
                self._spared[reason] += sorted(urls)
                spared += urls
        self._missing.difference_update(spared)
        remember_folders(spared, self._before, self._listing.snapshot)

    async def _summary(self, *, is_checked: bool) -> Summary:
        snapshot = self._listing.snapshot
        snapshot.facts = {
            "reads_all": self._reads_all,
            "ignores": self._source.ignores,
            "passed_over": self._passed_over,
            # Their new stamps must not vouch for their old pages.
            "doubted": [u for urls in self._spared.values() for u in urls if u in self._doubted],
        }
        kept = [
            f"{counted(len(urls), 'page')} kept, as {why}" for why, urls in self._spared.items()
        ]
        return Summary(
            symbols=await self._manual_symbols() or (None if kept else []),
            limitation=f"may be out of date: {'; '.join(kept)}; {_HOW_TO_DROP}" if kept else "",
            snapshot=snapshot.pack(),
            is_checked=is_checked,
        )

    async def _manual_symbols(self) -> list[Link]:
        async def load(url: str) -> Source:
            if not is_within(path := local_path(url), self._root) or not path.is_file():
                raise UnreadableError("it is no file of the folder")
            return await asyncio.to_thread(_read_file, path, url)

        pages = (each for each in self._listing.files if each.name.endswith(".html"))
        urls = [Path(each.path).as_uri() for each in pages]
        return await self._job.symbols(f"{self._root.as_uri()}/", urls, load)


def _fingerprint(file: File, source: Source) -> str:
    """Return `SIZE:TIME:DIGEST`. Release 1.1 stored only the first two."""
    return f"{_size_and_time(file)}:{hashlib.sha256(source.body).hexdigest()}"


def _size_and_time(file: File) -> str:
    return f"{file.status.st_size}:{file.status.st_mtime_ns}" if file.status else "absent"


def _has_size_and_time(held: HeldPage, file: File) -> bool:
    return f"{held.fingerprint}:".startswith(f"{_size_and_time(file)}:")


def _has_digest(held: HeldPage) -> bool:
    return held.fingerprint.count(":") == 2


def _suffix(name: str) -> str:
    stem, dot, ending = name.rpartition("/")[2].rpartition(".")
    return f"{dot}{ending}".lower() if stem else ""


def _read_file(path: Path, url: str) -> Source:
    if path.stat().st_size > DOCUMENT_BYTES:
        raise LimitError(f"larger than the limit of {DOCUMENT_BYTES // 1_000_000} MB")
    return Source(url=url, body=path.read_bytes(), media_type="")
