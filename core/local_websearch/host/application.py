"""Builds the application from settings, profile and registry. Nothing here touches a network."""

import asyncio
import logging
import time
from dataclasses import dataclass

from local_websearch.api.search import Query, SearchResult
from local_websearch.config.profile import DEFAULT_INTENT, EVERY_OTHER
from local_websearch.flow.rate_limit import RateLimit
from local_websearch.host.configuration import Configuration
from local_websearch.host.housekeeping import Housekeeping
from local_websearch.host.plugins import Plugins
from local_websearch.languages import Languages
from local_websearch.library.finder import Finder
from local_websearch.library.indexer import Indexer
from local_websearch.library.manager import LibraryManager
from local_websearch.models.service import LocalModels
from local_websearch.net.identity import user_agent
from local_websearch.net.network import Network
from local_websearch.net.resolver import Resolver
from local_websearch.net.robots import Robots
from local_websearch.net.route import Route
from local_websearch.rank.ranker import Ranker
from local_websearch.read.fast_paths import FastPaths
from local_websearch.read.fetch import Fetch
from local_websearch.read.loader import Loader
from local_websearch.read.parser import Parser
from local_websearch.read.pictures import Pictures
from local_websearch.read.service_rests import ServiceRests
from local_websearch.read.sitemap import Sitemaps
from local_websearch.read.web import Web
from local_websearch.search.cache import QueryCache
from local_websearch.search.deep import DeepSearch
from local_websearch.search.engines import Engines
from local_websearch.search.federation import Federation
from local_websearch.search.further import Further
from local_websearch.search.health import Health
from local_websearch.search.lists import Lists
from local_websearch.search.ordering import Ordering
from local_websearch.search.search import Search
from local_websearch.search.stand_ins import StandIns
from local_websearch.search.understanding import Understanding
from local_websearch.store.store import Store
from local_websearch.workers.parsers import ParserWorkers


