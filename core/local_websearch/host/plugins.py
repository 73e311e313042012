"""Makes the plugins that the profile names, each with its own context, and notes the absent."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from local_websearch.api.context import Context, Library, Models, Workers
from local_websearch.api.errors import WebSearchError
from local_websearch.api.library import Catalog
from local_websearch.api.plugins import Fetcher, Plugin, Provider
from local_websearch.api.sources import SourceKind
from local_websearch.config.profile import EVERY_OTHER, Profile
from local_websearch.config.settings import base_url, browser_profile, rate
from local_websearch.config.variables import Variables
from local_websearch.flow.pacing import Pace
from local_websearch.host.registry import Registry
from local_websearch.net.network import Network
from local_websearch.net.route import Route
from local_websearch.read.service_rests import ServiceRests
from local_websearch.supervision import Chain


@dataclass(kw_only=True)
class Plugins:
    registry: Registry
    profile: Profile
    variables: Variables
    network: Network
    models: Models
    library: Library
    workers: Workers
    service_rests: ServiceRests
    contact: str | None
    data_dir: Path

    def __post_init__(self) -> None:
        self._chains: dict[str, Chain[Any]] = {}
        self._absent: dict[str, str] = {}
        self.identities: dict[str, str] = {}
        """Each provider's name with a digest of how it is set up. Stored answers and rests are
        kept under these, so that neither outlives a change of instance or key."""

    def names(self, kind: str, listed: Sequence[str]) -> list[str]:
        """With `*` spelt out."""
        others = [
            name
            for name, plugin in sorted(self.registry.classes[kind].items())
            if name not in listed and (self.profile.network or not _needs_network(plugin))
        ]
        return [name for each in listed for name in (others if each == EVERY_OTHER else [each])]

    def chain(self, kind: str, listed: Sequence[str]) -> Chain[Any]:
        plugins = []
        for name in self.names(kind, listed):
            try:
                plugins.append(self._make(kind, name))
            except WebSearchError as error:
                self._absent[f"{kind}.{name}"] = str(error)
        self._chains[kind] = Chain(plugins, self.registry.faults)
        return self._chains[kind]

    def providers(
        self, allowed: Sequence[str]
    ) -> tuple[Chain[Provider], frozenset[str], frozenset[str]]:
        """The providers in configured order, and which of them are specialists, and reserves."""
        specialists = self.names("providers", self.profile.specialists)
        own = list(dict.fromkeys(self.names("providers", self.profile.providers) + specialists))
        if allowed:
            names, reserves = self._allowed(allowed, own), []
        else:
            reserves = [
                name for name in self.names("providers", self.profile.reserves) if name not in own
            ]
            names = own + reserves
        return self.chain("providers", names), frozenset(specialists), frozenset(reserves)

    def stand_ins(self) -> Chain[Provider]:
        """The providers of stored pages, whether or not the profile names them."""
        made = {each.name: each for each in self._chains["providers"].all}
        found = []
        for name, provider in self.registry.classes["providers"].items():
            if provider.stands_in and not provider.uses_network:
                with suppress(WebSearchError):
                    found.append(made.get(name) or self._make("providers", name))
        return Chain(cast("list[Provider]", found), self.registry.faults)

    def _allowed(self, allowed: Sequence[str], own: list[str]) -> list[str]:
        installed = self.registry.classes["providers"]
        entry_points = {entry.name for entry in self.registry.entry_points}
        unknown = [name for name in allowed if name not in installed and name not in entry_points]
        if unknown:
            self.variables.report("SEARCH_PROVIDERS", f"no provider is named {', '.join(unknown)}")
        names = [name for name in allowed if name not in unknown]
        if not names:  # As in the TypeScript server: one engine, rather than all or none.
            names = [provider.name for provider in self.chain("providers", own).all[:1]]
        for place, name in enumerate(own):
            if name in installed and not installed[name].uses_network and name not in names:
                names.insert(len(names) if place else 0, name)
        return names

    def pace(self, provider: Provider) -> Pace:
        name = f"{provider.name.upper()}_RATE_PER_MIN"
        return Pace(self.variables.parse(name, rate, provider.rate_per_min), provider.burst)

    def all(self) -> list[Plugin]:
        return [plugin for chain in self._chains.values() for plugin in chain.all]

    def passed_over(self) -> dict[str, str]:
        """Why each plugin that the profile names does not run now, by `kind.name`."""
        reasons = dict(self._absent)
        for kind, chain in self._chains.items():
            for plugin in chain.all:
                if reason := chain.unavailable(plugin):
                    reasons[f"{kind}.{plugin.name}"] = reason
        return reasons

    def _make(self, kind: str, name: str) -> Plugin:
        plugin: type[Plugin] | None = self.registry.classes[kind].get(name)
        if plugin is None:
            raise WebSearchError(self.registry.why_absent(name))
        if _needs_network(plugin) and not self.profile.network:
            raise WebSearchError("the profile has `network: false`")
        with self.registry.faults.watch(plugin, action="failed to start:"):
            settings, options = self._settings(plugin), self.profile.options.get(name, {})
            route = self._route(plugin)
            http = self.network.client(route)
            if issubclass(plugin, Provider):
                setup = route.base_url, route.impersonate, settings, options
                # A service that refused us without a contact may not with one.
                contact = (route.contact,) if route.contact else ()
                self.identities[name] = _identity(name, setup + contact)
            elif issubclass(plugin, Fetcher):
                http = self.service_rests.client(http, _identity(name, (route.origins, settings)))
            return plugin(
                Context(
                    http=http,
                    browser=self.network.browser(route),
                    models=self.models,
                    library=self.library,
                    workers=self.workers,
                    settings=settings,
                    options=options,
                    data_dir=self.data_dir / "plugins" / kind / name,
                )
            )

    def _settings(self, plugin: type[Plugin]) -> dict[str, str]:
        values = {}
        for setting in plugin.settings:
            if setting.name.endswith("_BASE_URL"):
                value = self.variables.parse(setting.name, base_url, None)
            else:
                value = self.variables.get(setting.name, secret=setting.secret)
            if value := value or setting.default:
                values[setting.name] = value
            elif setting.required:
                raise WebSearchError(f"not set up: it needs {setting.name}")
        return values

    def _route(self, plugin: type[Plugin]) -> Route:
        if issubclass(plugin, Provider):
            prefix = plugin.name.upper()
            usual = browser_profile(plugin.impersonate or "off")
            return Route(
                base_url=self.variables.parse(f"{prefix}_BASE_URL", base_url, None),
                impersonate=self.variables.parse(f"{prefix}_IMPERSONATE", browser_profile, usual),
                contact=None if usual else self.contact,  # It is for APIs, not for result pages.
                keep_cookies=True,
            )
        if issubclass(plugin, Catalog):
            base = self.variables.parse(f"{plugin.name.upper()}_BASE_URL", base_url, None)
            return Route(base_url=base, contact=self.contact)
        origins = plugin.origins if issubclass(plugin, Fetcher | SourceKind) else {}
        bases = {url: self.variables.parse(name, base_url, None) for name, url in origins.items()}
        return Route(
            origins={origin: base for origin, base in bases.items() if base},
            contact=self.contact if origins else None,  # The others may ask any site.
        )


def _identity(name: str, setup: object) -> str:
    return f"{name}@{hashlib.sha256(repr(setup).encode()).hexdigest()[:12]}"


def _needs_network(plugin: type[Plugin]) -> bool:
    return issubclass(plugin, Provider | Fetcher) and plugin.uses_network
