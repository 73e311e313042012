"""The private-address guard, and the way out that all clients share.

Only global unicast is contacted, unless the user lists a host. A name is resolved once, here, and
clients connect only to the addresses that were judged.
"""

import asyncio
import socket
import threading
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import Future
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from local_websearch.api.errors import GuardError
from local_websearch.config.settings import NetworkSettings
from local_websearch.net import failures
from local_websearch.net.proxies import HostList, Proxies, as_address
from local_websearch.net.trust import Trust
from local_websearch.net.urls import Url

# VPN clients with fake-IP DNS answer every name from this range, and route it themselves.
_FAKE_IP = IPv4Network("198.18.0.0/15")
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Protocol assignments, tunnels and documentation, which some Python versions call global.
_SPECIAL = (
    IPv4Network("192.0.0.0/24"),
    IPv4Network("192.88.99.0/24"),
    IPv6Network("2001::/23"),
    IPv6Network("2002::/16"),
    IPv6Network("3fff::/20"),
)
_LOOPBACK_NAMES = (".localhost", ".localhost6", ".ip6-localhost", ".ip6-loopback")
_LOCAL_DOMAINS = (".local", ".localdomain", ".localdomain6", ".internal", ".lan", ".home.arpa")

Resolver = Callable[[str], Awaitable[Sequence[str]]]
"""Gives a name's IP addresses, best first. For an unknown name: none, or an `OSError`."""


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST:
            return False
    special = address.is_multicast or any(address in network for network in _SPECIAL)
    return address.is_global and not special


def is_loopback_name(host: str) -> bool:
    return f".{host.removesuffix('.')}".endswith(_LOOPBACK_NAMES)


def _is_local_name(host: str) -> bool:
    name = host.removesuffix(".")
    return "." not in name or name.endswith(_LOCAL_DOMAINS)


class Guard:
    def __init__(self, allow_hosts: Iterable[str]) -> None:
        self.allowed = HostList(allow_hosts)
        self._private_names: dict[str, str] = {}
        """The private address that each name has been let through to."""

    def check(self, host: str, port: int, *, proxied: bool) -> None:
        """Refuse what the canonical host alone shows to be private."""
        if self.allowed.has(host, port):
            return
        if address := as_address(host):
            if not is_public(address):
                raise _refusal("not a public address", host)
        elif is_loopback_name(host):
            if not self.allowed.has_in_range("127.0.0.1"):
                raise _refusal("a local name", host)
        # A listed range may hold the name's address, but a proxy never says what that is.
        elif _is_local_name(host) and (proxied or not self.allowed.ranges):
            raise _refusal("a local name", host)

    def admit(self, host: str, port: int, answers: Sequence[str]) -> list[str]:
        """Return those of a name's addresses that may be connected to. With none, refuse."""
        is_listed = self.allowed.has(host, port)
        admitted = [answer for answer in answers if is_listed or self._admits(host, port, answer)]
        if not admitted:
            raise _refusal("the name leads to an address that is not public", host)
        if private := [answer for answer in admitted if not _is_open(answer)]:
            self._private_names[host] = private[0]
        return admitted

    def private_address(self, host: str) -> str | None:
        """Return the address of a host that only an exception allows, or its name if unresolved."""
        if address := as_address(host):
            return None if is_public(address) else host
        is_local = is_loopback_name(host) or _is_local_name(host)
        return self._private_names.get(host, host if is_local else None)

    def allows_private(self, host: str, port: int, address: str) -> bool:
        """Say whether this guard makes an exception for what `private_address` gave."""
        return self.allowed.has(host, port) or self.allowed.has(address, port)

    def _admits(self, host: str, port: int, answer: str) -> bool:
        if self.allowed.has(str(ip_address(answer)), port):
            return True
        return not _is_local_name(host) and _is_open(answer)


def _is_open(answer: str) -> bool:
    return is_public(address := ip_address(answer)) or address in _FAKE_IP


def blocked_redirect(error: GuardError) -> GuardError:
    return GuardError(f"redirect to a {error}")


def _refusal(reason: str, host: str) -> GuardError:
    return GuardError(
        f"URL blocked for security reasons ({reason}; FETCH_ALLOW_HOSTS can allow it): {host}"
    )


async def system_resolver(host: str) -> Sequence[str]:
    answers: Future[Sequence[str]] = Future()

    def look_up() -> None:
        if answers.set_running_or_notify_cancel():
            try:
                found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
                answers.set_result([str(address[0]) for *_, address in found])
            except (OSError, UnicodeError):
                answers.set_result([])

    # A look-up cannot be interrupted. In the shared pool, a dead DNS server would hold up
    # extraction and exit.
    threading.Thread(target=look_up, name="resolver", daemon=True).start()
    return await asyncio.wrap_future(answers)


class Egress:
    def __init__(self, settings: NetworkSettings, resolver: Resolver) -> None:
        self.guard = Guard(settings.allow_hosts)
        self.proxies = Proxies(settings)
        self.trust = Trust(settings.ca_file)
        self._resolver = resolver

    def check(self, url: Url) -> None:
        self.guard.check(url.host, url.port, proxied=self.proxies.carrying(url) is not None)

    async def addresses(self, host: str, port: int, *, trusted: bool) -> list[str]:
        """Resolve a host that passed `check`, to the only addresses that may be connected to."""
        if as_address(host):
            return [host]
        try:
            answers = ["127.0.0.1", "::1"] if is_loopback_name(host) else await self._resolver(host)
        except OSError as error:
            raise failures.unknown_name(host) from error
        if not answers:
            raise failures.unknown_name(host)
        return list(answers) if trusted else self.guard.admit(host, port, answers)
