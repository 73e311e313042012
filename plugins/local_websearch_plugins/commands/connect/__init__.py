"""`connect` and `disconnect`: put this server into MCP clients' settings, and take it out.

clients.py   where each client keeps its servers, and its own command for adding one
steps.py     what the two commands do, and say
entries.py   changes one client's entry, with nothing else lost
files.py     reads and writes a settings file, in JSON (through jsonc.py) or TOML
server.py    the command that starts this installation, and the proof that it does
skill.py     installs SKILL.md
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from local_websearch import Command, hookimpl

if TYPE_CHECKING:
    import typer

_NAMES = "claude-code, claude-desktop, cursor, vscode, codex, gemini, opencode or lmstudio."


class Connect(Command):
    name = "connect"

    def run(
        self,
        clients: Annotated[list[str] | None, typer.Argument(metavar="CLIENT", help=_NAMES)] = None,
        dry_run: Annotated[
            bool, typer.Option("--dry-run", help="Say what would be done, and change nothing.")
        ] = False,
        skill: Annotated[
            bool, typer.Option("--skill", help="Also install an Agent Skill for the command line.")
        ] = False,
    ) -> int:
        """Add this server to MCP clients. With no name, find the installed ones and ask."""
        from local_websearch_plugins.commands.connect import steps

        return steps.connect(clients or [], self.context.tools, dry_run=dry_run, with_skill=skill)


class Disconnect(Command):
    name = "disconnect"

    def run(
        self,
        clients: Annotated[list[str] | None, typer.Argument(metavar="CLIENT", help=_NAMES)] = None,
    ) -> int:
        """Take this server and its skill out of MCP clients. With no name, out of all."""
        from local_websearch_plugins.commands.connect import steps

        return steps.disconnect(clients or [])


@hookimpl
def register_commands() -> list[type[Command]]:
    return [Connect, Disconnect]