class Application:
    """`download_models` is off for a command that would end before a download could.

    Workers keep no state, so several applications in one process can be given the same.
    """

    def __init__(
        self,
        configuration: Configuration,
        *,
        download_models: bool = True,
        resolver: Resolver | None = None,
        workers: ParserWorkers | None = None,
    ) -> None:
        self.started_at = time.monotonic()
        self.configuration = configuration
        self.settings = settings = configuration.settings
        self.profile = profile = configuration.profiles.load(settings.profile)

        self.network = Network(settings.network, enabled=profile.network, resolver=resolver)
        self.models = LocalModels(
            settings.models,
            settings.network,
            converters=list(configuration.registry.classes["converters"].values()),
            allow_download=profile.network and download_models,
        )
        self.store = Store(
            settings.store_path,
            cap_bytes=settings.store_bytes,
            cleanup_hours=settings.cleanup_hours,
        )
        self.indexer = Indexer(self.store, self.models)
        self.finder = Finder(self.store, self.indexer, self.models)
        self.housekeeping = Housekeeping(self.store, self.indexer, settings.cleanup_hours * 3600)
        self.workers = workers or ParserWorkers(settings.workers)
        self._owns_workers = workers is None
        self.plugins = plugins = Plugins(
            registry=configuration.registry,
            profile=profile,
            variables=configuration.variables,
            network=self.network,
            models=self.models,
            library=_Library(self),
            workers=self.workers,
            service_rests=ServiceRests(self.store.rests, profile.rest),
            contact=settings.network.contact,
            data_dir=settings.data_dir,
        )
        self.languages = Languages(plugins.chain("languages", [EVERY_OTHER]))
        self.rerankers = plugins.chain("rerankers", profile.rerankers)
        self.ranker = Ranker(self.rerankers, self.models)
        self.parser = self._build_parser()
        self.loader, self.library = self._build_reading()
        self.fetch = self._build_fetch()
        self.federation = self._build_federation()
        self.search = self._build_search()
        for problem in configuration.variables.problems:
            logging.getLogger(__name__).warning(problem)

    async def aclose(self) -> None:
        self.parser.close()
        await self.housekeeping.aclose()
        parts = [self.network.aclose(), self.models.aclose(), self.store.database.aclose()]
        await asyncio.gather(*parts, *([self.workers.aclose()] if self._owns_workers else []))

    def _build_parser(self) -> Parser:
        listed = [name for name in self.profile.extractors if name != EVERY_OTHER]
        return Parser(
            self.workers,
            self.plugins.chain("extractors", [*listed, EVERY_OTHER]),
            self.plugins.chain("inspectors", [EVERY_OTHER]),
            self.plugins.names("extractors", self.profile.extractors),
        )

    def _build_reading(self) -> tuple[Loader, LibraryManager]:
        network, profile = self.settings.network, self.settings.network.impersonate
        http, crawler = self.network.client(), self.network.client(Route(contact=network.contact))
        fetchers = self.plugins.chain("fetchers", self.profile.fetchers)
        fast_paths = FastPaths(fetchers, self.parser, self.plugins.service_rests)
        web = Web(
            http=http,
            impersonating=self.network.client(Route(impersonate=profile)) if profile else None,
            crawler=crawler,
            crawler_name=user_agent(network.contact),
            browser=self.network.browser(),
            fast_paths=fast_paths,
            parser=self.parser,
            languages=self.languages,
            robots=Robots(http) if self.settings.respect_robots else None,
            force_browser=self.settings.force_browser,
        )
        loader = Loader(
            pages=self.store.pages,
            fast_paths=fast_paths,
            web=web,
            parser=self.parser,
            check_url=self.network.check,
            online=self.profile.network,
            on_stored=self.housekeeping.page_stored,
        )
        return loader, LibraryManager(
            store=self.store, web=web, robots=Robots(crawler), indexer=self.indexer
        )

    def _build_fetch(self) -> Fetch:
        loader, http = self.loader, self.loader.web.crawler
        return Fetch(
            loader=loader,
            sitemaps=Sitemaps(
                loader=loader, http=http, robots=self.library.robots, workers=self.workers
            ),
            pictures=Pictures(loader=loader, camera=self.network.camera),
            ranker=self.ranker,
            limit=RateLimit("fetch_content", self.settings.fetches_per_min),
        )

    def _build_federation(self) -> Federation:
        plugins = self.plugins
        providers, specialists, reserves = plugins.providers(self.settings.providers)
        paces = {provider.name: plugins.pace(provider) for provider in providers.all}
        health = Health(self.store.rests, paces, plugins.identities, rest=self.profile.rest)
        return Federation(
            providers, specialists, reserves, health, self.languages, self.rerankers, self.profile
        )

    def _build_search(self) -> Search:
        profile, plugins = self.profile, self.plugins
        classifiers = self.configuration.registry.classes["classifiers"].values()
        translated = {DEFAULT_INTENT}.union(*(each.translated_intents for each in classifiers))
        understanding = Understanding(
            classifiers=plugins.chain("classifiers", profile.classifiers),
            translators=plugins.chain("translators", profile.translators),
            languages=self.languages,
            intents=profile.intents,
            translated_intents=translated if self.settings.crosslingual else (),
        )
        engines = Engines(self.federation, understanding)
        lists = Lists(
            cache=QueryCache(self.store.queries, self.models, self.languages),
            engines=engines,
            further=Further(self.federation, engines),
            stand_ins=StandIns(
                providers=plugins.stand_ins(),
                languages=self.languages,
                blocked_domains=profile.domains.block,
            ),
            profile=profile,
            identities=plugins.identities,
            crosslingual=self.settings.crosslingual,
        )
        return Search(
            understanding=understanding,
            federation=self.federation,
            lists=lists,
            ranker=self.ranker,
            ordering=Ordering(self.ranker, profile.domains.prefer),
            deep=DeepSearch(self.loader, self.ranker),
            profile=profile,
            limit=RateLimit("web_search", self.settings.searches_per_min),
        )


@dataclass(frozen=True)
class _Library:
    """The stored pages, as plugins see them."""

    app: Application

    async def search(self, query: Query) -> list[SearchResult]:
        beside_the_web = any(provider.uses_network for provider in self.app.federation.providers)
        results = await self.app.finder.search(query, strict=beside_the_web)
        self.app.housekeeping.library_searched()
        return results
