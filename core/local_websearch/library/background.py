"""Additions that an assistant asks for: they run behind the calls, and outlast a restart."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from local_websearch.api.errors import UnreachableError, WebSearchError
from local_websearch.flow.tasks import cancel
from local_websearch.library.locations import WEB, at_location
from local_websearch.library.manager import LibraryManager, Manner, Options
from local_websearch.library.progress import Progress
from local_websearch.net.address import Address
from local_websearch.store.sources import LibrarySource

_MOST_AT_ONCE = 5
"""A project's main dependencies. More would take the workers from the calls."""


class BackgroundAdditions:
    def __init__(
        self,
        manager: LibraryManager,
        *,
        online: bool,
        most_bytes: int,
        check_url: Callable[[str], None],
        on_added: Callable[[], None],
    ) -> None:
        self._manager = manager
        self._store = manager.store
        self._online = online
        self._most_bytes = most_bytes
        self._check_url = check_url
        self._on_added = on_added
        self._admitting = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    async def add(self, given: str) -> tuple[LibrarySource, bool]:
        """The source, and False if it is being read already. No path of this machine is read."""
        if not self._online:
            raise UnreachableError("the profile has `network: false`")
        location = await self._locate(given)
        async with self._admitting:
            return await self._admit(location)

    async def _admit(self, location: str) -> tuple[LibrarySource, bool]:
        additions, sources = await self._store.additions.all(), await self._store.sources.all()
        running = {id_ for id_, each in additions.items() if each.running}
        if (same := at_location(sources, location)) and same.id in running:
            return same, False
        if not same:
            await self._store.sources.check_room(self._most_bytes)
        for source in sources:  # A failure stays in the list only until the next addition.
            if (each := additions.get(source.id)) and each.remark and not source.completed_at:
                await self._store.sources.remove_if_empty(source)
        source = await self._manager.register(location, Options(crawl=location.startswith(WEB)))
        try:
            begun = await self._store.additions.begin(source.id, resumes=True, most=_MOST_AT_ONCE)
        except WebSearchError:
            if not same:
                await self._store.sources.remove_if_empty(source)
            raise
        if begun:
            self._start(source)
            await self._store.additions.update_marker()
        return source, begun

    async def resume(self) -> None:
        """Take up what an earlier server left unfinished."""
        additions = await self._store.additions.all()
        left = {id_ for id_, each in additions.items() if each.resumes and not each.running}
        for source in await self._store.sources.all() if self._online else ():
            if source.id in left and await self._store.additions.take_up(source.id, _MOST_AT_ONCE):
                self._start(source)
        await self._store.additions.update_marker()

    async def aclose(self) -> None:
        self._online = False  # One that is just ending must not take up another.
        await cancel(self._tasks)

    async def _locate(self, given: str) -> str:
        if catalog := self._manager.catalogs.named_by(given):
            if catalog.has_archives:
                raise WebSearchError(
                    f"an archive is the user's to download: local-websearch-mcp library add {given}"
                )
            return await self._manager.locate(given, Options())
        address = Address.lenient(given)
        # `notes.md` and `docs/guide` would pass for hosts, so a bare one needs a dot and a path.
        host, slash, _ = given.partition("/")
        if not address.host or not (given.lower().startswith(WEB) or (slash and "." in host[1:-1])):
            sets = [f"{c.name}:NAME" for c in self._manager.catalogs.plugins if not c.has_archives]
            raise WebSearchError(
                f"give {' or '.join(['an http(s) URL', *sets])}. Files and folders are the user's "
                "to add, with `local-websearch-mcp library add`"
            )
        if address.userinfo:  # Every client can read the library.
            raise WebSearchError(
                "a site with a password is the user's to add: local-websearch-mcp library add"
            )
        self._check_url(address.url)
        return await self._manager.locate(address.url, Options())

    def _start(self, source: LibrarySource) -> None:
        self._tasks.add(task := asyncio.create_task(self._run(source)))
        task.add_done_callback(self._tasks.discard)

    async def _run(self, source: LibrarySource) -> None:
        try:
            with suppress(WebSearchError):  # It is on record, for `list`.
                manner = Manner(tool_limit=self._most_bytes)
                async for _ in self._manager.read(source, Progress(), manner):
                    pass
        except Exception:
            logging.getLogger(__name__).exception("adding a source failed")
        with suppress(WebSearchError):
            await self.resume()  # One may have been waiting for its turn.
        self._on_added()
