"""Extractors and inspectors as a worker gets them: described by the server, made in the child."""

from __future__ import annotations

import pickle
import pkgutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn, Self, TypeVar

from local_websearch.api.context import Context
from local_websearch.api.errors import NotReadyError
from local_websearch.api.plugins import Extractor, Inspector
from local_websearch.supervision import StrayOutput

_T = TypeVar("_T")

_made: dict[str, Any] = {}
"""The child's instances, by their description."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Described:
    """Plain data, so that a child imports only the plugins that it runs."""

    name: str
    entry_point: str
    path: str
    """Of its class, as `module:name`."""
    settings: Mapping[str, str]
    options: Mapping[str, Any]
    data_dir: str
    media_types: tuple[str, ...]
    runs_in_worker: bool = True
    keeps_whole_page: bool = False
    suffixes: Mapping[str, str]
    signatures: Mapping[bytes, str]
    sniffs: bool = False
    listed: bool = False
    """The profile names it."""

    @classmethod
    def of(cls, plugin: Extractor | Inspector, entry_point: str, *, listed: bool = False) -> Self:
        facts: dict[str, Any] = {"suffixes": {}, "signatures": {}}
        if isinstance(plugin, Extractor):
            facts = {
                "runs_in_worker": plugin.runs_in_worker,
                "keeps_whole_page": plugin.keeps_whole_page,
                "suffixes": {
                    f".{suffix.lower().lstrip('.')}": media_type
                    for suffix, media_type in _by_type(plugin, plugin.suffixes, str).items()
                },
                "signatures": _by_type(plugin, plugin.signatures, bytes),
                # An older extractor may have a helper of that name, which is not for us to call.
                "sniffs": plugin.runs_in_worker and _sniffer(type(plugin)) != _sniffer(Extractor),
            }
        return cls(
            name=plugin.name,
            entry_point=entry_point,
            path=f"{type(plugin).__module__}:{type(plugin).__qualname__}",
            settings=dict(plugin.context.settings),
            options=dict(plugin.context.options),
            data_dir=str(plugin.context.data_dir),
            media_types=tuple(plugin.media_types),
            listed=listed,
            **facts,
        )

    def reads(self, media_type: str) -> bool:
        return any(fnmatchcase(media_type, pattern) for pattern in self.media_types)

    def make(self) -> Any:
        """Only for the child."""
        key = repr((self.path, self.settings, self.options, self.data_dir))
        if key not in _made:
            if not isinstance(sys.stdout, StrayOutput):
                sys.stdout = StrayOutput()
            absent: Any = _Absent()
            _made[key] = pkgutil.resolve_name(self.path)(
                Context(
                    http=absent,
                    browser=absent,
                    models=absent,
                    library=absent,
                    settings=self.settings,
                    options=self.options,
                    data_dir=Path(self.data_dir),
                )
            )
        return _made[key]


@dataclass(frozen=True)
class WorkerPlugins:
    extractors: tuple[Described, ...]
    inspectors: tuple[Described, ...]


# They seldom change, and pickling them anew for every page would take a millisecond.
@lru_cache(maxsize=2)
def pack_plugins(plugins: WorkerPlugins) -> bytes:
    return pickle.dumps(plugins)


@lru_cache(maxsize=2)
def unpack_plugins(packed: bytes) -> WorkerPlugins:
    plugins: WorkerPlugins = pickle.loads(packed)
    return plugins


def _by_type(extractor: Extractor, declared: object, kind: type[_T]) -> dict[_T, str]:
    """A plain list stands for the extractor's first type."""
    if isinstance(declared, tuple | list | set | frozenset) and extractor.media_types:
        declared = dict.fromkeys(declared, extractor.media_types[0])
    pairs = declared.items() if isinstance(declared, Mapping) else ()
    return {key: str(media_type) for key, media_type in pairs if isinstance(key, kind)}


def _sniffer(extractor: Any) -> object:
    return getattr(extractor.sniff, "__func__", extractor.sniff)


class _Absent:
    def __getattr__(self, name: str) -> NoReturn:
        raise NotReadyError("a plugin that runs in a worker has no network, models or library")
