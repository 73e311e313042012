"""Makes the plugins that the profile names, each with its own context, and notes the absent."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from local_websearch.api.context import (
    Absent,
    Context,
    Installation,
    Library,
    Models,
    Ranking,
    Tools,
    Workers,
)
from local_websearch.api.errors import WebSearchError
from local_websearch.api.library import Archive, Catalog
from local_websearch.api.logins import Logins
from local_websearch.api.plugins import (
    Classifier,
    Extractor,
    Fetcher,
    Inspector,
    LanguagePack,
    Plugin,
    Provider,
    Reranker,
    Translator,
)
from local_websearch.api.quoting import Quoter
from local_websearch.api.rendering import Renderer
from local_websearch.api.serving import Command, Route, Tool
from local_websearch.api.sources import SourceKind
from local_websearch.api.tables import TableEngine
from local_websearch.app.configuration import Configuration
from local_websearch.config.profiles import EVERY_OTHER, Profile
from local_websearch.config.settings import base_url, browser_profile, rate
from local_websearch.net.client import Routing
from local_websearch.net.network import Network
from local_websearch.rests import ServiceRests
from local_websearch.supervision import Chain
from local_websearch.timing import Pace


@dataclass(frozen=True, kw_only=True)
class SharedServices:
    """What the plugins' contexts are made from."""

    network: Network
    service_rests: ServiceRests
    models: Models
    workers: Workers
    library: Library
    tools: Tools
    ranking: Ranking
    installation: Installation
    logins: Logins


