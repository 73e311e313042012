"""Adds sources to the library and reads them again, for the command line and for the tool."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from local_websearch.api.errors import StalledError, UnreachableError, WebSearchError
from local_websearch.api.library import Catalog, CatalogEntry
from local_websearch.api.sources import LibrarySource, NewSource, SourceKind, SourceOptions, Step
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.fetch.archives import missing
from local_websearch.library.index import Indexer
from local_websearch.library.job import FILE_SECONDS, Job, Services
from local_websearch.library.reading import Reading, check_kept, missing_kind
from local_websearch.net.locations import local_path
from local_websearch.net.logins import SavedLogins
from local_websearch.net.urls import Address
from local_websearch.store.sources import (
    Addition,
    SourceRemovedError,
    at_location,
    is_reserved,
    is_web,
    named,
)
from local_websearch.supervision import Chain, PluginError
from local_websearch.tasks import cancel, outcome_of
from local_websearch.text import one_line

_NAME_CHARACTERS = 60  # Room for the longest of Kiwix's names, and short enough to type.
_WAITING_SECONDS = 0.2  # Between two looks at a source that someone else is reading.
_MOST_AT_ONCE = 5
"""A project's main dependencies. More would take the workers from the calls."""
_OFFERED = 12
"""Of each catalogue: the versions of one product, or one language's Wikipedias."""

State = Literal["ready", "adding", "unfinished", "failed"]


@dataclass(frozen=True, kw_only=True)
class SourceStatus:
    source: LibrarySource
    pages: int
    state: State
    progress: str
    """While it is being added."""
    remark: str


@dataclass(frozen=True)
class Offer:
    """What one catalogue has for some words."""

    catalog: Catalog
    entries: Sequence[CatalogEntry] = ()
    left_out: int = 0
    problem: str = ""


