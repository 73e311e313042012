"""Reads the files in a `.tar.gz` or a `.zip`, within bounds. Nothing is written to disk."""

import gzip
import io
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from local_websearch import DOCUMENT_BYTES, LimitError, UnreadableError

MOST_BYTES = 1_000_000_000
MOST_FILES = 100_000
"""Room for the sources of CPython or of Kubernetes, several times over."""
_UTF8_FLAG = 0x800
DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
)


@dataclass(frozen=True)
class Member:
    name: str
    """Relative, with `/`, and with no step that leads up."""
    size: int
    changed: date | None
    read: Callable[[], bytes]
    """It works only until the next member is asked for."""


def members(path: Path) -> Iterator[Member]:
    """Yield the regular files. Links, and names that lead outside, are passed over."""
    total = 0
    try:
        found = _of_zip(path) if path.name.lower().endswith(".zip") else _of_tar(path)
        for count, member in enumerate(found, 1):
            total += member.size
            if total > MOST_BYTES:
                raise LimitError(f"it unpacks to more than the limit of {MOST_BYTES // 10**6:,} MB")
            if count > MOST_FILES:
                raise LimitError(f"it has more than the limit of {MOST_FILES:,} files")
            if member.name:
                yield member
    except DAMAGE as error:
        raise UnreadableError(f"it is damaged, or is no such archive: {error}") from error


def _of_tar(path: Path) -> Iterator[Member]:
    with _BoundedGzip(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        for entry in archive:
            name = _safe(entry.name) if entry.isreg() and not entry.issparse() else ""
            read = partial(_read_from_tar, archive, entry)
            yield Member(name, max(0, entry.size), _day(entry.mtime), read)
        while stream.read(io.DEFAULT_BUFFER_SIZE):  # To the checksum, which shows a cut file.
            pass


def _read_from_tar(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> bytes:
    return file.read() if (file := archive.extractfile(entry)) else b""


def _of_zip(path: Path) -> Iterator[Member]:
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            is_link = stat.S_ISLNK(entry.external_attr >> 16)
            is_file = not is_link and not entry.filename.endswith("/")
            read = partial(_read_from_zip, archive, entry)
            name = _safe(_name_in_zip(entry)) if is_file else ""
            yield Member(name, entry.file_size, _day_in_zip(entry), read)


def _day_in_zip(entry: zipfile.ZipInfo) -> date | None:
    """The year 1980 stands for no date, and some programs write a day that does not exist."""
    year, month, day, *_ = entry.date_time
    try:
        return date(year, month, day) if year > 1980 else None
    except ValueError:
        return None


def _name_in_zip(entry: zipfile.ZipInfo) -> str:
    """Decode a name. The zip tools of macOS and Linux write UTF-8 without saying so."""
    if not entry.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _read_from_zip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & 1:
        raise UnreadableError("it is encrypted")
    # Python unpacks the other methods without a bound, whatever size the file declares.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError("it is packed by another method than deflate")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


class _BoundedGzip(gzip.GzipFile):
    """`tarfile` reads a header whole, however long it says that it is."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= DOCUMENT_BYTES or self.tell() > 2 * MOST_BYTES:
            raise LimitError(f"it unpacks to more than the limit of {MOST_BYTES // 10**6:,} MB")
        return super().read(size)


def _safe(name: str) -> str:
    steps = [step for step in name.replace("\\", "/").split("/") if step not in ("", ".")]
    return "" if ".." in steps else "/".join(steps).encode(errors="replace").decode()


def _day(seconds: float) -> date | None:
    """Builds that are meant to be repeatable give every file a time before 1990."""
    return date.fromtimestamp(seconds) if 631152000 < seconds < 2**32 else None  # noqa: DTZ012
