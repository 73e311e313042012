"""The store's thread: every statement runs there, in a transaction, off the event loop."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from local_websearch.api.errors import WebSearchError
from local_websearch.store.schema import MIGRATIONS

if TYPE_CHECKING:
    from apsw import Connection

    from local_websearch.store.recovery import RecoveringConnection

IN_MEMORY = ":memory:"
_COPIED_TO_MEMORY_BYTES = 300_000_000  # More would rival the models for memory.

_T = TypeVar("_T")


class Database:
    """Runs work on the store, which it opens on first use. `notes` tell what befell the file."""

    def __init__(
        self,
        path: str,
        migrations: Sequence[str] = MIGRATIONS,
        clock: Callable[[], float] = time.time,
        copied_bytes: int = _COPIED_TO_MEMORY_BYTES,
    ) -> None:
        self._copied_bytes = copied_bytes
        self._clock = clock
        self._wanted = None if path == IN_MEMORY else Path(path)
        self._migrations = migrations
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self.notes: list[str] = []
        self._told = 0

    @property
    def path(self) -> Path | None:
        """The file in use, or None when the store is in memory."""
        return self._connection.path

    def check_read(self) -> None:
        """Raise if the file's contents are missing, so that the library is not taken for empty."""
        if problem := self._connection.unread:
            raise WebSearchError(problem)

    def new_notes(self) -> list[str]:
        """The notes that no reply has carried yet."""
        new = self.notes[self._told :]
        self._told += len(new)
        return new

    async def read(self, work: Callable[[Connection], _T]) -> _T:
        return await self._in_thread(lambda: self._connection.run(work, write=False))

    async def rows(self, sql: str, values: Any = ()) -> list[Any]:
        return await self.read(lambda db: list(db.execute(sql, values)))

    async def change(self, sql: str, values: Any) -> None:
        await self.write(lambda db: db.execute(sql, values))

    async def write(self, work: Callable[[Connection], _T]) -> _T:
        return await self._in_thread(lambda: self._connection.run(work, write=True))

    async def on_file(self, work: Callable[[Connection], _T]) -> _T:
        """Run work that frees space, outside a transaction. On a full disk it gets the reserve."""
        return await self._in_thread(lambda: self._connection.run_on_file(work))

    async def aclose(self) -> None:
        if "_connection" in self.__dict__:
            await self._in_thread(self._connection.close)
        self._thread.shutdown(wait=False)

    async def _in_thread(self, work: Callable[[], _T]) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    @cached_property
    def _connection(self) -> RecoveringConnection:
        from local_websearch.store.recovery import RecoveringConnection

        return RecoveringConnection(
            self._wanted, self._migrations, self._report, self._clock, self._copied_bytes
        )

    def _report(self, note: str) -> None:
        logging.getLogger(__name__).warning(note)
        self.notes.append(note)
