"""Reads one page as a patient reader would: waits, declines cookies, scrolls, then acts."""

import asyncio
import math
from contextlib import suppress
from dataclasses import replace

from playwright.async_api import CDPSession, Page

from local_websearch import Action, ActionError, Rendered, Visit
from local_websearch_plugins.renderers.playwright.navigation import Navigation, too_large
from local_websearch_plugins.renderers.playwright.scripts import ScriptError, Scripts, for_login
from local_websearch_plugins.renderers.playwright.settling import (
    USUAL_SECONDS,
    Settling,
    Traffic,
    now,
)

_SECONDS_FOR_SCRIPTS = 6.0
_SECONDS_FOR_CONTENT = 5.0
_SECONDS_BETWEEN_LOOKS = 0.25
_SECONDS_FOR_SNAPSHOT = 2.0
_SECONDS_FOR_CAUSE = 1.0  # Chromium's error page can be there before the event that explains it.
_SECONDS_FOR_TEXT = 15.0  # Half of a render's time, so that a wrong guess leaves some for the rest.
_SECONDS_FOR_CONTROL = 1.0  # One that loads more is often away while it does so.
_SECONDS_AFTER_SCROLL = 1.5  # A list's own delay. Later timers are those of trackers.
_UNASKED_SCROLLS, _UNASKED_SECONDS = 5, 4.0
"""Enough for a list of a few loads to end, without spending a call on one that never does."""
_SHORT_CHARACTERS = 1_000  # A page with more has shown its content in spite of a dialog.

_REFUSALS = {
    "absent": 'nothing on the page that can be clicked says "{}"',
    "consent": '"{}" answers a consent dialog, which is never accepted for the user',
    "download": '"{}" downloads a file; view=links has its address, which can be fetched',
    "form": '"{}" would send a form, and actions only reveal content',
}
_STILL_LOADING = (
    'The page was still loading when it was read; actions=["wait: TEXT"] waits for a text.'
)
_LOADS_MORE = 'The page may load more as it is scrolled; actions=["scroll: {}"] gets more.'
_NO_CONSENT = "A consent dialog may be holding content back: it is never accepted for the user."


