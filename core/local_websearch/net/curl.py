"""Sends with curl_cffi, whose handshake and headers are those of a real browser."""

import os
import ssl
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from curl_cffi import AsyncCurl, Curl, CurlECode, CurlError, CurlHttpVersion, CurlInfo, CurlOpt
from curl_cffi.curl import CURL_WRITEFUNC_ERROR
from curl_cffi.requests.impersonate import resolve_latest_browser_type

from local_websearch.api.errors import FetchError, NotReadyError, WebSearchError
from local_websearch.net import failures
from local_websearch.net.guard import Egress
from local_websearch.net.proxies import as_address
from local_websearch.net.transport import Hop, Reception
from local_websearch.net.urls import bracketed

_NATIVE_CA = 1 << 4  # CURLSSLOPT_NATIVE_CA: the system's store where that is not a file.


class Curls:
    """What the profiles share. Constructing it reads and writes files."""

    def __init__(self, egress: Egress) -> None:
        self.alive = True
        self.egress = egress
        self._pools: dict[tuple[str, bool], AsyncCurl] = {}
        try:
            self._folder = tempfile.TemporaryDirectory(
                prefix="local-websearch-", dir=_openable_folder()
            )
            self.ca_bundle = Path(self._folder.name, "authorities.pem")
            pems = map(ssl.DER_cert_to_PEM_cert, egress.trust.certificates())
            self.ca_bundle.write_text("".join(pems), encoding="ascii")
        except OSError as error:
            raise NotReadyError(f"curl needs a temporary file: {failures.reason(error)}") from error

    def as_profile(self, profile: str) -> "Impersonated":
        return Impersonated(self, profile)

    def pool(self, profile: str, *, trusted: bool) -> AsyncCurl:
        """Return a pool. It keeps connections and addresses, so trusted hosts have their own."""
        if not self.alive:
            raise failures.closed()
        if (profile, trusted) not in self._pools:
            self._pools[profile, trusted] = AsyncCurl()
        return self._pools[profile, trusted]

    async def aclose(self) -> None:
        self.alive = False
        for pool in self._pools.values():
            await pool.close()  # type: ignore[no-untyped-call]
        self._folder.cleanup()


def _openable_folder() -> str:
    """Return a temporary folder that curl can open files in.

    On Windows it takes paths in the ANSI code page, which may lack the letters of the user's name.
    """
    usual = tempfile.gettempdir()
    if sys.platform == "win32" and not usual.isascii():
        return str(Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "Temp"))
    return usual


