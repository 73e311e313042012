"""The hooks. Each runs once at start-up and only hands over what it registers."""

from collections.abc import Iterable
from importlib.resources.abc import Traversable
from typing import Protocol

import pluggy

from local_websearch.api.library import Archive, Catalog
from local_websearch.api.plugins import (
    Classifier,
    Converter,
    Extractor,
    Fetcher,
    Inspector,
    LanguagePack,
    Provider,
    Reranker,
    Translator,
)
from local_websearch.api.quoting import Quoter
from local_websearch.api.rendering import Renderer
from local_websearch.api.serving import Command, Route, Tool
from local_websearch.api.sources import SourceKind
from local_websearch.api.tables import TableEngine

GROUP = "local_websearch"
"""The entry-point group, and pluggy's project name."""

hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


class Hooks(Protocol):
    @hookspec
    def register_providers(self) -> Iterable[type[Provider]]:
        """Search engines."""

    @hookspec
    def register_fetchers(self) -> Iterable[type[Fetcher]]:
        """Fast paths for URLs."""

    @hookspec
    def register_extractors(self) -> Iterable[type[Extractor]]:
        """Readers of media types."""

    @hookspec
    def register_rerankers(self) -> Iterable[type[Reranker]]:
        """Scorers of results and passages."""

    @hookspec
    def register_quoters(self) -> Iterable[type[Quoter]]:
        """Choosers of the passages that answer a question."""

    @hookspec
    def register_table_engines(self) -> Iterable[type[TableEngine]]:
        """Answerers of `view=tables` and `sql`."""

    @hookspec
    def register_classifiers(self) -> Iterable[type[Classifier]]:
        """Intent classifiers."""

    @hookspec
    def register_translators(self) -> Iterable[type[Translator]]:
        """Query translators."""

    @hookspec
    def register_inspectors(self) -> Iterable[type[Inspector]]:
        """Judges of walls, shells and redirects in pages."""

    @hookspec
    def register_languages(self) -> Iterable[type[LanguagePack]]:
        """Knowledge of human languages."""

    @hookspec
    def register_converters(self) -> Iterable[type[Converter]]:
        """Converters of model families to ONNX."""

    @hookspec
    def register_renderers(self) -> Iterable[type[Renderer]]:
        """Browsers that run a page's scripts."""

    @hookspec
    def register_sources(self) -> Iterable[type[SourceKind]]:
        """Kinds of library source."""

    @hookspec
    def register_catalogs(self) -> Iterable[type[Catalog]]:
        """Services that offer library sources by name."""

    @hookspec
    def register_archives(self) -> Iterable[type[Archive]]:
        """Readers of large files that have their own index."""

    @hookspec
    def register_tools(self) -> Iterable[type[Tool]]:
        """MCP tools."""

    @hookspec
    def register_commands(self) -> Iterable[type[Command]]:
        """Commands of the command line."""

    @hookspec
    def register_routes(self) -> Iterable[type[Route]]:
        """Paths that `serve --http` answers."""

    @hookspec
    def register_profiles(self) -> Iterable[Traversable]:
        """YAML files. A profile goes by its file's name, less the extension."""
