"""Prints a command's findings, a line each, with the fix under any problem."""

import sys
from typing import Literal

State = Literal["ok", "warn", "fail"]

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


class Report:
    def __init__(self) -> None:
        self.failed = False

    def say(self, state: State, subject: str, detail: str, fix: str = "") -> None:
        import typer

        advice = f"\n      fix: {_printable(fix)}" if fix else ""
        label = typer.style(f"{state:5}", fg=_COLOURS[state])
        typer.echo(f"{label} {_printable(f'{subject}: {detail}')}{advice}")
        sys.stdout.flush()
        self.failed |= state == "fail"


def _printable(text: str) -> str:
    """Drop what a terminal would obey: a setting or an engine's message may hold anything."""
    return "".join(each for each in text if each.isprintable() or each == "\n")
