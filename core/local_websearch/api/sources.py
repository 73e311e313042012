"""The one interface behind which every kind of library source stands.

A `SourceKind` says where a source is and yields its pages. The host does the rest: it parses,
stores and indexes them, keeps to the limits, records the progress, and searches.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar, Literal, Protocol, TypeAlias, TypeVar

from local_websearch.api.documents import Document, Link, Source
from local_websearch.api.library import Archive, ArchiveFile, Catalog, SavedPage
from local_websearch.api.plugins import Plugin

_T = TypeVar("_T")

DEFAULT_DELAY = 0.5
"""Seconds between two requests to a site: a pace that a small one can bear."""
DEFAULT_MAX_PAGES = 200
"""A typical project's manual, which takes under two minutes at that pace."""
TOOL_MAX_PAGES = 2_000
"""What the tool adds to a site at a time. PostgreSQL's manual has about 1,200."""


def describe_size(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{max(1, round(size / 1e3))} KB"


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """The options of `library add`. One that is not given stays as it was."""

    name: str | None = None
    crawl: bool = False
    max_pages: int | None = None
    excluded: Sequence[str] | None = None
    ignores: bool | None = None


@dataclass(frozen=True, kw_only=True)
class NewSource:
    """A source that is about to be added, or added again."""

    location: str
    """Where it is, always spelt the same way: a path, a URL, or a prefix, a colon and more."""
    name: str | None = None
    """What to call it, unless the user says otherwise. By default its location's last part."""
    moved_from: str | None = None
    """The location of a source that has become this one."""


@dataclass(frozen=True, kw_only=True)
class LibrarySource:
    """A source as the library has it on record."""

    id: int
    kind: str
    name: str
    location: str
    crawl: bool = False
    max_pages: int | None = None
    excluded: tuple[str, ...] = ()
    ignores: bool = True
    """Whether `.gitignore` files are heeded, and private files left out."""
    completed_at: float | None = None
    """When it was last read to the end. None if that has yet to happen."""
    aliases: Sequence[str] = ()
    version: str = ""
    attribution: str = ""
    limitation: str = ""
    archive: ArchiveFile | None = None


@dataclass(frozen=True)
class HeldPage:
    """What a source remembers of one page, to pass over it while it is unchanged."""

    fingerprint: str
    links: Sequence[str]
    checked_at: float


@dataclass(frozen=True, kw_only=True)
class WebPage:
    """A page of a site, read whole."""

    url: str
    """What was asked for, as `page_key` spells it."""
    final_url: str
    document: Document
    links: Sequence[str] = ()
    """Absolute, and with those of its navigation."""
    complete: bool = True
    """False if reading it again may give more of it."""
    record: object = field(default=None, repr=False)
    """The host's own notes on it, such as how to ask whether it has changed."""


@dataclass(frozen=True, kw_only=True)
class SourcePage:
    """A page to be stored. It replaces the one that the library has at its address."""

    url: str
    content: Document | SavedPage | WebPage
    """The extractors read a `SavedPage`."""
    fingerprint: str = ""
    """It differs whenever the page does, and comes back in `HeldPage`, as `links` do."""
    links: Sequence[str] = ()
    symbols: Sequence[Link] = ()
    """The names that this page defines, each with its place, the most important first."""
    changed: date | None = None
    """Its date, unless it declares one."""


@dataclass(frozen=True)
class Step:
    """What became of one page. A `note` concerns the source as a whole, and is not counted."""

    name: str
    """A URL, or the path of a file. With `removed` it is the URL, and the host drops the page."""
    result: Literal[
        "added",
        "updated",
        "unchanged",
        "incomplete",
        "kept",
        "removed",
        "skipped",
        "failed",
        "note",
    ]
    cause: str = ""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What a reading learnt of the source as a whole. Its fields come back in `LibrarySource`."""

    name: str | None = None
    """A new name for it, as when a package has been upgraded."""
    aliases: Sequence[str] = ()
    """More names for `source=`. Several sources may share one, which then means them all."""
    version: str = ""
    """It is not recorded if a page could not be stored, so that the next reading tries again."""
    attribution: str = ""
    limitation: str = ""
    """What the source lacks, or why it may be out of date. Each search of it repeats this."""
    archive: ArchiveFile | None = None
    """The source's pages stay in this file, and an `Archive` searches them there."""
    symbols: Sequence[Link] | None = None
    """The names that it defines, each with its place. None keeps those on record."""
    snapshot: bytes = b""
    """Whatever `has_changed` needs to know."""
    is_checked: bool = True
    """False if nothing could be read, so that the source is no newer than it was."""


SourceItem: TypeAlias = SourcePage | Step | Summary


class SiteReader(Protocol):
    """Reads a site's pages as a fetch would. For a crawl it obeys `robots.txt`, and is paced."""

    async def page(
        self, url: str, *, known: WebPage | None = None, render: bool = False
    ) -> WebPage:
        """Read a page. It has the very `document` of `known` if the site confirms that one.

        A site that says it is busy is asked again, after the wait that it names.
        """

    async def file(self, url: str) -> Source:
        """Download a file without parsing it."""

    async def listed(self, root: str) -> tuple[Sequence[str], bool]:
        """The pages under `root` in `llms.txt` and the sitemaps, and whether all could be read."""


class LibraryJob(Protocol):
    """One request to add or refresh, and what the host can do for it."""

    @property
    def options(self) -> SourceOptions: ...

    @property
    def purpose(self) -> Literal["add", "refresh", "update"]:
        """`update`: a call waits for what `has_changed` has found, so do nothing else."""

    @property
    def by_tool(self) -> bool:
        """Whether a model asks, and not the user."""

    @property
    def force(self) -> bool:
        """Whether to take what is there now, even where that looks like a loss."""

    @property
    def suffixes(self) -> Sequence[str]:
        """Of the files that the enabled extractors read."""

    @property
    def catalogs(self) -> Sequence[Catalog]: ...

    def archive_for(self, path: Path) -> Archive | None:
        """The plugin that reads files of this name."""

    def watch(self, plugin: Plugin) -> AbstractContextManager[None]:
        """Call another plugin within this, so that its faults are put down to it."""

    def progress(self, unit: str, done: int, total: int | None = None) -> None:
        """Show how far the work has come."""

    def announce(self, text: str) -> None:
        """Tell the user something before the work goes on."""

    async def run(self, function: Callable[[], _T]) -> _T:
        """Call a function in a worker, as `context.workers` does, but for up to half an hour."""

    def site(self, *, crawl: bool) -> SiteReader: ...

    async def sources(self) -> Sequence[LibrarySource]:
        """List the library's sources, of every kind."""

    async def held(self, source: LibrarySource) -> dict[str, HeldPage]:
        """List a source's pages, by their `page_key`."""

    async def snapshot(self, source: LibrarySource) -> bytes:
        """Return the one that the source's last `Summary` had."""

    async def kept(self, url: str) -> WebPage | None:
        """Return the library's copy of a page, whichever source holds it."""

    async def symbols(
        self, root: str, links: Iterable[str], load: Callable[[str], Awaitable[Source]]
    ) -> list[Link]:
        """Read the lists of symbols that the extractors expect of a manual with these links."""


class SourceKind(Plugin, ABC):
    """A kind of library source, such as a folder or a site."""

    takes: ClassVar[str]
    """What `library add` is given for one, in a few words: `a file or folder`, `wiki:SPACE`."""
    is_local: ClassVar[bool] = True
    """It reads this machine, so only the user may add one. False offers it to the tool too."""
    priority: ClassVar[int] = 0
    """Kinds are asked from the highest down. A folder, which takes any path, has -10."""
    origins: ClassVar[Mapping[str, str]] = MappingProxyType({})
    """Variables that can stand in for a service, as a `Fetcher` has them."""

    @abstractmethod
    async def locate(self, given: str, job: LibraryJob) -> Sequence[NewSource] | None:
        """Return the sources that the user means, or None for "not mine".

        Raise a `WebSearchError` for one that is of this kind, but is not there.
        """

    @abstractmethod
    def read(self, source: LibrarySource, job: LibraryJob) -> AsyncIterator[SourceItem]:
        """Yield each new or changed page, a `Step` for each other one, and at last a `Summary`.

        Write it as an async generator. A page that it does not mention stays as it is.
        """

    def has_changed(self, source: LibrarySource, snapshot: bytes) -> bool:
        """Whether the source should be read again before a call uses it.

        It runs in a thread before searches, so it should take milliseconds, and use no network.
        """
        return False
