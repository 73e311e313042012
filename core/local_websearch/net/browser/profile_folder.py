"""The browser's temporary profile, and those that a killed server left behind."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_PREFIX = "local-websearch-"
_LOCK = "in-use"


@contextmanager
def profile_folder() -> Iterator[Path]:
    """It is locked while in use. The system drops the lock however its owner ends."""
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder,
        FileLock(Path(folder, _LOCK), thread_local=False),
    ):
        yield Path(folder)


def remove_abandoned() -> None:
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        # Only a folder that has its profile: a new one may not have been locked yet.
        with suppress(Timeout, OSError):
            if (lock.parent / "Default").is_dir() and not lock.parent.is_symlink():
                with FileLock(lock, timeout=0):
                    pass
                shutil.rmtree(lock.parent, ignore_errors=True)
