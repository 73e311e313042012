"""What a command may do with the user's logins. `api.logins.Logins` describes each method."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass

from local_websearch.api.errors import GuardError, WebSearchError
from local_websearch.api.http import Request
from local_websearch.api.logins import Login
from local_websearch.net.client import outgoing
from local_websearch.net.logins import SavedLogins
from local_websearch.net.network import Network
from local_websearch.net.urls import Address, Url, bracketed
from local_websearch.store.upkeep import Upkeep


@dataclass(frozen=True)
class LoginKeeper:
    saved: SavedLogins
    network: Network
    upkeep: Upkeep

    def origin_of(self, url: str) -> str:
        address = Address.lenient(url)
        if not address.host:
            raise WebSearchError("expected a URL such as https://wiki.example/")
        return Url.parse(address.url).origin

    def all(self) -> Sequence[Login]:
        return self.saved.all()

    async def save(self, login: Login) -> None:
        pairs = [f"{each.name}={each.value}" for each in login.cookies]
        # This refuses what cannot be sent.
        outgoing(Request(url=login.origin, headers=login.headers), pairs, same_site=True)
        await asyncio.to_thread(self.saved.save, login)
        await self._remove_pages(login.origin)

    async def remove(self, origin: str) -> int:
        was_saved = await asyncio.to_thread(self.saved.remove, origin)
        pages = await self._remove_pages(origin)
        if not (was_saved or pages):
            raise WebSearchError(f"No login is saved for {origin}; `login --list` shows them.")
        return pages

    async def sign_in(self, url: str, finished: Awaitable[object]) -> tuple[Login, Sequence[str]]:
        return await self.network.sign_in(Url.parse(Address.lenient(url).url), finished)

    async def obstacles(self, origin: str) -> Sequence[str]:
        found = [] if self.saved.enabled else ["ENABLE_LOGINS is false, so it is not used."]
        url = Url.parse(origin)
        try:
            await self.network.check_resolved(url)
        except GuardError:
            found.append(
                f"{url.host} is a private host, which a login does not open: the server also "
                f"needs FETCH_ALLOW_HOSTS={bracketed(url.host)}:{url.port}."
            )
        except (WebSearchError, TimeoutError):
            found.append(
                f"{url.host} was not found just now. If it is a private host, the server also "
                "needs it in FETCH_ALLOW_HOSTS."
            )
        return found

    async def _remove_pages(self, origin: str) -> int:
        if pages := await self.upkeep.remove_private(origin):
            await self.upkeep.erase()
        return pages
