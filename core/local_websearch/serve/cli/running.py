"""Runs one command against the application, and turns how it ended into an exit status."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from typing import NoReturn

from local_websearch.api.errors import WebSearchError
from local_websearch.host.application import Application
from local_websearch.host.configuration import Configuration
from local_websearch.serve.cli.terminal import Terminal

SUCCESS, FAILURE, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130


def configured(command: Callable[[Configuration, Terminal], int]) -> NoReturn:
    """For a command that must work even when the chosen profile does not."""
    terminal = Terminal()
    try:
        configuration = Configuration()
        terminal.redact = configuration.variables.redact
        status = command(configuration, terminal)
    except WebSearchError as error:
        terminal.complain(str(error))
        status = FAILURE
    except (KeyboardInterrupt, asyncio.CancelledError):
        terminal.complain("Interrupted. What was done so far is kept.")
        status = INTERRUPTED
    raise SystemExit(status)


def run(
    command: Callable[[Application, Terminal], Awaitable[int]], *, download_models: bool = False
) -> NoReturn:
    configured(
        lambda configuration, terminal: with_application(
            Application(configuration, download_models=download_models, waits_for_models=True),
            lambda app: command(app, terminal),
        )
    )


def with_application(app: Application, command: Callable[[Application], Awaitable[int]]) -> int:
    async def main() -> int:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(task.cancel))
        try:
            return await command(app)
        finally:
            await app.aclose()

    return asyncio.run(main())