class Impersonated:
    def __init__(self, curls: Curls, profile: str) -> None:
        self._curls = curls
        self._profile = profile

    async def exchange(self, hop: Hop, reception: Reception) -> None:
        listener = _Listener(reception)
        with closing(Curl()) as curl:
            self._describe(curl, hop)
            await self._direct(curl, hop)
            curl.setopt(CurlOpt.HEADERFUNCTION, listener.header)
            curl.setopt(CurlOpt.WRITEFUNCTION, listener.body)
            pool = self._curls.pool(self._profile, trusted=hop.trusted)
            try:
                await pool.add_handle(curl)
            except CurlError as error:
                if listener.refusal:
                    raise listener.refusal from None
                if reception.wants_more:
                    raise self._explain(error, curl, hop) from error
            finally:
                reception.connected = bool(curl.getinfo(CurlInfo.REQUEST_SIZE))
                if self._curls.alive:
                    pool.remove_handle(curl)
        if not self._curls.alive:  # Closing a pool ends its transfers as if they were complete.
            raise failures.closed()

    def _describe(self, curl: Curl, hop: Hop) -> None:
        name, _, variant = self._profile.lower().partition("/")
        curl.setopt(CurlOpt.URL, hop.url.origin + hop.url.target)
        if hop.method == "POST" or hop.body is not None:
            curl.setopt(CurlOpt.POSTFIELDS, hop.body or b"")
            curl.setopt(CurlOpt.POSTFIELDSIZE, len(hop.body or b""))
        lines = [f"{key}: {value}" if value else f"{key};" for key, value in hop.headers.items()]
        curl.setopt(CurlOpt.HTTPHEADER, [line.encode() for line in (*lines, "Expect:")])
        curl.setopt(CurlOpt.ACCEPT_ENCODING, "gzip, deflate, br, zstd")
        if variant == "http1" or hop.url.scheme == "http":  # No browser offers HTTP/2 in the clear.
            curl.setopt(CurlOpt.HTTP_VERSION, CurlHttpVersion.V1_1)
        target = resolve_latest_browser_type(name)  # type: ignore[no-untyped-call]
        if variant not in ("", "http1") or curl.impersonate(target):
            raise NotReadyError(f"curl_cffi has no browser profile {self._profile!a}")
        for option in (CurlOpt.CAINFO, CurlOpt.PROXY_CAINFO):
            curl.setopt(option, str(self._curls.ca_bundle))
        curl.setopt(CurlOpt.SSL_OPTIONS, _NATIVE_CA)

    async def _direct(self, curl: Curl, hop: Hop) -> None:
        """Name the proxy and the addresses, so that curl consults neither environment nor DNS."""
        curl.setopt(CurlOpt.PROXY, str(hop.proxy or ""))
        curl.setopt(CurlOpt.NOPROXY, "")
        curl.setopt(CurlOpt.SUPPRESS_CONNECT_HEADERS, 1)
        if hop.proxy and hop.proxy.userinfo:
            curl.setopt(CurlOpt.PROXYUSERPWD, hop.proxy.userinfo)
        peer = hop.proxy or hop.url
        if not as_address(peer.host):
            trusted = hop.trusted or hop.proxy is not None
            addresses = await self._curls.egress.addresses(peer.host, peer.port, trusted=trusted)
            pinned = ",".join(map(bracketed, addresses))
            curl.setopt(CurlOpt.RESOLVE, [f"{peer.host}:{peer.port}:{pinned}"])

    def _explain(self, error: CurlError, curl: Curl, hop: Hop) -> FetchError:
        cause = str(error).partition(") ")[2].partition(". See https:")[0]
        tunnel_status = curl.getinfo(CurlInfo.HTTP_CONNECTCODE)
        if isinstance(tunnel_status, int) and tunnel_status >= 300:
            return failures.proxy_refused(hop.proxy, hop.url, tunnel_status)
        match error.code:
            case CurlECode.PEER_FAILED_VERIFICATION:
                return self._curls.egress.trust.refusal(hop.url.host, cause)
            case CurlECode.SSL_CONNECT_ERROR:
                return failures.handshake_failed(hop.url, cause)
            case CurlECode.BAD_CONTENT_ENCODING | CurlECode.WRITE_ERROR:
                return failures.undecodable(hop.url)
            case CurlECode.WEIRD_SERVER_REPLY | CurlECode.UNSUPPORTED_PROTOCOL:
                return failures.invalid_reply(hop.url)
        if curl.getinfo(CurlInfo.REQUEST_SIZE) and error.code != CurlECode.COULDNT_CONNECT:
            return failures.cut_short(hop.url)
        if isinstance(number := curl.getinfo(CurlInfo.OS_ERRNO), int) and number:
            cause = failures.reason(OSError(number, ""))
        if hop.proxy:
            return failures.proxy_failed(hop.proxy, hop.url, cause)
        return failures.no_connection(hop.url, cause)


class _Listener:
    """curl's callbacks. Returning an error is the way to stop a transfer."""

    def __init__(self, reception: Reception) -> None:
        self.refusal: WebSearchError | None = None
        self._reception = reception
        self._lines: list[bytes] = []

    def header(self, line: bytes) -> int:
        reception = self._reception
        if line.strip():
            self._lines.append(line)
        elif not reception.status:
            (status_line, *lines), self._lines = self._lines, []
            status = int(status_line.split()[1])
            fields = (line.partition(b":") for line in lines)
            try:
                if status >= 200:
                    reception.head(status, ((name, value.strip()) for name, _, value in fields))
            except WebSearchError as error:
                self.refusal = error
        # Stopping costs the connection, which a reply without a body can keep.
        finished = reception.headers.get("content-length") == "0"
        go_on = not self.refusal and (reception.wants_more or finished)
        return len(line) if go_on else CURL_WRITEFUNC_ERROR

    def body(self, chunk: bytes) -> int:
        try:
            self._reception.feed(chunk)
        except WebSearchError as error:
            self.refusal = error
        go_on = not self.refusal and self._reception.wants_more
        return len(chunk) if go_on else CURL_WRITEFUNC_ERROR
