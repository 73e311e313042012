"""The store's files on disk: who may read them, and the room that they need and give back."""

import glob
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

import apsw

from local_websearch.config.settings import APP_NAME

NO_ROOM = (apsw.FullError, apsw.IOError)
"""A quota, or a limit on a file's size, comes as an I/O error."""

_SMALLEST_RESERVE = 256_000  # SQLite's side files, and a few steps of a removal.
_LARGEST_RESERVE = 8_000_000  # Twice what the log holds before it is folded into the file.
_PAGES_A_STEP = 16  # Each moves to another place, with those that point at it: under 200 KB.


def create_private(path: Path) -> None:
    """Make the file, if it is not there, for its owner alone. SQLite's side files take after it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Never opened if it exists: closing any descriptor of a file drops SQLite's locks on it.
    with suppress(FileExistsError):
        path.resolve().touch(mode=0o600, exist_ok=False)


def make_private(path: Path) -> None:
    """Take others' rights off a store and the files beside it, and off its folder if it is ours."""
    real = path.resolve()
    name = glob.escape(real.name)
    patterns = (name, f"{name}-wal", f"{name}-shm", f"{name}-journal", f"{name}.damaged-*")
    files = [each for pattern in patterns for each in real.parent.glob(pattern)]
    for each in [*files, path.parent] if path.parent.name == APP_NAME else files:
        with suppress(OSError):  # It is another's, or its file system has no such rights.
            if (mode := stat.S_IMODE(each.stat().st_mode)) & 0o077:
                each.chmod(mode & ~0o077)


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(path.resolve().parent).free


def used_bytes(db: apsw.Connection) -> int:
    return int(db.pragma("page_count") * db.pragma("page_size"))


def keep_reserve(path: Path, store_bytes: int) -> None:
    """Hold some room beside the store. To delete rows takes room too, which a full disk lacks."""
    reserve = _reserve(path)
    wanted = min(max(store_bytes // 2, _SMALLEST_RESERVE), _LARGEST_RESERVE)
    with suppress(OSError):
        held = reserve.stat().st_size if reserve.exists() else 0
        wanted = min(wanted, (held + free_bytes(path)) // 2)
        if held < wanted * 0.75:
            reserve.touch(mode=0o600)
            with reserve.open("ab") as file:
                file.write(os.urandom(wanted - held))  # Zeros would take no room if compressed.


def finish_removal(db: apsw.Connection) -> bool:
    """Empty the log, and take up the reserve again for the next removal. False if the log stays."""
    is_empty = empty_log(db)
    if db.filename:
        keep_reserve(Path(db.filename), used_bytes(db))
    return is_empty


def release_reserve(path: Path) -> None:
    with suppress(OSError):
        _reserve(path).unlink()


def shrink(db: apsw.Connection) -> None:
    """Give the file's free pages back to the disk. Call it outside a transaction."""
    if not db.pragma("freelist_count"):
        return
    try:
        # `incremental_vacuum` searches the list of free pages for each one, which took minutes
        # after a large removal. A commit in full mode gives all of them back in one pass.
        for mode in ("full", "incremental"):
            db.execute(f"begin immediate; pragma auto_vacuum = {mode}; commit").fetchall()
    except NO_ROOM:
        if db.in_transaction:
            db.execute("rollback")
        db.pragma("auto_vacuum", "incremental")
        for _ in range(0, db.pragma("freelist_count"), _PAGES_A_STEP):
            empty_log(db)
            db.execute(f"pragma incremental_vacuum({_PAGES_A_STEP})").fetchall()


def empty_log(db: apsw.Connection) -> bool:
    """Fold the write-ahead log into the file and cut it to nothing. False if that cannot be now."""
    try:
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    except (*NO_ROOM, apsw.BusyError):
        return False
    return True


def rewrite(db: apsw.Connection) -> bool:
    """Write the file anew, so that nothing deleted is left in it. False if there is no room.

    Zeroing what is deleted does not do: as SQLite splits its pages, it leaves copies of rows in
    their unused parts.
    """
    if not db.filename:
        return True
    # One copy is made aside, and a second passes through the log.
    if free_bytes(Path(db.filename)) < 2.1 * used_bytes(db):
        return False
    try:
        db.execute("vacuum")
    except NO_ROOM:
        return False
    return True


def _reserve(path: Path) -> Path:
    return Path(f"{path.resolve()}.reserve")
