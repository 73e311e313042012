"""Runs plugins so that one that raises or prints is reported, and the host carries on."""

import io
import logging
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import date
from functools import cached_property
from typing import Generic, TypeVar

from local_websearch.api.errors import WebSearchError
from local_websearch.api.plugins import LanguagePack, Plugin

P = TypeVar("P", bound=Plugin)

_KEPT_FAULTS = 5  # They are all shown in `server_status`, which should stay short.
_log = logging.getLogger(__name__)
_running: ContextVar[tuple["Faults", str] | None] = ContextVar("running_plugin", default=None)

_T = TypeVar("_T")


class PluginError(WebSearchError):
    """A plugin raised something that is not one of the API's errors."""


class Faults:
    """What has gone wrong, by entry point."""

    def __init__(self) -> None:
        self._entry_points: dict[type[Plugin], str] = {}
        self._recorded: defaultdict[str, list[str]] = defaultdict(list)

    def assign(self, plugin: type[Plugin], entry_point: str) -> None:
        self._entry_points[plugin] = entry_point

    def entry_point(self, plugin: Plugin | type[Plugin]) -> str:
        kind = plugin if isinstance(plugin, type) else type(plugin)
        return self._entry_points.get(kind, plugin.name)

    def all(self) -> list[tuple[str, str]]:
        return [(name, fault) for name, faults in self._recorded.items() for fault in faults]

    def of(self, entry_point: str) -> list[str]:
        return list(self._recorded.get(entry_point, ()))

    def record(self, entry_point: str, fault: str) -> None:
        recorded = self._recorded[entry_point]
        if fault not in recorded:
            recorded.append(fault)
            del recorded[:-_KEPT_FAULTS]

    @contextmanager
    def watch(
        self,
        culprit: Plugin | type[Plugin] | str,
        *,
        action: str = "raised",
        passing: tuple[type[BaseException], ...] = (),
    ) -> Iterator[None]:
        """Record what a plugin or entry point prints, and turn its bugs into `PluginError`.

        Errors of the API, and those in `passing`, are no bugs.
        """
        if not isinstance(culprit, str):
            culprit = self.entry_point(culprit)
        token = _running.set((self, culprit))
        try:
            yield
        except BaseException as error:
            if isinstance(error, (WebSearchError, *passing)):
                raise
            if not isinstance(error, Exception | SystemExit) and not _is_stray_cancellation(error):
                raise
            fault = f"{action} {type(error).__name__}: {error}"[:300]
            self.record(culprit, fault)
            _log.warning("plugin failed", exc_info=error, extra={"plugin": culprit})
            raise PluginError(f"plugin {culprit} {fault}") from error
        finally:
            _running.reset(token)


def _is_stray_cancellation(error: BaseException) -> bool:
    """Say whether a `CancelledError` has leaked from a task of the plugin's own."""
    import asyncio  # Workers use this module too, and start sooner without it.

    with suppress(RuntimeError):  # In a thread there is no task.
        if (task := asyncio.current_task()) and task.cancelling():
            return False
    return isinstance(error, asyncio.CancelledError)


class Chain(Generic[P]):
    """Plugins of one kind in the profile's order. Iterating passes over unavailable ones."""

    def __init__(self, plugins: Iterable[P], faults: Faults | None = None) -> None:
        self.all = tuple(plugins)
        self.faults = faults or Faults()
        self.watch = self.faults.watch

    def __iter__(self) -> Iterator[P]:
        return (plugin for plugin in self.all if self.unavailable(plugin) is None)

    def unavailable(self, plugin: P) -> str | None:
        if getattr(plugin.unavailable, "__func__", None) is Plugin.unavailable:
            return None  # Most never are, and one fetch asks thirty of them.
        try:
            with self.watch(plugin):
                return plugin.unavailable()
        except WebSearchError as error:
            return str(error)


class StrayOutput(io.TextIOWrapper):
    """Stands in for `sys.stdout`: what is printed goes to stderr and is put down to its plugin."""

    def __init__(self) -> None:
        raw = io.FileIO(sys.stderr.fileno(), "w", closefd=False)
        super().__init__(raw, encoding="utf-8", errors="replace", write_through=True)

    def write(self, text: str) -> int:
        if text.strip() and (running := _running.get()):
            faults, entry_point = running
            faults.record(entry_point, "printed to stdout (sent to stderr instead)")
        with suppress(OSError):
            super().write(text)
        return len(text)


class Languages:
    """Asks the language packs, in the order of their names. The first that knows wins."""

    def __init__(self, packs: Chain[LanguagePack]) -> None:
        self._packs = packs

    @cached_property
    def page_words(self) -> Mapping[str, str]:
        return {word: meaning for pack in self._packs for word, meaning in pack.page_words.items()}

    def locale(self, name: str) -> tuple[str, str | None] | None:
        return self._first(lambda pack: pack.locale(name))

    def detect(self, query: str) -> str | None:
        return self._first(lambda pack: pack.detect(query))

    def find_date(self, text: str, today: date) -> date | None:
        return self._first(lambda pack: pack.find_date(text, today))

    def same_question(self, query: str, other: str) -> bool:
        return bool(self._first(lambda pack: pack.same_question(query, other)))

    def gist(self, query: str) -> str:
        return self._first(lambda pack: pack.gist(query)) or query

    def _first(self, ask: Callable[[LanguagePack], _T | None]) -> _T | None:
        for pack in self._packs:
            with suppress(WebSearchError), self._packs.watch(pack):
                if answer := ask(pack):
                    return answer
        return None
