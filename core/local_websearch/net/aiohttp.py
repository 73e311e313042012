"""Sends with aiohttp."""

import asyncio
import socket
import ssl
from types import SimpleNamespace
from weakref import WeakSet

import aiohttp
import aiohttp_socks
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.http_exceptions import ContentEncodingError
from yarl import URL

from local_websearch.api.errors import FetchError
from local_websearch.net import failures
from local_websearch.net.guard import Egress
from local_websearch.net.proxies import Proxy, socks_arguments
from local_websearch.net.transport import Hop, Reception

# No browser's name: over Python's TLS handshake, claiming one is itself a cause of refusals.
_DEFAULT_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Language": "en-US,en;q=0.9",
}
_HEADER_BYTES = 65_536  # Real Content-Security-Policy headers exceed aiohttp's default.
_SOCKS_ERRORS = (
    aiohttp_socks.ProxyError,
    aiohttp_socks.ProxyConnectionError,
    aiohttp_socks.ProxyTimeoutError,
)


class Plain:
    alive = True

    def __init__(self, egress: Egress) -> None:
        self._egress = egress
        self._sessions: dict[tuple[Proxy | None, bool], aiohttp.ClientSession] = {}
        self._replies: WeakSet[aiohttp.ClientResponse] = WeakSet()

    async def exchange(self, hop: Hop, reception: Reception) -> None:
        http_proxy = hop.proxy if hop.proxy and not hop.proxy.is_socks else None
        uses_tls = "https" in (hop.url.scheme, http_proxy and http_proxy.scheme)
        credentials = http_proxy.headers if http_proxy else {}
        tunnelled = hop.url.scheme == "https"
        try:
            async with self._session(hop).request(
                hop.method,
                URL(hop.url.origin + hop.url.target, encoded=True),
                headers=hop.headers if tunnelled else {**hop.headers, **credentials},
                data=hop.body,
                allow_redirects=False,
                ssl=await self._egress.trust.context() if uses_tls else True,
                proxy=str(http_proxy) if http_proxy else None,
                proxy_headers=credentials,
                trace_request_ctx=reception,
            ) as reply:
                self._replies.add(reply)
                reception.head(reply.status, reply.raw_headers)
                while reception.wants_more and (chunk := await reply.content.readany()):
                    reception.feed(chunk)
                    await asyncio.sleep(0)  # A compressed body can keep this loop fed for long.
        except (
            aiohttp.ClientError,
            OSError,
            EOFError,
            ContentEncodingError,
            *_SOCKS_ERRORS,
        ) as error:
            raise self._explain(error, hop, reception) from error

    async def aclose(self) -> None:
        for reply in list(self._replies):  # Closing its session would leave its reader waiting.
            reply.close()
        for session in self._sessions.values():
            await session.close()

    def _session(self, hop: Hop) -> aiohttp.ClientSession:
        """Return a session. Its pool skips the resolver, so trusted hosts get their own."""
        key = hop.proxy, hop.trusted
        if key not in self._sessions:
            connector: aiohttp.TCPConnector
            if hop.proxy and hop.proxy.is_socks:
                connector = aiohttp_socks.ProxyConnector(**socks_arguments(hop.proxy), limit=0)
            else:
                resolver = _Resolver(self._egress, trusted=hop.trusted or hop.proxy is not None)
                connector = aiohttp.TCPConnector(resolver=resolver, limit=0)
            progress = aiohttp.TraceConfig()
            progress.on_request_headers_sent.append(_note_connection)
            self._sessions[key] = aiohttp.ClientSession(
                connector=connector,
                headers=_DEFAULT_HEADERS,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                max_line_size=_HEADER_BYTES,
                max_field_size=_HEADER_BYTES,
                trace_configs=[progress],
            )
        return self._sessions[key]

    def _explain(self, error: Exception, hop: Hop, reception: Reception) -> FetchError:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            error = error.certificate_error
        elif isinstance(error, aiohttp.ClientConnectorError):
            error = error.os_error
        elif isinstance(error.__cause__, OSError) and isinstance(error, _SOCKS_ERRORS):
            error = error.__cause__
        if isinstance(error, ssl.SSLCertVerificationError):
            cause = getattr(error, "verify_message", None) or str(error)
            return self._egress.trust.refusal(hop.url.host, cause)
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return failures.proxy_refused(hop.proxy, hop.url, error.status)
        if not reception.connected:
            if isinstance(error, ssl.SSLError):
                return failures.handshake_failed(hop.url, getattr(error, "reason", None) or "TLS")
            if hop.proxy:
                return failures.proxy_failed(hop.proxy, hop.url, failures.reason(error))
            return failures.no_connection(hop.url, failures.reason(error))
        if "content-encoding" in str(error):
            return failures.undecodable(hop.url)
        if isinstance(error, aiohttp.ClientResponseError):
            return failures.invalid_reply(hop.url)
        return failures.cut_short(hop.url)


class _Resolver(AbstractResolver):
    """aiohttp connects to exactly these answers, so a name cannot change after its check."""

    def __init__(self, egress: Egress, *, trusted: bool) -> None:
        self._egress = egress
        self._trusted = trusted

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=socket.IPPROTO_TCP,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._egress.addresses(host, port, trusted=self._trusted)
        ]

    async def close(self) -> None:
        """Do nothing: there is nothing to release."""


async def _note_connection(_session: object, trace: SimpleNamespace, _event: object) -> None:
    trace.trace_request_ctx.connected = True
