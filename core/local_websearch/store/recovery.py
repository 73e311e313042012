"""Opens and upgrades the store's file, and keeps a connection whatever happens to that.

A damaged file is set aside, another program's is left alone, and one that cannot be written is
replaced by memory until it can be.
"""

import importlib.util
import json
import math
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import apsw

from local_websearch.api.errors import WebSearchError
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.net.logins import SavedLogins
from local_websearch.net.urls import Address
from local_websearch.store import disk
from local_websearch.store.index import byte_offsets, pack_if_due
from local_websearch.store.privacy import Privacy
from local_websearch.store.schema import APPLICATION_ID
from local_websearch.timing import Backoff, Deadline

BUSY_SECONDS = 10
"""Longer than any of our own transactions, and well within a call."""
_SMALL_UPGRADE_BYTES = 1_000_000  # New tables, and the rows that point at them.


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
_IMPATIENT_SECONDS = 0.1  # Enough for another server's usual write.
_LOOK_SECONDS = 0.002
# Trying the file takes a millisecond, unless there is much to copy that then does not fit.
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1, 30


class ForeignFileError(Exception):
    """The file is a sound database, but not one that this release may write to."""


class UpgradeRoomError(OSError):
    """The file is of an older release, and the disk has no room to upgrade it."""

    def __init__(self, needed: float, free: int) -> None:
        super().__init__(
            f"to upgrade it takes {math.ceil(needed / 1e6)} MB of free space for a moment, "
            f"and its disk has {free // 10**6} MB"
        )


def connect(path: Path, migrations: Sequence[str]) -> apsw.Connection:
    disk.create_private(path)
    had_log = Path(f"{path}-wal").exists()
    db = _open(str(path))
    try:
        version = checked_version(db, migrations)
        disk.make_private(path)
        if db.readonly("main"):
            raise apsw.ReadOnlyError("the file is read-only")
        if 0 < version < len(migrations):
            _upgrade(db, path, migrations, version)
        elif version == 0:
            _migrate(db, migrations)
        _use_write_ahead_log(db)
    except BaseException:
        # Closing would otherwise fold an existing log into a file that we must leave as it is.
        db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, int(had_log))
        db.close()
        raise
    return db


def connect_memory(migrations: Sequence[str], seed: apsw.Connection | None) -> apsw.Connection:
    """Open a store in memory: an empty one, or a copy of `seed`."""
    db = _open(":memory:")
    if seed:
        checked_version(seed, migrations)
        with db.backup("main", seed, "main") as backup:
            backup.step()
    _migrate(db, migrations)
    return db


def connect_frozen(path: Path) -> apsw.Connection:
    """Reads a file where not even SQLite's side files can be made."""
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    return _open(f"{path.absolute().as_uri()}?immutable=1", flags)


def checked_version(db: apsw.Connection, migrations: Sequence[str]) -> int:
    owner, version, objects = db.execute(
        "select application_id, user_version, (select count(*) from sqlite_schema)"
        " from pragma_application_id, pragma_user_version"
    ).get
    if owner != APPLICATION_ID and (owner or version or objects):
        raise ForeignFileError("belongs to another program, such as the TypeScript server")
    if version > len(migrations):
        raise ForeignFileError("was written by a newer version")
    return int(version)


@contextmanager
def transaction(db: apsw.Connection, *, write: bool) -> Iterator[None]:
    # A writer takes the lock first: SQLite does not wait when a reader asks for it later.
    db.execute("begin immediate" if write else "begin")
    try:
        yield
        db.execute("commit")
    finally:
        if db.in_transaction:
            db.execute("rollback")


def wait_for_locks(db: apsw.Connection, seconds: float) -> None:
    """Have `db` wait this long for a lock that another connection holds.

    SQLite's own timeout soon looks only ten times a second. That misses the moments between a
    busy writer's transactions, above all on Windows, where each takes longer.
    """
    patience = Deadline(seconds)

    def look_again(earlier_looks: int) -> bool:
        nonlocal patience
        if not earlier_looks:
            patience = Deadline(seconds)
        time.sleep(_LOOK_SECONDS)
        return patience.remaining > 0

    db.set_busy_handler(look_again)


def _open(
    name: str, flags: int = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
) -> apsw.Connection:
    db = apsw.Connection(name, flags=flags)
    db.pragma("secure_delete", "fast")  # Whole free pages are not zeroed, but cut off the file.
    wait_for_locks(db, BUSY_SECONDS)
    db.pragma("foreign_keys", True)
    # Importing sqlite_vec for this path would import numpy with it.
    package = importlib.util.find_spec("sqlite_vec")
    assert package is not None
    db.enable_load_extension(True)
    db.load_extension(str(Path(str(package.origin)).with_name("vec0")))
    db.enable_load_extension(False)
    return db


def _upgrade(db: apsw.Connection, path: Path, migrations: Sequence[str], version: int) -> None:
    """Migrate a file that holds data, if there is room, and leave it no larger than it must be."""
    cached = "mode != 'library'" if version == 1 else "not in_library"  # They are written again.
    needed = db.execute(f"select total(octet_length(content)) from pages where {cached}").get
    needed += _SMALL_UPGRADE_BYTES
    if version == 1:  # Its pages are copied to a new table, and its index is packed.
        sizes: Any = dict(db.execute("select name, pgsize from dbstat('main', 1)"))
        needed += sizes["pages"] + 2 * (sizes["sections"] + sizes["section_terms_data"])
        # The log would hold a second copy of what is new. A rollback journal does not.
        with suppress(apsw.BusyError):  # A server of the old release has the file open.
            db.pragma("journal_mode", "delete")
        needed *= 2 if db.pragma("journal_mode") == "wal" else 1
        if (free := disk.free_bytes(path)) < needed and checked_version(db, migrations) == 1:
            raise UpgradeRoomError(needed, free)
    free = disk.free_bytes(path)
    try:
        _migrate(db, migrations)
    except apsw.FullError:
        disk.empty_log(db)
        raise UpgradeRoomError(max(needed, 2 * free), free) from None
    with suppress(apsw.BusyError, *disk.NO_ROOM):  # The next upkeep tries again.
        disk.shrink(db)
        # A step that deleted secrets asks for this.
        if db.execute("select 1 from chores where name = 'erase'").get and disk.rewrite(db):
            db.execute("delete from chores where name = 'erase'")
            disk.empty_log(db)


