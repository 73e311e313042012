"""Waits until a page's content has settled, which a quiet network does not show.

The less a page shows, the longer it is worth waiting for what its scripts have begun.
"""

import asyncio
import math
from dataclasses import dataclass
from typing import Any

from playwright.async_api import CDPSession

from local_websearch_plugins.renderers.playwright.navigation import Navigation
from local_websearch_plugins.renderers.playwright.scripts import Scripts

USUAL_SECONDS = 3.0
"""Pages with trackers never fall idle, so the wait for one that shows its content is bounded."""
_LONGEST_SECONDS = 8.0
"""For a page that is plainly not there yet. It leaves most of a render's time for the rest."""
_QUIET_SECONDS = 0.1  # A script draws what it has received within this.
_NEAR_SECONDS = 0.5  # As long as the network must be quiet to count as idle.
_FAR_SECONDS = 60  # A later timer ends a session or refreshes the page, and brings no content.

# Characters of a page's own text.
_BARE = 300  # A heading and a slogan.
_LEAD = 1_000  # A page with no more may be showing only its lead,
_WITH_SLOT = 10_000  # and one with an empty box up to here, all but one part.
_GROWTH = 10  # Less is a clock or a counter.

_FOR_CONTENT = ("XHR", "Fetch", "Script", "Stylesheet")


def now() -> float:
    return asyncio.get_running_loop().time()


class Traffic:
    """The requests by which a page's content may come."""

    def __init__(self, session: CDPSession) -> None:
        self.last_ended = -math.inf
        self.listens = False
        """The page has opened a WebSocket or an event stream."""
        self._begun: dict[str, float] = {}
        session.on("Network.requestWillBeSent", self._begin)
        session.on("Network.loadingFinished", self._end)
        session.on("Network.loadingFailed", self._end)
        session.on("Network.webSocketCreated", self._listen)

    def is_pending(self, since: float) -> bool:
        return any(begun >= since for begun in self._begun.values())

    def _begin(self, event: dict[str, Any]) -> None:
        if event.get("type") == "EventSource":
            self._listen(event)
        elif event.get("type") == "Document" and event["requestId"] == event["loaderId"]:
            self._begun.clear()  # The former document's requests end without a word.
        # A worker's script has no loader, and its end is told to the worker alone.
        elif event.get("type") in _FOR_CONTENT and event["loaderId"]:
            self._begun[event["requestId"]] = now()

    def _end(self, event: dict[str, Any]) -> None:
        if self._begun.pop(event["requestId"], None):
            self.last_ended = now()

    def _listen(self, _: object) -> None:
        self.listens = True


@dataclass(frozen=True)
class Progress:
    """What `progress.js` reports."""

    length: int
    has_slot: bool
    has_placeholder: bool
    shows_placeholder: bool
    """One is in view, so it is not merely waiting to be scrolled to."""
    heeds_scroll: bool
    """Its scripts could learn that it was scrolled."""
    changes: int
    """It grows whenever the DOM changes."""
    timers: list[tuple[float, float, bool]]
    """The age of each, the seconds until it is due, and whether it repeats."""

    @property
    def is_bare(self) -> bool:
        return self.length < _BARE

    @property
    def is_sparse(self) -> bool:
        return self.length < (_WITH_SLOT if self.has_slot else _LEAD)


