"""A proxy as python-socks describes it."""

from typing import Any

from python_socks import ProxyType

from local_websearch.net.proxies import Proxy

_TYPES = {"socks4a": ProxyType.SOCKS4, "socks5h": ProxyType.SOCKS5}


def socks_arguments(proxy: Proxy) -> dict[str, Any]:
    return {
        "proxy_type": _TYPES.get(proxy.scheme, ProxyType.HTTP),
        "host": proxy.host,
        "port": proxy.port,
        "username": proxy.username,
        "password": proxy.password,
        "rdns": True,
    }
