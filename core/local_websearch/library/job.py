"""What the host does for a source plugin while it works: `LibraryJob` and `SiteReader`."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeVar
from urllib.parse import urljoin

from local_websearch.api.documents import Link, Source
from local_websearch.api.errors import DisallowedError, SignInError, StatusError, WebSearchError
from local_websearch.api.http import Request
from local_websearch.api.library import Archive, Catalog
from local_websearch.api.plugins import Plugin
from local_websearch.api.sources import (
    DEFAULT_DELAY,
    HeldPage,
    LibrarySource,
    SourceOptions,
    WebPage,
)
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.fetch.archives import Archives
from local_websearch.fetch.model import PageRequest, source_of
from local_websearch.fetch.parser import Parser, pages_held, read_more_pages
from local_websearch.fetch.sitemap import Discovery
from local_websearch.fetch.views import links_of, recorded_links
from local_websearch.fetch.web import Web
from local_websearch.net.robots import Robots
from local_websearch.net.urls import Address
from local_websearch.store.pages import Page
from local_websearch.store.store import Store
from local_websearch.supervision import Chain
from local_websearch.timing import Deadline

_T = TypeVar("_T")

FILE_SECONDS = 1800
"""Nobody waits for a reply, so this only ends a parser that is stuck."""
_LONGEST_PAUSE = 120  # Someone is waiting. A site that asks for longer is left alone.
_TRIES = 3  # For a page whose site says that it is busy.


@dataclass(frozen=True, kw_only=True)
class Services:
    """The parts of the host that a job draws on."""

    store: Store
    web: Web
    robots: Robots
    catalogs: Chain[Catalog]
    archives: Archives


@dataclass(kw_only=True)
class Job:
    """One request to add or refresh. Plugins know it as `LibraryJob`, which explains each part."""

    services: Services
    purpose: Literal["add", "refresh", "update"] = "add"
    options: SourceOptions = field(default_factory=SourceOptions)
    delay: float = DEFAULT_DELAY
    force: bool = False
    tool_limit: int | None = None
    """The bytes of text that the `library` tool may add in all, if it is the one who asks."""
    login: Address | None = None
    """The address of the source that is being read, with the password that it was given."""
    with_login: bool = False
    """The user added that source with their login for its site."""
    on_progress: Callable[[str, int, int | None], None] = lambda *_: None
    on_announce: Callable[[str], None] = lambda _: None
    latest_progress: str = ""

    @property
    def by_tool(self) -> bool:
        return self.tool_limit is not None

    @property
    def suffixes(self) -> Sequence[str]:
        return self.services.web.parser.suffixes()

    @property
    def catalogs(self) -> Sequence[Catalog]:
        return list(self.services.catalogs)

    def archive_for(self, path: Path) -> Archive | None:
        return self.services.archives.reader_for(path)

    def watch(self, plugin: Plugin) -> AbstractContextManager[None]:
        return self.services.catalogs.watch(plugin)

    def progress(self, unit: str, done: int, total: int | None = None) -> None:
        self.latest_progress = describe_progress(unit, done, total)
        self.on_progress(unit, done, total)

    def announce(self, text: str) -> None:
        self.on_announce(text)

    async def run(self, function: Callable[[], _T]) -> _T:
        return await self.services.web.parser.workers.run(function, seconds=FILE_SECONDS)

    def site(self, *, crawl: bool) -> "Site":
        web = self.services.web
        web = web.signed_in(self.login, with_login=self.with_login) if self.login else web
        if self.with_login and not web.credentials:  # A stranger might be told that all is gone.
            raise SignInError(
                "it was added with a login, which is not there now: the user can give it with "
                "`local-websearch-mcp login`, or add the site again to read it without"
            )
        return Site(web, self.services.robots, self.delay, crawl=crawl)

    async def sources(self) -> Sequence[LibrarySource]:
        return await self.services.store.sources.all()

    async def held(self, source: LibrarySource) -> dict[str, HeldPage]:
        return await self.services.store.sources.held_pages(source)

    async def snapshot(self, source: LibrarySource) -> bytes:
        return await self.services.store.sources.snapshot(source)

    async def kept(self, url: str) -> WebPage | None:
        copies = await self.services.store.pages.copies(Address.lenient(url).key, "auto")
        return next((_web_page(copy) for copy in copies if copy.in_library), None)

    async def symbols(
        self, root: str, links: Iterable[str], load: Callable[[str], Awaitable[Source]]
    ) -> list[Link]:
        parser, symbols = self.services.web.parser, list[Link]()
        for url in parser.symbol_lists(root, list(links)):
            with suppress(WebSearchError, OSError):
                parsed = await parser.parse_file(await load(url), Deadline(CALL_SECONDS))
                # A site may answer any address with a page of its own, whose links are no symbols.
                if parser.lists_symbols(parsed.extractor):
                    found = recorded_links(parsed.links) or ()
                    symbols += [replace(each, url=urljoin(url, each.url)) for each in found]
        return symbols


class Site:
    """Reads pages for a plugin, which knows it as `SiteReader`. A crawl says who it is."""

    def __init__(self, web: Web, robots: Robots, delay: float, *, crawl: bool) -> None:
        self._web = web.as_crawler() if crawl else web
        self._robots = robots
        self._delay = delay
        self._crawl = crawl
        self._pause = Deadline(0)
        self._refusal: StatusError | None = None

    async def page(
        self, url: str, *, known: WebPage | None = None, render: bool = False
    ) -> WebPage:
        # A fast path would ask other services, whose rules and pace a crawl does not know.
        read = self._web.download if self._crawl and not render else self._web.get
        tries = 0
        while True:
            await self._wait_turn(url)
            request = PageRequest(
                address=Address.lenient(url),
                deadline=Deadline(CALL_SECONDS),
                mode="render" if render else "auto",
                known=known.record if known and isinstance(known.record, Page) else None,
            )
            try:
                whole = await read_whole(self._web.parser, await read(request))
                return _web_page(self._web.private(whole))
            except StatusError as error:
                if error.status not in (429, 503):
                    raise
                tries += 1
                wait = 10 * self._delay * tries if error.retry_after is None else error.retry_after
                self._pause = Deadline(max(wait, self._pause.remaining))
                self._refusal = error
                if tries == _TRIES:
                    raise

    async def file(self, url: str) -> Source:
        await self._wait_turn(url)
        response = await self._web.http.send(Request(url=url, timeout=CALL_SECONDS))
        response.raise_for_status()
        return source_of(response)

    async def listed(self, root: str) -> tuple[Sequence[str], bool]:
        discovery = Discovery(
            http=self._web.http,
            robots=self._robots,
            workers=self._web.parser.workers,
            root=root,
            wait_turn=self._wait_turn,
        )
        await discovery.run()
        return [page.url for page in discovery.pages], discovery.complete

    async def _wait_turn(self, url: str) -> None:
        if self._refusal and self._pause.remaining > _LONGEST_PAUSE:
            raise self._refusal
        if self._crawl and not await self._robots.allows(url):
            raise DisallowedError("robots.txt disallows it")
        await asyncio.sleep(self._pause.remaining)
        self._refusal = None
        if self._crawl:
            self._pause = Deadline(max(self._delay, await self._robots.crawl_delay(url) or 0))


def is_whole(page: Page) -> bool:
    """Whether reading it again would give no more. A file of pages may have run out of time."""
    return not page.is_portion and (page.document.complete or not page.document.pages)


async def read_whole(parser: Parser, page: Page) -> Page:
    """Read a long file to its end, since it may not be there later. A note says if that failed."""
    if not page.original:
        return page
    original, page = page.original, replace(page, original=None)
    page, cause = await read_more_pages(parser, page, original, math.inf, Deadline(FILE_SECONDS))
    return page.with_note(f"Only {pages_held(page)} could be read: {cause}.") if cause else page


def describe_progress(unit: str, done: int, total: int | None) -> str:
    return f"{done:,}{'' if total is None else f' of {total:,}'} {unit}"


def _web_page(page: Page) -> WebPage:
    return WebPage(
        url=page.url,
        final_url=page.final_url,
        document=page.document,
        links=[link.url for link in links_of(page)],
        complete=is_whole(page),
        record=page,
    )
