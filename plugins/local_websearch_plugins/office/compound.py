"""Reads and writes the compound files that DOC, PPT, XLS and MSG are: sets of named streams."""

import io
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import olefile

from local_websearch import UnreadableError

SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
# From the specification, [MS-CFB].
_SECTOR, _LISTED_SECTORS = 4096, 109
_TABLE, _END, _FREE = 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF
_STREAM, _ROOT = 2, 5
_FAULTS = (
    OSError,
    struct.error,
    LookupError,
    ValueError,
    OverflowError,
    RecursionError,
    StopIteration,
)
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
        self.body = body
        self._file = olefile.OleFileIO(io.BytesIO(body))
        self.names = {"/".join(path) for path in self._file.listdir()}
        self.folders = {"/".join(path) for path in self._file.listdir(streams=False, storages=True)}

    def read(self, name: str) -> bytes:
        return bytes(self._file.openstream(name).read())


def written(streams: Mapping[str, bytes]) -> bytes:
    """Returns a compound file of these streams, which olefile cannot make.

    Each is padded with zeros to whole sectors, so that none needs the table for small streams.
    """
    names = sorted(streams, key=lambda name: (len(name), name.upper()))
    sizes = [max(-(-len(streams[name]) // _SECTOR), 1) for name in names]
    # The directory takes the first sector, the streams follow, and the table of sectors is last.
    chains, entries = [_END], [_entry("Root Entry", _ROOT, _FREE, 1, _END, 0)]
    for index, (name, size) in enumerate(zip(names, sizes, strict=True), 1):
        following = index + 1 if index < len(names) else _FREE
        entries.append(_entry(name, _STREAM, following, _FREE, len(chains), size * _SECTOR))
        chains += [*range(len(chains) + 1, len(chains) + size), _END]
    table = range(len(chains), len(chains) + len(chains) // (_SECTOR // 4 - 1) + 1)
    chains += [_TABLE] * len(table)
    header = SIGNATURE + struct.pack(
        "<16x5H6x9I", 0x3E, 4, 0xFFFE, 12, 6, 1, len(table), 0, 0, _SECTOR, _END, 0, _END, 0
    )
    header += struct.pack(f"<{len(table)}I", *table).ljust(4 * _LISTED_SECTORS, b"\xff")
    entries += [_entry("", 0, _FREE, _FREE, 0, 0)] * (_SECTOR // len(entries[0]) - len(entries))
    return b"".join(
        (
            header.ljust(_SECTOR, b"\0"),
            *entries,
            *(
                streams[name].ljust(size * _SECTOR, b"\0")
                for name, size in zip(names, sizes, strict=True)
            ),
            struct.pack(f"<{len(chains)}I", *chains).ljust(len(table) * _SECTOR, b"\xff"),
        )
    )


def _entry(name: str, kind: int, following: int, child: int, start: int, size: int) -> bytes:
    encoded = f"{name}\0".encode("utf-16-le") if name else b""
    return struct.pack(
        "<64sHBB3I36xIQ",
        encoded,
        len(encoded),
        kind,
        bool(kind),
        _FREE,
        following,
        child,
        start,
        size,
    )


def number(data: bytes | bytearray, offset: int, size: int = 4) -> int:
    """Reads an unsigned little-endian integer."""
    if offset < 0 or offset + size > len(data):
        raise IndexError(offset)
    return int.from_bytes(data[offset : offset + size], "little")
