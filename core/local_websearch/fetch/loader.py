"""From an address to a stored page. The first source that has it wins.

The sources are the store, the library's archives, the local fetchers, then the web. One copy serves
every part of a page, and stands in for a site that is down.
"""

import time
from collections.abc import Awaitable, Callable, Sequence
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
from local_websearch.api.rendering import Action
from local_websearch.config.limits import RECENT_SECONDS
from local_websearch.fetch.archives import Archives
from local_websearch.fetch.fast_paths import FastPaths
from local_websearch.fetch.model import Loaded, PageRequest, source_of
from local_websearch.fetch.parser import (
    Parser,
    first_page_for,
    first_portion,
    new_page,
    page_in_fragment,
    read_more_pages,
)
from local_websearch.fetch.web import Web
from local_websearch.logs import step
from local_websearch.net.urls import Address
from local_websearch.store.pages import Page, Pages, stored_mode
from local_websearch.tasks import SharedCalls
from local_websearch.timing import Deadline, Permit, describe_duration
from local_websearch.workers.pool import TooSlowError

_LATE_SECONDS = 1
"""A caller that joins a read this long after it began has time that the read did not."""

OTHER_MODES = ("full", "render")
"""Copies that can stand in for one of mode `auto`."""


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
    update_file: Callable[[str], Awaitable[list[str] | None]]
    """Has the library read a `file:` URL again if it has changed. No notes: it is current."""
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
        actions: tuple[Action, ...] = (),
        refresh: bool = False,
        continuing: bool = False,
        stored_only: bool = False,
    ) -> Loaded:
        """Return an address's page from the first source that has it.

        `continuing` keeps to the copy that the earlier parts came from, whatever its age.
        `stored_only` sends nothing anywhere.
        """
        may_download = self.online and address.is_web and not stored_only
        page_number = page_in_fragment(address.fragment)
        outdated = await self.update_file(address.key) if address.url.startswith("file:") else None
        with step("store", url=address.url) as facts:
            copies = await self.copies(address, stored_mode(mode, actions))
            copy = choose_copy(copies, page_number, continuing=continuing, online=may_download)
            if address.url.startswith("file:"):  # The library's copy is all that there is.
                copy, will_do = copy or next(iter(copies), None), True
            else:
                any_age = continuing or stored_only
                will_do = not refresh and (any_age or bool(copy and self._is_fresh(copy)))
            facts["outcome"] = "miss" if copy is None else "hit" if will_do else "expired"
        if copy and will_do:
            await self._remember_for_paging(copy, copies)
            if outdated == []:  # A file that was found unchanged just now has no age to tell.
                return Loaded(copy, cached=True)
            return replace(self.unchecked(copy), notes=tuple(outdated or ()))

        # An incomplete copy of the library's is not worth confirming: it has no file to read on in.
        can_confirm = copy and not refresh and (copy.complete or not copy.in_library)
        request = PageRequest(
            address=address,
            deadline=deadline,
            mode=mode,
            actions=actions,
            first_page=first_page_for(page_number),
            known=copy if can_confirm else None,
        )
        if not (copy or refresh) and (portion := await self._from_stored_file(request, copies)):
            return self.unchecked(portion)
        problems: list[str] = []
        wants_the_site = may_download and (refresh or mode == "render")
        may_be_archived = not (wants_the_site or actions)
        if may_be_archived and (archived := await self._from_archive(request, problems)):
            return archived
        try:
            loaded = await self._from_fetchers_or_web(request, permit, copies, stored_only)
        except WebSearchError as error:
            more = "".join(f". {each.removesuffix('.')}" for each in problems)
            raise error.extended(more) from error
        return replace(loaded, notes=(*problems, *loaded.notes))

    def unchecked(self, copy: Page) -> Loaded:
        """Hand over a stored copy that the site was not asked about, with its age if it is old."""
        seconds = self.clock() - copy.fetched_at
        age = describe_duration(seconds) if seconds > RECENT_SECONDS else None
        return Loaded(copy, cached=True, age=age)

    async def read_on(self, loaded: Loaded, characters: float, deadline: Deadline) -> Loaded:
        """Read further pages of a long file, until the copy has more than so many characters."""
        page = loaded.page
        if not page.has_more_pages or len(page.document.content) > characters:
            return loaded
        cause: str | None = "its file is not stored; force_refresh=true reads it again"
        if original := await self.pages.original(page):
            page, cause = await read_more_pages(self.parser, page, original, characters, deadline)
            page = await self._store(replace(page, original=original))
        notes = (f"The rest was not read: {cause}.",) if cause else ()
        return replace(loaded, page=page, notes=loaded.notes + notes)

    async def copies(self, address: Address, *modes: str) -> list[Page]:
        """Return the stored copies of an address, newest first."""
        if not address.url.startswith("file:"):
            stored = await self.pages.copies(address.key, *modes, userinfo=address.userinfo)
            if stored or "#/" not in address.key:
                return stored
            whole = await self.copies(replace(address, key=address.key.partition("#")[0]), *modes)
            return [page for page in whole if self.parser.locates(page.extractor)]
        for key in file_keys(address.key):
            if stored := await self.pages.copies(key, "auto"):
                return stored
        return []

    async def _from_fetchers_or_web(
        self, request: PageRequest, permit: Permit, copies: list[Page], stored_only: bool
    ) -> Loaded:
        """Read the page anew. If the web fails, give an old copy, or a fetcher's recovered one."""
        if local := await self._from_local_source(request):
            return Loaded(local, cached=False)
        if request.address.url.startswith("file:"):  # No tool ever reads the disk.
            raise GuardError(
                "blocked for security reasons: a file: URL opens only what `library add` stored, "
                "and this file was not added, was left out, or has been deleted"
            )
        if stored_only:
            raise UnreachableError("it is no longer in the library")
        try:
            page = await self._from_web(request, permit, is_stored=bool(copies))
        except WebSearchError as error:
            if old := await self._stand_in(request, copies, error):
                return old
            page = await self._store(await self.web.recover_or_raise(request, error))
        # After HTTP 304, the page still has the very document of the copy that was confirmed.
        confirmed = request.known is not None and page.document is request.known.document
        return Loaded(page, cached=confirmed)

    async def _from_archive(self, request: PageRequest, problems: list[str]) -> Loaded | None:
        """Read the page from a library's archive. That is quick, so it is not cached."""
        if not (found := await self.archives.read(request.address, request.deadline, problems)):
            return None
        source, saved = found
        parsed = await self.parser.parse_saved(saved, request.deadline, request.mode)
        made = f" of {source.archive.made}" if source.archive and source.archive.made else ""
        has_site = self.online and request.address.is_web
        advice = "; force_refresh=true reads the site" if has_site else ""
        note = f"From the archive {source.name}{made}{advice}."
        page = new_page(request.address, parsed, saved.source.url, "archive", mode=request.mode)
        return Loaded(page, cached=True, notes=(note,))

    def _is_fresh(self, page: Page) -> bool:
        return page.expires_at > self.clock()

    async def _remember_for_paging(self, page: Page, copies: list[Page]) -> None:
        """Record which of several copies a reply began with, so that later parts come from it."""
        if any(other is not page and other.shown_at >= page.shown_at for other in copies):
            with suppress(WebSearchError):  # A store that is locked must not cost us the page.
                await self.pages.mark_shown(page, self.clock())

    async def _from_stored_file(self, request: PageRequest, copies: list[Page]) -> Page | None:
        """Read another portion of a long file that is stored, with no second download."""
        for copy in copies:
            current = self._is_fresh(copy) or not self.online
            if current and (original := await self.pages.original(copy)):
                source = first_portion(original, request.first_page, request.deadline)
                parsed = await self.parser.parse_file(source, request.deadline, request.mode)
                return await self._store(replace(copy, document=parsed.document, original=original))
        return None

    async def _from_local_source(self, request: PageRequest) -> Page | None:
        """Read the page from a local fetcher. It is quick and may change, so is not cached."""
        async for name, found in self.fast_paths.ask(request, local=True):
            if isinstance(found, Response):
                found.raise_for_status()
                parsed = await self.parser.parse_file(
                    source_of(found), request.deadline, request.mode
                )
            else:
                parsed = found
            return new_page(request.address, parsed, request.address.url, name, mode=request.mode)
        return None

    async def _from_web(self, request: PageRequest, permit: Permit, *, is_stored: bool) -> Page:
        """Download the page. Callers that want the same share one read, but not a deadline."""
        if not self.online:
            missing = "" if is_stored else ", and this page is not stored"
            raise UnreachableError(f"the profile has `network: false`{missing}")
        self.check_url(request.address.url)
        key = request.address, request.mode, request.actions, request.first_page
        if key not in self._in_flight:
            await permit.acquire()
        while True:
            outcome = await self._in_flight.run(key, lambda: self._download_and_store(request))
            if isinstance(outcome, Page):
                return outcome
            error, its_deadline = outcome
            more_time = request.deadline.remaining - its_deadline.remaining
            if more_time < _LATE_SECONDS or not isinstance(error, StalledError | TooSlowError):
                raise error

    async def _download_and_store(
        self, request: PageRequest
    ) -> Page | tuple[WebSearchError, Deadline]:
        """Return the page, or the error with its deadline: a later caller may have more time."""
        try:
            web = self.web.signed_in(request.address)
            new = web.private(await web.get(request))
        except WebSearchError as error:
            return error, request.deadline
        if self.parser.locates(new.extractor) and request.address.pointer:
            # What looked like a script's route is a pointer, so one copy serves them all.
            new = replace(
                new, url=new.url.partition("#")[0], final_url=new.final_url.partition("#")[0]
            )
        return await self._store(replace(new, shown_at=self.clock()))

    async def _store(self, page: Page) -> Page:
        """Cache a page and return it, with a note if that failed."""
        if page.original and (session := self.web.logins.find(page.url)):
            page = replace(page, document=session.mask(page.document))  # It has further pages.
        try:
            with step("save"):
                await self.pages.put(page)
        except WebSearchError as error:
            return page.with_note(f"The page was not stored: {error}.")
        self.on_stored()
        return page

    async def _stand_in(
        self, request: PageRequest, copies: list[Page], error: WebSearchError
    ) -> Loaded | None:
        """Give an old copy of a page that cannot be had, if one may stand in.

        The library's copy outlives the page. A cached one only bridges an outage.
        """
        able = [copy for copy in copies if copy.in_library or _is_down(error)]
        if not able and request.mode == "auto" and _is_down(error):
            able = await self.copies(request.address, *OTHER_MODES)
        page_number = page_in_fragment(request.address.fragment)
        page = choose_copy(able, page_number, continuing=False, online=self.online)
        page = page or choose_copy(able, None, continuing=False, online=self.online)
        if page is None:
            return None
        await self._remember_for_paging(page, copies)
        age = describe_duration(self.clock() - page.fetched_at)
        cause = error if self.online else "the profile has `network: false`"
        note = f"This is a stored copy from {age} ago, as the page was not to be had: {cause}"
        return Loaded(page, cached=True, notes=(note,))


