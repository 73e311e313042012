"""Checks for `doctor`. Each returns what it found, or raises with what is wrong."""

import asyncio

from local_websearch.api.errors import NotReadyError, UnreachableError
from local_websearch.config.settings import NetworkSettings
from local_websearch.net.proxies import Proxy
from local_websearch.net.trust import Trust

_SECONDS = 10  # Ample for a distant proxy, and someone is waiting.


async def check_proxies(settings: NetworkSettings, *, connect: bool) -> str:
    urls = filter(None, (settings.https_proxy, settings.http_proxy))
    proxies = list(dict.fromkeys(map(Proxy.parse, urls)))
    for proxy in proxies if connect else ():
        try:
            async with asyncio.timeout(_SECONDS):
                _, connection = await asyncio.open_connection(proxy.host, proxy.port)
        except OSError as error:
            raise UnreachableError(f"{proxy} does not accept connections") from error
        connection.close()
    return ", ".join(map(str, proxies)) or "none"


async def check_ca(settings: NetworkSettings) -> str:
    if settings.ca_file is None:
        return "the system's trust store"
    if not await asyncio.to_thread(Trust(settings.ca_file).extra):
        raise NotReadyError(f"{settings.ca_file} holds no certificate")
    return f"the system's trust store and {settings.ca_file}"
