"""Downloads a large file to disk: it resumes, and is checked before it gets its name."""

import asyncio
import hashlib
import re
import shutil
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO

from local_websearch import (
    FetchError,
    Http,
    LibraryJob,
    LimitError,
    RemoteFile,
    Request,
    Response,
    StalledError,
    UnreachableError,
    WebSearchError,
    describe_size,
)

_SILENCE_SECONDS = 60  # A busy mirror may take half a minute to begin.
_LONGEST_SECONDS = 30 * 86400  # In effect no limit: only silence ends a download.
_UNSIZED_BYTES = 500_000_000  # Over three times the largest of DevDocs' sets.
_HASHED_BYTES = 16_000_000  # Between two chances to show progress, or to be interrupted.
_RANGE_START = re.compile(r"bytes (\d+)-")


async def download(
    http: Http,
    file: RemoteFile,
    folder: Path,
    job: LibraryJob,
    headers: Mapping[str, str] | None = None,
) -> Path:
    """Download a file into `folder`, unless it is there already, and return its path."""
    # The name is a stranger's, and must not lead out of the folder.
    path = folder / (re.sub(r"[^\w.~-]", "_", file.name).lstrip(".") or "download")
    part = path.with_name(f"{path.name}.part")
    try:
        async with locked(path):  # Two processes that appended to one part would spoil it.
            if path.exists():
                return path
            with part.open("a+b") as out:
                await _Transfer(http, file, out, job, headers or {}).run(folder)
                sound = await _is_sound(file, out, job)
            if not sound:
                part.unlink()
                raise FetchError("the download does not match its checksum, and was deleted")
            part.replace(path)
    except OSError as error:
        raise WebSearchError(f"could not write {part}: {error.strerror}") from error
    return path


@asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    """Wait until no other process works on a file or a folder."""
    from filelock import AsyncFileLock

    await asyncio.to_thread(path.parent.mkdir, parents=True, exist_ok=True)
    async with AsyncFileLock(path.with_name(f".{path.stem}.lock"), run_in_executor=False):
        yield


class _Transfer:
    def __init__(
        self,
        http: Http,
        file: RemoteFile,
        out: IO[bytes],
        job: LibraryJob,
        headers: Mapping[str, str],
    ) -> None:
        self._headers = headers
        self._http = http
        self._file = file
        self._out = out
        self._job = job
        self._size = out.tell()

    async def run(self, folder: Path) -> None:
        total = self._file.size
        # Nothing could tell whether the pieces of a file of unknown size belong together.
        if total is None or self._size > total:
            self._start_again()
        if total and (free := shutil.disk_usage(folder).free) < total - self._size:
            needed = describe_size(total - self._size)
            raise LimitError(f"it needs {needed} in {folder}, which has {describe_size(free)} free")
        while self._size != total:
            before = self._size
            try:
                await self._request()
                if total is None:
                    return
                if self._size < total:
                    raise UnreachableError("the server ended the file early")
            except (UnreachableError, StalledError) as error:
                # A broken connection is taken up again for as long as each one brings something.
                if total is None or self._size <= before:
                    kept = ". The same command resumes it" if total and self._size else ""
                    raise error.extended(kept) from error

    async def _request(self) -> None:
        # Offsets count the file's own bytes, so one that may be resumed is not compressed.
        headers = {} if self._file.size is None else {"Accept-Encoding": "identity"}
        headers |= {"Range": f"bytes={self._size}-"} if self._size else {}
        request = Request(
            url=self._file.url,
            headers={"Accept": "*/*", **self._headers, **headers},
            timeout=_LONGEST_SECONDS,
            stream=self._begin,
        )
        try:
            async with asyncio.timeout(_SILENCE_SECONDS) as self._silence:
                (await self._http.send(request)).raise_for_status()
        except TimeoutError:
            raise StalledError(f"the download stood still for {_SILENCE_SECONDS} s") from None

    def _begin(self, head: Response) -> Callable[[bytes], None]:
        if head.status != 206:
            self._start_again()
        elif not (start := _RANGE_START.match(head.headers.get("content-range", ""))) or (
            int(start[1]) != self._size
        ):
            raise FetchError("the server sent another part of the file than was asked for")
        return self._write

    def _write(self, piece: bytes) -> None:
        total = self._file.size
        if self._size + len(piece) > (most := _UNSIZED_BYTES if total is None else total):
            self._start_again()
            limit = "the limit" if total is None else "its declared size"
            raise LimitError(f"the download is larger than {limit} of {describe_size(most)}")
        try:
            self._out.write(piece)
        except OSError as error:  # Or it would pass for the network's failure.
            raise WebSearchError(f"could not save the download: {error.strerror}") from error
        self._size += len(piece)
        self._silence.reschedule(asyncio.get_running_loop().time() + _SILENCE_SECONDS)
        self._job.progress("MB downloaded", _megabytes(self._size), total and _megabytes(total))

    def _start_again(self) -> None:
        self._size = self._out.truncate(0)


async def _is_sound(file: RemoteFile, out: IO[bytes], job: LibraryJob) -> bool:
    if file.sha256 is None:
        return True
    digest = hashlib.sha256()
    out.seek(0)
    while piece := await asyncio.to_thread(out.read, _HASHED_BYTES):
        await asyncio.to_thread(digest.update, piece)
        job.progress("MB checked", _megabytes(out.tell()), file.size and _megabytes(file.size))
    return digest.hexdigest() == file.sha256.lower()


def _megabytes(size: int) -> int:
    return round(size / 1e6)