class Reading:
    """One visit, from its first request to its HTML. `loaded` is set once the page is parsed."""

    def __init__(
        self,
        visit: Visit,
        page: Page,
        session: CDPSession,
        navigation: Navigation,
        loaded: asyncio.Future[None],
    ) -> None:
        self._visit = visit
        self._page = page
        self._session = session
        self._navigation = navigation
        self._loaded = loaded
        self._deadline = visit.deadline - min(_SECONDS_FOR_SNAPSHOT, (visit.deadline - now()) / 4)
        self._scripts = Scripts(session, navigation, self._parsed)
        self._settling = Settling(self._scripts, navigation, Traffic(session), self._deadline)
        self._notes: list[str] = []
        self._clicked: set[str] = set()
        self._has_declined = self._loads_more = False
        self._is_cut_short = False
        """An action could not be finished."""
        self._address = 0, ""
        """A document's number, and its address before we scrolled, which pages may rewrite."""

    async def read(self) -> Rendered:
        if login := self._visit.login:
            await self._page.add_init_script(for_login(login))
        await self._navigation.begin()
        rendered = await self._read()
        if self._visit.secrets and self._visit.screenshot_from is not None:
            await self._scripts.call("hide", list(self._visit.secrets))
        return rendered

    async def _read(self) -> Rendered:
        await self._uncover()
        rendered = await self._snapshot()
        give_up = min(self._deadline, now() + _SECONDS_FOR_CONTENT)
        was_ready = True
        while now() < give_up and not await self._visit.is_ready(rendered):
            was_ready = False
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            rendered = await self._snapshot()
        if not was_ready and now() < give_up:
            await self._uncover()
        elif not self._visit.actions or rendered.status >= 400:
            return rendered
        await self._act()
        return await self._snapshot()

    async def _parsed(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._deadline):
                await self._navigation.parsing.wait()
                async with asyncio.timeout(_SECONDS_FOR_SCRIPTS):
                    await self._page.wait_for_load_state("domcontentloaded")
        await self._navigation.delivered.wait()

    async def _uncover(self) -> None:
        """Let the page show what it shows to anyone who waits and scrolls."""
        settling = self._settling
        await settling.look()
        if not self._loaded.done():
            self._loaded.set_result(None)
        idle_by = min(self._deadline, now() + USUAL_SECONDS)
        if self._visit.wait_until != "networkidle":
            if settling.progress.shows_placeholder:
                await settling.wait()
            await self._look_around()
            return
        # On an ordinary page all this fits in the half second that shows the network to be idle.
        await settling.wait()
        await self._look_around()
        before, document = settling.progress, self._navigation.shown_count
        with suppress(TimeoutError):
            async with asyncio.timeout_at(idle_by):
                await self._page.wait_for_load_state("networkidle")
        await settling.look()
        if settling.has_grown(before.length) or document != self._navigation.shown_count:
            await settling.wait()
            await self._look_around()
        elif settling.progress.changes != before.changes and await self._decline():
            # Such dialogs come late.
            await self._look_around()

    async def _look_around(self) -> None:
        await self._decline()
        await self._scroll_unasked()

    async def _scroll_unasked(self) -> None:
        page = self._settling.progress
        if self._visit.screenshot_from is None and (page.heeds_scroll or page.has_placeholder):
            await self._scroll(_UNASKED_SCROLLS, now() + _UNASKED_SECONDS)

    async def _decline(self) -> bool:
        """Decline a consent dialog, once. Return whether there was one to decline."""
        began = now()
        if self._has_declined or not self._visit.may_click:
            return False
        if not await self._scripts.call("declineConsent"):
            return False
        self._has_declined = True
        await self._settling.wait(began, USUAL_SECONDS)
        return True

    async def _scroll(self, times: int, until: float) -> None:
        """Scroll to the end so many times, or until that brings no more."""
        settling, until = self._settling, min(until, self._deadline)
        if self._address[0] != self._navigation.shown_count:
            self._address = self._navigation.shown_count, self._page.url
        for _ in range(times):
            length, began = settling.length, now()
            if began >= until:
                return
            is_at_end = await self._scripts.call("scrollToEnd", until - began)
            await settling.wait(began, _SECONDS_AFTER_SCROLL)
            self._loads_more = not is_at_end or settling.has_grown(length)
            if not self._loads_more:
                return

    async def _act(self) -> None:
        for action in self._visit.actions:
            if now() >= self._deadline:
                self._fall_short(f'Time ran out before "{action}".')
                return
            if action.kind == "click":
                await self._click(action)
            elif action.kind == "wait":
                await self._wait_for(action)
            else:
                await self._scroll(action.times, math.inf)
                if self._loads_more and now() >= self._deadline:
                    self._notes.append(f'Time ran out during "{action}".')
        if self._visit.actions and self._visit.actions[-1].kind != "scroll":
            await self._scroll_unasked()

    async def _click(self, action: Action) -> None:
        call, navigation = self._scripts.call, self._navigation
        give_up = min(self._deadline, now() + _SECONDS_FOR_CONTROL)
        while (kind := await call("choose", action.text)) == "absent":
            if now() >= give_up:
                break
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        if kind == "absent" and action.text in self._clicked:
            self._notes.append(f'"{action.text}" was gone before its last click.')
            return
        if kind in _REFUSALS:
            raise ActionError(_REFUSALS[kind].format(action.text), await call("controls"))
        self._clicked.add(action.text)
        self._address, self._loads_more = (0, ""), False
        await navigation.only_read(allows_post=kind == "revealing")
        began = now()
        await call("click")
        await self._settling.wait(began, USUAL_SECONDS)
        if navigation.met_file:
            raise ActionError(_REFUSALS["download"].format(action.text), await call("controls"))
        if navigation.stopped_sending or await call("hasStoppedForm"):
            self._notes.append(
                f'"{action.text}" tried to send a form or a change, which was stopped.'
            )

    async def _wait_for(self, action: Action) -> None:
        give_up = min(self._deadline, now() + _SECONDS_FOR_TEXT)
        while not await self._scripts.call("shows", action.text):
            if now() >= give_up:
                self._fall_short(f'"{action.text}" did not appear, so this is the page without it.')
                return
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        await self._settling.wait(now())

    def _fall_short(self, note: str) -> None:
        self._is_cut_short = True
        self._notes.append(note)

    async def _snapshot(self) -> Rendered:
        limit, _ = self._visit.size_limits
        try:
            taken = await self._scripts.call("snapshot", limit)
        except ScriptError:
            frame = (await self._session.send("Page.getFrameTree"))["frameTree"]["frame"]
            if failed := frame.get("unreachableUrl"):
                if not failed.startswith("http"):
                    self._visit.prepare(failed, main=True)  # It raises for another scheme.
                await asyncio.sleep(_SECONDS_FOR_CAUSE)
            raise
        self._settling.note(taken["progress"])
        if not taken["html"]:
            raise too_large("rendered page", limit)
        rendered = self._navigation.rendered(taken["html"])
        document, address = self._address
        if document == self._navigation.shown_count:
            rendered = replace(rendered, url=address)
        is_loading = self._settling.is_unfinished and not self._loads_more
        is_held_back = taken["asks_consent"] and self._settling.length < _SHORT_CHARACTERS
        scrolled = sum(action.times for action in self._visit.actions)
        remarks = {
            _STILL_LOADING: is_loading and not self._is_cut_short,
            _LOADS_MORE.format(min(Action.MOST_TIMES, max(10, 2 * scrolled))): self._loads_more,
            _NO_CONSENT: is_held_back,
        }
        return replace(
            rendered,
            controls=taken["controls"],
            notes=[*dict.fromkeys(self._notes), *(note for note, due in remarks.items() if due)],
            complete=not self._loads_more,
            settled=not (is_loading or self._is_cut_short),
        )
