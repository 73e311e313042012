"""The little HTTP that the gateway reads and rewrites: the heads of requests and replies."""

import re
from asyncio import StreamReader
from collections.abc import Mapping

from local_websearch.net import failures
from local_websearch.net.urls import Url

END = b"\r\n\r\n"

_STATUS = re.compile(rb"HTTP/\S+ +(\d{3})")
_CONNECTION_HEADERS = re.compile(rb"\r\n(?:proxy-)?connection:[^\r]*", re.IGNORECASE)
_HEAD_BYTES = 262_144  # Chromium's own limit on a reply's headers.


async def read_reply(source: StreamReader, url: Url) -> tuple[int, bytes]:
    """The status and head of the final reply. Some servers end lines with a bare line feed."""
    while True:
        head = bytearray()
        while (line := await source.readline()).strip():
            head += line.rstrip() + b"\r\n"
            if not _STATUS.match(head) or len(head) > _HEAD_BYTES:
                raise failures.invalid_reply(url)
        if not line:
            raise failures.cut_short(url)
        if (status := _STATUS.match(head)) and int(status[1]) >= 200:
            return int(status[1]), bytes(head + b"\r\n")


def lines(headers: Mapping[str, str]) -> bytes:
    return "".join(f"\r\n{name}: {value}" for name, value in headers.items()).encode()


def for_single_use(head: bytes, added: bytes = b"") -> bytes:
    """Chromium would reuse an open connection to its proxy for requests to other hosts."""
    kept = _CONNECTION_HEADERS.sub(b"", head.removesuffix(END))
    return kept + added + b"\r\nConnection: close" + END
