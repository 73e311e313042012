"""Each test has a home folder of its own, and a `PATH` with only its stand-ins for clients."""

import io
import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from local_websearch import WebSearchError
from local_websearch.testing import run_command
from local_websearch_plugins.commands.connect import Connect, Disconnect, server
from local_websearch_plugins.commands.connect.clients import known_clients
from local_websearch_plugins.commands.connect.files import SettingsFile
from tests.support.command import COMMAND, environment, needs_posix, run

ENTRY = {"command": COMMAND, "args": []}


@pytest.fixture
def home(tmp_path, monkeypatch):
    """For commands run in this process. They start no server: the last two tests see to that."""

    async def prove(launch):

        return server.Proof([], {"models": {}})

    (tmp_path / "bin").mkdir()
    for name in os.environ:
        if (
            name.startswith(("XDG_", "CLAUDE", "CODEX", "GEMINI", "PLAYWRIGHT"))
            or "APPDATA" in name
        ):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(server, "prove", prove)
    return tmp_path


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
    return path


def stand_in(home, program, script):
    """A client's program, which records its arguments and then runs some shell."""
    save(home / "bin" / program, f'#!/bin/sh\necho "$@" >> {home}/ran\n{script}\n').chmod(0o755)


def everything(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_every_client_twice_is_once_and_disconnect_undoes_it(home):
    clients = known_clients(home, {}, sys.platform)
    names = [client.name for client in clients]
    status, printed = run_command(Connect, *names, "--dry-run", "--skill")
    assert (status, printed.count("would add to"), everything(home)) == (0, 8, {})
    assert run_command(Connect, *names, "--skill")[0] == 0
    entries = {
        each.name: SettingsFile.read(each.files[0]).get(each.key, "websearch") for each in clients
    }
    assert entries == dict.fromkeys(names, ENTRY) | {
        "vscode": {"type": "stdio", **ENTRY},
        "opencode": {"type": "local", "command": [COMMAND], "timeout": 60_000},
        "gemini": {**ENTRY, "timeout": 60_000},
    }
    once = everything(home)
    status, printed = run_command(Connect, *names, "--skill")
    assert (status, printed.count("connected already"), everything(home)) == (0, 8, once)
    assert run_command(Disconnect)[0] == 0
    left = [text for path, text in everything(home).items() if path.suffix != ".bak"]
    assert (len(left), [text for text in left if b"websearch" in text]) == (8, [])


@pytest.mark.parametrize(
    ("system", "variables", "name", "file"),
    [
        ("linux", {"XDG_CONFIG_HOME": "x"}, "vscode", "x/Code/User/mcp.json"),
        ("darwin", {}, "vscode", "Library/Application Support/Code/User/mcp.json"),
        ("win32", {"APPDATA": "x"}, "claude-desktop", "x/Claude/claude_desktop_config.json"),
        ("win32", {}, "opencode", ".config/opencode/opencode.json"),
        ("linux", {"CLAUDE_CONFIG_DIR": "x"}, "claude-code", "x/.claude.json"),
        ("linux", {"CODEX_HOME": "x"}, "codex", "x/config.toml"),
    ],
)
def test_where_the_files_are(tmp_path, system, variables, name, file):
    variables = {variable: str(tmp_path / value) for variable, value in variables.items()}
    clients = {each.name: each for each in known_clients(tmp_path, variables, system)}
    assert clients[name].files[0] == tmp_path / file


def test_the_file_that_a_client_really_uses_is_chosen(home):
    packaged = home / "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"
    files = [
        save(packaged / "claude_desktop_config.json", {}),
        save(home / ".config/opencode/opencode.jsonc", {}),
        save(home / "models/mcp.json", {}),
    ]
    save(home / ".lmstudio-home-pointer", f"{home / 'models'}\n")
    assert run_command(Connect, "claude-desktop", "OpenCode,lmstudio")[0] == 0
    assert ["websearch" in file.read_text() for file in files] == [True] * 3


@pytest.mark.parametrize(
    ("typed", "status", "connected"),
    [("\n", 0, 2), ("No\n", 0, 0), ("emacs\ncursor\n", 0, 1), ("", 1, 0)],
)
def test_with_no_name_it_finds_the_clients_and_asks(home, monkeypatch, typed, status, connected):
    assert "No client was found" in run_command(Connect)[1]
    for folder in (".cursor", ".gemini"):
        (home / folder).mkdir()
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    ended, printed = run_command(Connect)
    assert (ended, "Found: cursor, gemini" in printed) == (status, True)
    assert len(everything(home)) == connected


def test_a_file_that_cannot_be_changed_is_left_and_the_entry_is_printed(home):
    save(home / ".cursor/mcp.json", '{"mcpServers": ')
    save(home / ".codex/config.toml", '[mcp_servers.websearch]\ncommand = "npx"\n')
    save(home / ".gemini/settings.json", {}).chmod(0o444)
    before = everything(home)
    status, printed = run_command(Connect, "cursor", "codex", "gemini", "lmstudio")
    assert (status, len(everything(home).items() - before.items())) == (1, 1)
    for words in ("cannot be parsed", "another server named", "read-only", json.dumps(COMMAND)):
        assert words in printed
    assert "so it stays" in run_command(Disconnect, "codex")[1]
    assert run_command(Connect, "emacs")[0] == 2


@needs_posix
@needs_posix
def test_an_old_entry_keeps_what_the_user_added_and_a_link_stays_private(home, monkeypatch):
    old = {"command": "/gone/scripts/run", "args": ["serve"], "env": {"KEY": "k"}, "timeout": 5}
    real = save(home / "dotfiles/settings.json", {"mcpServers": {"websearch": old}})
    real.chmod(0o600)
    (home / ".gemini").mkdir()
    (link := home / ".gemini/settings.json").symlink_to(real)
    stand_in(home, "gemini", "")
    before = real.read_bytes()
    monkeypatch.setenv("XDG_DATA_HOME", "/data")
    assert run_command(Connect, "gemini")[0] == 0
    entry = json.loads(real.read_text())["mcpServers"]["websearch"]
    assert entry == {**ENTRY, "env": {"KEY": "k", "XDG_DATA_HOME": "/data"}, "timeout": 5}
    backup = home / ".gemini/settings.json.websearch.bak"
    assert (link.is_symlink(), backup.read_bytes(), (home / "ran").exists()) == (
        True,
        before,
        False,
    )
    assert {each.stat().st_mode & 0o777 for each in (real, backup)} == {0o600}


@needs_posix
@pytest.mark.parametrize(
    ("written", "status", "by_command"),
    [("// Mine.\n%s", 0, True), ("%s", 0, False), ("{", 0, False), ("", 1, False)],
    ids=["whole", "loses a comment", "garbles", "fails"],
)
@needs_posix
def test_the_clients_own_command_is_used_unless_it_loses_something(
    home, written, status, by_command
):
    file = save(home / ".claude.json", '// Mine.\n{"mcpServers": {"other": {}}}')
    servers = {"other": {}, "websearch": {"type": "stdio", **ENTRY}}
    text = written.replace("%s", json.dumps({"mcpServers": servers}))
    stand_in(home, "claude", f"echo '{text}' > {file}; exit {status}")
    ended, printed = run_command(Connect, "claude-code")
    assert (home / "ran").read_text() == f"mcp add --scope user websearch -- {COMMAND}\n"
    assert (ended, "by `claude`" in printed) == (0, by_command)
    now = SettingsFile.read(file)
    assert (list(now.get("mcpServers")), now.comments()) == (list(servers), {"// Mine."})


@needs_posix
@needs_posix
def test_a_command_that_wrote_elsewhere_is_not_called_a_success(home):
    stand_in(home, "code", "")
    assert "warn  VS Code: `code` reported success, but" in run_command(Connect, "vscode")[1]
    given = json.loads((home / "ran").read_text().removeprefix("--add-mcp"))
    assert given == {"name": "websearch", "type": "stdio", **ENTRY}


def test_the_skill_is_shared_and_replaces_nobodys(home):
    anothers = save(home / ".cursor/skills/websearch/SKILL.md", "Mine.")
    assert run_command(Connect, "codex", "gemini", "cursor", "--skill")[0] == 1
    file = home / ".agents/skills/websearch/SKILL.md"
    _, front, body = file.read_text("utf-8").split("---\n", 2)
    assert yaml.safe_load(front)["name"] == file.parent.name
    assert Path(COMMAND).as_posix() in body
    run_command(Disconnect, "codex", "cursor")
    assert file.exists()
    run_command(Disconnect, "gemini")
    assert (file.parent.exists(), anothers.read_text()) == (False, "Mine.")


def test_an_environment_in_a_cache_is_warned_of(home, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(save(home / "uv/one/CACHEDIR.TAG", "").parent))
    assert "from a cache" not in run_command(Connect, "cursor", "--dry-run")[1]
    save(home / "uv/CACHEDIR.TAG", "")
    assert "from a cache" in run_command(Connect, "cursor", "--dry-run")[1]


def installed(home, *words, **variables):
    elsewhere = {"PATH": home / "bin", "USERPROFILE": home, "FETCH_ALLOW_HOSTS": None}
    return run(*words, env=environment(home, **elsewhere, **variables))


@needs_posix  # On Windows, the bare environment would lead to the real data folder.
def test_the_written_command_is_started_without_the_shells_variables(tmp_path):
    ran = installed(tmp_path, "connect", "cursor", SEARCH_PROFILE="offline")
    assert (ran.returncode, "starts, and offers web_search, fetch" in ran.stdout) == (0, True)
    assert "may not pass on what your shell sets: SEARCH_PROFILE" in ran.stdout


async def test_a_server_that_does_not_start_gives_its_last_words():
    launch = server.Launch([sys.executable, "-c", "raise SystemExit('No such profile.')"])
    with pytest.raises(WebSearchError, match="No such profile"):
        await server.prove(launch)
