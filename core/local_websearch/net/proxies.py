"""The user's proxies, and which one carries a URL."""

from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from local_websearch.config.settings import NetworkSettings
from local_websearch.net.hostlist import HostList
from local_websearch.net.urls import DEFAULT_PORTS, Url, basic_authorization, bracketed

_SOCKS_PORT = 1080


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

    def carrying(self, url: Url) -> Proxy | None:
        proxy = self._by_scheme.get(url.scheme)
        return None if proxy is None or self._direct.has(url.host, url.port) else proxy