def _migrate(db: apsw.Connection, migrations: Sequence[str]) -> None:
    db.pragma("auto_vacuum", "incremental")
    db.create_scalar_function("address_key", _address_key, 1, deterministic=True)
    db.create_scalar_function("spans_in_bytes", _spans_in_bytes, 2, deterministic=True)
    db.create_scalar_function("sum_of_varints", _sum_of_varints, 1, deterministic=True)
    db.create_scalar_function("without_userinfo", _without_userinfo, 1, deterministic=True)
    db.create_scalar_function("move_to_logins", _move_to_logins, 1)
    db.create_scalar_function("page_needs", _page_needs, 2)
    # Rebuilding a table drops the old one, which must not take its dependants with it.
    db.pragma("foreign_keys", False)
    with transaction(db, write=True):
        for step in migrations[checked_version(db, migrations) :]:
            db.execute(step)
        pack_if_due(db)
        db.pragma("application_id", APPLICATION_ID)
        db.pragma("user_version", len(migrations))
    db.pragma("foreign_keys", True)


def _address_key(*values: object) -> str:
    """Credentials stay in the key until the later step that moves them."""
    address = Address.lenient(str(values[0]))
    return address.signed(address.key)


def _without_userinfo(*values: Any) -> str:
    """For one web address, or JSON that has several."""
    return re.sub(r'((?:^|[\s"])https?://)[^\s/?#"]*@', r"\1", values[0])


def _move_to_logins(*values: Any) -> str:
    location = _without_userinfo(values[0])
    SavedLogins().set_for_source(location, Address.lenient(values[0]).userinfo)
    return location


def _page_needs(*values: Any) -> str | None:
    return Privacy().needs(values, via="")


def _spans_in_bytes(*values: Any) -> str:
    """Given a text and JSON rows of an id, a start and a stop, turn the offsets into bytes."""
    text, spans = values[0], json.loads(values[1])
    offsets = byte_offsets(text, (index for _, *span in spans for index in span))
    return json.dumps([(each, offsets[start], offsets[stop]) for each, start, stop in spans])


def _sum_of_varints(*values: Any) -> int:
    """Add up FTS5's column lengths, which have seven bits a byte and the eighth for more."""
    total = number = 0
    for byte in values[0]:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            total, number = total + number, 0
    return total


def _use_write_ahead_log(db: apsw.Connection) -> None:
    patience = Deadline(BUSY_SECONDS)
    while True:
        try:
            db.pragma("journal_mode", "wal")
            break
        except apsw.BusyError:  # The busy handler does not cover this change.
            if not patience.remaining:
                raise
            time.sleep(0.01)
    db.pragma("synchronous", "normal")
    db.pragma("journal_size_limit", 8_000_000)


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
    """A connection that mends itself, for one thread. `path` is None while it is in memory."""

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
                        wait_for_locks(db, BUSY_SECONDS)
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
                    wait_for_locks(self._db, _IMPATIENT_SECONDS)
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
        """Use a file beside a foreign one. Its name holds no version, so later releases find it."""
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
            self.unread = _unread(self.path, error)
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
            self.unread = self.unread and _unread(outage.path, error)
            return
        self.close()
        self.path, self._outage, self.unread = outage.path, None, None
        self._report(f"{self.path} can be written again, and has what was stored meanwhile.")


def _unread(path: Path | None, error: Exception) -> str:
    return f"The library cannot be read from {path}: {_cause(error)}. Nothing is lost."


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)


def carry_over(memory: apsw.Connection, file: apsw.Connection, since: float) -> None:
    """Copy new pages, searches and rests from memory to the file. The library has nothing new."""
    for page in _rows(memory, "pages where fetched_at >= ? and not in_library", since):
        same = "url = :url and mode = :mode and first_page = :first_page and not in_library"
        file.execute(f"delete from pages where {same} and fetched_at < :fetched_at", page)
        if file.execute(f"select 1 from pages where {same}", page).get:
            continue
        for original in _rows(memory, "originals where digest = ?", page["original"]):
            _insert(file, "or ignore into originals", original)
        _insert(file, "into pages", page)
        if page["mode"] != "raw":
            file.execute("insert into unindexed_pages values (last_insert_rowid())")
    for query in _rows(memory, "queries where stored_at >= ?", since):
        _insert(file, "or replace into queries", query)
    for rest in _rows(memory, "rests where until >= ?", since):
        _insert(file, "or replace into rests", rest)


def _rows(db: apsw.Connection, source: str, value: Any) -> list[dict[str, Any]]:
    """Read rows without their ids, which the file may have given to others meanwhile."""
    cursor = db.execute(f"select * from {source}", (value,))
    return [
        {
            name: each
            for (name, _), each in zip(cursor.get_description(), row, strict=True)
            if name != "id"
        }
        for row in cursor
    ]


def _insert(db: apsw.Connection, target: str, row: dict[str, Any]) -> None:
    marks = ", ".join("?" * len(row))
    db.execute(f"insert {target} ({', '.join(row)}) values ({marks})", tuple(row.values()))
