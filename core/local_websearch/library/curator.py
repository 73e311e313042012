"""Adds, refreshes and removes the library's sources."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from local_websearch.api.errors import WebSearchError
from local_websearch.config.variables import expand_home
from local_websearch.library.files import SUFFIXES, Files, documents_in
from local_websearch.library.indexer import Indexer
from local_websearch.library.progress import Step
from local_websearch.library.sites import SiteReading
from local_websearch.net.robots import Robots
from local_websearch.read.addresses import split_address
from local_websearch.read.retrieval import Retrieval
from local_websearch.store.sources import LibrarySource
from local_websearch.store.store import Store

_WEB = ("http://", "https://")


@dataclass(frozen=True, kw_only=True)
class Curator:
    store: Store
    retrieval: Retrieval
    robots: Robots
    indexer: Indexer

    async def add(
        self, given: str, *, crawl: bool, max_pages: int | None, delay: float
    ) -> AsyncIterator[Step]:
        location = locate(given)
        if not location.startswith(_WEB):
            _check_path(Path(location))
        source = await self.store.sources.add(location, crawl=crawl, max_pages=max_pages)
        async for step in self.refresh(source, delay=delay):
            yield step
        if not await self.store.sources.holdings(source):
            await self.store.sources.remove(source)

    async def refresh(self, source: LibrarySource, *, delay: float) -> AsyncIterator[Step]:
        if source.location.startswith(_WEB):
            steps = SiteReading(
                source=source,
                store=self.store,
                retrieval=self.retrieval,
                robots=self.robots,
                delay=delay,
            ).steps()
        else:
            steps = Files(self.store.sources, self.retrieval.extraction).read(source)
        async for step in steps:
            if self.store.database.path is None:
                raise WebSearchError("the store is in memory, so nothing added would be kept")
            await self.indexer.index_some()
            yield step

    async def find(self, given: str) -> LibrarySource:
        wanted = {locate(given), split_address(given)[0] if " " not in given else ""}
        for source in await self.store.sources.all():
            if source.location in wanted or f"{source.location.rstrip('/')}/" in wanted:
                return source
        raise WebSearchError("not a source in the library; `library list` shows them")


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
            return split_address(given)[0]
        except ValueError as error:
            raise WebSearchError(str(error)) from error
    return str(path.resolve())


def _check_path(path: Path) -> None:
    if re.search("[\ud800-\udfff]", str(path)):
        raise WebSearchError("its name is not valid Unicode; rename it, or add its folder")
    if not path.exists():
        raise WebSearchError("no such file or folder")
    if not any(documents_in(path)):
        raise WebSearchError(f"the folder holds no documents ({', '.join(SUFFIXES)})")
