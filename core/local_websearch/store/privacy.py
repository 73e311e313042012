"""Which cached pages are not for every server that shares the store.

A page is for whoever could have read it: a server that allows its private host, or has the secret
or the login that opened it. One that a password in its address opened is never written to the file.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from local_websearch.api.errors import WebSearchError
from local_websearch.net.guard import Guard
from local_websearch.net.logins import Session
from local_websearch.net.urls import Url


def needs_of(session: Session) -> str:
    """Return the `needs` of a page that was read with a login."""
    return json.dumps([("login", session.login.origin, session.id)])


@dataclass(frozen=True)
class Privacy:
    """What one server may read. By default, only what is public."""

    guard: Guard = field(default_factory=lambda: Guard(()))
    secret: Callable[[str], str | None] = lambda name: None
    """Gives a variable's value."""
    secret_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The variables that open pages to each fast path."""
    login: Callable[[str], Session | None] = lambda url: None
    """Gives the login that an address is read with."""

    def needs(self, urls: Sequence[str], via: str, known: str | None = None) -> str | None:
        """Return what it took to read a page, as JSON, or None if anybody could have."""
        needed: list[Sequence[object]] = list(map(tuple, json.loads(known or "[]")))
        for url in urls:
            with suppress(WebSearchError):  # It is not a web address.
                site = Url.parse(url)
                if address := self.guard.private_address(site.host):
                    needed.append(("host", site.host, site.port, address))
        names = self.secret_names.get(via, ())
        needed += [("secret", name, self._digest(name)) for name in names if self.secret(name)]
        return json.dumps(list(dict.fromkeys(needed))) if needed else None

    def meets(self, needs: str | None) -> bool:
        """Say whether this server has all that `needs` names."""
        return needs is None or all(self._has(*need) for need in json.loads(needs))

    def suits(self, url: str, needs: str | None) -> bool:
        """Say whether this server may see a copy, and would read the page as the same user."""
        session = self.login(url)
        return self.meets(needs) and (session is None or session.id in (needs or ""))

    def _has(self, kind: str, name: str, *details: Any) -> bool:
        if kind == "host":
            return self.guard.allows_private(name, *details)
        if kind == "login":
            return (session := self.login(name)) is not None and (session.id,) == details
        return (self._digest(name),) == details

    def _digest(self, name: str) -> str:
        return hashlib.sha256((self.secret(name) or "").encode()).hexdigest()[:16]
