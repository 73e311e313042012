"""What the user has set and installed, gathered before anything is built from it."""

import os
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path

from local_websearch.config.misread import unsafe_mistakes
from local_websearch.config.profile import Profile
from local_websearch.config.profiles import Profiles
from local_websearch.config.settings import Settings, base_url
from local_websearch.config.variables import Variables, settings_file
from local_websearch.host.logs import configure_logging
from local_websearch.host.registry import Registry


class Configuration:
    def __init__(
        self,
        environment: Mapping[str, str] = os.environ,
        file: Path | None = None,
        entry_points: Iterable[metadata.EntryPoint] | None = None,
    ) -> None:
        self.file = file or settings_file()
        self.variables = Variables(environment, self.file)
        self.settings = Settings.read(self.variables)
        configure_logging(self.settings.log_level, self.variables.redact)
        self.registry = Registry(self.settings.disabled_plugins, entry_points)
        self.profiles = Profiles(self.registry.profiles, self.file.with_name("profiles"))
        known = {entry.name.lower() for entry in self.registry.entry_points}
        if unknown := [name for name in self.settings.disabled_plugins if name not in known]:
            self.variables.report("DISABLED_PLUGINS", f"nothing is named {', '.join(unknown)}")
        self.unsafe_mistakes = self._unsafe_mistakes()
        """While there are any, nothing is sent anywhere."""

    def profile(self) -> Profile:
        """Load the profile in use, without its network if a setting was misread."""
        profile = self.profiles.load(self.settings.profile)
        if self.unsafe_mistakes and profile.network:
            return profile.model_copy(update={"network": False, "providers": ("library",)})
        return profile

    def _unsafe_mistakes(self) -> list[str]:
        classes, listed = self.registry.classes, self.settings.providers
        # A mirror that is misread would be replaced by the service itself.
        mirrors = [
            f"{name.upper()}_BASE_URL" for name in classes["providers"] | classes["catalogs"]
        ]
        mirrors += [name for each in classes["fetchers"].values() for name in each.origins]
        for name in mirrors:
            self.variables.parse(name, base_url, None)
        own = [
            name
            for name, each in classes["providers"].items()
            if not each.uses_network or any(s.required and not s.secret for s in each.settings)
        ]
        known = {*classes["providers"], *(entry.name for entry in self.registry.entry_points)}
        unknown = listed if known.isdisjoint(listed) else ()
        return list(dict.fromkeys(unsafe_mistakes(self.variables, unknown, own)))
