"""Loads the installed entry points and collects what their hooks register."""

import inspect
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata
from importlib.resources.abc import Traversable
from typing import Any

import pluggy

from local_websearch.api.context import Setting
from local_websearch.api.errors import WebSearchError
from local_websearch.api.hooks import GROUP, Hooks
from local_websearch.api.library import Archive, Catalog
from local_websearch.api.plugins import (
    Classifier,
    Converter,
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
from local_websearch.config.settings import APP_NAME
from local_websearch.supervision import Faults, PluginError

PROFILE_KINDS: dict[str, type[Plugin]] = {
    "providers": Provider,
    "fetchers": Fetcher,
    "extractors": Extractor,
    "rerankers": Reranker,
    "classifiers": Classifier,
    "translators": Translator,
}
"""A profile lists these, under the kind's name."""
KINDS: dict[str, type[Plugin]] = {
    **PROFILE_KINDS,
    "quoters": Quoter,
    "table_engines": TableEngine,
    "inspectors": Inspector,
    "languages": LanguagePack,
    "converters": Converter,
    "renderers": Renderer,
    "sources": SourceKind,
    "catalogs": Catalog,
    "archives": Archive,
    "tools": Tool,
    "commands": Command,
    "routes": Route,
}
"""A kind names a hook, after `register_`. Those that no profile lists run once installed."""


BUILT_IN_NAMES = {
    "tools": ("web_search", "fetch_content", "server_status", "library"),
    "commands": (
        "serve", "search", "fetch", "status", "setup", "plugins", "profile", "library", "cache"
    ),
    "routes": ("/mcp", "/health", "/healthz"),
}  # fmt: skip
"""What the host itself answers to. A route is known by its path."""
_JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object")


@dataclass(frozen=True)
class EntryPoint:
    name: str
    distribution: str
    version: str
    disabled: bool
    registered: list[tuple[str, str]] = field(default_factory=list)
    """Kinds and names."""


class Registry:
    def __init__(
        self, disabled: Collection[str], found: Iterable[metadata.EntryPoint] | None = None
    ) -> None:
        self.faults = Faults()
        self.classes: dict[str, dict[str, Any]] = {kind: {} for kind in KINDS}
        self.profiles: dict[str, Traversable] = {}
        self._disabled = disabled
        self._owners: dict[tuple[str, str], str] = {}
        found = metadata.entry_points(group=GROUP) if found is None else found
        described = _describe(found, disabled)
        self.entry_points = [entry for entry, _ in described]
        manager = pluggy.PluginManager(GROUP)
        manager.add_hookspecs(Hooks)
        for entry, loadable in described:
            if not entry.disabled:
                self._load(manager, entry, loadable)

    def why_absent(self, name: str) -> str:
        if name in self._disabled:
            return "disabled by DISABLED_PLUGINS"
        if faults := self.faults.of(name):
            return f"broken: {faults[0]}"
        return "not installed, disabled or broken (see `local-websearch-mcp plugins`)"

    def _load(
        self, manager: pluggy.PluginManager, entry: EntryPoint, loadable: metadata.EntryPoint
    ) -> None:
        try:
            with self.faults.watch(entry.name, action="failed to load:"):
                manager.register(loadable.load(), entry.name)
                offered = [
                    (kind, each)
                    for kind in (*KINDS, "profiles")
                    for result in getattr(manager.hook, f"register_{kind}")()
                    for each in result
                ]
                manager.check_pending()
        except PluginError:
            return
        except WebSearchError as error:
            self.faults.record(entry.name, f"failed to load: {error}")
            return
        finally:  # Each is called alone, so that its failure cannot spoil another's hook call.
            manager.unregister(name=entry.name)
        if not offered:
            self.faults.record(entry.name, "registers nothing: is its hook marked @hookimpl?")
        for kind, each in offered:
            with suppress(PluginError), self.faults.watch(entry.name, action="failed to load:"):
                self._register(entry, kind, each)

    def _register(self, entry: EntryPoint, kind: str, offered: Any) -> None:
        table: dict[str, Any]
        if kind == "profiles":
            table, name = self.profiles, offered.name.rpartition(".")[0].lower()
        else:
            table, name = self.classes[kind], _checked_name(offered, KINDS[kind])
            self.faults.assign(offered, entry.name)
            for oversight in _oversights(offered):
                self.faults.record(entry.name, f"{offered.__name__}.{oversight}")
        # Disabling `github` means its fast path too, but not another package's stand-in for it.
        if any(
            other.disabled and (other.name, other.distribution) == (name, entry.distribution)
            for other in self.entry_points
        ):
            return
        claimed = offered.path.rstrip("/") if kind == "routes" else name
        owner = APP_NAME if claimed in BUILT_IN_NAMES.get(kind, ()) else None
        for each in (claimed, name):
            if owner := owner or self._owners.get((kind, each)):
                clash = f"name clash: {each} is already among the {kind}, from {owner}"
                self.faults.record(entry.name, clash)
                return
        self._owners[kind, name] = self._owners[kind, claimed] = entry.distribution
        table[name] = offered
        entry.registered.append((kind, name))


def _describe(
    found: Iterable[metadata.EntryPoint], disabled: Collection[str]
) -> list[tuple[EntryPoint, metadata.EntryPoint]]:
    """Describe the entry points: built-ins first, then by name, so no clash depends on chance."""
    packages: dict[object, tuple[str, str]] = {None: ("unknown", "")}
    described = []
    for loadable in found:
        if loadable.dist is not None and loadable.dist not in packages:
            about = loadable.dist.metadata
            packages[loadable.dist] = about["Name"], about["Version"]
        package = packages[loadable.dist]
        entry = EntryPoint(loadable.name, *package, disabled=loadable.name.lower() in disabled)
        described.append((entry, loadable))
    return sorted(described, key=lambda pair: (pair[0].distribution != APP_NAME, pair[0].name))


def _checked_name(offered: Any, base: type[Plugin]) -> str:
    if not (isinstance(offered, type) and issubclass(offered, base)):
        raise TypeError(f"the hook must return subclasses of {base.__name__}, not {offered!r}")
    name = getattr(offered, "name", "")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise ValueError(f"{offered.__name__}.name must be lower-case letters, digits and _")
    if mistake := next(_mistakes(offered), None):
        raise TypeError(f"{offered.__name__}{mistake}")
    return name


def _mistakes(plugin: type[Plugin]) -> Iterator[str]:
    """Yield what would otherwise pass as sound, and then fail on first use or do nothing."""
    if missing := sorted(getattr(plugin, "__abstractmethods__", ())):
        yield f" must define {' and '.join(missing)}"
    if isinstance(plugin.settings, Setting | str):
        yield ".settings must be a tuple of Setting"
    if issubclass(plugin, Provider):
        has_pair = plugin.build_request != Provider.build_request and plugin.parse != Provider.parse
        if not has_pair and plugin.search == Provider.search:
            yield " must define build_request and parse, or search"
        if not isinstance(plugin.rate_per_min, int | float):
            yield ".rate_per_min must be a number; 0 is no pacing"
    if issubclass(plugin, Fetcher | SourceKind) and not isinstance(plugin.origins, Mapping):
        yield ".origins must map variables to URLs"
    yield from _library_mistakes(plugin)
    yield from _serving_mistakes(plugin)
    if issubclass(plugin, Extractor | Inspector):
        yield from _reader_mistakes(plugin)


def _library_mistakes(plugin: type[Plugin]) -> Iterator[str]:
    if issubclass(plugin, Archive) and not getattr(plugin, "suffixes", None):
        yield ".suffixes must name the endings of its files"
    if issubclass(plugin, Catalog) and not plugin.has_archives and plugin.unpack is Catalog.unpack:
        yield " must define unpack, or set has_archives"
    if issubclass(plugin, SourceKind):
        if not isinstance(getattr(plugin, "takes", None), str):
            yield ".takes must say what `library add` is given"
        if not isinstance(plugin.priority, int):
            yield ".priority must be a whole number"
        if not inspect.iscoroutinefunction(plugin.locate):
            yield ".locate must be async"
        if not inspect.isasyncgenfunction(plugin.read):
            yield ".read must be async, and yield its items"


def _serving_mistakes(plugin: type[Plugin]) -> Iterator[str]:
    if issubclass(plugin, Tool):
        yield from _tool_mistakes(plugin)
    if issubclass(plugin, Command) and not callable(getattr(plugin, "run", None)):
        yield " must define run"
    if issubclass(plugin, Route):
        if not re.fullmatch(r"(/([\w.~-]*|\{\w+(:path)?\}))+", str(getattr(plugin, "path", ""))):
            yield ".path must be a path such as /ping or /tides/{port}"
        if not plugin.methods or not all(str(each).isalpha() for each in plugin.methods):
            yield ".methods must name HTTP methods"
        if not inspect.iscoroutinefunction(plugin.handle):
            yield ".handle must be async"


def _tool_mistakes(plugin: type[Tool]) -> Iterator[str]:
    """Yield a tool's mistakes. A client that cannot read one schema drops all of our tools."""
    if not isinstance(getattr(plugin, "description", None), str):
        yield ".description must say what it does"
    if not inspect.iscoroutinefunction(plugin.call):
        yield ".call must be async"
    schemas = plugin.parameters.values() if isinstance(plugin.parameters, Mapping) else [None]
    if not all(isinstance(each, Mapping) and each.get("type") in _JSON_TYPES for each in schemas):
        yield '.parameters must give each argument a type, as in {"port": {"type": "string"}}'
    elif unknown := set(plugin.required).difference(plugin.parameters):
        yield f".required names {', '.join(sorted(unknown))}, which is not among its parameters"
    else:
        json.dumps([dict(each) for each in plugin.parameters.values()])


def _oversights(plugin: type[Plugin]) -> Iterator[str]:
    """Yield what a plugin declares in vain. The rest of it works, so it is still loaded."""
    if issubclass(plugin, Provider) and plugin.stands_in and plugin.uses_network:
        yield "stands_in needs uses_network = False: a search of the library sends nothing"


def _reader_mistakes(plugin: type[Extractor | Inspector]) -> Iterator[str]:
    if not isinstance(getattr(plugin, "media_types", None), tuple | list):
        yield ".media_types must be a tuple"
    if issubclass(plugin, Extractor):
        for name, kind in (("suffixes", str), ("signatures", bytes)):
            declared = getattr(plugin, name)
            if not all(isinstance(each, kind) for each in declared):
                yield f".{name} must be a tuple of {kind.__name__}"
        if not plugin.runs_in_worker:
            return
    if "<locals>" in plugin.__qualname__:
        yield " runs in a worker, so it cannot be defined within a function"
