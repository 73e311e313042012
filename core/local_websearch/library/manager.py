"""Adds, refreshes and removes the library's sources."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from local_websearch.api.errors import WebSearchError
from local_websearch.config.variables import expand_home
from local_websearch.library.files import Files, documents_in
from local_websearch.library.indexer import Indexer
from local_websearch.library.progress import Step
from local_websearch.library.sites import Crawl
from local_websearch.net.address import Address
from local_websearch.net.robots import Robots
from local_websearch.read.web import Web
from local_websearch.store.sources import LibrarySource
from local_websearch.store.store import Store

_WEB = ("http://", "https://")


@dataclass(frozen=True, kw_only=True)
class LibraryManager:
    store: Store
    web: Web
    robots: Robots
    indexer: Indexer

    async def add(
        self, given: str, *, crawl: bool, max_pages: int | None, delay: float
    ) -> AsyncIterator[Step]:
        location = locate(given)
        if not location.startswith(_WEB):
            _check_path(Path(location), self.web.parser.suffixes())
        elif same := await self._source_at({Address.lenient(location).key}):
            location = same.location
        source = await self.store.sources.add(location, crawl=crawl, max_pages=max_pages)
        async for step in self.refresh(source, delay=delay):
            yield step
        if not await self.store.sources.held_pages(source):
            await self.store.sources.remove(source)

    async def refresh(self, source: LibrarySource, *, delay: float) -> AsyncIterator[Step]:
        if source.location.startswith(_WEB):
            steps = Crawl(
                source=source,
                store=self.store,
                web=self.web,
                robots=self.robots,
                delay=delay,
            ).steps()
        else:
            steps = Files(self.store.sources, self.web.parser).read(source)
        async for step in steps:
            if self.store.database.path is None:
                raise WebSearchError("the store is in memory, so nothing added would be kept")
            await self.indexer.index_some()
            yield step

    async def find(self, given: str) -> LibrarySource:
        location = locate(given)
        keys = {location, Address.lenient(location).key, Address.lenient(given).key}
        if source := await self._source_at(keys | {key.rstrip("/") for key in keys}, location):
            return source
        raise WebSearchError("not a source in the library; `library list` shows them")

    async def _source_at(self, keys: set[str], spelling: str = "") -> LibrarySource | None:
        """Of several spellings of one address, the one that was typed comes first."""
        sources = sorted(await self.store.sources.all(), key=lambda each: each.location != spelling)
        for source in sources:
            is_web = source.location.startswith(_WEB)
            if (Address.lenient(source.location).key if is_web else source.location) in keys:
                return source
        return None


def locate(given: str) -> str:
    """A source as the store spells it: a URL, or an absolute path."""
    if given.lower().startswith("file:"):
        from urllib.request import url2pathname

        given = url2pathname(urlsplit(given).path)
    path = expand_home(given)
    # Without a scheme it takes a host name and a path to tell a URL from a mistyped file.
    if given.lower().startswith(_WEB) or (
        re.match(r"([\w-]+\.)+[a-z]{2,}/", given) and not path.exists()
    ):
        try:
            return Address.parse(given).url
        except ValueError as error:
            raise WebSearchError(str(error)) from error
    return str(path.resolve())


def _check_path(path: Path, suffixes: list[str]) -> None:
    if re.search("[\ud800-\udfff]", str(path)):
        raise WebSearchError("its name is not valid Unicode; rename it, or add its folder")
    if not path.exists():
        raise WebSearchError("no such file or folder")
    if not any(documents_in(path, suffixes)):
        raise WebSearchError(f"the folder holds no documents ({', '.join(suffixes)})")
