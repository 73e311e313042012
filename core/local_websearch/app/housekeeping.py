"""Work on the store that no reply waits for: indexing, vectors, eviction and clean-up."""

import asyncio
import time
from contextlib import suppress

from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.library.index import Indexer
from local_websearch.store.store import Store
from local_websearch.tasks import BackgroundTask
from local_websearch.timing import Deadline

_QUIET_SECONDS = 1.0
"""Calls closer together than this are one burst, which background work should not slow."""
_PAUSE_SECONDS = 0.02  # Lets calls, and other servers, have the store between two batches.
_OVERSHOOT = 0.01
"""The share of the store's cap that may be written, with no pause, before an eviction."""


class Housekeeping:
    def __init__(self, store: Store, indexer: Indexer, cleanup_seconds: float) -> None:
        self._store = store
        self._indexer = indexer
        self._cleanup_seconds = cleanup_seconds
        self._quiet = Deadline(0)
        self._evicted_at_bytes = 0
        self._indexing = BackgroundTask(self._index_when_quiet)
        self._eviction = BackgroundTask(self._tidy)
        self._cleaning = BackgroundTask(self._tidy_on_interval)
        self._embedding = BackgroundTask(self._embed)

    def start(self) -> None:
        """Clean up at the set interval, for as long as the server runs."""
        self._cleaning.start()

    def page_stored(self) -> None:
        self._quiet = Deadline(_QUIET_SECONDS)
        self._indexing.start()
        if self._unevicted_bytes > self._store.upkeep.cap_bytes * _OVERSHOOT:
            self._eviction.start()

    def make_vectors(self) -> None:
        """Renew an earlier release's index, then make the vectors that the library lacks."""
        self._embedding.start()

    async def aclose(self) -> None:
        for task in (self._indexing, self._eviction, self._cleaning, self._embedding):
            await task.aclose()
        if self._unevicted_bytes:
            await self._tidy()

    @property
    def _unevicted_bytes(self) -> int:
        return self._store.pages.bytes_written - self._evicted_at_bytes

    async def _index_when_quiet(self) -> None:
        # Indexing competes with calls for the interpreter, so it waits for a pause.
        while True:
            await asyncio.sleep(self._quiet.remaining)
            if self._quiet.remaining:
                continue
            if self._unevicted_bytes:
                await self._tidy()
            if not await self._indexer.index_some(1) and not self._quiet.remaining:
                return

    async def _tidy(self) -> None:
        written = self._store.pages.bytes_written
        with suppress(WebSearchError):
            await self._store.upkeep.run(time.time())
        self._evicted_at_bytes = written

    async def _tidy_on_interval(self) -> None:
        while True:
            # The store knows when it is due, whichever server cleaned it last: asking is cheap.
            await asyncio.sleep(min(self._cleanup_seconds, 600))
            await self._tidy()

    async def _embed(self) -> None:
        await asyncio.sleep(_QUIET_SECONDS)
        with suppress(WebSearchError):  # The store is locked or full: the next search tries again.
            while await self._indexer.renew_some():  # noqa: ASYNC110
                await asyncio.sleep(max(self._quiet.remaining, _PAUSE_SECONDS))
        with suppress(NotReadyError):
            await self._indexer.embed_all()
