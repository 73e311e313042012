"""Lists of hosts as people write them in FETCH_ALLOW_HOSTS and NO_PROXY."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from local_websearch.net.urls import canonical_host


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
        """Whether a canonical name or address is listed."""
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
