"""Ends a page's process when it passes the memory cap.

Chromium's own flag bounds only the script heap, not buffers or the DOM, and no system limit on
resident memory is portable. So the processes are watched.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from playwright.async_api import CDPSession

from local_websearch.api.errors import LimitError
from local_websearch.net.failures import BrowserLostError, TabCrashedError

_WATCH_SECONDS = 0.1
"""A script fills memory at 1 to 2 GB a second, and each look is a round trip to the browser."""


class Renderers:
    def __init__(self, session: CDPSession, memory_bytes: int) -> None:
        self._session = session
        self._memory_bytes = memory_bytes
        self._pages = 0
        self._ended = 0
        self._watching: asyncio.Task[None] | None = None

    @contextmanager
    def watch(self) -> Iterator[None]:
        """For as long as a page is open. It turns the crash that it causes into a clear error."""
        ended = self._ended
        self._pages += 1
        self._watching = self._watching or asyncio.create_task(self._watch())
        try:
            yield
        except (TabCrashedError, BrowserLostError) as error:
            if self._ended == ended:
                raise
            limit = f"{self._memory_bytes / 1e6:,.0f} MB"
            cause = f"the page needs more than {limit} of the browser's memory (WORKER_MEMORY_MB)"
            raise LimitError(cause) from error
        finally:
            self._pages -= 1
            if not self._pages and self._watching:
                self._watching.cancel()
                self._watching = None

    async def _watch(self) -> None:
        with suppress(Exception):  # The browser has gone, and its driver raises a bare Exception.
            while True:
                await asyncio.sleep(_WATCH_SECONDS)
                listed = (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]
                self._enforce([each["id"] for each in listed if each["type"] == "renderer"])

    def _enforce(self, ids: list[int]) -> None:
        sizes = {}
        for pid in ids:
            with suppress(psutil.Error):
                # A browser behind a sandbox such as Flatpak's reports ids that are not ours.
                if psutil.Process() in (process := psutil.Process(pid)).parents():
                    sizes[process] = process.memory_info().rss
        # A page with frames from many sites has many processes, so their sum counts too.
        allowed = self._memory_bytes * (self._pages + 1)
        if sizes and (max(sizes.values()) > self._memory_bytes or sum(sizes.values()) > allowed):
            self._ended += 1
            with suppress(psutil.Error):
                max(sizes, key=sizes.__getitem__).kill()
