"""What is known about each MCP client: where it keeps its servers, and how it writes one."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from local_websearch_plugins.commands.connect.server import Launch

ENTRY = "websearch"

_TIMEOUT_MS = 60_000
"""For starting, and for a call. `gemini mcp list` would give a slow machine only 5 s."""

Entry = dict[str, Any]


def _usual_entry(launch: Launch) -> Entry:
    program, *arguments = launch.command
    return {"command": program, "args": arguments} | ({"env": launch.env} if launch.env else {})


def _opencode_entry(launch: Launch) -> Entry:
    variables = {"environment": launch.env} if launch.env else {}
    return {"type": "local", "command": launch.command, **variables, "timeout": _TIMEOUT_MS}


def _gemini_entry(launch: Launch) -> Entry:
    return {**_usual_entry(launch), "timeout": _TIMEOUT_MS}


def _vscode_entry(launch: Launch) -> Entry:
    return {"type": "stdio", **_usual_entry(launch)}


@dataclass(frozen=True, kw_only=True)
class Client:
    name: str
    title: str
    files: Sequence[Path]
    """Where its servers may be, the usual place first."""
    folders: Sequence[Path] = ()
    """Any of these shows that it is installed. By default, those of its files."""
    key: str = "mcpServers"
    entry: Callable[[Launch], Entry] = _usual_entry
    program: str | None = None
    adding: Callable[[Launch], list[str]] | None = None
    """Makes the arguments with which its program adds a server."""
    removing: Sequence[str] = ()
    skills: Path | None = None

    @property
    def is_installed(self) -> bool:
        marks = *self.files, *(self.folders or (file.parent for file in self.files))
        return bool(self.program and shutil.which(self.program)) or any(map(Path.exists, marks))


def known_clients(home: Path, variables: Mapping[str, str], system: str) -> list[Client]:
    """Describe the clients as they are on a system, which is named as in `sys.platform`."""

    def folder(variable: str, usual: Path) -> Path:
        return Path(variables[variable]).absolute() if variables.get(variable) else usual

    config = folder("XDG_CONFIG_HOME", home / ".config")
    applications = {
        "darwin": home / "Library/Application Support",
        "win32": folder("APPDATA", home / "AppData/Roaming"),
    }.get(system, config)
    # Windows redirects what the packaged Claude Desktop writes there.
    packaged = (folder("LOCALAPPDATA", home / "AppData/Local") / "Packages").glob(
        "Claude_*/LocalCache/Roaming"
    )
    claude, agents = folder("CLAUDE_CONFIG_DIR", home / ".claude"), home / ".agents/skills"
    return [
        Client(
            name="claude-code",
            title="Claude Code",
            files=[folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"],
            folders=[claude],
            program="claude",
            adding=lambda launch: _mcp_add(launch, "--scope", "user"),
            removing=("mcp", "remove", "--scope", "user", ENTRY),
            skills=claude / "skills",
        ),
        Client(
            name="claude-desktop",
            title="Claude Desktop",
            files=[
                each / "Claude/claude_desktop_config.json" for each in (applications, *packaged)
            ],
        ),
        Client(
            name="cursor",
            title="Cursor",
            files=[home / ".cursor/mcp.json"],
            program="cursor",
            skills=home / ".cursor/skills",
        ),
        Client(
            name="vscode",
            title="VS Code",
            files=[applications / "Code/User/mcp.json"],
            key="servers",
            entry=_vscode_entry,
            program="code",
            adding=lambda launch: [
                "--add-mcp",
                json.dumps({"name": ENTRY, **_vscode_entry(launch)}),
            ],
        ),
        Client(
            name="codex",
            title="Codex",
            files=[folder("CODEX_HOME", home / ".codex") / "config.toml"],
            key="mcp_servers",
            program="codex",
            adding=_mcp_add,
            removing=("mcp", "remove", ENTRY),
            skills=agents,
        ),
        Client(
            name="gemini",
            title="Gemini CLI",
            files=[folder("GEMINI_CLI_HOME", home) / ".gemini/settings.json"],
            entry=_gemini_entry,
            program="gemini",
            adding=_gemini_add,
            removing=("mcp", "remove", "--scope", "user", ENTRY),
            skills=agents,
        ),
        # Its `mcp add` only asks questions in older versions, and reformats other entries.
        Client(
            name="opencode",
            title="opencode",
            files=[config / "opencode/opencode.json", config / "opencode/opencode.jsonc"],
            key="mcp",
            entry=_opencode_entry,
            program="opencode",
            skills=agents,
        ),
        Client(
            name="lmstudio",
            title="LM Studio",
            files=[each / "mcp.json" for each in _lm_studio_homes(home)],
        ),
    ]


def _mcp_add(launch: Launch, *options: str) -> list[str]:
    return ["mcp", "add", *options, ENTRY, *_env_options(launch), "--", *launch.command]


def _gemini_add(launch: Launch) -> list[str]:
    program, *arguments = launch.command
    rest = ["--", *arguments] if arguments else []
    options = "--scope", "user", "--timeout", str(_TIMEOUT_MS), *_env_options(launch)
    return ["mcp", "add", *options, ENTRY, program, *rest]


def _env_options(launch: Launch) -> list[str]:
    return [word for name, value in launch.env.items() for word in ("--env", f"{name}={value}")]


def _lm_studio_homes(home: Path) -> list[Path]:
    """Name LM Studio's folder, which has moved between versions. A file then points to it."""
    with suppress(OSError, ValueError):
        pointed = Path((home / ".lmstudio-home-pointer").read_text("utf-8-sig").strip())
        if pointed.is_absolute() and pointed.is_dir():
            return [pointed]
    return [home / ".lmstudio", home / ".cache/lm-studio"]
