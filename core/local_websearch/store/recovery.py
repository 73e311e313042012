"""Keeps a usable connection whatever has happened to the file, and says what it did."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import apsw

from local_websearch.api.errors import WebSearchError
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.flow.backoff import Backoff
from local_websearch.store import disk
from local_websearch.store.carry_over import carry_over
from local_websearch.store.connection import (
    BUSY_SECONDS,
    ForeignFileError,
    checked_version,
    connect,
    connect_frozen,
    connect_memory,
    transaction,
)

_T = TypeVar("_T")
_DAMAGED = (apsw.CorruptError, apsw.NotADBError)
_UNWRITABLE = (
    apsw.CantOpenError,
    apsw.FullError,
    apsw.IOError,
    apsw.PermissionsError,
    apsw.ReadOnlyError,
    OSError,
)
_TIGHT_BYTES = 50_000_000  # With more than this, no step of a removal lacks room.
_LOCKED = "another program holds the store's lock"
_RECOVERIES = 6  # Each remedy can come twice: for the file, and for the one beside it.
_IMPATIENT_MILLISECONDS = 100  # Enough for another server's usual write.
# Trying the file takes a millisecond, unless there is much to copy that then does not fit.
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1, 30


class NoRoomError(WebSearchError):
    """The file cannot be written, most often because its disk is full."""


class _OutdatedError(Exception):
    """The file cannot be read as it lies, since it has yet to be upgraded."""


@dataclass(frozen=True)
class _Outage:
    path: Path
    since: float
    backoff: Backoff


class RecoveringConnection:
    """Use it from one thread. `path` is None while the store is in memory."""

    def __init__(
        self,
        path: Path | None,
        migrations: Sequence[str],
        report: Callable[[str], None],
        clock: Callable[[], float],
        copied_bytes: int,
    ) -> None:
        self._copied_bytes = copied_bytes
        self.path = path
        self._migrations = migrations
        self._report = report
        self._db: apsw.Connection | None = None
        self._inode: int | None = None
        self._clock = clock
        self._outage: _Outage | None = None
        self._reserved_for = 0
        self._said_unwritable = False
        self.unread: str | None = None
        """Why the file's contents are missing, while the store is in memory without them."""

    def run(self, work: Callable[[apsw.Connection], _T], *, write: bool) -> _T:
        if self._outage and not self._outage.backoff.pausing:
            self._return_to_file(self._outage)
        for _ in range(_RECOVERIES):
            try:
                db = self._connect()
                with transaction(db, write=write):
                    if write:
                        db.set_busy_timeout(BUSY_SECONDS * 1000)
                        # A newer server may have upgraded the file since we opened it.
                        checked_version(db, self._migrations)
                    result = work(db)
                    size = disk.used_bytes(db) if write else 0
            except ForeignFileError as error:
                self._move_beside(error)
            except _DAMAGED as error:
                self._set_aside(error)
            except _UNWRITABLE as error:
                if self._is_too_large_to_copy() and (write or not self._db):
                    with suppress(_OutdatedError):
                        return self._read_in_place(work, error, write=write)
                self._use_memory(error)
            except apsw.BusyError as error:
                if self._db:  # Until the lock is free, each write would hold up every call.
                    self._db.set_busy_timeout(_IMPATIENT_MILLISECONDS)
                raise WebSearchError(_LOCKED) from error
            else:
                if self.path and size > 1.5 * self._reserved_for:
                    disk.keep_reserve(self.path, size)
                    self._reserved_for = size
                return result
        raise WebSearchError("the store cannot be used; run `local-websearch-mcp doctor`")

    def run_on_file(self, work: Callable[[apsw.Connection], _T]) -> _T:
        """Run work that frees space, outside a transaction. It never falls back to memory."""
        if path := self._outage.path if self._outage else self.path:
            with suppress(OSError):
                if disk.free_bytes(path) < _TIGHT_BYTES:
                    disk.release_reserve(path)
        try:
            if self._outage:
                file = connect(self._outage.path, self._migrations)
                self.close()
                self._db, self.path, self._outage, self.unread = file, path, None, None
                self._inode = self._current_inode()
            db = self._connect()
            checked_version(db, self._migrations)
            return work(db)
        except _UNWRITABLE as error:
            raise NoRoomError(f"cannot write to {path} ({_cause(error)})") from error
        except apsw.BusyError as error:
            raise WebSearchError(_LOCKED) from error
        except (ForeignFileError, *_DAMAGED) as error:
            raise WebSearchError(f"{path} cannot be changed: {error}") from error
        finally:
            self._reserved_for = 0

    def close(self) -> None:
        if self._db:
            self._db.close(force=True)
        self._db = None

    def _connect(self) -> apsw.Connection:
        if self._db and self._inode != self._current_inode():
            self.close()  # Another server set the file aside, or the user removed it.
        if self._db is None and self.path is None:
            self._db = connect_memory(self._migrations, None)
        elif self._db is None and self.path is not None:
            self._inode = self._current_inode()
            self._db = connect(self.path, self._migrations)
            self._inode = self._current_inode()
        assert self._db is not None
        return self._db

    def _current_inode(self) -> int | None:
        with suppress(OSError):
            return self.path.stat().st_ino if self.path else None
        return None

    def _move_beside(self, error: Exception) -> None:
        """The name holds no version, so that a later release finds the file and upgrades it."""
        self.close()
        if self.path is not None:
            own = self.path.with_stem(f"{self.path.stem}.own")
            self._report(f"{self.path} {error}. It is left untouched; this server uses {own}.")
            self.path = own

    def _set_aside(self, error: Exception) -> None:
        if self._db:
            self._db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        self.close()
        if self.path is None or self._inode != self._current_inode():
            return
        kept = f"{self.path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        try:
            for suffix in ("-wal", "-shm", ""):
                with suppress(FileNotFoundError):
                    Path(f"{self.path}{suffix}").rename(kept + suffix)
        except OSError as failure:
            self._use_memory(failure)
        else:
            self._report(f"The store was damaged ({error}). It is kept as {kept}; starting afresh.")

    def _file_bytes(self) -> int:
        with suppress(OSError):
            return self.path.stat().st_size if self.path else 0
        return 0

    def _is_too_large_to_copy(self) -> bool:
        return self._file_bytes() > self._copied_bytes

    def _read_in_place(
        self, work: Callable[[apsw.Connection], _T], error: Exception, *, write: bool
    ) -> _T:
        """Keep a large library readable: reads go to the file as it lies, and writes fail."""
        assert self.path
        problem = f"cannot write to {self.path} ({_cause(error)})"
        try:
            with closing(connect_frozen(self.path)) if not self._db else nullcontext() as db:
                if db and checked_version(db, self._migrations) < len(self._migrations):
                    raise _OutdatedError
                if not self._said_unwritable:
                    self._said_unwritable = True
                    self._report(f"The store {problem}. Until it can, nothing new is kept.")
                if write or not db:
                    raise NoRoomError(problem) from error
                return work(db)
        except (apsw.Error, ForeignFileError) as failure:
            raise WebSearchError(f"cannot read {self.path} ({failure})") from failure

    def _use_memory(self, error: Exception) -> None:
        """Carry on in memory, with a copy of the file so that the library stays readable."""
        memory, cause = None, _cause(error)
        with suppress(apsw.Error, OSError, ForeignFileError):
            if self.path and not self._is_too_large_to_copy():
                self._db = self._db or connect_frozen(self.path)
                memory = connect_memory(self._migrations, self._db)
        self.close()
        if not memory and self._file_bytes():
            self.unread = f"The library cannot be read from {self.path}: {cause}. Nothing is lost."
        memory = memory or connect_memory(self._migrations, None)
        self._report(f"Cannot write to {self.path} ({cause}). Running from memory until it can.")
        if self.path:
            backoff = Backoff(self._clock, _FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS)
            backoff.record(str(cause))
            # The write that failed was of something got during its call.
            self._outage = _Outage(self.path, self._clock() - CALL_SECONDS, backoff)
        self.path, self._inode, self._db = None, None, memory

    def _return_to_file(self, outage: _Outage) -> None:
        try:
            with (
                closing(connect(outage.path, self._migrations)) as file,
                transaction(file, write=True),
            ):
                # One write even with nothing to copy, which shows that there is room.
                file.execute("insert or replace into chores values ('return', ?)", (self._clock(),))
                carry_over(self._connect(), file, outage.since)
        except (apsw.Error, OSError, ForeignFileError) as error:
            outage.backoff.record(str(error))
            return
        self.close()
        self.path, self._outage, self.unread = outage.path, None, None
        self._report(f"{self.path} can be written again, and has what was stored meanwhile.")


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
