"""Remembers how some files and folders stood, to tell quickly whether any has changed since.

A folder's own time changes when a name in it comes or goes, so nothing has to be listed.
"""

import json
import os
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from local_websearch_plugins.sources.inotify import Writes

_ABSENT = 0
_MANY_PATHS = 2_000  # Each takes about 3 µs to check.
_TRUSTED_SECONDS = 300
"""Then all is compared again, since a write through a link from elsewhere is not reported."""


@dataclass
class Snapshot:
    stamps: dict[str, int] = field(default_factory=dict)
    """By absolute path."""
    folders: list[str] = field(default_factory=list)
    identities: dict[str, str] = field(default_factory=dict)
    """Each folder's device and inode, which tell it from another one at the same path."""
    mounts: list[str] = field(default_factory=list)
    """The folders at which a drive is mounted."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Whatever else the next reading should know."""

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(**json.loads(packed or b"{}"))

    def pack(self) -> bytes:
        return json.dumps(vars(self)).encode()

    def watch(self, path: str | Path) -> os.stat_result | None:
        """Record how a path stands now. Do so before reading it, or an edit could slip between."""
        try:
            status = os.stat(path)  # noqa: PTH116 (a Path for each of many files is slow)
        except OSError:
            self.stamps[str(path)] = _ABSENT
            return None
        if stat.S_ISDIR(status.st_mode):
            self.folders.append(str(path))
            self.identities[str(path)] = f"{status.st_dev}:{status.st_ino}"
        self.stamps[str(path)] = _stamp(status)
        return status


def has_changed(location: str, packed: bytes) -> bool:
    """Whether any path of a source's snapshot has changed, come or gone. True if it has none."""
    if location not in _checkers or _checkers[location].packed != packed:
        _checkers[location] = _Checker(packed)
    return not packed or _checkers[location].finds_change()


class _Checker:
    """Compares one snapshot with the disk. Where the system reports writes, it seldom has to."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        snapshot = Snapshot.unpack(packed)
        self._all = [(os.fsencode(path), stamp) for path, stamp in snapshot.stamps.items()]
        # No write is reported for a drive that is mounted, nor for rules outside the folders.
        folders = set(snapshot.folders)
        self._unreported = [
            (os.fsencode(path), stamp)
            for path, stamp in snapshot.stamps.items()
            if path in folders or path.rpartition(os.sep)[0] not in folders
        ]
        self._writes = Writes.watch(folders) if len(self._all) > _MANY_PATHS else None
        self._trusted_until = 0.0

    def finds_change(self) -> bool:
        is_quiet = self._writes is not None and not self._writes.happened()
        if is_quiet and time.monotonic() < self._trusted_until:
            return _differs(self._unreported)
        differs = _differs(self._all)
        self._trusted_until = 0 if differs else time.monotonic() + _TRUSTED_SECONDS
        return differs


_checkers: dict[str, _Checker] = {}


def _stamp(status: os.stat_result) -> int:
    """Sum up how a file stands. A new stamp means that it may have changed, not that it has.

    Programs set the time of modification as they please, but not `ctime`. On Windows that is the
    time of creation, and the inode shows a file that has taken another's place.
    """
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def _differs(stamps: list[tuple[bytes, int]]) -> bool:
    for path, stamp in stamps:
        try:
            if _stamp(os.stat(path)) != stamp:  # noqa: PTH116
                return True
        except OSError:
            if stamp != _ABSENT:
                return True
    return False
