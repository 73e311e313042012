"""The way out that all clients share: guard, proxies, names and certificates."""

from local_websearch.config.settings import NetworkSettings
from local_websearch.net import failures
from local_websearch.net.guard import Guard, is_loopback_name
from local_websearch.net.hostlist import as_address
from local_websearch.net.proxies import Proxies
from local_websearch.net.resolver import Resolver
from local_websearch.net.trust import Trust
from local_websearch.net.urls import Url


class Egress:
    def __init__(self, settings: NetworkSettings, resolver: Resolver) -> None:
        self.guard = Guard(settings.allow_hosts)
        self.proxies = Proxies(settings)
        self.trust = Trust(settings.ca_file)
        self._resolver = resolver

    def check(self, url: Url) -> None:
        self.guard.check(url.host, url.port, proxied=self.proxies.carrying(url) is not None)

    async def addresses(self, host: str, port: int, *, trusted: bool) -> list[str]:
        """The only addresses that a client may connect to for a host that passed `check`."""
        if as_address(host):
            return [host]
        try:
            answers = ["127.0.0.1", "::1"] if is_loopback_name(host) else await self._resolver(host)
        except OSError as error:
            raise failures.unknown_name(host) from error
        if not answers:
            raise failures.unknown_name(host)
        return list(answers) if trusted else self.guard.admit(host, port, answers)
