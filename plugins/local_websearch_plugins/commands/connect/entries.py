"""Adds, updates or removes our entry in one client's settings, with nothing else lost."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from local_websearch_plugins.commands.connect.clients import ENTRY, Client
from local_websearch_plugins.commands.connect.files import LeftAloneError, SettingsFile, back_up
from local_websearch_plugins.commands.connect.server import Launch

_COMMAND_SECONDS = 60  # The slowest, Gemini's, takes a few.
_OUR_NAME = re.compile(r"local[-_]websearch")
_OUR_LAUNCHERS = (("scripts", "run"), ("scripts", "run.cmd"))
_READ_BY_CMD = re.compile(r"[&|<>^%!]")
_COMMAND = ("command", "args")
_VARIABLES = ("env", "environment")


@dataclass(frozen=True)
class Change:
    """A file as it is and as it should be, and the client's own command for that, if it has one."""

    client: Client
    before: SettingsFile
    after: SettingsFile
    command: Sequence[str] = ()

    @classmethod
    def adding(cls, client: Client, launch: Launch) -> Self:
        file, place, wanted = settings_of(client), (client.key, ENTRY), client.entry(launch)
        if (entry := file.get(*place)) is None:
            command = _own_command(client, file, client.adding(launch) if client.adding else ())
            return cls(client, file, file.with_value(place, wanted), command)
        if not (is_ours(entry) or _is_gone(entry)):
            raise LeftAloneError(f"{file.path} has another server named {ENTRY}")
        # The clients' own commands would drop what the user has added to the entry.
        after = file
        for name, value in wanted.items():
            if name in _VARIABLES:
                for variable in sorted(value.keys() - launch_of(entry).env.keys()):
                    after = after.with_value((*place, name, variable), value[variable])
            elif name in _COMMAND and (entry.get(name) or []) != value:
                after = after.with_value((*place, name), value)
        return cls(client, file, after)

    @classmethod
    def removing(cls, client: Client) -> Self:
        file, place = settings_of(client), (client.key, ENTRY)
        if not is_ours(file.get(*place)):
            return cls(client, file, file)
        command = _own_command(client, file, client.removing)
        return cls(client, file, file.with_value(place, None), command)

    @property
    def is_needed(self) -> bool:
        return self.after != self.before

    def entry_in(self, file: SettingsFile) -> Any:
        return file.get(self.client.key, ENTRY)

    def make(self) -> "Outcome":
        """Run the client's own command. If it fails, or loses something, write the file."""
        backup = back_up(self.before.path)
        if self.command and _succeeds(self.command):
            with suppress(LeftAloneError):
                now = SettingsFile.read(self.before.path)
                if self._is_as_good(now):
                    return Outcome(backup, by_command=True)
                if now == self.before and self.entry_in(now) is None:
                    return Outcome(backup, by_command=True, is_seen=False)
        self.after.save()
        return Outcome(backup)

    def _is_as_good(self, file: SettingsFile) -> bool:
        """Say whether a file has the entry that is wanted, and all the names and comments."""
        key, after = self.client.key, self.after
        return (
            launch_of(self.entry_in(file)) == launch_of(self.entry_in(after))
            and file.data.keys() | {key} >= after.data.keys()
            and (file.get(key) or {}).keys() >= (after.get(key) or {}).keys()
            and file.comments() >= after.comments()
        )


@dataclass(frozen=True)
class Outcome:
    backup: Path | None
    by_command: bool = False
    is_seen: bool = True
    """False: the command reported success, but wrote elsewhere than the file that we know."""


def settings_of(client: Client) -> SettingsFile:
    """Read the client's file: the one with our entry, else the one that was saved last."""
    saved = sorted(filter(Path.exists, client.files), key=lambda path: -path.stat().st_mtime)
    if not saved:
        begun = (path for path in client.files if path.parent.is_dir())
        return SettingsFile(next(begun, client.files[0]))
    files = [SettingsFile.read(path) for path in saved]
    return next((file for file in files if file.get(client.key, ENTRY)), files[0])


def launch_of(entry: Any) -> Launch:
    """Read what an entry starts, in any client's form."""
    if not isinstance(entry, dict):
        return Launch([])
    parts = (entry.get(name) or [] for name in _COMMAND)
    words = [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]
    tables = [entry[name] for name in _VARIABLES if isinstance(entry.get(name), dict)]
    return Launch(words, {name: str(value) for each in tables for name, value in each.items()})


def is_ours(entry: Any) -> bool:
    """Say whether an entry starts this server, from this installation or another."""
    command = launch_of(entry).command
    program = Path(*command[:1])
    is_a_clones = program.parts[-2:] in _OUR_LAUNCHERS and (
        _is_gone(entry) or (program.parents[1] / "core/local_websearch").is_dir()
    )
    return is_a_clones or bool(_OUR_NAME.search(" ".join(command)))


def _is_gone(entry: Any) -> bool:
    program = Path(*launch_of(entry).command[:1])
    return program.is_absolute() and not (program.exists() or shutil.which(program))


def _own_command(client: Client, file: SettingsFile, arguments: Sequence[str]) -> list[str]:
    """Return the client's command, unless it is absent or would garble the file or a path."""
    program = shutil.which(client.program) if client.program and arguments else None
    if program is None or not file.is_utf8:
        return []
    is_batch = Path(program).suffix.lower() in (".cmd", ".bat")
    return [] if is_batch and _READ_BY_CMD.search("".join(arguments)) else [program, *arguments]


def _succeeds(command: Sequence[str]) -> bool:
    quiet = subprocess.DEVNULL
    try:
        # Away from the user's project, whose own settings a client would read too.
        return not subprocess.call(
            command,
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            cwd=Path.home(),
            timeout=_COMMAND_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