class Settling:
    """Follows one tab's content. No wait goes past `deadline`."""

    def __init__(
        self, scripts: Scripts, navigation: Navigation, traffic: Traffic, deadline: float
    ) -> None:
        self.progress = Progress(0, False, False, False, False, 0, [])
        self._scripts = scripts
        self._navigation = navigation
        self._traffic = traffic
        self._deadline = deadline
        self._document = 0
        self._arrived = self._grew = -math.inf
        self._longest = 0
        self._gap = 0.0
        """Between the last two times that the text grew."""
        self._growths = 0
        self._was_cut_short = False

    @property
    def length(self) -> int:
        return self.progress.length

    @property
    def is_unfinished(self) -> bool:
        """Whether the page, at the last look, was still to show content that it was working on."""
        page = self.progress
        has_timer = any(due < _FAR_SECONDS and not repeats for _, due, repeats in page.timers)
        is_working = self._traffic.is_pending(-math.inf) or has_timer
        if page.has_placeholder:
            return is_working or page.length < _LEAD
        return self._was_cut_short or (page.is_bare and is_working)

    def has_grown(self, length: int) -> bool:
        return self.length > length + _GROWTH

    async def look(self) -> Progress:
        return self.note(await self._scripts.call("progress"))

    def note(self, reported: dict[str, Any]) -> Progress:
        """Take in what `progress.js` has reported."""
        page = self.progress = Progress(**reported)
        if self._document != self._navigation.shown_count:
            self._document, self._longest = self._navigation.shown_count, page.length
            self._arrived = self._grew = now()
            self._gap = self._growths = 0
        elif page.length > self._longest + _GROWTH:
            self._longest, self._gap, self._grew = page.length, now() - self._grew, now()
            self._growths += 1
        return page

    async def wait(self, since: float = -math.inf, patience: float = 0) -> None:
        """Wait for what the page has begun since a moment, or else since it arrived.

        A timer that was set since then is waited for if it is due within `patience`.
        """
        began = now()
        self._growths, self._gap = 0, 0
        while True:
            await asyncio.sleep(_QUIET_SECONDS)
            # What arrives during a look is not in it, and a busy page takes long to be looked at.
            was_quiet = not self._traffic.is_pending(since)
            was_quiet &= now() - self._traffic.last_ended >= _QUIET_SECONDS
            ended = self._traffic.last_ended
            page = await self.look()
            was_quiet &= ended == self._traffic.last_ended
            if self._arrived > since:  # This is a new document, of which all is awaited.
                since, patience, began = -math.inf, 0, max(began, self._arrived)
            is_growing = self._growths > 2 and now() - self._grew < self._pause
            is_waiting = page.shows_placeholder or page.is_bare or is_growing
            limit = min(self._deadline, began + (_LONGEST_SECONDS if is_waiting else USUAL_SECONDS))
            is_expecting = not was_quiet or self._is_expecting(page, since, began, patience)
            if not is_expecting or now() >= limit:
                self._was_cut_short = is_expecting and is_growing
                return

    @property
    def _pause(self) -> float:
        """How long after it last grew a text may grow again: a stream keeps its own rhythm."""
        return max(_NEAR_SECONDS, 1.5 * self._gap if self._growths > 1 else 0)

    def _is_expecting(self, page: Progress, since: float, began: float, patience: float) -> bool:
        traffic, moment = self._traffic, now()
        active = max(began, self._grew, traffic.last_ended)
        if traffic.is_pending(since) or moment - active < _QUIET_SECONDS:
            return True
        is_loading = since == -math.inf
        is_early = is_loading and page.is_bare and moment < began + USUAL_SECONDS
        if page.shows_placeholder and (is_loading or page.length < _LEAD):
            # Whatever is going on may be what it waits for, and a worker's work cannot be seen.
            is_due = any(moment + due < began + _LONGEST_SECONDS for _, due, _ in page.timers)
            return is_due or traffic.listens or is_early
        if traffic.listens and (is_early or moment < self._grew + self._pause):
            return True
        if page.shows_placeholder or (is_loading and page.is_bare):
            patience = _LONGEST_SECONDS
        elif is_loading and page.is_sparse:
            patience = USUAL_SECONDS
        due_by = max(began + patience, self._grew + self._pause)
        # A timer has one chance: if it brings nothing, the next that it sets is not waited for.
        return any(
            moment + due < due_by and since <= moment - age < active + _QUIET_SECONDS
            for age, due, repeats in page.timers
            if is_loading or self._growths or not repeats
        ) or (is_early and any(moment + due < began + USUAL_SECONDS for _, due, _ in page.timers))
