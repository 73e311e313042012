"""Makes commands of the `Command` plugins. They are loaded only when one may be wanted."""

import asyncio
import inspect
import os
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from typing import Any, get_type_hints

import typer
from typer.core import TyperGroup

from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.api.serving import Command
from local_websearch.app.application import Application
from local_websearch.app.configuration import Configuration
from local_websearch.cli.terminal import exit_status, in_event_loop
from local_websearch.supervision import Faults, StrayOutput

_TYPERS_OWN = (typer.Exit, typer.Abort, typer.BadParameter, SystemExit)
"""How a command ends on purpose."""


class WithPluginCommands(TyperGroup):
    """The command line's top level: the built-in commands, then the plugins'."""

    def list_commands(self, ctx: Any) -> list[str]:
        names = self._configuration.registry.classes["commands"]
        return [*super().list_commands(ctx), *(name.replace("_", "-") for name in names)]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if command := super().get_command(ctx, cmd_name):
            return command
        registry, name = self._configuration.registry, cmd_name.replace("-", "_")
        if plugin := registry.classes["commands"].get(name):
            try:
                return as_typer_command(plugin, self._run, registry.faults)
            except WebSearchError as error:
                return _refusing(cmd_name, str(error))
        if any(each.name == name and not each.registered for each in registry.entry_points):
            return _refusing(cmd_name, f"{cmd_name} is {registry.why_absent(name)}")
        return None

    @cached_property
    def _configuration(self) -> Configuration:
        with _stdout_to_stderr():
            return Configuration()

    def _run(self, plugin: type[Command], arguments: dict[str, Any]) -> int:
        configuration = self._configuration
        with _stdout_to_stderr():
            app = Application(
                configuration, download_models=False, waits_for_models=True, needs_profile=False
            )

        def run() -> int:
            if reason := app.plugins.passed_over().get(f"commands.{plugin.name}"):
                raise NotReadyError(f"{plugin.name} cannot run: {reason}")
            command = next(each for each in app.plugins.commands.all if each.name == plugin.name)
            return run_plugin(command, arguments, configuration.registry.faults, app.aclose)

        return exit_status(run, configuration.variables.redact)


def run_plugin(
    command: Command,
    arguments: dict[str, Any],
    faults: Faults,
    close: Callable[[], Awaitable[object]] = lambda: asyncio.sleep(0),
) -> int:
    """Run a command, then `close`, and return its exit status."""

    async def run_async() -> object:
        with faults.watch(command, passing=_TYPERS_OWN):
            return await command.run(**arguments)

    if inspect.iscoroutinefunction(command.run):
        returned = in_event_loop(run_async, close)
    else:  # Outside any event loop, so that it can start its own.
        try:
            with faults.watch(command, passing=_TYPERS_OWN):
                returned = command.run(**arguments)
        finally:
            in_event_loop(lambda: asyncio.sleep(0), close)
    return returned if isinstance(returned, int) else 0


def as_typer_command(
    plugin: type[Command], run: Callable[[type[Command], dict[str, Any]], int], faults: Faults
) -> Any:
    """Have Typer make a command with the parameters of the plugin's `run`."""

    def call(**arguments: Any) -> None:
        raise typer.Exit(run(plugin, arguments))

    with faults.watch(plugin, action="has a run that Typer cannot read:"):
        # A plugin need not import Typer, which is slow to load, just for its annotations.
        hints = get_type_hints(plugin.run, localns={"typer": typer}, include_extras=True)
        signature = inspect.signature(plugin.run)
        parameters = list(signature.parameters.values())[1:]
        call.__signature__ = signature.replace(  # type: ignore[attr-defined]
            parameters=[p.replace(annotation=hints.get(p.name, p.empty)) for p in parameters]
        )
        call.__annotations__ = hints
        return _command(plugin.name, call, plugin.run.__doc__ or plugin.__doc__)


def _refusing(name: str, message: str) -> Any:
    """Make a command that only says why the real one is missing."""

    def refuse() -> None:
        typer.echo(message, err=True)
        raise typer.Exit(1)

    anything = {"allow_extra_args": True, "ignore_unknown_options": True}
    return _command(name, refuse, message, context_settings=anything)


def _command(name: str, call: Callable[..., None], about: str | None, **options: Any) -> Any:
    one = typer.Typer(add_completion=False, rich_markup_mode=None)
    one.command(name.replace("_", "-"), help=about, **options)(call)
    return typer.main.get_command(one)


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Keep what plugins print as they load out of a command's output, even their children's."""
    sys.stdout.flush()
    own = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(StrayOutput()):
            yield
    finally:
        os.dup2(own, 1)
        os.close(own)
