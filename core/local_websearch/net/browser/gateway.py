"""A proxy on loopback that is a page's only way out.

Route hooks miss redirects, WebSockets and workers. A proxy sees every connection, and makes it
itself, to an address that the guard has admitted.
"""

import asyncio
from asyncio import StreamReader, StreamWriter
from contextlib import closing, suppress
from typing import Self

from local_websearch.api.errors import FetchError, WebSearchError
from local_websearch.net import failures
from local_websearch.net.browser import heads, upstream
from local_websearch.net.egress import Egress
from local_websearch.net.route import Route
from local_websearch.net.urls import Url

_CHUNK = 65_536  # The size of asyncio's own stream buffer.


class Gateway:
    """It refuses everything until it is given a route."""

    def __init__(self, egress: Egress) -> None:
        self.route: Route | None = None
        self.reached: set[tuple[str, int]] = set()
        self.refusals: dict[tuple[str, int], WebSearchError] = {}
        self._egress = egress
        self._connections: set[asyncio.Task[None]] = set()

    async def start(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.address = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    def close(self) -> None:
        self.route = None
        self._server.close()
        for connection in self._connections:
            connection.cancel()

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError, WebSearchError):
            head = await reader.readuntil(heads.END)
            method, target, _ = head.split(b" ", 2)
            tunnel = method == b"CONNECT"
            url = Url.parse(f"https://{target.decode()}" if tunnel else target.decode())
            try:
                await self._relay(url, None if tunnel else head, reader, writer)
            except WebSearchError as error:
                self.refusals[url.host, url.port] = error

    async def _relay(
        self, url: Url, head: bytes | None, reader: StreamReader, writer: StreamWriter
    ) -> None:
        """Pass on the one plain request that starts with `head`, or else a tunnel."""
        trusted = self._admit(url)
        proxy = self._egress.proxies.carrying(url)
        far_reader, far_writer = await (
            upstream.connect_through(self._egress, proxy, url, tunnel=head is None)
            if proxy
            else upstream.connect_directly(self._egress, url, trusted=trusted)
        )
        self.reached.add((url.host, url.port))
        forwarder = proxy if proxy and not proxy.is_socks else None
        with closing(far_writer):
            if head:
                method, _, rest = head.split(b" ", 2)
                target = url.origin + url.target if forwarder else url.target
                added = heads.lines(forwarder.headers if forwarder else {})
                head = b" ".join((method, target.encode(), rest))
                far_writer.write(heads.for_single_use(head, added))
            else:
                writer.write(b"HTTP/1.1 200 OK" + heads.END)
            upload = asyncio.create_task(_copy(reader, far_writer))
            try:
                if head:
                    status, reply = await heads.read_reply(far_reader, url)
                    if forwarder and status == 407:
                        raise failures.proxy_refused(forwarder, url, status)
                    writer.write(heads.for_single_use(reply))
                await _copy(far_reader, writer)
            finally:
                upload.cancel()

    def _admit(self, url: Url) -> bool:
        """Raise unless the URL may be contacted. True if it is one of the route's own bases."""
        if self.route and any((b.host, b.port) == (url.host, url.port) for b in self.route.bases):
            return True
        if self.route is None or self.route.base_url:
            raise FetchError(f"the browser may not contact {url.host}")
        self._egress.check(url)
        return False


async def _copy(source: StreamReader, sink: StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while chunk := await source.read(_CHUNK):
            sink.write(chunk)
            await sink.drain()
