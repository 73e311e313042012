"""Keeps the sources on this machine current: each call looks for changes, and has them read."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from local_websearch.api.errors import WebSearchError
from local_websearch.api.sources import LibrarySource, SourceKind
from local_websearch.net.locations import local_path
from local_websearch.store.store import Store
from local_websearch.supervision import Chain
from local_websearch.tasks import cancel

if TYPE_CHECKING:
    from local_websearch.library.manager import LibraryManager

_TRUSTED_SECONDS = 3
"""A search relies on a look that is this recent, so a run of searches pays for one."""
WAIT_SECONDS = 5
"""Time for a worker to start and read a few files, with most of a call left."""
_WAITING_SECONDS = 0.1  # Between two looks at a source that someone else is reading.
_READ_AT_ONCE = 2  # After `npm install` every dependency has changed, and calls need workers too.


@dataclass(frozen=True)
class _Update:
    task: asyncio.Task[str]
    """It gives what went wrong, if anything."""
    began: float


class Updates:
    def __init__(
        self, store: Store, kinds: Chain[SourceKind], manager: Callable[[], "LibraryManager"]
    ) -> None:
        self._manager = manager  # Made on first use, since most looks find no change.
        self._store = store
        self._kinds = kinds
        self._latest: dict[int, _Update] = {}
        self._turns = asyncio.Semaphore(_READ_AT_ONCE)

    async def catch_up(
        self,
        sources: Sequence[LibrarySource],
        seconds: float = WAIT_SECONDS,
        *,
        trusted: float = _TRUSTED_SECONDS,
    ) -> dict[int, str]:
        """Read what has changed in these sources, waiting at most so long. The work then goes on.

        Returns why each that may still be out of date is so, by its id.
        """
        watched, since = self._watched(sources), time.monotonic() - trusted
        problems = await asyncio.gather(
            *(self._wait_for(*each, since, seconds) for each in watched)
        )
        return {s.id: problem for (s, _), problem in zip(watched, problems, strict=True) if problem}

    async def before_fetch(self, url: str) -> list[str] | None:
        """Bring the page at a `file:` URL up to date, and return notes if that was not possible.

        None if no source that is kept current has it.
        """
        path, holders = local_path(url), await self._store.sources.holders(url)
        sources = await self._store.sources.all()
        near = [
            each for each in sources if each.id in holders or path.is_relative_to(each.location)
        ]
        if not (ids := [source.id for source, _ in self._watched(near)]):
            return None
        problems = await self.catch_up(near, trusted=0)
        return [
            f"{each.name}: {problem}."
            for each in await self._store.sources.all()
            if each.id in ids and (problem := problems.get(each.id) or each.limitation)
        ]

    def _watched(self, sources: Sequence[LibrarySource]) -> list[tuple[LibrarySource, SourceKind]]:
        """Pair the sources that can change with their plugins. One half added is the user's."""
        kinds = {
            k.name: k for k in self._kinds if type(k).has_changed is not SourceKind.has_changed
        }
        return [(s, kinds[s.kind]) for s in sources if s.kind in kinds and s.completed_at]

    async def aclose(self) -> None:
        await cancel(each.task for each in self._latest.values())

    async def _wait_for(
        self, source: LibrarySource, kind: SourceKind, since: float, seconds: float
    ) -> str:
        """Wait for an update that began after `since`. One at a time runs for each source."""
        asked = time.monotonic()
        while True:
            update = self._latest.get(source.id)
            if not update or (update.task.done() and update.began < since):
                task = asyncio.create_task(self._update(source, kind))
                update = self._latest[source.id] = _Update(task, time.monotonic())
            # Only the first calls wait for a long reading. The later ones take what is there.
            if not update.task.done():
                left = min(asked, update.began) + seconds - time.monotonic()
                await asyncio.wait([update.task], timeout=max(0, left))
            if not update.task.done():
                return "its latest changes are still being read"
            if update.began >= since:
                return update.task.result()

    async def _update(self, source: LibrarySource, kind: SourceKind) -> str:
        try:
            while await self._has_changed(source, kind):
                async with self._turns:
                    if await self._read(source):
                        break
                await asyncio.sleep(_WAITING_SECONDS)
        except WebSearchError as error:
            return f"its latest changes could not be read: {error}"
        except Exception:
            logging.getLogger(__name__).exception("updating a source failed")
            return "its latest changes could not be read"
        return ""

    async def _has_changed(self, source: LibrarySource, kind: SourceKind) -> bool:
        def ask(snapshot: bytes) -> bool:
            with self._kinds.watch(kind):
                return kind.has_changed(source, snapshot)

        return await asyncio.to_thread(ask, await self._store.sources.snapshot(source))

    async def _read(self, source: LibrarySource) -> bool:
        """Read the source again. False if someone else is doing so."""
        begun = await self._store.additions.begin(source.id, resumes=False)
        current = next((s for s in await self._store.sources.all() if s.id == source.id), None)
        if begun and current:
            manager = self._manager()
            async with aclosing(manager.read(current, manager.job(purpose="update"))) as steps:
                async for _ in steps:
                    pass
        return begun or not current