def _is_down(error: WebSearchError) -> bool:
    if isinstance(error, StatusError):
        return error.status >= 500 or error.status in (408, 429)
    return isinstance(error, UnreachableError | StalledError)


def choose_copy(
    copies: Sequence[Page], page_number: int | None, *, continuing: bool, online: bool
) -> Page | None:
    """Choose among copies, newest first. Offsets hold only within one, so paging keeps to it."""
    if page_number is not None:
        holders = [copy for copy in copies if _holds(copy, page_number)]
        copies = [copy for copy in holders if copy.first_page == max(c.first_page for c in holders)]
    # Without a page's number, an offset is into the copy that starts at the top, if there is one.
    elif (from_top := [copy for copy in copies if copy.first_page == 1]) or not continuing:
        copies = from_top
    if continuing:
        return max(copies, key=lambda copy: copy.shown_at, default=None)
    # Offline, what the user chose to keep comes before whatever was fetched since.
    return max(copies, key=lambda copy: copy.in_library and not online, default=None)


def file_keys(key: str) -> list[str]:
    """List what a link between a folder's pages may mean, as a web server would read it."""
    path = key.partition("%3F")[0].rstrip("/")  # In a file's key, a query's `?` is escaped.
    endings = ("", "/index.html", ".html", ".md", "/index.md", "/README.md")
    return list(dict.fromkeys([key, *(path + ending for ending in endings)]))


def _holds(copy: Page, page_number: int) -> bool:
    """Say whether a copy has this page of its file, or can tell that there is no such page."""
    pages = copy.document.pages
    if pages is None or page_number > pages.total:
        return copy.first_page == 1
    return pages.first <= page_number <= pages.last
