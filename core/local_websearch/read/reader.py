"""Reads a URL through the store: one copy serves every part, and stands in for a dead site."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from local_websearch.api.errors import (
    GuardError,
    StalledError,
    StatusError,
    UnreachableError,
    WebSearchError,
)
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.durations import describe_duration
from local_websearch.flow.pacing import Toll
from local_websearch.flow.tasks import SharedCalls
from local_websearch.read.retrieval import Errand, Retrieval, with_note
from local_websearch.store.pages import LIBRARY, Page, Pages


@dataclass(frozen=True)
class Reading:
    page: Page
    cached: bool
    stand_in: str | None = None
    """Why an old copy is given, with its age."""


@dataclass(kw_only=True)
class Reader:
    pages: Pages
    retrieval: Retrieval
    check_url: Callable[[str], None]
    online: bool
    on_stored: Callable[[], None]
    clock: Callable[[], float] = time.time

    def __post_init__(self) -> None:
        self._in_flight = SharedCalls[Page]()

    async def read(
        self,
        url: str,
        *,
        mode: str = "auto",
        refresh: bool = False,
        any_age: bool = False,
        toll: Toll,
        deadline: Deadline,
    ) -> Reading:
        """`any_age` keeps to the stored copy, as the later parts of a page must."""
        if url.startswith("file:"):
            return Reading(await self._library_file(url), cached=True)
        stored = await self._stored(url, mode)
        if stored and not refresh and (any_age or stored.expires_at > self.clock()):
            if self.online and not stored.in_library:  # Another server may allow more hosts.
                self.check_url(url)
            return Reading(stored, cached=True)
        try:
            if not self.online:
                missing = "" if stored else ", and this page is not stored"
                raise UnreachableError(f"the profile has `network: false`{missing}")
            self.check_url(url)
            known = None if refresh else stored
            errand = Errand(url=url, mode=mode, deadline=deadline, known=known)
            page = await self._in_flight.run((url, mode), lambda: self._retrieve(errand, toll))
        except WebSearchError as error:
            # The library's copy outlives the page; a cached one only bridges an outage.
            if stored and not _is_down(error):
                stored = await self.pages.get(url, LIBRARY) if mode == "auto" else None
            if stored is None:
                raise
            age = describe_duration(self.clock() - stored.fetched_at)
            note = f"This is a stored copy from {age} ago, as the page was not to be had: {error}"
            return Reading(stored, cached=True, stand_in=note)
        return Reading(page, cached=stored is not None and page.document is stored.document)

    async def _stored(self, url: str, mode: str) -> Page | None:
        """Offline, what the user chose to keep comes before whatever was fetched since."""
        held = None if self.online or mode != "auto" else await self.pages.get(url, LIBRARY)
        return held or await self.pages.get(url, mode)

    async def _retrieve(self, errand: Errand, toll: Toll) -> Page:
        toll.pay()
        page = await self.retrieval.retrieve(errand)
        try:
            await self.pages.put(page)
        except WebSearchError as error:
            return with_note(page, f"The page was not stored: {error}.")
        self.on_stored()
        return page

    async def _library_file(self, url: str) -> Page:
        """From the store alone: no tool ever reads the disk."""
        page = await self.pages.get(url, LIBRARY)
        if page is None:
            raise GuardError(
                "blocked for security reasons: a file: URL opens only what `library add` stored"
            )
        return page


def _is_down(error: WebSearchError) -> bool:
    if isinstance(error, StatusError):
        return error.status >= 500 or error.status in (408, 429)
    return isinstance(error, UnreachableError | StalledError)
