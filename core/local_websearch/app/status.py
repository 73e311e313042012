"""What the application can say of itself: `server_status`, and the plugins' `Installation`."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from local_websearch.api.context import Http, Trial
from local_websearch.api.documents import Document
from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.api.http import ArchivedCopy, Request, Response
from local_websearch.api.plugins import Fetcher, Plugin, Provider
from local_websearch.api.search import Query
from local_websearch.app.configuration import Configuration
from local_websearch.app.instances import Instances
from local_websearch.app.registry import Registry
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.fetch.fast_paths import Failure, FastPaths
from local_websearch.fetch.in_worker import Parsed
from local_websearch.fetch.model import PageRequest
from local_websearch.models.runner import import_runtime
from local_websearch.models.service import LocalModels
from local_websearch.net.network import Network
from local_websearch.net.trust import Trust
from local_websearch.net.urls import Address
from local_websearch.rests import ServiceRests
from local_websearch.search.engines import Engines
from local_websearch.search.health import Standing
from local_websearch.store.store import Store
from local_websearch.timing import Deadline

_TRIAL_SECONDS = 20  # More than a search allows, to tell a slow engine from a dead one.


@dataclass(frozen=True, kw_only=True)
class Status:
    configuration: Configuration
    instances: Instances
    network: Network
    models: LocalModels
    store: Store
    engines: Engines
    fast_paths: FastPaths
    service_rests: ServiceRests
    started_at: float

    async def report(self) -> dict[str, Any]:
        """Gather `server_status`. Its mixed casing is the TypeScript server's, and is kept."""
        await self.engines.health.refresh()
        counts, database = await self.store.upkeep.counts(), self.store.database
        settings, names = self.configuration.settings, self.engines.names()
        standing = self.engines.health.standing
        asked = [name for name in names.on_request if standing(name) != Standing()]
        return {
            "providers": [self._provider(name) for name in (*names.all, *names.reserves, *asked)],
            "restingFastPaths": [
                {
                    "name": each.fetcher,
                    "service": each.origin,
                    "reason": each.reason,
                    "backoffRemainingMs": math.ceil(each.seconds * 1000),
                }
                for each in await self.service_rests.resting()
            ],
            "cache": {"contentCount": counts.pages, "vectorCount": counts.queries},
            "library": {
                "sources": counts.sources,
                "pages": counts.library_pages,
                "vectors": counts.vectors,
            },
            "store": {
                "path": str(database.path or ":memory:"),
                "bytes": counts.file_bytes,
                "notes": database.notes,
            },
            "browser": "running" if self.network.browsers.running else "idle",
            "crosslingual": "enabled" if settings.crosslingual else "disabled",
            "uptime_seconds": int(time.monotonic() - self.started_at),
            "config": {
                "searchProviders": names.all,
                "reserves": names.reserves,
                "categories": {
                    each: names.of_category(each, self.instances.profile)
                    for each in self.instances.profile.categories
                },
                "allowedProviders": settings.providers,
                "enableBrowser": settings.network.enable_browser,
                "searchStrategyDefault": "fallback",
                "autoRouting": "available",
                "routingProfileVersion": self.instances.profile.name,
                "fetchWaitUntil": settings.network.wait_until,
                "forcePlaywright": settings.force_browser,
                "cacheDbPath": settings.store_path,
                "settingsFile": str(self.configuration.file),
                "problems": self.configuration.variables.problems,
            },
            "network": self.network.describe(),
            "models": self.models.states(),
            "passedOver": self.instances.passed_over(),
            "plugins": _plugins(self.configuration.registry),
        }

    def _provider(self, name: str) -> dict[str, Any]:
        standing = self.engines.health.standing(name)
        attempts = standing.successes + standing.failures
        return {
            "name": name,
            "available": not standing.rest_seconds,
            "recentAttempts": attempts,
            "recentSuccesses": standing.successes,
            "recentFailures": standing.failures,
            "successRate": round(standing.successes / attempts, 2) if attempts else None,
            "backoffRemainingMs": math.ceil(standing.rest_seconds * 1000),
            **({"reason": standing.rest_reason} if standing.rest_reason else {}),
            **({"needsMending": True} if standing.by_structure else {}),
        }

    # The methods of `Installation`, which documents them.

    def plugins(self) -> Sequence[Plugin]:
        return self.instances.all()

    def absent_plugins(self) -> list[str]:
        return self.configuration.absent_plugins(self.configuration.settings.profile)

    def folders(self) -> Mapping[str, Path]:
        settings = self.configuration.settings
        return {
            "settings": self.configuration.file.parent,
            "data": settings.data_dir,
            "models": settings.models.cache_dir,
        }

    async def damage(self) -> Mapping[str, str]:
        problems = await self.store.upkeep.problems()
        found = {"store": problems[0]} if problems else {}
        for role in self.models.roles:
            if await asyncio.to_thread(self.models.is_damaged, role):
                found[role] = "a file has changed since it was installed"
        if self.configuration.settings.models.enabled:
            try:
                await asyncio.to_thread(import_runtime)
            except NotReadyError as error:
                found["runtime"] = str(error)
        ca_file = self.configuration.settings.network.ca_file
        if ca_file and not await asyncio.to_thread(Trust(ca_file).extra):
            found["caFile"] = f"{ca_file} holds no certificate"
        return found

    async def diagnose(self, plugin: Plugin) -> str | None:
        with self.configuration.registry.faults.watch(plugin):
            return await asyncio.to_thread(plugin.diagnose)

    async def try_provider(self, provider: Provider, query: str) -> Trial:
        with _recording(provider) as replies:
            attempts = self.engines.attempts
            attempt = await attempts.of_provider(provider, Query(text=query), _TRIAL_SECONDS)
        detail = attempt.detail.removesuffix(f": {attempt.fix}") or f"{len(attempt.hits)} results"
        return Trial(
            worked=attempt.outcome.answered,
            outcome=attempt.outcome,
            detail=self.configuration.variables.redact(detail),
            ms=attempt.ms,
            fix=attempt.fix,
            needs_mending=attempt.by_structure,
            reply=self._last_reply(replies),
        )

    async def try_fetcher(self, fetcher: Fetcher, url: str) -> Trial:
        request = PageRequest(address=Address.parse(url), deadline=Deadline(CALL_SECONDS))
        began = time.monotonic()
        with _recording(fetcher) as replies:
            try:
                found = await self.fast_paths.ask_one(fetcher, request)
                worked, detail = _judged(found or await self.fast_paths.recover(fetcher, request))
            except WebSearchError as error:
                worked, detail = False, str(error)
        return Trial(
            worked=worked,
            outcome="ok" if worked else "error",
            detail=self.configuration.variables.redact(detail or f"it gave nothing for {url}"),
            ms=round((time.monotonic() - began) * 1000),
            reply=self._last_reply(replies),
        )

    def _last_reply(self, replies: list[Response]) -> Response | None:
        """Choose the last reply that is not a redirect: those before it are warm-ups."""
        if not replies:
            return None
        reply = next((each for each in reversed(replies) if each.status // 100 != 3), replies[-1])
        redact = self.configuration.variables.redact
        return Response(
            url=redact(reply.url),
            status=reply.status,
            headers={"content-type": f"{reply.media_type}; charset=utf-8"},
            body=redact(reply.text).encode(errors="replace"),
        )


def _plugins(registry: Registry) -> dict[str, Any]:
    loaded = defaultdict(list)
    for entry in registry.entry_points:
        if entry.registered:
            loaded[f"{entry.distribution} {entry.version}"].append(entry.name)
    faults = {entry.name: registry.faults.of(entry.name) for entry in registry.entry_points}
    return {
        "loaded": {package: ", ".join(names) for package, names in loaded.items()},
        "disabled": [entry.name for entry in registry.entry_points if entry.disabled],
        "problems": {name: problems for name, problems in faults.items() if problems},
        "packages": {e.name: e.distribution for e in registry.entry_points if faults[e.name]},
    }


def _judged(found: Parsed | Response | ArchivedCopy | Failure | None) -> tuple[bool, str]:
    """Say whether a fast path worked, and what it gave or why it failed."""
    match found:
        case Parsed(document=Document(complete=True, content=content)):
            return True, f"{len(content):,} characters"
        case Response(status=200, body=body) | ArchivedCopy(response=Response(body=body)):
            return True, f"{len(body):,} bytes"
        case Parsed(document=document):
            return False, f"read in part ({' '.join(document.notes)})"
        case Failure(cause=cause):
            return False, cause
    return False, ""


@dataclass(frozen=True)
class _Recorder:
    http: Http
    replies: list[Response] = field(default_factory=list)

    async def send(self, request: Request) -> Response:
        self.replies.append(response := await self.http.send(request))
        return response


@contextmanager
def _recording(plugin: Plugin) -> Iterator[list[Response]]:
    """Collect the replies that a plugin gets meanwhile."""
    context, recorder = plugin.context, _Recorder(plugin.context.http)
    plugin.context = replace(context, http=recorder)
    try:
        yield recorder.replies
    finally:
        plugin.context = context
