"""The sites and dates that a search is held to, whatever the engines make of them. Pure."""

import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Self
from urllib.parse import unquote, urlsplit

from local_websearch.api.search import Query
from local_websearch.config.profile import normalise_domain
from local_websearch.net.address import Address

_EXCLUSIONS_SENT = 5
"""Operators count towards an engine's limit on a query, which can be 32 words."""
_SITE_OPERATOR = re.compile(r'"[^"]*"|(?<!\S)\(?site:(\S+?)\)?(?:\s+OR)?(?!\S)', re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Site:
    """A host with its subdomains, and optionally only a path on them."""

    host: str
    path: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        host = normalise_domain(text)
        _, slash, path = text.strip().rpartition("://")[2].partition("/")
        return cls(host, _comparable(urlsplit(f"//host{slash}{path}").path.removesuffix("*")))

    def __str__(self) -> str:
        return self.host + self.path

    def covers(self, other: "Site") -> bool:
        """By whole steps, so that `/3` is not `/3.12`."""
        on_host = f".{other.host}".endswith(f".{self.host}")
        return on_host and f"{other.path}/".startswith(f"{self.path}/")


@dataclass(frozen=True, kw_only=True)
class Filters:
    included: tuple[Site, ...] = ()
    excluded: tuple[Site, ...] = ()
    start_date: date | None = None
    end_date: date | None = None

    def __bool__(self) -> bool:
        return bool(self.included or self.excluded or self.has_dates)

    def __str__(self) -> str:
        """The names of the arguments that are set."""
        given = self.included, self.excluded, self.start_date, self.end_date
        names = "include_domains", "exclude_domains", "start_date", "end_date"
        return ", ".join(name for name, value in zip(names, given, strict=True) if value)

    @property
    def has_dates(self) -> bool:
        return bool(self.start_date or self.end_date)

    def allow(self, address: Address, published: date | None) -> bool:
        """A result with no date may lie in the range, so it stays."""
        site = Site(address.host, _comparable(urlsplit(address.key).path))
        return (
            (not self.included or any(each.covers(site) for each in self.included))
            and not any(each.covers(site) for each in self.excluded)
            and (published is None or (self.start_date or date.min) <= published)
            and (published is None or published <= (self.end_date or date.max))
        )

    def tell(self, query: Query) -> Query:
        """The query with as much of the filters as engines take: hosts, but not paths."""
        hosts = tuple(dict.fromkeys(site.host for site in self.included))
        within = [Site(host) for host in hosts or filter(None, [query.domain])]
        excluded = [
            site.host
            for site in self.excluded
            if not site.path and (not within or any(each.covers(site) for each in within))
        ]
        return replace(
            query,
            domain=hosts[0] if len(hosts) == 1 else None if hosts else query.domain,
            domains=hosts if len(hosts) > 1 else (),
            excluded_domains=tuple(excluded[:_EXCLUSIONS_SENT]),
            start_date=self.start_date,
            end_date=self.end_date,
        )


def without_site_operators(text: str) -> tuple[str, list[str]]:
    """The text, and what its `site:` operators named. A quoted one is only a phrase."""
    named = [found[1] for found in _SITE_OPERATOR.finditer(text) if found[1]]
    rest = _SITE_OPERATOR.sub(lambda found: "" if found[1] else found[0], text)
    return " ".join(rest.split()), named


def _comparable(path: str) -> str:
    """People type paths without their escapes or capitals."""
    return unquote(path).casefold().rstrip("/")