class LibraryManager:
    """`disabled` are the names in `DISABLED_PLUGINS`, for an error to point at."""

    def __init__(
        self,
        services: Services,
        kinds: Chain[SourceKind],
        indexer: Indexer,
        logins: SavedLogins,
        *,
        online: bool,
        disabled: Sequence[str],
    ) -> None:
        self.store = services.store
        self.online = online
        self._services = services
        self._kinds = kinds
        self._indexer = indexer
        self._logins = logins
        self._disabled = disabled

    def job(self, **settings: Any) -> Job:
        """Make a job. The keywords are its fields."""
        return Job(services=self._services, **settings)

    async def add(self, kind: str, new: NewSource, given: str, job: Job) -> AsyncGenerator[Step]:
        """Add one of the sources that `locate` found. A new one that gives nothing is not kept."""
        source = None
        while not source:  # Whoever was reading it may have failed, and removed it.
            source = await self._claim(await self.register(kind, new, job.options), job)
        # Every client can read the library, so only the user puts private pages there.
        if is_web(source) and not job.by_tool:
            await asyncio.to_thread(self._keep_credentials, source.location, given)
        try:
            async with aclosing(self.read(source, job)) as steps:
                async for step in steps:
                    yield step
        except WebSearchError:
            await self.remove_if_empty(source)
            raise
        await self.remove_if_empty(source)

    async def refresh(self, source: LibrarySource, job: Job) -> AsyncGenerator[Step]:
        if not (claimed := await self._claim(source, job)):
            raise SourceRemovedError
        async with aclosing(self.read(claimed, job)) as steps:
            async for step in steps:
                yield step

    async def locate(self, given: str, job: Job) -> tuple[str, Sequence[NewSource]]:
        """Ask each kind of source what is meant. Returns the first's name, and its answer."""
        kinds = [each for each in self._kinds if not (job.by_tool and each.is_local)]
        # A command may take its time over a large folder. The tool has a call's.
        seconds = CALL_SECONDS if job.by_tool else FILE_SECONDS
        for kind in sorted(kinds, key=lambda each: -each.priority):
            try:
                async with asyncio.timeout(seconds):
                    found = await self._ask(kind, given, job)
            except TimeoutError:
                raise StalledError(f"the plugin {kind.name} gave no answer in time") from None
            if found:
                return kind.name, found
        raise WebSearchError(self._what_can_be_added(kinds, by_tool=job.by_tool))

    async def register(self, kind: str, new: NewSource, options: SourceOptions) -> LibrarySource:
        """Record a source, or change the options of one that is there."""
        if options.name is not None:
            options = replace(options, name=_checked_name(options.name))
        source = await self.store.sources.add(kind, new, options)
        check_kept(self.store.database.path)
        return source

    def read(self, source: LibrarySource, job: Job) -> AsyncGenerator[Step]:
        """Read a source that has been claimed."""
        if is_web(source):
            userinfo, with_login = self._logins.for_source(source.location)
            login = replace(Address.lenient(source.location), userinfo=userinfo)
            job = replace(job, login=login, with_login=with_login)
        return Reading(source, job, self._kinds, self._indexer).steps()

    def _keep_credentials(self, location: str, given: str) -> None:
        userinfo = Address.lenient(given).userinfo or self._logins.for_source(location)[0]
        with_login = not userinfo and self._logins.find(location) is not None
        self._logins.set_for_source(location, userinfo, with_login=with_login)

    async def find(self, given: str) -> list[LibrarySource]:
        """Return the source that the user means by a path, a URL or a name, or an alias's."""
        sources = await self.store.sources.all()
        path = str(await asyncio.to_thread(local_path(given).resolve))
        by_name = (each for each in sources if each.name.casefold() == given.casefold())
        if one := at_location(sources, path) or next(by_name, None):
            return [one]
        if found := named(sources, given) or named(sources, path):
            return found
        raise WebSearchError("not a source in the library; `library list` shows them")

    async def remove(self, source: LibrarySource) -> None:
        await self.store.upkeep.remove_source(source.id)
        self._logins.set_for_source(source.location, "")

    async def remove_if_empty(self, source: LibrarySource) -> None:
        if await self.store.sources.remove_if_empty(source):
            self._logins.set_for_source(source.location, "")

    async def overview(self) -> list[SourceStatus]:
        """Give each source's size, state and progress."""
        additions, sizes = await self.store.additions.all(), await self.store.sources.sizes()
        statuses = []
        for source in await self.store.sources.all():
            addition, file = additions.get(source.id, Addition()), source.archive
            state, remark = await self._state(source, addition)
            statuses.append(
                SourceStatus(
                    source=source,
                    pages=file.pages if file else sizes.get(source.id, 0),
                    state=state,
                    progress=addition.progress if addition.running else "",
                    remark="; ".join(filter(None, (source.limitation, remark)))
                    or (file.limitation if file else ""),
                )
            )
        return statuses

    async def offers(self, words: str) -> list[Offer]:
        """Search the catalogues. One that fails costs only itself. `devdocs:python` asks one."""
        if not self.online:
            raise UnreachableError("the profile has `network: false`")
        catalogs = list(self._services.catalogs)
        prefix, colon, rest = words.partition(":")
        if only := [each for each in catalogs if colon and each.name == prefix.strip().lower()]:
            catalogs, words = only, rest

        async def search(catalog: Catalog) -> list[CatalogEntry]:
            with self._services.catalogs.watch(catalog):
                return list(await catalog.search(words))

        found = await asyncio.gather(*(outcome_of(search(each)) for each in catalogs))
        return [
            Offer(catalog, problem=str(entries))
            if isinstance(entries, WebSearchError)
            else Offer(catalog, entries[:_OFFERED], len(entries[_OFFERED:]))
            for catalog, entries in zip(catalogs, found, strict=True)
        ]

    async def _ask(self, kind: SourceKind, given: str, job: Job) -> list[NewSource]:
        """A kind with a bug is passed over, as it is asked about every other kind's sources."""
        with suppress(PluginError), self._kinds.watch(kind):
            found = list(await kind.locate(given, job) or ())
            if not all(isinstance(each, NewSource) and each.location for each in found):
                raise TypeError("locate() must return a list of NewSource, or None")
            return found
        return []

    def _what_can_be_added(self, kinds: Sequence[SourceKind], *, by_tool: bool) -> str:
        takes = [each.takes for each in kinds]
        parts = [f"give {', or '.join(takes)}" if takes else "no kind of source is enabled"]
        if self._disabled:
            parts.append(f"DISABLED_PLUGINS has {', '.join(self._disabled)}")
        faults = self._kinds.faults
        for kind in kinds:
            parts += [
                f"The plugin {kind.name} {f}" for f in faults.of(faults.entry_point(kind))[-1:]
            ]
        if by_tool:
            parts.append(
                "Files and folders are the user's to add, with `local-websearch-mcp library add`"
            )
        return ". ".join(parts)

    async def _claim(self, source: LibrarySource, job: Job) -> LibrarySource | None:
        """Wait until nobody else is reading the source. Returns None if it has been removed."""
        has_waited = False
        while True:
            begun = await self.store.additions.begin(source.id, resumes=False)
            current = next((s for s in await self.store.sources.all() if s.id == source.id), None)
            if begun or not current:
                return current
            if not has_waited:
                job.announce(f"Waiting for another process that is reading {source.name}.")
            has_waited = True
            await asyncio.sleep(_WAITING_SECONDS)

    async def _state(self, source: LibrarySource, addition: Addition) -> tuple[State, str]:
        state: State = "ready" if source.completed_at and not addition.resumes else "unfinished"
        if addition.running:
            return "adding", addition.remark
        if source.archive and not await asyncio.to_thread(source.archive.path.exists):
            return "failed", missing(source.archive.path)
        if all(kind.name != source.kind for kind in self._kinds):
            return state, missing_kind(source)
        if addition.failed and source.completed_at:  # What was stored is as good as it was.
            return state, f"the last reading failed: {addition.remark}"
        return "failed" if addition.failed else state, addition.remark


