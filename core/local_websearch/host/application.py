"""Builds the application from settings, profile and registry. Nothing here touches a network."""

import asyncio
import logging
import time
from dataclasses import dataclass

from local_websearch.api.search import Query, SearchResult
from local_websearch.config.profile import EVERY_OTHER
from local_websearch.host.configuration import Configuration
from local_websearch.host.housekeeping import Housekeeping
from local_websearch.host.lineup import Lineup
from local_websearch.library.curator import Curator
from local_websearch.library.finder import Finder
from local_websearch.library.indexer import Indexer
from local_websearch.models.service import LocalModels
from local_websearch.net.network import Network
from local_websearch.net.resolver import Resolver
from local_websearch.net.robots import Robots
from local_websearch.rank.ranker import Ranker
from local_websearch.read.extraction import Extraction
from local_websearch.read.reader import Reader
from local_websearch.read.retrieval import Retrieval
from local_websearch.search.cache import QueryCache
from local_websearch.search.deep import DeepSearch
from local_websearch.search.federation import Federation
from local_websearch.search.gathering import Gathering
from local_websearch.search.health import Health
from local_websearch.search.searcher import Searcher
from local_websearch.search.understanding import Understanding
from local_websearch.store.store import Store


class Application:
    """`download_models` is off for a command that would end before a download could."""

    def __init__(
        self,
        configuration: Configuration,
        *,
        download_models: bool = True,
        resolver: Resolver | None = None,
    ) -> None:
        self.started_at = time.monotonic()
        self.configuration = configuration
        self.settings = settings = configuration.settings
        self.profile = profile = configuration.profiles.load(settings.profile)

        self.network = Network(settings.network, enabled=profile.network, resolver=resolver)
        self.models = LocalModels(
            settings.models, settings.network, allow_download=profile.network and download_models
        )
        self.store = Store(
            settings.store_path,
            cap_bytes=settings.store_bytes,
            cleanup_hours=settings.cleanup_hours,
        )
        self.indexer = Indexer(self.store, self.models)
        self.finder = Finder(self.store, self.indexer, self.models)
        self.housekeeping = Housekeeping(self.store, self.indexer, settings.cleanup_hours * 3600)
        self.lineup = Lineup(
            registry=configuration.registry,
            profile=profile,
            variables=configuration.variables,
            network=self.network,
            models=self.models,
            library=_Library(self),
            data_dir=settings.data_dir,
        )
        self.ranker = Ranker(self.lineup.chain("rerankers", profile.rerankers), self.models)
        self.reader, self.curator = self._build_reading()
        self.federation, self.searcher = self._build_searching()
        for problem in configuration.variables.problems:
            logging.getLogger(__name__).warning(problem)

    async def aclose(self) -> None:
        self.reader.retrieval.extraction.close()
        await self.housekeeping.aclose()
        await asyncio.gather(
            self.network.aclose(), self.models.aclose(), self.store.database.aclose()
        )

    def _build_reading(self) -> tuple[Reader, Curator]:
        profile, lineup, http = self.profile, self.lineup, self.network.client()
        robots = Robots(http)
        listed = [name for name in profile.extractors if name != EVERY_OTHER]
        retrieval = Retrieval(
            http=http,
            browser=self.network.browser(),
            fetchers=lineup.chain("fetchers", profile.fetchers),
            extraction=Extraction(
                lineup.chain("extractors", [*listed, EVERY_OTHER]),
                lineup.names("extractors", profile.extractors),
            ),
            robots=robots if self.settings.respect_robots else None,
            force_browser=self.settings.force_browser,
        )
        reader = Reader(
            pages=self.store.pages,
            retrieval=retrieval,
            check_url=self.network.check,
            online=profile.network,
            on_stored=self.housekeeping.page_stored,
        )
        curator = Curator(
            store=self.store, retrieval=retrieval, robots=robots, indexer=self.indexer
        )
        return reader, curator

    def _build_searching(self) -> tuple[Federation, Searcher]:
        profile, lineup = self.profile, self.lineup
        providers, specialists = lineup.providers(self.settings.providers)
        rates = {provider.name: lineup.rate_per_min(provider) for provider in providers.all}
        health = Health(self.store.rests, rates, lineup.identities, rest=profile.rest)
        federation = Federation(providers, specialists, health, profile)
        gathering = Gathering(
            federation=federation,
            cache=QueryCache(self.store.queries, self.models),
            finder=self.finder,
            understanding=Understanding(
                lineup.chain("classifiers", profile.classifiers),
                lineup.chain("translators", profile.translators),
                profile.intents,
            ),
            profile=profile,
            crosslingual=self.settings.crosslingual,
            identities=lineup.identities,
        )
        return federation, Searcher(gathering, self.ranker, DeepSearch(self.reader, self.ranker))


@dataclass(frozen=True)
class _Library:
    """The stored pages, as plugins see them."""

    app: Application

    async def search(self, query: Query) -> list[SearchResult]:
        beside_the_web = any(provider.uses_network for provider in self.app.federation.providers)
        results = await self.app.finder.search(query, strict=beside_the_web)
        self.app.housekeeping.library_searched()
        return results
