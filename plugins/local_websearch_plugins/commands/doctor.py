"""`doctor`: checks each part of the installation, and gives a fix with every problem."""

from __future__ import annotations

import asyncio
import mimetypes
import os
from collections.abc import AsyncIterator, Container, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from local_websearch import (
    Command,
    Fetcher,
    Provider,
    Renderer,
    Trial,
    WebSearchError,
    describe_size,
    hookimpl,
)
from local_websearch_plugins.commands.report import Report, State

if TYPE_CHECKING:
    import typer

Status = Mapping[str, Any]
"""What `server_status` reports."""

_QUERY = "python programming language"
_PROXY_SECONDS = 10  # Ample for a distant proxy, and someone is waiting.
_PROXY_PORTS = {"http": 80, "https": 443}
_SOCKS_PORT = 1080
_UNUSABLE = ("absent", "failed", "damaged")

_SETUP = "run `local-websearch-mcp setup`"
_WAIT = "wait, or `cache clear`"
_MEND = "upgrade, or report the reply that `doctor --live --save DIR` keeps"
_CONNECTION = "check the connection, the proxy and any _BASE_URL"
_OWN_ENGINE = "wait, or put an engine of your own first (SEARXNG_BASE_URL, BRAVE_API_KEY)"
_ENGINE_FIXES = {
    "blocked": "wait, or try from another network",
    "irrelevant": "the engine distrusts this address; leave it out of SEARCH_PROVIDERS",
    "unrecognised": "its format may have changed: report the reply that --save DIR keeps",
}


class Finding(NamedTuple):
    state: State
    subject: str
    detail: str
    fix: str = ""


class Doctor(Command):
    name = "doctor"

    async def run(
        self,
        live: Annotated[
            bool, typer.Option("--live", help="Also try each allowed engine once.")
        ] = False,
        save: Annotated[
            Path | None,
            typer.Option(file_okay=False, help="With --live, save each engine's reply here."),
        ] = None,
    ) -> int:
        """Check the installation, and say how to mend what is wrong."""
        import typer

        if save and not live:
            raise typer.BadParameter("it needs --live", param_hint="--save")
        report = Report()
        async for finding in self._findings(live, save):
            report.say(*finding)
        for finding in _folders(self.context.installation.folders()):
            report.say(*finding)
        return int(report.failed)

    async def _findings(self, live: bool, save: Path | None) -> AsyncIterator[Finding]:
        installation = self.context.installation
        try:
            absent = installation.absent_plugins()
        except WebSearchError as error:
            yield Finding("fail", "profile", str(error), "correct it, or SEARCH_PROFILE")
            return
        try:
            status = await self.context.tools.call("server_status")
            damage = await installation.damage()
        except WebSearchError as error:
            yield Finding("fail", "store", str(error), "close that program, or set CACHE_DB_PATH")
            return
        for finding in (
            *_settings(status),
            *_profile(status, absent),
            *_plugins(status),
            _store(status, damage),
            *_models(status, damage),
            *await self._own_checks(status),
            await _proxies(status["network"]),
            _certificates(status["network"]["caFile"], damage),
            *_rests(status),
        ):
            yield finding
        if live:
            async for finding in self._live(status, save):
                yield finding

    async def _own_checks(self, status: Status) -> list[Finding]:
        """Gather what each plugin says of itself, and whether there is a browser at all."""
        installation, findings = self.context.installation, []
        if not status["config"]["enableBrowser"]:
            findings.append(Finding("ok", "browser", "switched off by ENABLE_BROWSER"))
        elif not any(isinstance(plugin, Renderer) for plugin in installation.plugins()):
            detail = "no renderer plugin is enabled, so pages that need JavaScript cannot be read"
            fix = "enable one, or set ENABLE_BROWSER=false"
            findings.append(Finding("warn", "browser", detail, fix))
        for plugin in installation.plugins():
            subject = f"{'browser' if isinstance(plugin, Renderer) else 'plugin'} {plugin.name}"
            try:
                if found := await installation.diagnose(plugin):
                    findings.append(Finding("ok", subject, found))
            except WebSearchError as error:
                detail = str(error).removesuffix(f": {error.fix}")
                findings.append(Finding("warn", subject, detail, error.fix or _SETUP))
        return findings

    async def _live(self, status: Status, save: Path | None) -> AsyncIterator[Finding]:
        """Ask each engine and reserve one question, and each fast path for one page."""
        installation = self.context.installation
        for plugin in installation.plugins():
            kind = "providers" if isinstance(plugin, Provider) else "fetchers"
            if f"{kind}.{plugin.name}" in status["passedOver"]:
                continue
            if isinstance(plugin, Provider) and plugin.uses_network:
                trial = await installation.try_provider(plugin, _QUERY)
                finding, file = _engine(plugin, trial, status["config"]), plugin.name
            elif isinstance(plugin, Fetcher) and plugin.uses_network and plugin.example:
                trial = await installation.try_fetcher(plugin, plugin.example)
                finding, file = _fast_path(plugin, trial), f"{plugin.name}_fetcher"
            else:
                continue
            if save and trial.reply:
                path = await asyncio.to_thread(_save, trial, save / file)
                finding = finding._replace(detail=f"{finding.detail}; saved as {path}")
            yield finding


