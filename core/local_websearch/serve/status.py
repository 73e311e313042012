"""What `server_status` reports. Its mixed casing is the TypeScript server's, and is kept."""

import math
import time
from collections import defaultdict
from typing import Any

from local_websearch.host.application import Application
from local_websearch.host.registry import Registry


async def status(app: Application) -> dict[str, Any]:
    await app.use_cases.federation.health.refresh()
    counts, database = await app.store.upkeep.counts(), app.store.database
    names = app.use_cases.federation.names()
    return {
        "providers": [_provider(app, name) for name in names.all + names.reserves],
        "restingFastPaths": [
            {
                "name": each.fetcher,
                "service": each.origin,
                "reason": each.reason,
                "backoffRemainingMs": math.ceil(each.seconds * 1000),
            }
            for each in await app.plugins.service_rests.resting()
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
        "browser": "running" if app.network.browsers.running else "idle",
        "crosslingual": "enabled" if app.settings.crosslingual else "disabled",
        "uptime_seconds": int(time.monotonic() - app.started_at),
        "config": {
            "searchProviders": names.all,
            "reserves": names.reserves,
            "searchStrategyDefault": "fallback",
            "autoRouting": "available",
            "routingProfileVersion": app.profile.name,
            "fetchWaitUntil": app.settings.network.wait_until,
            "forcePlaywright": app.settings.force_browser,
            "cacheDbPath": app.settings.store_path,
            "settingsFile": str(app.configuration.file),
            "problems": app.configuration.variables.problems,
        },
        "network": app.network.describe(),
        "models": app.models.states(),
        "passedOver": app.plugins.passed_over(),
        "plugins": _plugins(app.configuration.registry),
    }


def _provider(app: Application, name: str) -> dict[str, Any]:
    standing = app.use_cases.federation.health.standing(name)
    attempts = standing.successes + standing.failures
    return {
        "name": name,
        "available": not standing.rest_seconds,
        "recentAttempts": attempts,
        "recentSuccesses": standing.successes,
        "recentFailures": standing.failures,
        "successRate": round(standing.successes / attempts, 2) if attempts else None,
        "backoffRemainingMs": math.ceil(standing.rest_seconds * 1000),
    }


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
    }
