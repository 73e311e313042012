"""One pass over a `.tar.gz` or a `.zip`: which of its files become pages."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

from local_websearch import (
    DOCUMENT_BYTES,
    LibraryJob,
    LibrarySource,
    Source,
    SourceItem,
    Step,
    UnreadableError,
    WebSearchError,
    Workers,
    page_key,
)
from local_websearch_plugins.sources import screening, unpacking
from local_websearch_plugins.sources.exclusions import is_excluded
from local_websearch_plugins.sources.files import is_document, page_of
from local_websearch_plugins.sources.listing import IgnoreRules

_LARGEST_IGNORE_FILE = 100_000


@dataclass(frozen=True)
class _Wanted:
    name: str
    member: unpacking.Member
    file: Source


async def read_packed(
    path: Path, base_url: str, source: LibrarySource, job: LibraryJob, workers: Workers
) -> AsyncIterator[SourceItem]:
    """Yield what differs between an archive's files and the pages that are held."""
    held, left_out, pages = await job.held(source), Counter[str](), 0
    files = _wanted_files(path, base_url, source, job, left_out)
    while wanted := await asyncio.to_thread(next, files, None):
        if isinstance(wanted, Step):
            held.pop(wanted.name, None)
            yield wanted
            continue
        job.progress("files", pages := pages + 1)
        fingerprint = hashlib.sha256(wanted.file.body).hexdigest()
        if (old := held.pop(wanted.file.url, None)) and old.fingerprint == fingerprint:
            yield Step(wanted.file.url, "unchanged")
            continue
        try:
            yield await page_of(
                wanted.file,
                wanted.name,
                as_document=is_document(wanted.name, job.suffixes),
                workers=workers,
                fingerprint=fingerprint,
                changed=wanted.member.changed,
            )
        except WebSearchError as error:
            yield Step(wanted.file.url, "failed", str(error))
    note = screening.describe_left_out(left_out)
    if not pages:
        raise UnreadableError(
            "; ".join(filter(None, ("it holds no text that could be read", note)))
        )
    for url in held:
        yield Step(url, "removed")
    if note:
        yield Step(source.location, "note", note)


def _wanted_files(
    path: Path, base_url: str, source: LibrarySource, job: LibraryJob, left_out: Counter[str]
) -> Iterator[_Wanted | Step]:
    """Yield the files to be read, and a step for each that must stay as it is. Count the others."""
    # A first pass meets any limit, or damage, before a page is stored or dropped.
    names, ignore_files = list[str](), dict[str, bytes]()
    for member in unpacking.members(path):
        names.append(member.name)
        folder, _, name = member.name.rpartition("/")
        if name == ".gitignore" and member.size < _LARGEST_IGNORE_FILE:
            ignore_files[folder] = _content(member) or b""
    # What is committed is meant to be there, whatever `.gitignore` says.
    is_local = base_url.startswith("file:")
    judge = _Names(ignore_files if is_local and source.ignores else {})
    tops = {name.partition("/")[0] + "/" * ("/" in name) for name in names} - {"__MACOSX/"}
    top = tops.pop() if len(tops) == 1 and min(tops).endswith("/") else ""
    suffixes = job.suffixes
    for member in unpacking.members(path):
        name = member.name.removeprefix(top)
        if member.size == 0 or is_excluded(name, source.excluded):
            continue
        url, as_document = page_key(base_url + quote(name)), is_document(name, suffixes)
        kind = judge.kind(member.name, skipped=top)
        if not kind and member.size > (DOCUMENT_BYTES if as_document else screening.TEXT_BYTES):
            kind = screening.TOO_LARGE
        if not kind:
            if (body := _content(member)) is None:
                yield Step(url, "failed", "it is damaged or encrypted, or packed in a rare way")
                continue
            file = Source(url=url, body=body, media_type="")
            kind = screening.kind_by_content(
                file, name, is_document=as_document, private=source.ignores
            )
            if not kind:
                yield _Wanted(name, member, file)
                continue
        left_out[kind] += 1


def _content(member: unpacking.Member) -> bytes | None:
    try:
        return member.read()
    except (UnreadableError, *unpacking.DAMAGE):
        return None


class _Names:
    """Tells which files are left out for their own name or a folder's."""

    def __init__(self, ignore_files: dict[str, bytes]) -> None:
        self._ignore_files = ignore_files
        self._rules = cache(self._rules_in)

    def kind(self, path: str, *, skipped: str) -> str | None:
        steps = path.split("/")
        for depth in range(skipped.count("/"), len(steps)):
            is_folder = depth < len(steps) - 1
            if kind := screening.kind_by_name(steps[depth], is_folder=is_folder):
                return kind
            if self._rules(tuple(steps[:depth])).ignore(steps[depth], is_folder=is_folder):
                return screening.IGNORED
        return None

    def _rules_in(self, folder: tuple[str, ...]) -> IgnoreRules:
        rules = self._rules(folder[:-1]).inside(folder[-1]) if folder else IgnoreRules()
        content = self._ignore_files.get("/".join(folder))
        return rules.with_file(content) if content else rules
