"""From an address to a stored page. The first source that has it wins.

The sources are the store, the library's archives, the local fetchers, then the web. One copy serves
every part of a page, and stands in for a site that is down.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from local_websearch.api.errors import (
    GuardError,
    StalledError,
    StatusError,
    UnreachableError,
    WebSearchError,
)
from local_websearch.api.http import Response
from local_websearch.config.limits import RECENT_SECONDS
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.durations import describe_duration
from local_websearch.flow.rate_limit import Permit
from local_websearch.flow.steps import step
from local_websearch.flow.tasks import SharedCalls
from local_websearch.net.address import Address
from local_websearch.read import copies, portions
from local_websearch.read.archives import Archives
from local_websearch.read.fast_paths import FastPaths
from local_websearch.read.finishing import Parsed
from local_websearch.read.parser import Parser
from local_websearch.read.request import NewPage, PageRequest, source_of
from local_websearch.read.web import Web
from local_websearch.store.pages import Page, Pages
from local_websearch.workers.pool import TooSlowError

_LATE_SECONDS = 1
"""A caller that joins a read this long after it began has time that the read did not."""


@dataclass(frozen=True)
class Loaded:
    page: Page
    cached: bool
    notes: tuple[str, ...] = ()
    """About this copy, such as why an old one is given."""
    age: str | None = None
    """Such as "3 days", if it was not checked in the last hour and no note says so."""


@dataclass(kw_only=True)
class Loader:
    pages: Pages
    archives: Archives
    fast_paths: FastPaths
    web: Web
    parser: Parser
    check_url: Callable[[str], None]
    online: bool
    on_stored: Callable[[], None]
    clock: Callable[[], float] = time.time

    def __post_init__(self) -> None:
        self._in_flight = SharedCalls[Page | tuple[WebSearchError, Deadline]]()

    async def load(
        self,
        address: Address,
        permit: Permit,
        deadline: Deadline,
        *,
        mode: str = "auto",
        refresh: bool = False,
        continuing: bool = False,
        stored_only: bool = False,
    ) -> Loaded:
        """`continuing` keeps to the copy that the earlier parts came from, whatever its age.

        `stored_only` sends nothing anywhere.
        """
        online = self.online and not stored_only
        page_number = portions.page_number(address.fragment)
        is_file = address.url.startswith("file:")
        with step("store", url=address.url) as facts:
            stored = await self.copies(address, mode)
            best = copies.choose(stored, page_number, continuing=continuing, online=online)
            best = best or (stored[0] if stored and is_file else None)
            any_age = continuing or stored_only
            usable = best and (is_file or (not refresh and (any_age or self._is_fresh(best))))
            facts["outcome"] = "hit" if usable else "expired" if best else "miss"
        if best and usable:
            return self.stored(await self._shown(best, stored))

        request = PageRequest(
            address=address,
            deadline=deadline,
            mode=mode,
            first_page=portions.start_for(page_number),
            # The library keeps no file to read further pages from.
            known=None if refresh or (best and best.in_library and not best.complete) else best,
        )
        if not (best or refresh) and (page := await self._from_stored_file(request, stored)):
            return self.stored(page)
        problems: list[str] = []
        live = online and address.is_web and (refresh or mode == "render")
        if not live and (archived := await self._from_archive(request, problems)):
            return archived
        try:
            loaded = await self._from_afar(request, permit, stored, best, stored_only=stored_only)
        except WebSearchError as error:
            raise error.extended("".join(f". {each[:-1]}" for each in problems)) from error
        return replace(loaded, notes=(*problems, *loaded.notes))

    def stored(self, page: Page) -> Loaded:
        """Hand over a copy that was not checked just now."""
        seconds = self.clock() - page.fetched_at
        return Loaded(
            page, cached=True, age=describe_duration(seconds) if seconds > RECENT_SECONDS else None
        )

    async def read_on(self, loaded: Loaded, characters: float, deadline: Deadline) -> Loaded:
        """Read further pages of a long file, until the copy has more than so many characters."""
        page = loaded.page
        if not page.has_more_pages or len(page.document.content) > characters:
            return loaded
        cause: str | None = "its file is not stored; force_refresh=true reads it again"
        if original := await self.pages.original(page):
            page, cause = await portions.read_on(self.parser, page, original, characters, deadline)
            page = await self._store(NewPage(page, original))
        notes = (f"The rest was not read: {cause}.",) if cause else ()
        return replace(loaded, page=page, notes=loaded.notes + notes)

    async def copies(self, address: Address, *modes: str) -> list[Page]:
        """Return the stored copies of an address, newest first."""
        if not address.url.startswith("file:"):
            return await self.pages.copies(address.key, *modes, userinfo=address.userinfo)
        for key in copies.file_keys(address.key):
            if stored := await self.pages.copies(key, "auto"):
                return stored
        return []

    async def _from_afar(
        self,
        request: PageRequest,
        permit: Permit,
        stored: list[Page],
        best: Page | None,
        *,
        stored_only: bool,
    ) -> Loaded:
        if local := await self._from_local_source(request):
            return Loaded(local, cached=False)
        if request.address.url.startswith("file:"):  # No tool ever reads the disk.
            raise GuardError(
                "blocked for security reasons: a file: URL opens only what `library add` stored"
            )
        if stored_only:
            raise UnreachableError("it is no longer in the library")
        try:
            page = await self._from_web(request, permit, stored=bool(best))
        except WebSearchError as error:
            return await self._stand_in(request, stored, error)
        return Loaded(page, cached=best is not None and page.document is best.document)

    async def _from_archive(self, request: PageRequest, problems: list[str]) -> Loaded | None:
        """It is nearly as quick as the store, so it is not cached."""
        if not (found := await self.archives.read(request.address, request.deadline, problems)):
            return None
        source, saved = found
        parsed = await self.parser.parse_saved(saved, request.deadline, request.mode)
        made = f" of {source.archive.made}" if source.archive and source.archive.made else ""
        live = self.online and request.address.is_web
        note = (
            f"From the archive {source.name}{made}{'; force_refresh=true reads the site' * live}."
        )
        page = self._unstored(request, parsed, saved.source.url, "archive")
        return Loaded(page, cached=True, notes=(note,))

    def _unstored(self, request: PageRequest, parsed: Parsed, url: str, via: str) -> Page:
        return Page(
            url=request.address.key,
            mode=request.mode,
            final_url=url,
            document=parsed.document,
            links=parsed.links,
            via=via,
            extractor=parsed.extractor,
            fetched_at=self.clock(),
            expires_at=0,
        )

    def _is_fresh(self, page: Page) -> bool:
        return page.expires_at > self.clock()

    async def _shown(self, page: Page, stored: list[Page]) -> Page:
        if any(other is not page and other.shown_at >= page.shown_at for other in stored):
            with suppress(WebSearchError):  # A store that is locked must not cost us the page.
                await self.pages.mark_shown(page, self.clock())
        return page

    async def _from_stored_file(self, request: PageRequest, stored: list[Page]) -> Page | None:
        """Another portion of a long file needs no second download."""
        for copy in stored:
            current = self._is_fresh(copy) or not self.online
            if current and (original := await self.pages.original(copy)):
                source = portions.first_portion(original, request.first_page, request.deadline)
                parsed = await self.parser.parse_file(source, request.deadline, request.mode)
                return await self._store(NewPage(replace(copy, document=parsed.document), original))
        return None

    async def _from_local_source(self, request: PageRequest) -> Page | None:
        """It is as quick as the store, and may change, so it is not cached."""
        async for name, found in self.fast_paths.ask(request, local=True):
            if isinstance(found, Response):
                found.raise_for_status()
                parsed = await self.parser.parse_file(
                    source_of(found), request.deadline, request.mode
                )
            else:
                parsed = found
            return self._unstored(request, parsed, request.address.url, name)
        return None

    async def _from_web(self, request: PageRequest, permit: Permit, *, stored: bool) -> Page:
        """Callers that want the same share one read, but none is held to another's deadline."""
        if not self.online:
            missing = "" if stored else ", and this page is not stored"
            raise UnreachableError(f"the profile has `network: false`{missing}")
        self.check_url(request.address.url)
        key = request.address, request.mode, request.first_page
        if key not in self._in_flight:
            await permit.acquire()
        while True:
            outcome = await self._in_flight.run(key, lambda: self._download(request))
            if isinstance(outcome, Page):
                return outcome
            error, its_deadline = outcome
            more_time = request.deadline.remaining - its_deadline.remaining
            if more_time < _LATE_SECONDS or not isinstance(error, StalledError | TooSlowError):
                raise error

    async def _download(self, request: PageRequest) -> Page | tuple[WebSearchError, Deadline]:
        try:
            new = await self.web.signed_in(request.address).get(request)
        except WebSearchError as error:
            return error, request.deadline
        return await self._store(replace(new, page=replace(new.page, shown_at=self.clock())))

    async def _store(self, new: NewPage) -> Page:
        try:
            with step("save"):
                await self.pages.put(new.page, new.original)
        except WebSearchError as error:
            return new.with_note(f"The page was not stored: {error}.").page
        self.on_stored()
        return new.page

    async def _stand_in(
        self, request: PageRequest, stored: list[Page], error: WebSearchError
    ) -> Loaded:
        """The library's copy outlives the page; a cached one only bridges an outage."""
        able = [copy for copy in stored if copy.in_library or _is_down(error)]
        if not able and request.mode == "auto" and _is_down(error):
            able = await self.copies(request.address, *copies.OTHER_MODES)
        page_number = portions.page_number(request.address.fragment)
        page = copies.choose(able, page_number, continuing=False, online=self.online)
        page = page or copies.choose(able, None, continuing=False, online=self.online)
        if page is None:
            return Loaded(await self._store(await self.web.recover(request, error)), cached=False)
        age = describe_duration(self.clock() - page.fetched_at)
        cause = error if self.online else "the profile has `network: false`"
        note = f"This is a stored copy from {age} ago, as the page was not to be had: {cause}"
        return Loaded(await self._shown(page, stored), cached=True, notes=(note,))


def _is_down(error: WebSearchError) -> bool:
    if isinstance(error, StatusError):
        return error.status >= 500 or error.status in (408, 429)
    return isinstance(error, UnreachableError | StalledError)
