"""Output that is pleasant in a terminal and plain in a pipe. Text is never read as markup."""

from __future__ import annotations

import io
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from local_websearch.flow.durations import describe_duration
from local_websearch.library.job import describe_progress
from local_websearch.read.invisible import strip_invisible
from local_websearch.serve.streams import claim_stdout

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


class Terminal:
    def __init__(self) -> None:
        self.redact: Callable[[str], str] = str
        self._out = io.TextIOWrapper(claim_stdout(), "utf-8", "replace", newline="")

    def show(self, text: str) -> None:
        """A tool's reply: in a pipe, exactly as it is."""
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
        """Gives a function of a unit, the amount done and the total, shown on stderr."""
        with self._progress_bar() if sys.stderr.isatty() else self._progress_lines() as show:
            yield show

    @contextmanager
    def _progress_lines(self) -> Iterator[Callable[[str, int, int | None], None]]:
        """From a thread, so that one long file is no cause for silence."""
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
        return strip_invisible(self.redact(text)).replace("\r", "")

    @cached_property
    def _console(self) -> Console:
        from rich.console import Console

        return Console(file=self._out, highlight=False)
