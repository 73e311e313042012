"""Every kind's plugins, in the order that the profile gives them."""

from local_websearch.api.library import Archive, Catalog
from local_websearch.api.plugins import (
    Classifier,
    Extractor,
    Fetcher,
    Inspector,
    LanguagePack,
    Reranker,
    Translator,
)
from local_websearch.api.quoting import Quoter
from local_websearch.api.rendering import Renderer
from local_websearch.api.sources import SourceKind
from local_websearch.config.profile import EVERY_OTHER
from local_websearch.config.settings import Settings
from local_websearch.host.plugins import Plugins
from local_websearch.supervision import Chain


class Chains:
    def __init__(self, plugins: Plugins, settings: Settings) -> None:
        profile = plugins.profile
        self.providers, self.specialists, self.reserves = plugins.providers(settings.providers)
        self.paces = {provider.name: plugins.pace(provider) for provider in self.providers.all}
        self.stand_ins = plugins.stand_ins()
        self.fetchers: Chain[Fetcher] = plugins.chain("fetchers", profile.fetchers)
        # Those that the profile does not list read the types that the listed ones do not.
        named = [name for name in profile.extractors if name != EVERY_OTHER]
        self.extractors: Chain[Extractor] = plugins.chain("extractors", [*named, EVERY_OTHER])
        self.listed_extractors = plugins.names("extractors", profile.extractors)
        self.inspectors: Chain[Inspector] = plugins.chain("inspectors", [EVERY_OTHER])
        self.rerankers: Chain[Reranker] = plugins.chain("rerankers", profile.rerankers)
        self.quoters: Chain[Quoter] = plugins.chain("quoters", [EVERY_OTHER])
        self.classifiers: Chain[Classifier] = plugins.chain("classifiers", profile.classifiers)
        self.translators: Chain[Translator] = plugins.chain("translators", profile.translators)
        self.languages: Chain[LanguagePack] = plugins.chain("languages", [EVERY_OTHER])
        renderers = [EVERY_OTHER] if settings.network.enable_browser else []
        self.renderers: Chain[Renderer] = plugins.chain("renderers", renderers)
        self.sources: Chain[SourceKind] = plugins.chain("sources", [EVERY_OTHER])
        self.catalogs: Chain[Catalog] = plugins.chain("catalogs", [EVERY_OTHER])
        self.archives: Chain[Archive] = plugins.chain("archives", [EVERY_OTHER])
