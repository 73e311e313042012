"""The one place that builds the parts and hands each what it needs. It touches no network.

The plugins, and the services in their contexts, are built at once. The pipelines are built on first
use, imports included: they are a tenth of the time to start, and a client's handshake needs none.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from local_websearch.app.configuration import Configuration
from local_websearch.app.instances import Instances, SharedServices
from local_websearch.config.limits import HTTP_RATES, RATES
from local_websearch.config.profiles import DEFAULT_INTENT, NO_PROFILE, ProfileError
from local_websearch.models.service import LocalModels
from local_websearch.net.client import Routing, user_agent
from local_websearch.net.guard import Resolver
from local_websearch.net.logins import SavedLogins
from local_websearch.net.network import Network
from local_websearch.rests import Rests, ServiceRests
from local_websearch.store.privacy import Privacy
from local_websearch.store.sources import resumption_marker
from local_websearch.store.store import Store
from local_websearch.supervision import Languages
from local_websearch.tasks import BackgroundTask
from local_websearch.timing import RateLimit
from local_websearch.workers.pool import ParserWorkers

if TYPE_CHECKING:
    from local_websearch.app.housekeeping import Housekeeping
    from local_websearch.app.logins import LoginKeeper
    from local_websearch.app.status import Status
    from local_websearch.fetch.archives import Archives
    from local_websearch.fetch.fast_paths import FastPaths
    from local_websearch.fetch.fetch import Fetch
    from local_websearch.fetch.loader import Loader
    from local_websearch.fetch.parser import Parser
    from local_websearch.library.index import Indexer
    from local_websearch.library.manager import BackgroundAdditions, LibraryManager
    from local_websearch.library.search import LibrarySearch
    from local_websearch.library.updates import Updates
    from local_websearch.net.robots import Robots
    from local_websearch.quoting import Quoting
    from local_websearch.rerank import Rerankers
    from local_websearch.search.engines import Engines
    from local_websearch.search.search import Search
    from local_websearch.serve.tools import Tools

_HANDSHAKE_SECONDS = 0.5  # A client's first requests come within this, and should not wait.


class Application:
    """All the parts of one server or command.

    `download_models` is off for a command that would end before a download could.
    `waits_for_models` is on for one that has no later call to find them loaded.
    `is_shared` is on over HTTP, where the callers need not be the operator.
    `needs_profile` is off for a command that must run though the profile is invalid.
    `workers` keep no state, so several applications in one process can be given the same.
    """

    def __init__(
        self,
        configuration: Configuration,
        *,
        download_models: bool = True,
        waits_for_models: bool = False,
        is_shared: bool = False,
        needs_profile: bool = True,
        resolver: Resolver | None = None,
        workers: ParserWorkers | None = None,
    ) -> None:
        self.configuration = configuration
        self.settings = settings = configuration.settings
        try:
            self.profile = profile = configuration.profile()
        except ProfileError:
            if needs_profile:
                raise
            self.profile = profile = NO_PROFILE
        self._started_at = time.monotonic()
        self._waits_for_models = waits_for_models
        self._owns_workers = workers is None
        self._may_add = not is_shared if settings.library_add is None else settings.library_add
        self._rates = HTTP_RATES if is_shared else RATES
        self._starting = BackgroundTask(self._start_after_handshake)
        registry, variables = configuration.registry, configuration.variables

        uses_logins = not is_shared if settings.logins is None else settings.logins
        self.logins = SavedLogins(settings.data_dir, enabled=uses_logins)
        variables.redactors.append(self.logins.redact)
        self.network = Network(
            settings.network,
            enabled=profile.network,
            resolver=resolver,
            renderers=lambda: self.plugins.renderers,
        )
        self.models = LocalModels(
            settings.models,
            settings.network,
            converters=list(registry.classes["converters"].values()),
            allow_download=profile.network and download_models,
        )
        secrets = {
            name: [setting.name for setting in fetcher.settings if setting.secret]
            for name, fetcher in registry.classes["fetchers"].items()
        }
        self.store = Store(
            settings.store_path,
            cap_bytes=settings.store_bytes,
            cleanup_hours=settings.cleanup_hours,
            privacy=Privacy(self.network.guard, variables.get, secrets, self.logins.find),
        )
        self.workers = workers or ParserWorkers(settings.workers)
        self._rests = Rests(self.store.rests, profile.rest)
        self._service_rests = ServiceRests(self._rests)
        self.plugins: Instances = Instances(
            configuration,
            profile,
            SharedServices(
                network=self.network,
                service_rests=self._service_rests,
                models=self.models,
                workers=self.workers,
                library=_on_first_use(lambda: self.library_search),
                tools=_on_first_use(lambda: self.tools),
                ranking=_on_first_use(lambda: self.rerankers),
                installation=_on_first_use(lambda: self.status),
                logins=_on_first_use(lambda: self._login_keeper),
            ),
        )
        self.languages = Languages(self.plugins.languages)
        for problem in variables.problems:
            logging.getLogger(__name__).warning(problem)

    def start(self) -> None:
        """Begin a server's work that no call asks for."""
        self._starting.start()

    async def aclose(self) -> None:
        await self._starting.aclose()
        if "additions" in vars(self):
            await self.additions.aclose()
        if "updates" in vars(self):
            await self.updates.aclose()
        if "search" in vars(self):
            await self.search.deep.aclose()
        if "parser" in vars(self):
            self.parser.close()
        if "housekeeping" in vars(self):
            await self.housekeeping.aclose()
        parts = [self.network.aclose(), self.models.aclose(), self.store.database.aclose()]
        await asyncio.gather(*parts, *([self.workers.aclose()] if self._owns_workers else []))

    async def _start_after_handshake(self) -> None:
        await asyncio.sleep(_HANDSHAKE_SECONDS)
        self.housekeeping.start()
        if self._may_add and resumption_marker(self.settings.store_path).exists():
            await self.additions.resume()

    # The tools.

    @cached_property
    def tools(self) -> Tools:
        from local_websearch.serve.fetch_tool import FetchTool
        from local_websearch.serve.library_tool import LibraryTool
        from local_websearch.serve.search_tool import SearchTool
        from local_websearch.serve.tools import StatusTool, Tools

        if self.profile is NO_PROFILE:
            self.configuration.profile()  # This raises what is wrong with it.
        held_back = [
            f"Nothing is sent anywhere until this setting is corrected: {problem}"
            for problem in self.configuration.unsafe_mistakes
        ]
        return Tools(
            built_in=(
                SearchTool(self.search, self.languages),
                FetchTool(self.fetch),
                StatusTool(self.status.report),
                LibraryTool(self.library, self.updates, self.additions if self._may_add else None),
            ),
            plugins=self.plugins.tools,
            redact=self.configuration.variables.redact,
            standing_notes=lambda: [*held_back, *self.store.database.new_notes()],
        )

    @cached_property
    def status(self) -> Status:
        from local_websearch.app.status import Status

        return Status(
            configuration=self.configuration,
            instances=self.plugins,
            network=self.network,
            models=self.models,
            store=self.store,
            engines=self.engines,
            fast_paths=self.fast_paths,
            service_rests=self._service_rests,
            started_at=self._started_at,
        )

    def _rate_limit(self, tool: str, chosen: int | None) -> RateLimit:
        return RateLimit(tool, self._rates[tool] if chosen is None else chosen)

    @cached_property
    def _login_keeper(self) -> LoginKeeper:
        from local_websearch.app.logins import LoginKeeper

        return LoginKeeper(self.logins, self.network, self.store.upkeep)

    # Searching.

    @cached_property
    def search(self) -> Search:
        from local_websearch.search.attempt import LIBRARY
        from local_websearch.search.cache import QueryCache
        from local_websearch.search.deep import DeepSearch
        from local_websearch.search.order import ResultOrder
        from local_websearch.search.search import Search
        from local_websearch.search.stored import StoredPages

        return Search(
            understanding=self.engines.understanding,
            cache=QueryCache(self.store.queries, self.models, self.languages),
            engines=self.engines,
            stored=StoredPages(
                library=None if LIBRARY in self.settings.disabled_plugins else self.library_search,
                providers=self.plugins.stand_ins,
                sources=self.store.sources,
                attempts=self.engines.attempts,
            ),
            rerankers=self.rerankers,
            order=ResultOrder(self.rerankers, self.profile.domains.prefer),
            deep=DeepSearch(self.loader, self.quoting),
            profile=self.profile,
            limit=self._rate_limit("web_search", self.settings.searches_per_min),
            identities=self.plugins.identities,
            crosslingual=self.settings.crosslingual,
        )

    @cached_property
    def engines(self) -> Engines:
        from local_websearch.search.attempt import Attempts
        from local_websearch.search.engines import Engines
        from local_websearch.search.health import Health
        from local_websearch.search.plan import Understanding

        plugins = self.plugins
        classifiers = self.configuration.registry.classes["classifiers"].values()
        translated = {DEFAULT_INTENT}.union(*(each.translated_intents for each in classifiers))
        return Engines(
            providers=plugins.providers,
            specialists=plugins.specialists,
            reserves=plugins.reserves,
            on_request=plugins.on_request,
            attempts=Attempts(
                faults=self.configuration.registry.faults,
                languages=self.languages,
                rerankers=plugins.rerankers,
                blocked_domains=self.profile.domains.block,
            ),
            health=Health(self._rests, self.store.engines, plugins.paces, plugins.identities),
            understanding=Understanding(
                classifiers=plugins.classifiers,
                translators=plugins.translators,
                languages=self.languages,
                intents=self.profile.intents,
                translated_intents=translated if self.settings.crosslingual else (),
            ),
            profile=self.profile,
        )

    @cached_property
    def rerankers(self) -> Rerankers:
        from local_websearch.rerank import Rerankers

        return Rerankers(self.plugins.rerankers)

    @cached_property
    def quoting(self) -> Quoting:
        from local_websearch.quoting import Quoting

        return Quoting(self.plugins.quoters, self.rerankers)

    # Fetching.

    @cached_property
    def fetch(self) -> Fetch:
        from local_websearch.fetch.fetch import Fetch, Pictures
        from local_websearch.fetch.sitemap import Sitemaps
        from local_websearch.fetch.tables import Tables

        loader = self.loader
        return Fetch(
            loader=loader,
            sitemaps=Sitemaps(loader=loader, robots=self._robots, workers=self.workers),
            pictures=Pictures(loader=loader, browsers=self.network.browsers),
            quoting=self.quoting,
            tables=Tables(self.plugins.table_engines),
            limit=self._rate_limit("fetch_content", self.settings.fetches_per_min),
        )

    @cached_property
    def loader(self) -> Loader:
        from local_websearch.fetch.loader import Loader
        from local_websearch.fetch.web import Web
        from local_websearch.net.robots import Robots

        network, settings = self.network, self.settings
        contact, handshake = settings.network.contact, settings.network.impersonate
        http = network.client()
        return Loader(
            pages=self.store.pages,
            archives=self._archives,
            fast_paths=self.fast_paths,
            web=Web(
                http=http,
                impersonating=network.client(Routing(impersonate=handshake)) if handshake else None,
                crawler=network.client(Routing(contact=contact)),
                crawler_name=user_agent(contact),
                browser=network.browser(),
                fast_paths=self.fast_paths,
                parser=self.parser,
                languages=self.languages,
                robots=Robots(http) if settings.respect_robots else None,
                logins=self.logins,
                force_browser=settings.force_browser,
            ),
            parser=self.parser,
            check_url=network.check,
            online=self.profile.network,
            on_stored=self.housekeeping.page_stored,
            update_file=self.updates.before_fetch,
        )

    @cached_property
    def fast_paths(self) -> FastPaths:
        from local_websearch.fetch.fast_paths import FastPaths

        return FastPaths(self.plugins.fetchers, self.parser, self._service_rests)

    @cached_property
    def parser(self) -> Parser:
        from local_websearch.fetch.parser import Parser

        plugins = self.plugins
        return Parser(
            self.workers, plugins.extractors, plugins.inspectors, plugins.listed_extractors
        )

    @cached_property
    def _robots(self) -> Robots:
        """The sites' rules, as crawls and lists of pages obey them."""
        from local_websearch.net.robots import Robots

        return Robots(self.loader.web.crawler)

    # The library.

    @cached_property
    def library(self) -> LibraryManager:
        from local_websearch.library.job import Services
        from local_websearch.library.manager import LibraryManager

        return LibraryManager(
            Services(
                store=self.store,
                web=self.loader.web,
                robots=self._robots,
                catalogs=self.plugins.catalogs,
                archives=self._archives,
            ),
            self.plugins.sources,
            self.indexer,
            self.logins,
            online=self.profile.network,
            disabled=self.settings.disabled_plugins,
        )

    @cached_property
    def additions(self) -> BackgroundAdditions:
        from local_websearch.library.manager import BackgroundAdditions

        return BackgroundAdditions(
            self.library,
            most_bytes=self.settings.library_add_bytes,
            check_url=self.network.check,
            on_added=self.housekeeping.make_vectors,
        )

    @cached_property
    def library_search(self) -> LibrarySearch:
        from local_websearch.library.index import EMBEDDING_SECONDS, Finder
        from local_websearch.library.search import LibrarySearch

        seconds = None if self._waits_for_models else EMBEDDING_SECONDS
        return LibrarySearch(
            store=self.store,
            finder=Finder(self.store, self.indexer, self.models.library_embedders, seconds),
            archives=self._archives,
            updates=self.updates,
            has_engines=lambda: any(each.uses_network for each in self.plugins.providers),
            on_searched=self.housekeeping.make_vectors,
        )

    @cached_property
    def updates(self) -> Updates:
        from local_websearch.library.updates import Updates

        return Updates(self.store, self.plugins.sources, lambda: self.library)

    @cached_property
    def indexer(self) -> Indexer:
        from local_websearch.library.index import Indexer

        return Indexer(self.store, self.models.library_embedders)

    @cached_property
    def housekeeping(self) -> Housekeeping:
        from local_websearch.app.housekeeping import Housekeeping

        return Housekeeping(self.store, self.indexer, self.settings.cleanup_hours * 3600)

    @cached_property
    def _archives(self) -> Archives:
        from local_websearch.fetch.archives import Archives

        return Archives(self.plugins.archives, self.store.sources)


def _on_first_use(build: Callable[[], object]) -> Any:
    """Stand for a part in the plugins' contexts, which exist before it can."""

    class Part:
        def __getattr__(self, name: str) -> Any:
            return getattr(build(), name)

    return Part()
