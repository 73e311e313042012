"""Opens the compound files that DOC, PPT and XLS are: a small file system of named streams."""

import io
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import olefile

from local_websearch import UnreadableError

_FAULTS = (OSError, struct.error, LookupError, ValueError, OverflowError, RecursionError)
"""What olefile raises for a damaged file, and what following its offsets does."""


@contextmanager
def opened(body: bytes, kind: str) -> Iterator["Compound"]:
    """Opens the file, and turns any fault in reading it into an error that names its `kind`."""
    try:
        yield Compound(body)
    except _FAULTS as error:
        raise UnreadableError(f"the {kind} is damaged or incomplete") from error


class Compound:
    def __init__(self, body: bytes) -> None:
        self._bytes = io.BytesIO(body)
        self._file = olefile.OleFileIO(self._bytes, write_mode=True)

    def read(self, name: str) -> bytes:
        return bytes(self._file.openstream(name).read())

    def with_streams(self, streams: Mapping[str, bytes]) -> bytes:
        """Returns the file with these streams in place of its own, which are as long."""
        for name, stream in streams.items():
            self._file.write_stream(name, stream)
        return self._bytes.getvalue()


def number(data: bytes | bytearray, offset: int, size: int = 4) -> int:
    """Reads an unsigned little-endian integer."""
    if offset < 0 or offset + size > len(data):
        raise IndexError(offset)
    return int.from_bytes(data[offset : offset + size], "little")
