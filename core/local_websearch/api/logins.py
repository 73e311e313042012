"""The user's logins, as the commands that keep them and the browsers that use them see them."""

import time
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol


@dataclass(frozen=True, kw_only=True)
class Cookie:
    """It has no domain: it goes to its login's origin, and to no other."""

    LONGEST: ClassVar[int] = 4096
    """Characters of name and value. Browsers ignore a longer one, and masking it is slow."""

    name: str
    value: str = field(repr=False)
    path: str = "/"
    expires: float | None = None
    """A timestamp. None lasts until the site ends the session."""
    http_only: bool = True
    """The page's scripts may not read it."""

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()


@dataclass(frozen=True, kw_only=True)
class Login:
    """What signs the user in at one origin."""

    origin: str
    """Such as `https://wiki.example:8443`."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    cookies: Sequence[Cookie] = ()
    storage: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The origin's `localStorage`, where some applications keep their token."""

    @property
    def has_expired(self) -> bool:
        return not (self.headers or self.storage) and all(c.has_expired for c in self.cookies)


class Logins(Protocol):
    """The saved logins. Only a `Command` has them, so that none passes through a model."""

    def origin_of(self, url: str) -> str:
        """Return the origin that a login for this address is kept under."""

    def all(self) -> Sequence[Login]: ...

    async def save(self, login: Login) -> None:
        """Keep a login, in place of its origin's last and of the pages that were read with that."""

    async def remove(self, origin: str) -> int:
        """Forget a login. Return how many cached pages went with it."""

    async def sign_in(self, url: str, finished: Awaitable[object]) -> tuple[Login, Sequence[str]]:
        """Open a browser window, until the user closes it or `finished` is.

        Return the origin's session, and what the window was not allowed or able to reach.
        """

    async def obstacles(self, origin: str) -> Sequence[str]:
        """Say what in the settings keeps a login for this origin from being used."""
