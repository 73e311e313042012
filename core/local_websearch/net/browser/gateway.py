"""A proxy on loopback that is a page's only way out.

Route hooks miss redirects, WebSockets and workers. A proxy sees every connection, and makes it
itself, to an address that the guard has admitted.
"""

import asyncio
import re
import socket
import ssl
from asyncio import StreamReader, StreamWriter
from contextlib import closing, suppress
from typing import Self

import aiohappyeyeballs
import python_socks
from python_socks.async_.asyncio.v2 import Proxy as Tunneller

from local_websearch.api.errors import FetchError, WebSearchError
from local_websearch.net import failures
from local_websearch.net.egress import Egress
from local_websearch.net.proxies import Proxy
from local_websearch.net.route import Route
from local_websearch.net.transports.socks import socks_arguments
from local_websearch.net.urls import Url

_END_OF_HEAD = b"\r\n\r\n"
_CONNECTION_HEADERS = re.compile(rb"\r\n(?:proxy-)?connection:[^\r]*", re.IGNORECASE)
_INTERIM_REPLY = re.compile(rb"HTTP/\S+ 1")
_CREDENTIALS_WANTED = re.compile(rb"HTTP/\S+ 407")
_CHUNK = 65_536
_HEAD_BYTES = 262_144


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
            head = await reader.readuntil(_END_OF_HEAD)
            method, target, rest = head.split(b" ", 2)
            tunnel = method == b"CONNECT"
            url = Url.parse(f"https://{target.decode()}" if tunnel else target.decode())
            try:
                await self._relay(url, None if tunnel else (method, rest), reader, writer)
            except WebSearchError as error:
                self.refusals[url.host, url.port] = error

    async def _relay(
        self,
        url: Url,
        request: tuple[bytes, bytes] | None,
        reader: StreamReader,
        writer: StreamWriter,
    ) -> None:
        """Pass on one plain request (its method, and its head after the URL), or else a tunnel."""
        trusted = self._admit(url)
        proxy = self._egress.proxies.carrying(url)
        forwarder = proxy if proxy and request and not proxy.is_socks else None
        try:
            if proxy and not forwarder:
                far_reader, far_writer = await self._tunnel(proxy, url)
            else:
                far_reader, far_writer = await self._connect(
                    forwarder or url, trusted or bool(proxy)
                )
        except (OSError, python_socks.ProxyError) as error:
            raise self._explain(error, url, proxy) from error
        self.reached.add((url.host, url.port))
        with closing(far_writer):
            if request:
                far_writer.write(_request_head(*request, url, forwarder))
            else:
                writer.write(b"HTTP/1.1 200 OK" + _END_OF_HEAD)
            upload = asyncio.create_task(_copy(reader, far_writer))
            try:
                if request:
                    await _pass_reply_head(far_reader, writer, url, forwarder)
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

    async def _connect(self, peer: Url | Proxy, trusted: bool) -> tuple[StreamReader, StreamWriter]:
        addresses = await self._egress.addresses(peer.host, peer.port, trusted=trusted)
        candidates = [
            (
                socket.AF_INET6 if ":" in a else socket.AF_INET,
                socket.SOCK_STREAM,
                0,
                "",
                (a, peer.port),
            )
            for a in addresses
        ]
        tls = await self._tls_to(peer) if isinstance(peer, Proxy) else None
        sock = await aiohappyeyeballs.start_connection(candidates, happy_eyeballs_delay=0.25)
        return await asyncio.open_connection(
            sock=sock, ssl=tls, server_hostname=peer.host if tls else None
        )

    async def _tunnel(self, proxy: Proxy, url: Url) -> tuple[StreamReader, StreamWriter]:
        tunneller = Tunneller(**socks_arguments(proxy), proxy_ssl=await self._tls_to(proxy))
        stream = await tunneller.connect(url.host, url.port)
        return stream.reader, stream.writer

    async def _tls_to(self, proxy: Proxy) -> ssl.SSLContext | None:
        return await self._egress.trust.context() if proxy.scheme == "https" else None

    def _explain(self, error: Exception, url: Url, proxy: Proxy | None) -> FetchError:
        if proxy is None:
            return failures.no_connection(url, failures.reason(error))
        if isinstance(error, ssl.SSLCertVerificationError):
            return self._egress.trust.refusal(proxy.host, str(error))
        if not proxy.is_socks and (status := getattr(error, "error_code", None)):
            return failures.proxy_refused(proxy, url, status)
        return failures.proxy_failed(proxy, url, failures.reason(error))


def _request_head(method: bytes, rest: bytes, url: Url, forwarder: Proxy | None) -> bytes:
    target = url.origin + url.target if forwarder else url.target
    extra = "".join(f"\r\n{k}: {v}" for k, v in forwarder.headers.items()) if forwarder else ""
    return _closing(b" ".join((method, target.encode(), rest)), extra.encode())


async def _pass_reply_head(
    source: StreamReader, sink: StreamWriter, url: Url, forwarder: Proxy | None
) -> None:
    head = await _read_head(source, url)
    while _INTERIM_REPLY.match(head):
        head = await _read_head(source, url)
    if forwarder and _CREDENTIALS_WANTED.match(head):
        raise failures.proxy_refused(forwarder, url, 407)
    sink.write(_closing(head))


async def _read_head(source: StreamReader, url: Url) -> bytes:
    """Line by line, since some servers end theirs with a bare line feed."""
    head = bytearray()
    while (line := await source.readline()).strip():
        head += line.rstrip() + b"\r\n"
        if not head.startswith(b"HTTP/") or len(head) > _HEAD_BYTES:
            raise failures.invalid_reply(url)
    if not line:
        raise failures.cut_short(url)
    return bytes(head + b"\r\n")


def _closing(head: bytes, extra: bytes = b"") -> bytes:
    """Chromium would reuse an open connection to its proxy for requests to other hosts."""
    kept = _CONNECTION_HEADERS.sub(b"", head.removesuffix(_END_OF_HEAD))
    return kept + extra + b"\r\nConnection: close" + _END_OF_HEAD


async def _copy(source: StreamReader, sink: StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while chunk := await source.read(_CHUNK):
            sink.write(chunk)
            await sink.drain()
