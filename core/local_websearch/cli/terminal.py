"""Runs one command, and shows its output: pleasant in a terminal and plain in a pipe.

Text is never read as markup.
"""

from __future__ import annotations

import asyncio
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn, TypeVar

from local_websearch.api.errors import WebSearchError
from local_websearch.app.application import Application
from local_websearch.app.configuration import Configuration
from local_websearch.cli.serve import claim_stdout
from local_websearch.library.job import describe_progress
from local_websearch.text import strip_invisible
from local_websearch.timing import describe_duration

if TYPE_CHECKING:
    from rich.console import Console

# In a pipe, quick work prints no progress, and hours of it do not flood a log.
_FIRST_LINE_SECONDS, _LAST_LINE_SECONDS = 2, 10
_STYLES = {
    r"(?m)^(#{1,6} .*|Answer:|\d+\. \".*\"(?= - ))": "bold",
    r"\b(https?|file)://[^\s)>\"]+": "blue",
    r"(?m)^(</?untrusted_web_content.*|\*Characters .*)": "dim",
    r"(?m)^(Note:|warn\b|   Freshness:.*)": "yellow",
    r"(?m)^ok\b": "green",
    r"(?m)^fail\b": "bold red",
}

_T = TypeVar("_T")

SUCCESS, FAILURE, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130


class Terminal:
    def __init__(self) -> None:
        self.redact: Callable[[str], str] = str
        self._out = io.TextIOWrapper(claim_stdout(), "utf-8", "replace", newline="")

    def show(self, text: str) -> None:
        """Print a tool's reply: styled in a terminal, and exactly as it is in a pipe."""
        if self._out.isatty():
            from rich.text import Text

            styled = Text(strip_invisible(text))
            for pattern, style in _STYLES.items():
                styled.highlight_regex(pattern, style)
            self._console.print(styled, soft_wrap=True)
            return
        try:
            self._out.write(f"{text}\n")
            self._out.flush()
        except BrokenPipeError:  # As with `| head`.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._out.fileno())

    def say(self, text: str) -> None:
        self.show(self._safe(text))

    def complain(self, text: str) -> None:
        sys.stderr.write(f"{self._safe(text)}\n")

    def table(self, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        cells = [[" ".join(self._safe(str(cell)).split()) for cell in row] for row in rows]
        if not self._out.isatty():
            self.show("\n".join("\t".join(row) for row in (header, *cells)))
            return
        from rich.table import Column, Table
        from rich.text import Text

        table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
        for row in cells:
            table.add_row(*map(Text, row))
        self._console.print(table)

    @contextmanager
    def progress(self) -> Iterator[Callable[[str, int, int | None], None]]:
        """Show progress on stderr, through a function of a unit, the amount done and the total."""
        with self._progress_bar() if sys.stderr.isatty() else self._progress_lines() as show:
            yield show

    @contextmanager
    def _progress_lines(self) -> Iterator[Callable[[str, int, int | None], None]]:
        """Print progress from a thread, so that one long file is no cause for silence."""
        latest, ended, began = ["starting"], threading.Event(), time.monotonic()

        def report() -> None:
            pause: float = _FIRST_LINE_SECONDS
            while not ended.wait(pause):
                self.complain(f"{latest[0]} ({describe_duration(time.monotonic() - began)})")
                pause = min(pause * 1.5, _LAST_LINE_SECONDS)

        def show(unit: str, done: int, total: int | None) -> None:
            latest[0] = describe_progress(unit, done, total)

        threading.Thread(target=report, daemon=True).start()
        try:
            yield show
        finally:
            ended.set()

    @contextmanager
    def _progress_bar(self) -> Iterator[Callable[[str, int, int | None], None]]:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

        console = Console(stderr=True)
        columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False)
        with Progress(*columns, console=console, transient=True) as progress:
            task = progress.add_task("", total=None)
            yield lambda label, done, total: progress.update(
                task, description=self._safe(label)[-60:], completed=done, total=total
            )

    def _safe(self, text: str) -> str:
        return _safe(self.redact(text))

    @cached_property
    def _console(self) -> Console:
        from rich.console import Console

        return Console(file=self._out, highlight=False)


def configured(command: Callable[[Configuration, Terminal], int]) -> NoReturn:
    """Run a command that must work even when the chosen profile does not, and exit."""
    terminal = Terminal()

    def run() -> int:
        configuration = Configuration()
        terminal.redact = configuration.variables.redact
        return command(configuration, terminal)

    raise SystemExit(exit_status(run, lambda text: terminal.redact(text)))  # noqa: PLW0108


def exit_status(command: Callable[[], int], redact: Callable[[str], str]) -> int:
    """Run a command, and say on stderr why it failed, if it did."""
    try:
        return command()
    except WebSearchError as error:
        message, status = str(error), FAILURE
    except (KeyboardInterrupt, asyncio.CancelledError):
        message, status = "Interrupted. What was done so far is kept.", INTERRUPTED
    sys.stderr.write(f"{_safe(redact(message))}\n")
    return status


def _safe(text: str) -> str:
    return strip_invisible(text).replace("\r", "")


def run(
    command: Callable[[Application, Terminal], Awaitable[int]], *, download_models: bool = False
) -> NoReturn:
    """Run a command against the whole application, and exit."""

    def build_and_run(configuration: Configuration, terminal: Terminal) -> int:
        app = Application(configuration, download_models=download_models, waits_for_models=True)
        return in_event_loop(lambda: command(app, terminal), app.aclose)

    configured(build_and_run)


def in_event_loop(work: Callable[[], Awaitable[_T]], close: Callable[[], Awaitable[object]]) -> _T:
    """Run some work, which SIGTERM cancels, and then `close` whatever happened."""

    async def main() -> _T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        before = signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(task.cancel))
        try:
            return await work()
        finally:
            await close()
            signal.signal(signal.SIGTERM, before)

    return asyncio.run(main())
