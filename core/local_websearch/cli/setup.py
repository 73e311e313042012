"""`setup`, `plugins` and `profile`: installing things, and showing what is installed."""

import asyncio
import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import yaml

from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.api.plugins import Plugin
from local_websearch.api.rendering import Renderer
from local_websearch.app.application import Application
from local_websearch.app.configuration import Configuration
from local_websearch.cli.terminal import FAILURE, SUCCESS, Terminal
from local_websearch.config.profiles import ProfileError
from local_websearch.config.settings import APP_NAME

_FOR_EXTRA = re.compile(r"""(?:;| and) extra == ["'](.+)["']$""")


async def setup(app: Application, terminal: Terminal, extras: Sequence[str] = ()) -> int:
    """Install extras, models and a browser, or fail. What other plugins lack is a warning."""
    if not app.profile.network:
        raise WebSearchError(
            f"The profile {app.profile.name} has `network: false`, so nothing is downloaded. "
            "Run setup with SEARCH_PROFILE=v1."
        )
    steps: list[tuple[str, Callable[[], object], str]] = [
        (f"extra {name}", partial(install_extra, name), "fail") for name in dict.fromkeys(extras)
    ]
    if app.settings.models.enabled:
        names = app.models.states()
        steps += [
            (f"model {names[role]['name']}", partial(app.models.install, role), "fail")
            for role in app.models.roles
        ]
        steps.append(("word vectors", app.models.install_word_vectors, "warn"))
    steps += [
        (f"browser {plugin.name}", partial(_set_up, app, plugin), "fail")
        if isinstance(plugin, Renderer)
        else (f"plugin {plugin.name}", partial(_set_up, app, plugin), "warn")
        for plugin in app.plugins.all()
        if type(plugin).setup is not Plugin.setup
    ]
    status = SUCCESS
    for name, step, severity in steps:
        try:
            await asyncio.to_thread(step)
        except WebSearchError as error:
            terminal.say(f"{severity:5} {name}: {error}")
            status = FAILURE if severity == "fail" else status
        else:
            terminal.say(f"ok    {name}")
    return status


def list_plugins(configuration: Configuration, terminal: Terminal) -> int:
    with suppress(WebSearchError):  # Some faults show only once a plugin is made.
        Application(configuration)
    registry = configuration.registry
    rows = [
        (
            entry.name,
            f"{entry.distribution} {entry.version}",
            ", ".join(f"{kind.removesuffix('s')} {name}" for kind, name in entry.registered),
            "disabled" if entry.disabled else "; ".join(registry.faults.of(entry.name)) or "ok",
        )
        for entry in registry.entry_points
    ]
    terminal.table(("entry point", "package", "registers", "state"), rows)
    return SUCCESS


def _set_up(app: Application, plugin: Plugin) -> None:
    with app.configuration.registry.faults.watch(plugin):
        plugin.setup()


def extras() -> list[str]:
    return metadata.metadata(APP_NAME).get_all("Provides-Extra") or []


def install_extra(name: str) -> None:
    """Install an extra by its own requirements: on an index, our name may be a stranger's."""
    own = _requirements(name)
    # Naming what the server needs keeps the installer from moving it out of its bounds.
    command = [*_installer(own), "--quiet", "--only-binary", ":all:", *own, *_requirements(None)]
    sys.stderr.write(f"Installing the {name} extra\n")
    # Elsewhere, another project's files could configure the installer.
    status = subprocess.call(command, cwd=sys.prefix, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    if status:
        raise NotReadyError(
            f"{shlex.join(own)} could not be installed into {sys.prefix}; the cause is above"
        )
    importlib.invalidate_caches()


def _requirements(extra: str | None) -> list[str]:
    """List an extra's requirements, or with None the server's own."""
    return [
        _FOR_EXTRA.sub("", line)
        for line in metadata.requires(APP_NAME) or []
        if (found[1] if (found := _FOR_EXTRA.search(line)) else None) == extra
    ]


def _installer(wanted: list[str]) -> list[str]:
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    # An environment that uv made has no pip. A clone may keep its own uv beside .venv.
    beside = Path(sys.prefix).with_name(".uv") / Path(sys.executable).parent.name
    if uv := shutil.which(os.environ.get("UV") or "uv") or shutil.which("uv", path=beside):
        return [uv, "pip", "install", "--python", sys.executable, "--compile-bytecode"]
    raise NotReadyError(
        f"neither pip nor uv was found: put uv on PATH, or install {shlex.join(wanted)} "
        f"into {sys.prefix} yourself"
    )


def list_profiles(configuration: Configuration, terminal: Terminal) -> int:
    rows = []
    for name in sorted(configuration.profiles.by_name):
        try:
            description = configuration.profiles.load(name).description
        except ProfileError as error:
            description = f"invalid: {error}"
        in_use = name == configuration.settings.profile.lower()
        rows.append((name, "yes" if in_use else "", description))
    terminal.table(("name", "in use", "description"), rows)
    return SUCCESS


def show(configuration: Configuration, terminal: Terminal, reference: str | None) -> int:
    profile = configuration.profiles.load(reference or configuration.settings.profile)
    data = profile.model_dump(mode="json", by_alias=True, exclude={"extends"})
    text = yaml.safe_dump(data, sort_keys=False, default_flow_style=None, allow_unicode=True)
    terminal.say(text.rstrip())
    return SUCCESS


def check(configuration: Configuration, terminal: Terminal, reference: str | None) -> int:
    reference = reference or configuration.settings.profile
    problems = configuration.absent_plugins(reference)
    for problem in problems:
        terminal.complain(problem)
    if not problems:
        terminal.say(f"ok: profile {configuration.profiles.load(reference).name}")
    return FAILURE if problems else SUCCESS
