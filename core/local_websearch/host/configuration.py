"""What the user has set and installed, gathered before anything is built from it."""

import os
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path

from local_websearch.config.profiles import Profiles
from local_websearch.config.settings import Settings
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
