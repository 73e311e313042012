"""What the user has set and installed, gathered before anything is built from it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path

from local_websearch.app.registry import PROFILE_KINDS, Registry
from local_websearch.config.profiles import EVERY_OTHER, KeyPath, Profile, Profiles
from local_websearch.config.settings import (
    Settings,
    Variables,
    base_url,
    settings_file,
    unsafe_mistakes,
)
from local_websearch.logs import configure_logging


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

    def absent_plugins(self, reference: str) -> list[str]:
        """List each plugin that a profile names and cannot have, with the place that names it."""
        lineage, registry = self.profiles.lineage(reference), self.registry
        problems: dict[tuple[str, str], str] = {}
        for kind, path, names in _named(self.profiles.load(reference)):
            for index, name in enumerate(names):
                if name != EVERY_OTHER and name not in registry.classes[kind]:
                    file = next((each for each in lineage if path in each.lines), lineage[0])
                    cause = f"{'.'.join(map(str, path))}: {name} is {registry.why_absent(name)}"
                    problems.setdefault((kind, name), f"{file.where(*path, index)}: {cause}")
        for name in self.profiles.load(reference).options:
            if not any(name in plugins for plugins in registry.classes.values()):
                file = next(each for each in lineage if ("options", name) in each.lines)
                cause = f"options: {name} is {registry.why_absent(name)}"
                problems["options", name] = f"{file.where('options', name)}: {cause}"
        return list(problems.values())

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


def _named(profile: Profile) -> Iterator[tuple[str, KeyPath, tuple[str, ...]]]:
    """Yield each list of plugins in a profile, with its kind and its key."""
    for kind in PROFILE_KINDS:
        yield kind, (kind,), getattr(profile, kind)
    yield "providers", ("specialists",), profile.specialists
    yield "providers", ("reserves",), profile.reserves
    for category, names in profile.categories.items():
        yield "providers", ("categories", category), names
    for name, intent in profile.intents.items():
        yield "providers", ("intents", name, "prefer"), intent.prefer
