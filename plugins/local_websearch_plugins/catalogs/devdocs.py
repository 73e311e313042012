"""Versioned documentation from DevDocs: `library add devdocs:python~3.12`."""

import json
import mmap
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from local_websearch import (
    Catalog,
    CatalogEntry,
    Context,
    Link,
    RemoteFile,
    Request,
    SavedPage,
    Source,
    UnrecognisedError,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.catalogs.listing import Recent, matching
from local_websearch_plugins.shared.markup import plain
from local_websearch_plugins.shared.services import Record, check_throttling

_SITE = "https://devdocs.io"
_DOCUMENTS = "https://documents.devdocs.io"
_SUGGESTED = 8
_STRING = rb'("(?:[^"\\]++|\\.)*+")'
_MEMBER = re.compile(rb"\s*+[{,]\s*+%b\s*+:\s*+%b" % (_STRING, _STRING))
_END = re.compile(rb"\s*+(?:\{\s*+)?\}\s*+\Z")
_HEADING = re.compile(r"<h1\b[^<>]*+>(.{1,1000}?)</h1>", re.DOTALL)


class DevDocs(Catalog):
    name = "devdocs"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._sets = Recent(self._list)

    async def search(self, words: str) -> list[CatalogEntry]:
        return [_entry(each) for each in matching(words, await self._sets.get(), _texts)]

    async def find(self, name: str) -> CatalogEntry:
        """Without a version, the newest, which the catalogue lists first."""
        product, _, version = re.sub(r"[@ ]+", "~", name.lower(), count=1).partition("~")
        versions = [each for each in await self._sets.get() if product in _products(each)]
        versions.sort(key=lambda each: each.text("slug") != name.lower())
        for each in versions:
            if version in ("", each.text("slug").partition("~")[2], each.text("version").lower()):
                base, entry = f"{_DOCUMENTS}/{quote(each.text('slug'))}", _entry(each)
                names = "index.json", "db.json"
                # With the time, as DevDocs' own app asks, so that no cache gives an older one.
                files = (RemoteFile(url=f"{base}/{n}?{entry.version}", name=n) for n in names)
                return replace(entry, files=tuple(files))
        near = versions or matching(product, await self._sets.get(), _texts)
        others = ", ".join(each.text("slug") for each in near[:_SUGGESTED])
        hint = f"it has {others}" if others else "see the catalog"
        raise WebSearchError(f"DevDocs has no set of that name; {hint}")

    def unpack(self, entry: CatalogEntry, files: Mapping[str, Path]) -> Iterator[SavedPage | Link]:
        base = f"{_SITE}/{entry.name}/"
        for each in Record.of_json(files["index.json"].read_text("utf-8", "replace")).required(
            "entries"
        ):
            if each.text("name") and each.text("path"):
                yield Link(text=each.text("name"), url=base + each.text("path"))
        for path, markup in _pages(files["db.json"]):
            heading = plain(found[1]) if (found := _HEADING.search(markup)) else path
            title = entry.title if heading == entry.title else f"{heading} - {entry.title}"
            body = f"<!doctype html>{markup}".encode(errors="replace")
            source = Source(url=base + path, body=body, charset="utf-8")
            yield SavedPage(source=source, title=title, only_content=True)

    async def _list(self) -> list[Record]:
        response = await self.context.http.send(Request(url=f"{_SITE}/docs.json", timeout=20))
        check_throttling(response)
        sets = [
            each for each in Record({"all": response.json()}).records("all") if each.text("slug")
        ]
        if not sets:
            raise UnrecognisedError("the reply is not DevDocs' list of sets")
        return sets


def _entry(listed: Record) -> CatalogEntry:
    attribution = plain(listed.text("attribution"))
    return CatalogEntry(
        name=listed.text("slug"),
        title=f"{listed.text('name')} {listed.text('release') or listed.text('version')}".strip(),
        size=listed.number("db_size") or None,
        version=str(listed.number("mtime") or ""),
        attribution=f"{attribution} From DevDocs ({_SITE}).".strip(),
    )


def _products(listed: Record) -> tuple[str, ...]:
    return listed.text("slug").partition("~")[0], listed.text("alias")


def _texts(listed: Record) -> tuple[str, str]:
    names = f"{listed.text('slug')} {listed.text('name')} {listed.text('alias')}"
    return names, f"{listed.text('version')} {listed.text('release')}"


def _pages(path: Path) -> Iterator[tuple[str, str]]:
    """A page at a time: the file is one object of up to 144 MB, which would take a gigabyte."""
    damaged = UnrecognisedError("the set's pages are cut short, or are not in DevDocs' format")
    if not path.stat().st_size:
        raise damaged
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = 0
        while member := _MEMBER.match(data, end):
            try:
                name, markup, end = json.loads(member[1]), json.loads(member[2]), member.end()
            except ValueError:
                raise damaged from None
            yield name, markup
        if not _END.match(data, end):
            raise damaged


@hookimpl
def register_catalogs() -> list[type[Catalog]]:
    return [DevDocs]
