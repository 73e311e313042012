"""One request on the wire and its reply, which is held to the size limits as it arrives."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import IO, Protocol

from local_websearch.api.errors import FetchError, UnreadableError
from local_websearch.api.http import Response
from local_websearch.api.text import HTML_TYPES
from local_websearch.config import limits
from local_websearch.net import failures
from local_websearch.net.proxies import Proxy
from local_websearch.net.urls import Url

REDIRECT_STATUSES = (301, 302, 303, 307, 308)

_UNREAD_BYTES = 256_000
"""Of a type that is of no use, this much is still taken: it may be a mislabelled page."""


@dataclass(frozen=True, kw_only=True)
class Hop:
    method: str
    url: Url
    headers: Mapping[str, str]
    body: bytes | None
    proxy: Proxy | None
    trusted: bool


class Reception:
    """A transport reports here what it receives, and stops once `wants_more` is false."""

    def __init__(
        self,
        *,
        follow_redirects: bool,
        reads: Callable[[str], bool] | None = None,
        stream: Callable[[Response], Callable[[bytes], object]] | None = None,
        url: str = "",
    ) -> None:
        self.connected = False
        self.status = 0
        self.headers: dict[str, str] = {}
        self.set_cookies: list[str] = []
        self.location: str | None = None
        """Where a redirect that is to be followed leads."""
        self.wants_more = True
        self._follow_redirects = follow_redirects
        self._kind, self._limit = "document", limits.DOCUMENT_BYTES
        self._reads = reads
        self._stream, self._url = stream, url
        self._take: Callable[[bytes], object] | None = None
        self._unread_type: str | None = None
        self._size = 0
        self._chunks: list[bytes] = []
        self._overflow: IO[bytes] | None = None

    def head(self, status: int, fields: Iterable[tuple[bytes, bytes]]) -> None:
        self.status = status
        for raw_name, raw_value in fields:
            name, value = raw_name.decode("latin-1").lower(), raw_value.decode(errors="replace")
            if name == "set-cookie":
                self.set_cookies.append(value)
            elif name == "location" and status in REDIRECT_STATUSES and self._follow_redirects:
                self.location = raw_value.decode(errors="surrogateescape")
            repeated = name in self.headers and name not in ("content-type", "location")
            self.headers[name] = f"{self.headers[name]}, {value}" if repeated else value
        if self._stream and 200 <= status < 300:
            self._take = self._stream(Response(url=self._url, status=status, headers=self.headers))
            return
        media_type = self.headers.get("content-type", "").lower()
        if media_type.startswith(HTML_TYPES):
            self._kind, self._limit = "HTML page", limits.HTML_BYTES
        if (
            self._reads
            and status < 300
            and not self._reads(bare := media_type.partition(";")[0].strip())
        ):
            self._unread_type = bare
        self.wants_more = self.location is None
        declared = self.headers.get("content-length", "")
        if self.wants_more and declared.isdecimal():
            self._refuse_past_limit(float(declared))

    def feed(self, chunk: bytes) -> None:
        """Take a piece of the decompressed body."""
        if self._take:
            self._take(chunk)
            return
        self._size += len(chunk)
        self._refuse_past_limit(self._size)
        if self._size <= limits.HTML_BYTES:
            self._chunks.append(chunk)
        else:
            self._spill(chunk)

    def body(self) -> bytes:
        if self._overflow is None:
            return b"".join(self._chunks)
        self._overflow.seek(0)
        return self._overflow.read()

    def close(self) -> None:
        self._chunks.clear()
        if self._overflow:
            self._overflow.close()

    def _refuse_past_limit(self, size: float) -> None:
        if self._unread_type and size > _UNREAD_BYTES:
            kind = self._unread_type.split()[0][:80]  # The rest would be the site's own words.
            raise UnreadableError(f"it is a binary file ({kind}), not text")
        if size > self._limit:
            raise failures.too_large(self._kind, self._limit)

    def _spill(self, chunk: bytes) -> None:
        """Move a large body to disk, so that one that ends up refused never fills memory."""
        import tempfile

        try:
            self._overflow = self._overflow or tempfile.TemporaryFile()  # noqa: SIM115
            self._overflow.writelines([*self._chunks, chunk])
        except OSError as error:
            cause = failures.reason(error)
            raise FetchError(f"a large download needs a temporary file: {cause}") from error
        self._chunks.clear()


class Transport(Protocol):
    async def exchange(self, hop: Hop, reception: Reception) -> None:
        """Send one request, follow nothing, and raise only the API's errors."""
