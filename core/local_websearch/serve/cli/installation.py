"""`setup` and `plugins`: what is installed."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from local_websearch.api.errors import WebSearchError
from local_websearch.api.plugins import Plugin
from local_websearch.api.rendering import Renderer
from local_websearch.host.application import Application
from local_websearch.host.configuration import Configuration
from local_websearch.serve.cli.extras import install_extra
from local_websearch.serve.cli.running import FAILURE, SUCCESS
from local_websearch.serve.cli.terminal import Terminal


async def setup(app: Application, terminal: Terminal, extras: Sequence[str] = ()) -> int:
    """Fails for want of an extra, a model or a browser. What others need is only a warning."""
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
