"""Installs and removes the Agent Skill, which teaches an assistant the command line."""

import shlex
from contextlib import suppress
from importlib import resources
from pathlib import Path

from local_websearch_plugins.commands.connect.clients import ENTRY
from local_websearch_plugins.commands.connect.files import LeftAloneError, back_up, write
from local_websearch_plugins.commands.connect.server import PROGRAM, Launch

_OUR_MARK = f"installed-by: {PROGRAM}".encode()


def file_in(skills: Path) -> Path:
    return skills / ENTRY / "SKILL.md"


def install(skills: Path, launch: Launch, *, dry_run: bool) -> bool:
    """Write the skill with this installation's command in it. False: it is there already."""
    program, *arguments = launch.command
    command = shlex.join([Path(program).as_posix(), *arguments])  # As Git Bash takes it too.
    template = resources.files(__package__).joinpath("SKILL.md").read_text("utf-8")
    file, wanted = file_in(skills), template.replace("{command}", command).encode()
    if file.exists() and not _is_ours(file):
        raise LeftAloneError(f"{file} is another skill of that name")
    if file.exists() and file.read_bytes() == wanted:
        return False
    if not dry_run:
        back_up(file)
        write(file, wanted)
    return True


def remove(skills: Path) -> bool:
    """Remove the skill, and its folder if nothing else is in it. False: it was not there."""
    if not _is_ours(file := file_in(skills)):
        return False
    file.unlink()
    with suppress(OSError):
        file.parent.rmdir()
    return True


def _is_ours(file: Path) -> bool:
    return file.is_file() and _OUR_MARK in file.read_bytes()
