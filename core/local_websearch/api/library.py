"""The kinds of plugin that supply the library: catalogues of named sets, and archives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from local_websearch.api.documents import Link, Source
from local_websearch.api.plugins import Plugin
from local_websearch.api.search import Query, SearchResult


@dataclass(frozen=True, kw_only=True)
class SavedPage:
    """A page that a documentation set or an archive holds."""

    source: Source
    title: str = ""
    """In place of the one that the page gives itself."""
    only_content: bool = False
    """It has no navigation round it, so all of its visible text is kept."""


@dataclass(frozen=True, kw_only=True)
class RemoteFile:
    """The host downloads it, resumes after an interruption, and checks what is given here."""

    url: str
    name: str
    size: int | None = None
    sha256: str | None = None


@dataclass(frozen=True, kw_only=True)
class CatalogEntry:
    name: str
    """What follows the colon in `library add CATALOG:NAME`."""
    title: str
    size: int | None = None
    """About how many bytes are downloaded."""
    version: str = ""
    """It changes whenever the content does."""
    attribution: str = ""
    files: tuple[RemoteFile, ...] = ()
    """Only `find` has to give these."""


class Catalog(Plugin, ABC):
    """A service that offers documentation sets, or archives, by name."""

    has_archives: ClassVar[bool] = False
    """An entry is one file for an `Archive` to read. Only the command line downloads those."""

    @abstractmethod
    async def search(self, words: str) -> Sequence[CatalogEntry]:
        """The entries that match, best first."""

    @abstractmethod
    async def find(self, name: str) -> CatalogEntry:
        """The entry with its `files`, or a `WebSearchError` that says what there is instead."""

    def unpack(self, entry: CatalogEntry, files: Mapping[str, Path]) -> Iterator[SavedPage | Link]:
        """A set's pages, and a link for each of its symbols. It runs in a thread."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class ArchiveFile:
    """What an archive says of itself. The host keeps it, and hands it back with each question."""

    path: Path
    title: str
    pages: int
    base_url: str
    """How its pages' addresses begin. One with no original site's is under the file's own URL."""
    made: str = ""
    """The day of its content, as `YYYY-MM-DD`."""
    attribution: str = ""
    limitation: str = ""
    """In your own words, what a search of it cannot do."""


class Archive(Plugin, ABC):
    """A large read-only file with an index of its own, which is searched where it lies.

    Its methods run on the event loop: give the reading to `context.workers`.
    """

    suffixes: ClassVar[tuple[str, ...]]

    def check_ready(self) -> None:
        """Raise `NotReadyError` if it could open no file. Asked before one is downloaded."""

    @abstractmethod
    async def describe(self, path: Path) -> ArchiveFile:
        """Quickly, whatever its size. `UnreadableError` says why the file is of no use."""

    @abstractmethod
    async def search(self, file: ArchiveFile, query: Query, seconds: float) -> list[SearchResult]:
        """The best pages that can be found in this time, each with its matching passage."""

    @abstractmethod
    async def read(self, file: ArchiveFile, url: str) -> SavedPage | None:
        """The page at a URL under `base_url` or the file's own, or None if the file lacks it."""