class BackgroundAdditions:
    """Additions that an assistant asks for: they run behind the calls, and outlast a restart."""

    def __init__(
        self,
        manager: LibraryManager,
        *,
        most_bytes: int,
        check_url: Callable[[str], None],
        on_added: Callable[[], None],
    ) -> None:
        self._manager = manager
        self._store = manager.store
        self._most_bytes = most_bytes
        self._check_url = check_url
        self._on_added = on_added
        self._admitting = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_closing = False

    async def add(self, given: str) -> tuple[LibrarySource, bool]:
        """Begin to add a source. Returns it, and False if it is being read already."""
        if not self._manager.online:
            raise UnreachableError("the profile has `network: false`")
        kind, (new, *others) = await self._manager.locate(given, self._job())
        if others:
            raise WebSearchError("that is several sources, which are the user's to add")
        if is_web(new):
            if Address.lenient(given).userinfo:  # Every client can read the library.
                raise WebSearchError(
                    "a site with a password is the user's to add: local-websearch-mcp library add"
                )
            self._check_url(new.location)
        async with self._admitting:
            return await self._admit(kind, new)

    async def resume(self) -> None:
        """Take up what an earlier server left unfinished."""
        additions = await self._store.additions.all()
        left = {id_ for id_, each in additions.items() if each.resumes and not each.running}
        may_start = self._manager.online and not self._is_closing
        for source in await self._store.sources.all() if may_start else ():
            if source.id in left and await self._store.additions.take_up(source.id, _MOST_AT_ONCE):
                self._start(source)
        await self._store.additions.update_marker()

    async def aclose(self) -> None:
        self._is_closing = True
        await cancel(self._tasks)

    async def _admit(self, kind: str, new: NewSource) -> tuple[LibrarySource, bool]:
        additions, sources = await self._store.additions.all(), await self._store.sources.all()
        same = at_location(sources, new.location)
        if same and additions.get(same.id, Addition()).running:
            return same, False
        if not same:
            await self._store.sources.check_room(self._most_bytes)
        for source in sources:  # A failure stays in the list only until the next addition.
            if additions.get(source.id, Addition()).remark and not source.completed_at:
                await self._manager.remove_if_empty(source)
        source = await self._manager.register(kind, new, SourceOptions(crawl=is_web(new)))
        try:
            begun = await self._store.additions.begin(source.id, resumes=True, most=_MOST_AT_ONCE)
        except WebSearchError:
            if not same:
                await self._manager.remove_if_empty(source)
            raise
        if begun:
            self._start(source)
            await self._store.additions.update_marker()
        return source, begun

    def _job(self) -> Job:
        return self._manager.job(tool_limit=self._most_bytes)

    def _start(self, source: LibrarySource) -> None:
        self._tasks.add(task := asyncio.create_task(self._run(source)))
        task.add_done_callback(self._tasks.discard)

    async def _run(self, source: LibrarySource) -> None:
        try:
            with suppress(WebSearchError):  # It is on record, for `list`.
                async for _ in self._manager.read(source, self._job()):
                    pass
        except Exception:
            logging.getLogger(__name__).exception("adding a source failed")
        with suppress(WebSearchError):
            await self.resume()  # One may have been waiting for its turn.
        self._on_added()


def _checked_name(name: str) -> str:
    name = name.strip()
    if not name or one_line(name, _NAME_CHARACTERS) != name or not name.isprintable():
        raise WebSearchError(f"a name is one line of 1 to {_NAME_CHARACTERS} characters")
    if is_reserved(name):
        raise WebSearchError(f"{name} cannot be a name, as `source` means something else by it")
    return name