def _settings(status: Status) -> Iterator[Finding]:
    file, problems = status["config"]["settingsFile"], status["config"]["problems"]
    for problem in problems:
        yield Finding("fail", "settings", problem, f"correct it in the environment or in {file}")
    if not problems:
        absent = "" if Path(file).exists() else " (absent)"
        yield Finding("ok", "settings", f"the environment, then {file}{absent}")


def _profile(status: Status, absent: list[str]) -> Iterator[Finding]:
    config, passed_over = status["config"], status["passedOver"]
    for problem in absent:
        fix = "install or enable it, or remove the name"
        yield Finding("warn" if "DISABLED_PLUGINS" in problem else "fail", "profile", problem, fix)
    if not config["searchProviders"]:
        reasons = "; ".join(f"{name}: {why}" for name, why in passed_over.items())
        fix = "set one up, or change SEARCH_PROVIDERS"
        yield Finding("fail", "profile", f"no provider can be asked ({reasons})", fix)
        return
    asking = f"{config['routingProfileVersion']}, asking {', '.join(config['searchProviders'])}"
    behind = f"; in reserve, {', '.join(config['reserves'])}" if config["reserves"] else ""
    yield Finding("ok", "profile", asking + behind)
    for name in config["allowedProviders"]:
        if reason := passed_over.get(f"providers.{name}"):
            yield Finding("warn", f"provider {name}", reason, "see to that, or leave it out")


def _plugins(status: Status) -> Iterator[Finding]:
    for name, faults in status["plugins"]["problems"].items():
        fix = f"upgrade {status['plugins']['packages'][name]}, or add {name} to DISABLED_PLUGINS"
        yield from (Finding("fail", f"plugin {name}", fault, fix) for fault in faults)
    loaded = sum(len(names.split(",")) for names in status["plugins"]["loaded"].values())
    yield Finding("ok", "plugins", f"{loaded} loaded")


def _store(status: Status, damage: Mapping[str, str]) -> Finding:
    store = status["store"]
    in_memory = store["path"] == ":memory:"
    if "store" in damage:
        fix = f"move {store['path']} away, then add the library's sources again"
        return Finding("fail", "store", f"damaged: {damage['store']}", fix)
    if store["notes"]:
        fix = "point CACHE_DB_PATH at a new file in a writable folder with free space"
        return Finding("fail" if in_memory else "warn", "store", " ".join(store["notes"]), fix)
    size = f"{status['cache']['contentCount']} pages, {store['bytes'] / 1e6:.1f} MB"
    return Finding("ok", "store", f"{'in memory' if in_memory else store['path']} ({size})")


def _models(status: Status, damage: Mapping[str, str]) -> Iterator[Finding]:
    if "runtime" in damage:
        detail, _, fix = damage["runtime"].rpartition(": ")
        yield Finding("fail", "models", detail, fix)
        return
    models = status["models"]
    for role, model in models.items():
        state = "damaged" if role in damage and model["state"] == "on disk" else model["state"]
        subject, detail = f"models, {role}", f"{model['name']} is {state}"
        if state not in _UNUSABLE:
            yield Finding("ok", subject, detail)
        elif (role, state) == ("library_embedder", "absent") and (
            models["embedder"]["state"] not in _UNUSABLE
        ):
            yield Finding("warn", subject, f"{detail}; the other embedder stands in", _SETUP)
        else:
            yield Finding("warn", subject, f"{detail}; words alone are used", _SETUP)


