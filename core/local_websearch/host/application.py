"""Builds the application from settings, profile and registry. Nothing here touches a network."""

from __future__ import annotations

import asyncio
import logging
import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from local_websearch.api.search import Query, SearchResult
from local_websearch.flow.tasks import BackgroundTask
from local_websearch.host.chains import Chains
from local_websearch.host.configuration import Configuration
from local_websearch.host.housekeeping import Housekeeping
from local_websearch.host.plugins import Plugins
from local_websearch.languages import Languages
from local_websearch.library.index import EMBEDDING_SECONDS, Finder, Indexer
from local_websearch.models.service import LocalModels
from local_websearch.net.network import Network
from local_websearch.net.resolver import Resolver
from local_websearch.read.service_rests import ServiceRests
from local_websearch.store.privacy import Privacy
from local_websearch.store.sources import resumption_marker
from local_websearch.store.store import Store
from local_websearch.workers.pool import ParserWorkers

if TYPE_CHECKING:
    from local_websearch.host.use_cases import UseCases

_HANDSHAKE_SECONDS = 0.5  # A client's first requests come within this, and should not wait.


class Application:
    """`download_models` is off for a command that would end before a download could.
    `waits_for_models` is on for one that has no later call to find them loaded.
    `is_shared` is on over HTTP, where the callers need not be the operator.

    Workers keep no state, so several applications in one process can be given the same.
    """

    def __init__(
        self,
        configuration: Configuration,
        *,
        download_models: bool = True,
        waits_for_models: bool = False,
        is_shared: bool = False,
        resolver: Resolver | None = None,
        workers: ParserWorkers | None = None,
    ) -> None:
        self.started_at = time.monotonic()
        self.configuration = configuration
        self.settings = settings = configuration.settings
        self.profile = profile = configuration.profile()

        self.library_add_allowed = (
            not is_shared if settings.library_add is None else settings.library_add
        )
        self._resumption = BackgroundTask(self._resume_additions)

        self.network = Network(
            settings.network,
            enabled=profile.network,
            resolver=resolver,
            renderers=lambda: self.chains.renderers,
        )
        self.models = LocalModels(
            settings.models,
            settings.network,
            converters=list(configuration.registry.classes["converters"].values()),
            allow_download=profile.network and download_models,
        )
        secrets = {
            name: [setting.name for setting in fetcher.settings if setting.secret]
            for name, fetcher in configuration.registry.classes["fetchers"].items()
        }
        self.store = Store(
            settings.store_path,
            cap_bytes=settings.store_bytes,
            cleanup_hours=settings.cleanup_hours,
            privacy=Privacy(self.network.guard, configuration.variables.get, secrets),
        )
        embedders = self.models.library_embedders
        self.indexer = Indexer(self.store, embedders)
        embedding_seconds = None if waits_for_models else EMBEDDING_SECONDS
        self.finder = Finder(self.store, self.indexer, embedders, embedding_seconds)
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
        self.chains: Chains = Chains(plugins, settings)
        self.languages = Languages(self.chains.languages)
        for problem in configuration.variables.problems:
            logging.getLogger(__name__).warning(problem)

    @cached_property
    def use_cases(self) -> UseCases:
        """Their code is a tenth of the time to start, and the handshake needs none of it."""
        from local_websearch.host.use_cases import UseCases

        return UseCases(self)

    def start(self) -> None:
        """For a server: begin the work that no call asks for."""
        self.housekeeping.start()
        self._resumption.start()

    async def _resume_additions(self) -> None:
        await asyncio.sleep(_HANDSHAKE_SECONDS)
        if self.library_add_allowed and resumption_marker(self.settings.store_path).exists():
            await self.use_cases.additions.resume()

    async def aclose(self) -> None:
        await self._resumption.aclose()
        if "use_cases" in self.__dict__:
            await self.use_cases.additions.aclose()
            self.use_cases.parser.close()
        await self.housekeeping.aclose()
        parts = [self.network.aclose(), self.models.aclose(), self.store.database.aclose()]
        await asyncio.gather(*parts, *([self.workers.aclose()] if self._owns_workers else []))


@dataclass(frozen=True)
class _Library:
    """The stored pages, as plugins see them."""

    app: Application

    async def search(self, query: Query) -> list[SearchResult]:
        beside_the_web = any(provider.uses_network for provider in self.app.chains.providers)
        strict = beside_the_web if query.source is None else query.source == "all"
        results = await self.app.use_cases.library_search.search(query, strict=strict)
        self.app.housekeeping.make_vectors()
        return results
