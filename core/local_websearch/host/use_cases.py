"""Wires fetching, searching and the library from the application's parts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from local_websearch.config.profile import DEFAULT_INTENT
from local_websearch.flow.rate_limit import RateLimit
from local_websearch.library.job import Services
from local_websearch.library.manager import BackgroundAdditions, LibraryManager
from local_websearch.library.search import LibrarySearch
from local_websearch.net.identity import user_agent
from local_websearch.net.logins import Logins
from local_websearch.net.robots import Robots
from local_websearch.net.route import Route
from local_websearch.quoting import Quoting
from local_websearch.read.archives import Archives
from local_websearch.read.fast_paths import FastPaths
from local_websearch.read.fetch import Fetch
from local_websearch.read.loader import Loader
from local_websearch.read.parser import Parser
from local_websearch.read.pictures import Pictures
from local_websearch.read.sitemap import Sitemaps
from local_websearch.read.web import Web
from local_websearch.rerank import Rerankers
from local_websearch.search.cache import QueryCache
from local_websearch.search.deep import DeepSearch
from local_websearch.search.engines import Engines
from local_websearch.search.federation import Federation
from local_websearch.search.further import Further
from local_websearch.search.health import Health
from local_websearch.search.lists import Lists
from local_websearch.search.ordering import ResultOrder
from local_websearch.search.own_library import OwnLibrary
from local_websearch.search.search import Search
from local_websearch.search.stand_ins import StandIns
from local_websearch.search.understanding import Understanding

if TYPE_CHECKING:
    from local_websearch.host.application import Application


class UseCases:
    def __init__(self, app: Application) -> None:
        settings, chains = app.settings, app.chains
        rerankers = Rerankers(chains.rerankers)
        quoting = Quoting(chains.quoters, rerankers)
        self.parser = Parser(
            app.workers, chains.extractors, chains.inspectors, chains.listed_extractors
        )
        archives = Archives(chains.archives, app.store.sources)
        self.loader = loader = _loader(app, self.parser, archives)
        crawler = loader.web.crawler
        robots = Robots(crawler)
        self.library = LibraryManager(
            Services(
                store=app.store,
                web=loader.web,
                robots=robots,
                catalogs=chains.catalogs,
                archives=archives,
            ),
            chains.sources,
            app.indexer,
            Logins(settings.data_dir),
            online=app.profile.network,
            disabled=settings.disabled_plugins,
        )
        self.additions = BackgroundAdditions(
            self.library,
            most_bytes=settings.library_add_bytes,
            check_url=app.network.check,
            on_added=app.housekeeping.make_vectors,
        )
        self.library_search = LibrarySearch(store=app.store, finder=app.finder, archives=archives)
        self.fetch = Fetch(
            loader=loader,
            sitemaps=Sitemaps(loader=loader, http=crawler, robots=robots, workers=app.workers),
            quoting=quoting,
            pictures=Pictures(loader=loader, browsers=app.network.browsers),
            limit=RateLimit("fetch_content", settings.fetches_per_min),
        )
        self.federation = Federation(
            chains.providers,
            chains.specialists,
            chains.reserves,
            Health(app.store.rests, chains.paces, app.plugins.identities, rest=app.profile.rest),
            app.languages,
            chains.rerankers,
            app.profile,
        )
        self.search = _search(app, self.federation, rerankers, DeepSearch(loader, quoting))


def _loader(app: Application, parser: Parser, archives: Archives) -> Loader:
    contact, handshake = app.settings.network.contact, app.settings.network.impersonate
    fast_paths = FastPaths(app.chains.fetchers, parser, app.plugins.service_rests)
    http = app.network.client()
    web = Web(
        http=http,
        impersonating=app.network.client(Route(impersonate=handshake)) if handshake else None,
        crawler=app.network.client(Route(contact=contact)),
        crawler_name=user_agent(contact),
        browser=app.network.browser(),
        fast_paths=fast_paths,
        parser=parser,
        languages=app.languages,
        robots=Robots(http) if app.settings.respect_robots else None,
        force_browser=app.settings.force_browser,
    )
    return Loader(
        pages=app.store.pages,
        archives=archives,
        fast_paths=fast_paths,
        web=web,
        parser=parser,
        check_url=app.network.check,
        online=app.profile.network,
        on_stored=app.housekeeping.page_stored,
    )


def _search(
    app: Application, federation: Federation, rerankers: Rerankers, deep: DeepSearch
) -> Search:
    profile, chains, languages = app.profile, app.chains, app.languages
    classifiers = app.configuration.registry.classes["classifiers"].values()
    translated = {DEFAULT_INTENT}.union(*(each.translated_intents for each in classifiers))
    understanding = Understanding(
        classifiers=chains.classifiers,
        translators=chains.translators,
        languages=languages,
        intents=profile.intents,
        translated_intents=translated if app.settings.crosslingual else (),
    )
    engines = Engines(federation, understanding)
    lists = Lists(
        cache=QueryCache(app.store.queries, app.models, languages),
        engines=engines,
        further=Further(federation, engines),
        stand_ins=StandIns(
            providers=chains.stand_ins, languages=languages, blocked_domains=profile.domains.block
        ),
        profile=profile,
        identities=app.plugins.identities,
        crosslingual=app.settings.crosslingual,
    )
    return Search(
        understanding=understanding,
        federation=federation,
        lists=lists,
        library=OwnLibrary(
            store=app.store,
            providers=chains.stand_ins,
            languages=languages,
            blocked_domains=profile.domains.block,
        ),
        rerankers=rerankers,
        ordering=ResultOrder(rerankers, profile.domains.prefer),
        deep=deep,
        profile=profile,
        limit=RateLimit("web_search", app.settings.searches_per_min),
    )
