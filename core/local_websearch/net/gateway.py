"""A proxy on loopback that is a page's only way out.

Routing hooks miss redirects, WebSockets and workers. A proxy sees every connection, and makes it
itself, to an address that the guard has admitted.
"""

import asyncio
import re
import socket
import ssl
from asyncio import StreamReader, StreamWriter
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from typing import Self

from local_websearch.api.errors import FetchError, WebSearchError
from local_websearch.net import failures
from local_websearch.net.client import Routing
from local_websearch.net.guard import Egress
from local_websearch.net.proxies import Proxy, socks_arguments
from local_websearch.net.urls import Url, bracketed

_Streams = tuple[StreamReader, StreamWriter]

_CHUNK = 65_536  # The size of asyncio's own stream buffer.
_END = b"\r\n\r\n"
_STATUS = re.compile(rb"HTTP/\S+ +(\d{3})")
_CONNECTION_HEADERS = re.compile(rb"\r\n(?:proxy-)?connection:[^\r]*", re.IGNORECASE)
_HEAD_BYTES = 262_144  # Chromium's own limit on a reply's headers.


class Gateway:
    """Carries one page's connections. It refuses everything until it is given a route."""

    def __init__(self, egress: Egress) -> None:
        self.route: Routing | None = None
        self.reached: set[tuple[str, int]] = set()
        self.refusals: dict[tuple[str, int], WebSearchError] = {}
        self.address = ""
        self._egress = egress
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.Task[None]] = set()

    @classmethod
    async def open(cls, egress: Egress) -> Self:
        gateway = cls(egress)
        gateway._server = await asyncio.start_server(gateway._accept, "127.0.0.1", 0)
        gateway.address = f"http://127.0.0.1:{gateway._server.sockets[0].getsockname()[1]}"
        return gateway

    def close(self) -> None:
        self.route = None
        if self._server:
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
            head = await reader.readuntil(_END)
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
            _connect_through(self._egress, proxy, url, tunnel=head is None)
            if proxy
            else _connect_directly(self._egress, url, trusted=trusted)
        )
        self.reached.add((url.host, url.port))
        forwarder = proxy if proxy and not proxy.is_socks else None
        with closing(far_writer):
            if head:
                method, _, rest = head.split(b" ", 2)
                target = url.origin + url.target if forwarder else url.target
                added = _header_lines(forwarder.headers if forwarder else {})
                head = b" ".join((method, target.encode(), rest))
                far_writer.write(_for_single_use(head, added))
            else:
                writer.write(b"HTTP/1.1 200 OK" + _END)
            upload = asyncio.create_task(_copy(reader, far_writer))
            try:
                if head:
                    status, reply = await _read_reply(far_reader, url)
                    if forwarder and status == 407:
                        raise failures.proxy_refused(forwarder, url, status)
                    writer.write(_for_single_use(reply))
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


async def _connect_directly(egress: Egress, url: Url, *, trusted: bool) -> _Streams:
    try:
        return await asyncio.open_connection(sock=await _socket(egress, url, trusted=trusted))
    except OSError as error:
        raise failures.no_connection(url, failures.reason(error)) from error


async def _connect_through(egress: Egress, proxy: Proxy, url: Url, *, tunnel: bool) -> _Streams:
    """Connect by the user's proxy. Without `tunnel`, an HTTP proxy awaits a request's head."""
    import python_socks
    from python_socks.async_.asyncio.v2 import Proxy as SocksClient

    try:
        if proxy.is_socks:
            stream = await SocksClient(**socks_arguments(proxy)).connect(url.host, url.port)
            return stream.reader, stream.writer
        tls = await egress.trust.context() if proxy.scheme == "https" else None
        sock = await _socket(egress, proxy, trusted=True)
        name = proxy.host if tls else None
        streams = await asyncio.open_connection(sock=sock, ssl=tls, server_hostname=name)
        if tunnel:
            await _open_tunnel(streams, proxy, url)
    except ssl.SSLCertVerificationError as error:
        raise egress.trust.refusal(proxy.host, str(error)) from error
    except (OSError, python_socks.ProxyError) as error:
        raise failures.proxy_failed(proxy, url, failures.reason(error)) from error
    return streams


async def _socket(egress: Egress, peer: Url | Proxy, *, trusted: bool) -> socket.socket:
    import aiohappyeyeballs

    candidates = []
    for address in await egress.addresses(peer.host, peer.port, trusted=trusted):
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        candidates.append((family, socket.SOCK_STREAM, 0, "", (address, peer.port)))
    return await aiohappyeyeballs.start_connection(candidates, happy_eyeballs_delay=0.25)


async def _open_tunnel(streams: _Streams, proxy: Proxy, url: Url) -> None:
    reader, writer = streams
    target = f"{bracketed(url.host)}:{url.port}"
    fields = _header_lines({"Host": target, **proxy.headers})
    with ExitStack() as on_failure:
        on_failure.callback(writer.close)
        writer.write(f"CONNECT {target} HTTP/1.1".encode() + fields + _END)
        status, _ = await _read_reply(reader, url)
        if status >= 300:
            raise failures.proxy_refused(proxy, url, status)
        on_failure.pop_all()


async def _read_reply(source: StreamReader, url: Url) -> tuple[int, bytes]:
    """Read the final reply's status and head. Some servers end lines with a bare line feed."""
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


def _header_lines(headers: Mapping[str, str]) -> bytes:
    return "".join(f"\r\n{name}: {value}" for name, value in headers.items()).encode()


def _for_single_use(head: bytes, added: bytes = b"") -> bytes:
    """Mark a head `Connection: close`, or a browser would reuse the connection for other hosts."""
    kept = _CONNECTION_HEADERS.sub(b"", head.removesuffix(_END))
    return kept + added + b"\r\nConnection: close" + _END
