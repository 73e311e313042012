"""Which cached pages are not for every server that shares the store.

A page is for whoever could have read it: a server that allows its private host, or has the secret
that opened it. One that a password in its address opened is never written to the file at all.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from local_websearch.api.errors import WebSearchError
from local_websearch.net.guard import Guard
from local_websearch.net.urls import Url


@dataclass(frozen=True)
class Privacy:
    """What one server may read. By default, only what is public."""

    guard: Guard = field(default_factory=lambda: Guard(()))
    secret: Callable[[str], str | None] = lambda name: None
    """Gives a variable's value."""
    secret_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The variables that open pages to each fast path."""

    def needs(self, urls: Sequence[str], via: str) -> str | None:
        """Return what it took to read a page, as JSON, or None if anybody could have."""
        needed: list[Sequence[object]] = []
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
        return needs is None or all(
            self.guard.allows_private(*need) if kind == "host" else self._digest(need[0]) == need[1]
            for kind, *need in json.loads(needs)
        )

    def _digest(self, name: str) -> str:
        return hashlib.sha256((self.secret(name) or "").encode()).hexdigest()[:16]
