"""Opens a store file, bringing it up to the current schema, or refuses it untouched."""

import importlib.util
import json
import math
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from local_websearch.flow.deadline import Deadline
from local_websearch.net.address import Address
from local_websearch.net.logins import Logins
from local_websearch.store import disk
from local_websearch.store.offsets import byte_offsets
from local_websearch.store.packing import pack_if_due
from local_websearch.store.privacy import Privacy
from local_websearch.store.schema import APPLICATION_ID

BUSY_SECONDS = 10
"""Longer than any of our own transactions, and well within a call."""
_SMALL_UPGRADE_BYTES = 1_000_000  # New tables, and the rows that point at them.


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


def _open(
    name: str, flags: int = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
) -> apsw.Connection:
    db = apsw.Connection(name, flags=flags)
    db.pragma("secure_delete", "fast")  # Whole free pages are not zeroed, but cut off the file.
    db.set_busy_timeout(BUSY_SECONDS * 1000)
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
    needed = _SMALL_UPGRADE_BYTES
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
    Logins().set_for_source(location, Address.lenient(values[0]).userinfo)
    return location


def _page_needs(*values: Any) -> str | None:
    return Privacy().needs(values, via="")


def _spans_in_bytes(*values: Any) -> str:
    """A text, and JSON rows of an id, a start and a stop."""
    text, spans = values[0], json.loads(values[1])
    offsets = byte_offsets(text, (index for _, *span in spans for index in span))
    return json.dumps([(each, offsets[start], offsets[stop]) for each, start, stop in spans])


def _sum_of_varints(*values: Any) -> int:
    """FTS5 keeps the lengths of a row's columns so: seven bits a byte, and the eighth for more."""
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