async def _proxies(network: Status) -> Finding:
    urls = dict.fromkeys(filter(None, (network["httpsProxy"], network["httpProxy"])))
    for url in urls if network["enabled"] else ():
        proxy = urlsplit(url)
        port = proxy.port or _PROXY_PORTS.get(proxy.scheme, _SOCKS_PORT)
        try:
            async with asyncio.timeout(_PROXY_SECONDS):
                _, connection = await asyncio.open_connection(proxy.hostname, port)
        except OSError:
            fix = "start the proxy, or correct HTTPS_PROXY, HTTP_PROXY or ALL_PROXY"
            return Finding("fail", "proxy", f"{url} does not accept connections", fix)
        connection.close()
    return Finding("ok", "proxy", ", ".join(urls) or "none")


def _certificates(file: str | None, damage: Mapping[str, str]) -> Finding:
    if "caFile" in damage:
        fix = "point SSL_CERT_FILE at a PEM file of certificates"
        return Finding("fail", "CA", damage["caFile"], fix)
    return Finding("ok", "CA", f"the system's trust store{f' and {file}' if file else ''}")


def _rests(status: Status) -> Iterator[Finding]:
    for each in status["providers"]:
        if not each["available"]:
            yield Finding("warn", f"engine {each['name']}", _resting(each), _WAIT)
        if each.get("needsMending"):
            detail = "it needs mending: its markup has changed, so its pages are read by structure"
            yield Finding("warn", f"engine {each['name']}", detail, _MEND)
    for each in status["restingFastPaths"]:
        detail = f"{each['service']} is {_resting(each)}"
        yield Finding("warn", f"fast path {each['name']}", detail, _WAIT)


def _resting(rest: Status) -> str:
    return f"resting {rest['backoffRemainingMs'] / 1000:,.0f} s more, after {rest['reason']}"


def _engine(provider: Provider, trial: Trial, config: Status) -> Finding:
    other = "reserve" if provider.name in config["reserves"] else "specialist"
    role = "engine" if provider.name in config["searchProviders"] else other
    subject, detail = f"{role} {provider.name}", f"{trial.outcome}, {trial.detail}, {trial.ms} ms"
    if trial.needs_mending:
        return Finding("warn", subject, f"{detail}; it needs mending", _MEND)
    if trial.worked:
        return Finding("ok", subject, detail)
    is_walled = trial.outcome == "blocked" and provider.impersonate
    fix = trial.fix or (_OWN_ENGINE if is_walled else _ENGINE_FIXES.get(trial.outcome, _CONNECTION))
    # Searches work without a reserve or a specialist, for as long as an engine answers.
    return Finding("fail" if role == "engine" else "warn", subject, detail, fix)


def _fast_path(fetcher: Fetcher, trial: Trial) -> Finding:
    """Word a fast path's trial. A failure is a warning, since the page itself is read instead."""
    subject, detail = f"fast path {fetcher.name}", f"{trial.detail}, {trial.ms} ms"
    if trial.worked:
        return Finding("ok", subject, detail)
    fix = "wait if it is a limit; else check the connection, or report what --save DIR keeps"
    return Finding("warn", subject, detail, fix)


def _save(trial: Trial, stem: Path) -> Path:
    assert trial.reply
    path = stem.with_suffix(mimetypes.guess_extension(trial.reply.media_type) or ".txt")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(trial.reply.body)
    except OSError as error:
        raise WebSearchError(f"Could not save {path}: {error.strerror}") from error
    return path


def _folders(folders: Mapping[str, Path]) -> Iterator[Finding]:
    """List each folder once. On some systems two are the same, or one lies within another."""
    paths = dict.fromkeys(folders.values())
    for path in paths:
        names = " and ".join(name for name, each in folders.items() if each == path)
        size = describe_size(_bytes_in(path, paths)) if path.is_dir() else "absent"
        yield Finding("ok", f"folder for {names}", f"{path} ({size})")


def _bytes_in(top: Path, others: Container[Path]) -> int:
    size = 0
    for folder, inner, files in os.walk(top):
        inner[:] = [name for name in inner if Path(folder, name) not in others]
        for name in files:
            with suppress(OSError):  # A running server may have just removed it.
                size += Path(folder, name).lstat().st_size
    return size


@hookimpl
def register_commands() -> list[type[Command]]:
    return [Doctor]
