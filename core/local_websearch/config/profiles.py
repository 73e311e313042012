"""Finds a profile by name or path and merges it with those it extends."""

from collections.abc import Mapping
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from local_websearch.config.profile import Profile
from local_websearch.config.profile_file import ProfileError, ProfileFile, read_profile_file
from local_websearch.config.variables import expand_home

BASE_PROFILE = "v1"
"""Supplies the keys that a profile without `extends` leaves out."""

_SUFFIXES = (".yaml", ".yml")


class Profiles:
    """The profiles that plugins registered, and the user's own in `folder`."""

    def __init__(self, registered: Mapping[str, Traversable], folder: Path) -> None:
        own = {f.stem.lower(): f for f in sorted(folder.glob("*")) if f.suffix.lower() in _SUFFIXES}
        self._registered = registered
        # The user's own win, so that a new built-in or plugin cannot displace one.
        self.by_name: dict[str, Traversable] = {**registered, **own}

    def load(self, reference: str) -> Profile:
        data: dict[str, Any] = {}
        for each in reversed(self.lineage(reference)):
            # Whoever chose their own providers is sent to no reserve that they did not name.
            unset: dict[str, Any] = {"reserves": []} if "providers" in each.data else {}
            data = _merge({**data, "description": "", "extends": None, **unset}, each.data)
        return Profile.model_validate(data)

    def lineage(self, reference: str) -> list[ProfileFile]:
        """The profile's file, then the one it extends, and so on to the base."""
        lineage = [read_profile_file(self._find(reference, Path()))]
        while (child := lineage[-1]).file != self._registered.get(BASE_PROFILE):
            folder = child.file.parent if isinstance(child.file, Path) else Path()
            extends = str(child.data.get("extends", BASE_PROFILE))
            try:
                parent = self._find(extends, folder)
                if any(parent == each.file for each in lineage):
                    parent = self._registered.get(extends.lower(), parent)
                if any(parent == each.file for each in lineage):
                    raise ProfileError(f"{parent.name} comes back round to itself")
            except ProfileError as error:
                raise ProfileError(f"{child.where('extends')}: extends: {error}") from error
            lineage.append(read_profile_file(parent))
        return lineage

    def _find(self, reference: str, folder: Path) -> Traversable:
        if (name := reference.strip().lower()) in self.by_name:
            return self.by_name[name]
        if name.endswith(_SUFFIXES) or Path(reference).name != reference:
            path = (folder / expand_home(reference)).resolve()
            if not path.is_file():
                raise ProfileError(f"{path}: no such profile file")
            return path
        known = ", ".join(sorted(self.by_name))
        raise ProfileError(f"no profile is named {reference}; use a .yaml file or one of: {known}")


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key; anything else, a list included, is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        mergeable = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if mergeable else value
    return merged
