"""The built-in profiles."""

from importlib.resources import files
from importlib.resources.abc import Traversable

from local_websearch import hookimpl


@hookimpl
def register_profiles() -> list[Traversable]:
    return [file for file in files(__name__).iterdir() if file.name.endswith(".yaml")]
