"""The gateway's own connections: to a site, or through the user's proxy."""

import asyncio
import socket
import ssl
from contextlib import ExitStack

import aiohappyeyeballs
import python_socks
from python_socks.async_.asyncio.v2 import Proxy as SocksClient

from local_websearch.net import failures
from local_websearch.net.browser import heads
from local_websearch.net.egress import Egress
from local_websearch.net.proxies import Proxy
from local_websearch.net.transports.socks import socks_arguments
from local_websearch.net.urls import Url, bracketed

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def connect_directly(egress: Egress, url: Url, *, trusted: bool) -> Streams:
    try:
        return await asyncio.open_connection(sock=await _socket(egress, url, trusted=trusted))
    except OSError as error:
        raise failures.no_connection(url, failures.reason(error)) from error


async def connect_through(egress: Egress, proxy: Proxy, url: Url, *, tunnel: bool) -> Streams:
    """Without `tunnel`, an HTTP proxy is left waiting for a request that names its URL."""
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
    candidates = []
    for address in await egress.addresses(peer.host, peer.port, trusted=trusted):
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        candidates.append((family, socket.SOCK_STREAM, 0, "", (address, peer.port)))
    return await aiohappyeyeballs.start_connection(candidates, happy_eyeballs_delay=0.25)


async def _open_tunnel(streams: Streams, proxy: Proxy, url: Url) -> None:
    reader, writer = streams
    target = f"{bracketed(url.host)}:{url.port}"
    fields = heads.lines({"Host": target, **proxy.headers})
    with ExitStack() as on_failure:
        on_failure.callback(writer.close)
        writer.write(f"CONNECT {target} HTTP/1.1".encode() + fields + heads.END)
        status, _ = await heads.read_reply(reader, url)
        if status >= 300:
            raise failures.proxy_refused(proxy, url, status)
        on_failure.pop_all()
