"""The wording of failures, so that one cause reads alike from every client."""

import os

from local_websearch.api.errors import FetchError, LimitError, StalledError, UnreachableError
from local_websearch.config import limits
from local_websearch.net.proxies import Proxy
from local_websearch.net.urls import Url, bracketed

_FIRST_WINSOCK = 10000
_WINDOWS_ERRORS = {
    number: words
    for words, numbers in {
        "connection refused": (1225, 10061),
        "network is unreachable": (1231, 10050, 10051),
        "no route to host": (1232, 10064, 10065),
        "connection timed out": (121, 10060),
        "connection reset by peer": (64, 1236, 10053, 10054),
        "permission denied": (5, 10013),
    }.items()
    for number in numbers
}
"""`os.strerror` knows none of these, and Python gives most of them as "invalid argument"."""


class CutShortError(UnreachableError):
    """The host was reached, so the network is up."""


class UnknownNameError(UnreachableError):
    """The site is gone, its name is mistyped, or there is no network."""


def reason(error: BaseException) -> str:
    """Return the operating system's words for an error, without asyncio's addresses."""
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    number = getattr(error, "errno", None)
    if not isinstance(number, int) or number <= 0:
        return str(error)[:200] or type(error).__name__
    # aiohttp keeps the system's own error beside its own.
    code = getattr(getattr(error, "os_error", error), "winerror", None)
    if code := code or (number if number >= _FIRST_WINSOCK else None):
        return _WINDOWS_ERRORS.get(code, f"Windows error {code}")
    return os.strerror(number).lower()


def closed() -> UnreachableError:
    return UnreachableError("the server is shutting down")


def unknown_name(host: str) -> UnreachableError:
    return UnknownNameError(f"could not resolve {host}")


def no_connection(url: Url, cause: str) -> UnreachableError:
    return UnreachableError(f"could not connect to {bracketed(url.host)}:{url.port}: {cause}")


def proxy_failed(proxy: Proxy | None, url: Url, cause: str) -> UnreachableError:
    return UnreachableError(f"could not reach {url.host} through the proxy {proxy}: {cause}")


def proxy_refused(proxy: Proxy | None, url: Url, status: int) -> UnreachableError:
    hint = " (its user name or password is missing or wrong)" if status == 407 else ""
    return proxy_failed(proxy, url, f"HTTP {status}{hint}")


def cut_short(url: Url) -> UnreachableError:
    return CutShortError(f"{url.host} closed the connection before its reply was complete")


def handshake_failed(url: Url, cause: str) -> FetchError:
    return FetchError(f"the TLS handshake with {url.host} failed ({cause})")


def invalid_reply(url: Url) -> FetchError:
    return FetchError(f"{url.host} sent a reply that is not valid HTTP")


def undecodable(url: Url) -> FetchError:
    return FetchError(f"{url.host} sent a body that cannot be decompressed")


def too_many_redirects() -> LimitError:
    return LimitError(f"more than {limits.REDIRECTS} redirects")


def too_large(what: str, limit: int) -> LimitError:
    return LimitError(f"the {what} is larger than the limit of {limit // 1_000_000} MB")


def timed_out(url: Url, seconds: float, *, connected: bool, answered: bool) -> FetchError:
    within = f"{round(seconds, 1):g} s"
    if answered:
        return StalledError(f"timed out: {url.host} had not finished its reply after {within}")
    if connected:
        return StalledError(f"timed out: {url.host} did not answer within {within}")
    return no_connection(url, f"timed out after {within}")