class Instances:
    """One instance of each plugin that runs: a chain for each kind, in the profile's order."""

    def __init__(
        self, configuration: Configuration, profile: Profile, services: SharedServices
    ) -> None:
        self.profile = profile
        self.identities: dict[str, str] = {}
        """Each provider's name with a digest of how it is set up. Stored answers and rests are
        kept under these, so that neither outlives a change of instance or key."""
        self._registry = configuration.registry
        self._variables = configuration.variables
        self._settings = settings = configuration.settings
        self._services = services
        self._chains: dict[str, Chain[Any]] = {}
        self._absent: dict[str, str] = {}

        self.providers = self._providers(settings.providers)
        self.paces = {provider.name: self._pace(provider) for provider in self.providers.all}
        self.stand_ins = self._stand_ins()
        self.fetchers: Chain[Fetcher] = self._chain("fetchers", profile.fetchers)
        # Those that the profile does not list read the types that the listed ones do not.
        named = [name for name in profile.extractors if name != EVERY_OTHER]
        self.extractors: Chain[Extractor] = self._chain("extractors", [*named, EVERY_OTHER])
        self.listed_extractors = self._names("extractors", profile.extractors)
        self.rerankers: Chain[Reranker] = self._chain("rerankers", profile.rerankers)
        self.classifiers: Chain[Classifier] = self._chain("classifiers", profile.classifiers)
        self.translators: Chain[Translator] = self._chain("translators", profile.translators)

        # No profile lists these kinds: each runs once it is installed.
        every = [EVERY_OTHER]
        self.inspectors: Chain[Inspector] = self._chain("inspectors", every)
        self.quoters: Chain[Quoter] = self._chain("quoters", every)
        self.table_engines: Chain[TableEngine] = self._chain("table_engines", every)
        self.languages: Chain[LanguagePack] = self._chain("languages", every)
        renderers = every if settings.network.enable_browser else []
        self.renderers: Chain[Renderer] = self._chain("renderers", renderers)
        self.sources: Chain[SourceKind] = self._chain("sources", every)
        self.catalogs: Chain[Catalog] = self._chain("catalogs", every)
        self.archives: Chain[Archive] = self._chain("archives", every)
        self.tools: Chain[Tool] = self._chain("tools", every)
        self.commands: Chain[Command] = self._chain("commands", every)
        self.routes: Chain[Route] = self._chain("routes", every)

    def _names(self, kind: str, listed: Sequence[str]) -> list[str]:
        """Return the names in a profile's list, with `*` spelt out."""
        others = [
            name
            for name, plugin in sorted(self._registry.classes[kind].items())
            if name not in listed and (self.profile.network or not _needs_network(plugin))
        ]
        return [name for each in listed for name in (others if each == EVERY_OTHER else [each])]

    def _chain(self, kind: str, listed: Sequence[str]) -> Chain[Any]:
        plugins = []
        for name in self._names(kind, listed):
            try:
                plugins.append(self._make(kind, name))
            except WebSearchError as error:
                self._absent[f"{kind}.{name}"] = str(error)
        self._chains[kind] = Chain(plugins, self._registry.faults)
        return self._chains[kind]

    def _providers(self, allowed: Sequence[str]) -> Chain[Provider]:
        """Make the providers, in configured order, and note the roles of those that have one."""
        profile = self.profile
        specialists = self._names("providers", profile.specialists)
        own = list(dict.fromkeys(self._names("providers", profile.providers) + specialists))
        reserves = [name for name in self._names("providers", profile.reserves) if name not in own]
        by_category = [name for names in profile.categories.values() for name in names]
        on_request = [name for name in dict.fromkeys(by_category) if name not in own + reserves]
        if allowed:
            own, reserves, on_request = self._allowed(allowed, own), [], []
        self.specialists = frozenset(specialists + on_request)
        self.reserves = frozenset(reserves)
        self.on_request = frozenset(on_request)
        return self._chain("providers", own + reserves + on_request)

    def _stand_ins(self) -> Chain[Provider]:
        """Make the providers of stored pages, whether or not the profile names them."""
        made = {each.name: each for each in self._chains["providers"].all}
        found = []
        for name, provider in self._registry.classes["providers"].items():
            if provider.stands_in and not provider.uses_network:
                with suppress(WebSearchError):
                    found.append(made.get(name) or self._make("providers", name))
        return Chain(cast("list[Provider]", found), self._registry.faults)

    def _allowed(self, allowed: Sequence[str], own: list[str]) -> list[str]:
        installed = self._registry.classes["providers"]
        entry_points = {entry.name for entry in self._registry.entry_points}
        unknown = [name for name in allowed if name not in installed and name not in entry_points]
        if unknown:
            self._variables.report("SEARCH_PROVIDERS", f"no provider is named {', '.join(unknown)}")
        names = [name for name in allowed if name not in unknown]
        if not names:  # As in the TypeScript server: one engine, rather than all or none.
            names = [provider.name for provider in self._chain("providers", own).all[:1]]
        for place, name in enumerate(own):
            if name in installed and not installed[name].uses_network and name not in names:
                names.insert(len(names) if place else 0, name)
        return names

    def _pace(self, provider: Provider) -> Pace:
        name = f"{provider.name.upper()}_RATE_PER_MIN"
        return Pace(self._variables.parse(name, rate, provider.rate_per_min), provider.burst)

    def all(self) -> list[Plugin]:
        return [plugin for chain in self._chains.values() for plugin in chain.all]

    def passed_over(self) -> dict[str, str]:
        """Say why each plugin that the profile names does not run now, by `kind.name`."""
        reasons = dict(self._absent)
        for kind, chain in self._chains.items():
            for plugin in chain.all:
                if reason := chain.unavailable(plugin):
                    reasons[f"{kind}.{plugin.name}"] = reason
        return reasons

    def _make(self, kind: str, name: str) -> Plugin:
        plugin: type[Plugin] | None = self._registry.classes[kind].get(name)
        if plugin is None:
            raise WebSearchError(self._registry.why_absent(name))
        if _needs_network(plugin) and not self.profile.network:
            raise WebSearchError("the profile has `network: false`")
        with self._registry.faults.watch(plugin, action="failed to start:"):
            settings, options = self._declared_settings(plugin), self.profile.options.get(name, {})
            routing = self._routing(plugin)
            http = self._services.network.client(routing)
            if issubclass(plugin, Provider):
                setup = routing.base_url, routing.impersonate, settings, options
                # A service that refused us without a contact may not with one.
                contact = (routing.contact,) if routing.contact else ()
                self.identities[name] = _identity(name, setup + contact)
            elif issubclass(plugin, Fetcher):
                http = self._services.service_rests.client(
                    http, _identity(name, (routing.origins, settings))
                )
            return plugin(
                Context(
                    http=http,
                    browser=self._services.network.browser(routing),
                    models=self._services.models,
                    library=self._services.library,
                    workers=self._services.workers,
                    tools=self._services.tools,
                    ranking=self._services.ranking,
                    installation=self._services.installation,
                    logins=self._services.logins if issubclass(plugin, Command) else Absent(),
                    settings=settings,
                    options=options,
                    data_dir=self._settings.data_dir / "plugins" / kind / name,
                )
            )

    def _declared_settings(self, plugin: type[Plugin]) -> dict[str, str]:
        values = {}
        for setting in plugin.settings:
            if setting.name.endswith("_BASE_URL"):
                value = self._variables.parse(setting.name, base_url, None)
            else:
                value = self._variables.get(setting.name, secret=setting.secret)
            if value := value or setting.default:
                values[setting.name] = value
            elif setting.required:
                raise WebSearchError(f"not set up: it needs {setting.name}")
        return values

    def _routing(self, plugin: type[Plugin]) -> Routing:
        if issubclass(plugin, Provider):
            prefix = plugin.name.upper()
            usual = browser_profile(plugin.impersonate or "off")
            return Routing(
                base_url=self._variables.parse(f"{prefix}_BASE_URL", base_url, None),
                impersonate=self._variables.parse(f"{prefix}_IMPERSONATE", browser_profile, usual),
                contact=None
                if usual
                else self._settings.network.contact,  # It is for APIs, not for result pages.
                keep_cookies=True,
            )
        if issubclass(plugin, Catalog):
            base = self._variables.parse(f"{plugin.name.upper()}_BASE_URL", base_url, None)
            return Routing(base_url=base, contact=self._settings.network.contact)
        origins = plugin.origins if issubclass(plugin, Fetcher | SourceKind) else {}
        bases = {url: self._variables.parse(name, base_url, None) for name, url in origins.items()}
        return Routing(
            origins={origin: base for origin, base in bases.items() if base},
            contact=self._settings.network.contact
            if origins
            else None,  # The others may ask any site.
        )


def _identity(name: str, setup: object) -> str:
    return f"{name}@{hashlib.sha256(repr(setup).encode()).hexdigest()[:12]}"


def _needs_network(plugin: type[Plugin]) -> bool:
    return issubclass(plugin, Provider | Fetcher) and plugin.uses_network
