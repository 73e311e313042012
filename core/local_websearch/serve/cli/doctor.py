"""`doctor`: checks each part of the installation. Every finding comes with its fix."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Literal

from local_websearch.api.errors import WebSearchError
from local_websearch.api.rendering import Renderer
from local_websearch.config.profile_file import ProfileError
from local_websearch.flow.durations import describe_duration
from local_websearch.host.application import Application
from local_websearch.host.configuration import Configuration
from local_websearch.net.checkup import check_ca, check_proxies
from local_websearch.serve.cli.finding import Finding
from local_websearch.serve.cli.live_checks import live_findings
from local_websearch.serve.cli.profiles import absent_plugins
from local_websearch.serve.cli.running import FAILURE, SUCCESS, with_application
from local_websearch.serve.cli.terminal import Terminal

_SETUP = "run `local-websearch-mcp setup`"


def diagnose(
    configuration: Configuration, terminal: Terminal, *, live: bool, save: Path | None
) -> int:
    try:
        app = Application(configuration, download_models=False)
    except ProfileError as error:
        terminal.say(str(Finding("fail", "profile", str(error), "correct it, or SEARCH_PROFILE")))
        return FAILURE

    async def report(app: Application) -> int:
        status = SUCCESS
        async for finding in _findings(app, live, save):
            terminal.say(str(finding))
            status = FAILURE if finding.state == "fail" else status
        return status

    return with_application(app, report)


async def _findings(app: Application, live: bool, save: Path | None) -> AsyncIterator[Finding]:
    for finding in (*_configuration(app), await _store(app), *_models(app), *await _network(app)):
        yield finding
    for finding in await asyncio.to_thread(list, _plugins(app)):
        yield finding
    await app.use_cases.federation.health.refresh()
    for name in app.use_cases.federation.by_name:
        if reason := app.use_cases.federation.health.why_resting(name):
            yield Finding("warn", f"engine {name}", f"resting {reason}", "wait, or `cache clear`")
    for each in await app.plugins.service_rests.resting():
        wait = describe_duration(each.seconds)
        detail = f"{each.origin} is resting {wait} more, after {each.reason}"
        yield Finding("warn", f"fast path {each.fetcher}", detail, "wait, or `cache clear`")
    if live:
        async for finding in live_findings(app, save):
            yield finding


def _configuration(app: Application) -> Iterator[Finding]:
    configuration, registry = app.configuration, app.configuration.registry
    for problem in configuration.variables.problems:
        fix = f"correct it in the environment or in {configuration.file}"
        yield Finding("fail", "settings", problem, fix)
    if not configuration.variables.problems:
        absent = "" if configuration.file.exists() else " (absent)"
        yield Finding("ok", "settings", f"the environment, then {configuration.file}{absent}")

    for problem in absent_plugins(configuration, app.settings.profile):
        state: Literal["warn", "fail"] = "warn" if "DISABLED_PLUGINS" in problem else "fail"
        yield Finding(state, "profile", problem, "install or enable it, or remove the name")
    if names := app.use_cases.federation.names().all:
        reserves = ", ".join(app.use_cases.federation.names().reserves)
        behind = f"; in reserve, {reserves}" if reserves else ""
        yield Finding("ok", "profile", f"{app.profile.name}, asking {', '.join(names)}{behind}")
    else:
        reasons = "; ".join(f"{name}: {why}" for name, why in app.plugins.passed_over().items())
        fix = "set one up, or change SEARCH_PROVIDERS"
        yield Finding("fail", "profile", f"no provider can be asked ({reasons})", fix)

    for name in app.settings.providers if names else ():
        if reason := app.plugins.passed_over().get(f"providers.{name}"):
            yield Finding("warn", f"provider {name}", reason, "see to that, or leave it out")

    for entry in registry.entry_points:
        for fault in registry.faults.of(entry.name):
            fix = f"upgrade {entry.distribution}, or add {entry.name} to DISABLED_PLUGINS"
            yield Finding("fail", f"plugin {entry.name}", fault, fix)
    loaded = sum(bool(entry.registered) for entry in registry.entry_points)
    yield Finding("ok", "plugins", f"{loaded} loaded")


async def _store(app: Application) -> Finding:
    database = app.store.database
    try:
        problems, counts = await app.store.upkeep.problems(), await app.store.upkeep.counts()
    except WebSearchError as error:
        return Finding("fail", "store", str(error), "close that program, or set CACHE_DB_PATH")
    if problems:
        fix = f"move {database.path} away, then add the library's sources again"
        return Finding("fail", "store", f"damaged: {problems[0]}", fix)
    if database.notes:
        fix = "point CACHE_DB_PATH at a new file in a writable folder with free space"
        return Finding("warn" if database.path else "fail", "store", " ".join(database.notes), fix)
    size = f"{counts.pages} pages, {counts.file_bytes / 1e6:.1f} MB"
    return Finding("ok", "store", f"{database.path or 'in memory'} ({size})")


def _models(app: Application) -> Iterator[Finding]:
    states = app.models.states()
    for role in app.models.roles:
        state = states[role]["state"]
        if state == "on disk" and app.models.is_damaged(role):
            state = "damaged"
        detail = f"{states[role]['name']} is {state}"
        if state in ("absent", "failed", "damaged"):
            replaced = (role, state) == ("library_embedder", "absent")
            replaced = replaced and app.models.is_on_disk("embedder")
            instead = "the other embedder stands in" if replaced else "words alone are used"
            yield Finding("warn", f"models, {role}", f"{detail}; {instead}", _SETUP)
        else:
            yield Finding("ok", f"models, {role}", detail)


def _plugins(app: Application) -> Iterator[Finding]:
    """Yield what each plugin says of itself, and whether there is a browser at all."""
    if not app.settings.network.enable_browser:
        yield Finding("ok", "browser", "switched off by ENABLE_BROWSER")
    elif not app.chains.renderers.all:
        detail = "no renderer plugin is enabled, so pages that need JavaScript cannot be read"
        yield Finding("warn", "browser", detail, "enable one, or set ENABLE_BROWSER=false")
    for plugin in app.plugins.all():
        subject = f"{'browser' if isinstance(plugin, Renderer) else 'plugin'} {plugin.name}"
        try:
            with app.configuration.registry.faults.watch(plugin):
                found = plugin.diagnose()
        except WebSearchError as error:
            detail = str(error).removesuffix(f": {error.fix}")
            yield Finding("warn", subject, detail, error.fix or _SETUP)
        else:
            if found:
                yield Finding("ok", subject, found)


async def _network(app: Application) -> list[Finding]:
    settings = app.settings.network
    checks = [
        (
            "proxy",
            check_proxies(settings, connect=app.profile.network),
            "fail",
            "start the proxy, or correct HTTPS_PROXY, HTTP_PROXY or ALL_PROXY",
        ),
        ("CA", check_ca(settings), "fail", "point SSL_CERT_FILE at a PEM file of certificates"),
    ]
    findings = []
    for subject, check, severity, fix in checks:
        try:
            findings.append(Finding("ok", subject, await check))
        except WebSearchError as error:
            findings.append(Finding(severity, subject, str(error), fix))  # type: ignore[arg-type]
    return findings
