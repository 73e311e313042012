"""Asks Linux whether anything has been written in some folders.

The libraries for this hear of changes in a thread, a moment late. The kernel's own queue has an
event by the time that the write returns, so a fetch straight after a save cannot miss it.
"""

import ctypes
import os
import sys
from collections.abc import Collection
from io import FileIO
from pathlib import PurePosixPath
from typing import Self

# IN_MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE, DELETE_SELF and MOVE_SELF.
_WRITES = 0x0FCE
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}
"""On any other file system, another machine may write without this kernel's knowing."""


class Writes:
    def __init__(self, queue: FileIO) -> None:
        self._queue = queue

    @classmethod
    def watch(cls, folders: Collection[str]) -> Self | None:
        """Begin to watch these folders. None if the system could not report every write."""
        if sys.platform != "linux" or not _are_local(folders):
            return None
        libc = ctypes.CDLL(None)
        if (descriptor := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
            return None
        queue = FileIO(descriptor)
        if all(libc.inotify_add_watch(descriptor, os.fsencode(f), _WRITES) >= 0 for f in folders):
            return cls(queue)
        queue.close()
        return None

    def happened(self) -> bool:
        """Whether there was a write since the last call. An overflow of the queue is an event."""
        return bool(self._queue.readall())

    def __del__(self) -> None:
        self._queue.close()


def _are_local(folders: Collection[str]) -> bool:
    import psutil

    types = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    for folder in map(PurePosixPath, folders):
        mount = next((each for each in map(str, (folder, *folder.parents)) if each in types), "")
        if types.get(mount) not in _LOCAL:
            return False
    return True
