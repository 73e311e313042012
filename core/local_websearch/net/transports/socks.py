"""A SOCKS proxy as python-socks describes it."""

from typing import Any

from python_socks import ProxyType

from local_websearch.api.errors import UnreachableError
from local_websearch.net.proxies import Proxy


def socks_arguments(proxy: Proxy) -> dict[str, Any]:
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
