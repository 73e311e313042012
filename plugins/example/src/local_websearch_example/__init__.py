"""MDN Web Docs for local-websearch-mcp. The entry point names this module, for its hooks."""

from importlib.resources import files
from importlib.resources.abc import Traversable

from local_websearch import Fetcher, Provider, hookimpl
from local_websearch_example.pages import MdnPages
from local_websearch_example.search import MdnSearch


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [MdnSearch]


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [MdnPages]


@hookimpl
def register_profiles() -> list[Traversable]:
    return [files(__name__) / "mdn.yaml"]
