"""Remembers how some files and folders stood, to tell quickly whether any has changed since.

A folder's own time changes when a name in it comes or goes, so nothing has to be listed.
"""

import json
import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

_ABSENT = 0


@dataclass
class Snapshot:
    stamps: dict[str, int] = field(default_factory=dict)
    """By absolute path."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Whatever else the next reading should know."""

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(**json.loads(packed or b"{}"))

    def pack(self) -> bytes:
        return json.dumps({"stamps": self.stamps, "facts": self.facts}).encode()

    def watch(self, path: str | Path) -> os.stat_result | None:
        """Record how a path stands now. Do so before reading it, or an edit could slip between."""
        try:
            status = os.stat(path)  # noqa: PTH116 (a Path for each of many files is slow)
        except OSError:
            self.stamps[str(path)] = _ABSENT
            return None
        self.stamps[str(path)] = status.st_mtime_ns + status.st_size
        return status


def has_changed(packed: bytes) -> bool:
    """Whether any path of a packed snapshot has changed, come or gone. True if there is none."""
    for path, stamp in _stamps(packed):
        try:
            status = os.stat(path)  # noqa: PTH116
            if status.st_mtime_ns + status.st_size != stamp:
                return True
        except OSError:
            if stamp != _ABSENT:
                return True
    return not packed


@lru_cache(maxsize=128)  # A few folders, and the dependencies of a project or two.
def _stamps(packed: bytes) -> list[tuple[bytes, int]]:
    return [(os.fsencode(path), stamp) for path, stamp in Snapshot.unpack(packed).stamps.items()]
