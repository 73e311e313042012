"""The user's proxies, and lists of hosts as people write them in NO_PROXY and FETCH_ALLOW_HOSTS."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from local_websearch.api.errors import UnreachableError
from local_websearch.config.settings import NetworkSettings
from local_websearch.net.urls import (
    DEFAULT_PORTS,
    Url,
    basic_authorization,
    bracketed,
    canonical_host,
)

_SOCKS_PORT = 1080


def as_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


class HostList:
    """Entries are `host`, `host:port`, `*.domain`, `.domain` or a CIDR range."""

    def __init__(self, entries: Iterable[str], *, subdomains: bool = False) -> None:
        self.ranges: list[IPv4Network | IPv6Network] = []
        self.not_understood: list[str] = []
        self._hosts: list[tuple[str, int | None, bool]] = []
        for entry in entries:
            try:
                self._add(entry, subdomains or entry.startswith((".", "*.")))
            except ValueError:
                self.not_understood.append(entry)

    def has(self, host: str, port: int) -> bool:
        """Say whether a canonical name or address is listed."""
        host = host.removesuffix(".")
        return any(
            (host == listed or (subdomains and host.endswith(f".{listed}")))
            and listed_port in (None, port)
            for listed, listed_port, subdomains in self._hosts
        ) or self.has_in_range(host)

    def has_in_range(self, host: str) -> bool:
        address = as_address(host) if self.ranges else None
        return address is not None and any(address in listed for listed in self.ranges)

    def _add(self, entry: str, subdomains: bool) -> None:
        if "://" not in entry:
            entry = entry.removesuffix("/")
            if "/" in entry:
                self.ranges.append(ip_network(entry, strict=False))
                return
            bare_ipv6 = ":" in entry and as_address(entry)
            entry = f"//[{entry}]" if bare_ipv6 else f"//{entry.lstrip('*.')}"
        parts = urlsplit(entry)
        host = canonical_host(parts.hostname or "").removesuffix(".")
        self._hosts.append((host, parts.port, subdomains))


@dataclass(frozen=True, kw_only=True)
class Proxy:
    scheme: str
    """`http`, `https`, `socks4a` or `socks5h`: the proxy always resolves names."""
    host: str
    port: int
    userinfo: str = field(default="", repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        parts = urlsplit(url)
        scheme = parts.scheme
        if scheme not in DEFAULT_PORTS:
            scheme = "socks4a" if scheme.startswith("socks4") else "socks5h"
        return cls(
            scheme=scheme,
            host=parts.hostname or "",
            port=parts.port or DEFAULT_PORTS.get(scheme, _SOCKS_PORT),
            userinfo=parts.netloc.rpartition("@")[0],
        )

    @property
    def is_socks(self) -> bool:
        return self.scheme not in DEFAULT_PORTS

    @property
    def username(self) -> str | None:
        return unquote(self.userinfo.partition(":")[0]) if self.userinfo else None

    @property
    def password(self) -> str | None:
        return unquote(self.userinfo.partition(":")[2]) if self.userinfo else None

    @property
    def headers(self) -> dict[str, str]:
        return {"Proxy-Authorization": basic_authorization(self.userinfo)} if self.userinfo else {}

    def __str__(self) -> str:
        return f"{self.scheme}://{bracketed(self.host)}:{self.port}"


class Proxies:
    def __init__(self, settings: NetworkSettings) -> None:
        urls = {"http": settings.http_proxy, "https": settings.https_proxy}
        in_use = "*" not in settings.no_proxy
        self._by_scheme = {key: Proxy.parse(url) for key, url in urls.items() if url and in_use}
        self._direct = HostList(settings.no_proxy, subdomains=True)
        self._is_systems = settings.is_system_proxy

    def carrying(self, url: Url) -> Proxy | None:
        proxy = self._by_scheme.get(url.scheme)
        if proxy is None or self._direct.has(url.host, url.port):
            return None
        return None if self._is_systems and _is_exempt_by_system(url) else proxy


def _is_exempt_by_system(url: Url) -> bool:
    """Say whether a browser would go round the system's proxy: for this machine, or by its list."""
    from urllib import request

    address = as_address(url.host)
    if address.is_loopback if address else url.host.rpartition(".")[2] == "localhost":
        return True
    checks = (
        getattr(request, f"proxy_bypass_{kind}", None) for kind in ("registry", "macosx_sysconf")
    )
    return any(check(url.host) for check in checks if check)


def socks_arguments(proxy: Proxy) -> dict[str, Any]:
    """Describe a SOCKS proxy as python-socks takes it."""
    from python_socks import ProxyType

    if not f"{proxy.username}{proxy.password}".isascii():
        raise UnreachableError(f"the user name and password for the proxy {proxy} must be ASCII")
    return {
        "proxy_type": ProxyType.SOCKS4 if proxy.scheme == "socks4a" else ProxyType.SOCKS5,
        "host": proxy.host,
        "port": proxy.port,
        "username": proxy.username,
        "password": proxy.password,
        "rdns": True,
    }
