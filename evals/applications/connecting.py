"""`connect` and `disconnect` with four real clients, each alone in a home folder and on `PATH`."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.command import COMMAND

REMARK = "a remark of the user's"
# For each client: its program among the packages, its file, and what the user has in that.
CLIENTS = {
    "claude-code": ("@anthropic-ai/claude-code-linux-*/claude", ".claude.json", '{"mine": "%s"}'),
    "codex": (".bin/codex", ".codex/config.toml", "# %s\n"),
    "gemini": (".bin/gemini", ".gemini/settings.json", "{\n  // %s\n}\n"),
    "opencode": ("opencode-linux-*/bin/opencode", ".config/opencode/opencode.jsonc", "// %s\n{}"),
}


def trial(packages):
    for name, (pattern, file, saved) in CLIENTS.items():
        program = min((packages / "npm/node_modules").glob(pattern), key=lambda p: len(str(p)))
        with tempfile.TemporaryDirectory(dir=packages) as folder:
            home = Path(folder)
            (home / "bin").mkdir()
            (home / "bin" / program.name).symlink_to(program)
            (home / "bin/node").symlink_to(shutil.which("node") or "node")
            (home / file).parent.mkdir(parents=True, exist_ok=True)
            (home / file).write_text(saved % REMARK)
            yield from ((name, *row) for row in checks(name, program.name, home, home / file))


def checks(name, program, home, file):
    def run(*command, typed=""):
        env = {"HOME": str(home), "PATH": str(home / "bin")}
        ran = subprocess.run(
            command, env=env, cwd=home, input=typed, capture_output=True, text=True, check=False
        )
        print(f"$ {' '.join(command)}\n{ran.stdout}{ran.stderr}", file=sys.stderr)
        return ran.stdout + ran.stderr

    trust(name, home)
    said = run(COMMAND, "connect", "--skill", typed="y\n")
    yield "`connect` finds it alone", f"Found: {name}\n" in said and "fail " not in said
    if name != "opencode":
        yield "its own command adds the entry", f"by `{program}`" in said
    once = file.read_bytes()
    is_same = "connected already" in run(COMMAND, "connect", name) and file.read_bytes() == once
    yield "twice is once", is_same
    listed = re.sub(r"\x1b\[[\d;]*m", "", run(program, "mcp", "list"))
    yield "`mcp list` has the server", COMMAND in listed
    if name != "codex":  # It only shows its settings.
        yield "and connects to it", bool(re.search(r"(?i)websearch.*\bconnected", listed))
    if name == "gemini":
        yield "it lists the skill", "SKILL.md" in run(program, "skills", "list")
    elif name == "opencode":
        yield "it lists the skill", "websearch/SKILL.md" in run(program, "debug", "skill")
    run(COMMAND, "disconnect")
    is_gone = COMMAND not in run(program, "mcp", "list") and not list(
        home.glob(".*/skills/websearch")
    )
    yield (
        "`disconnect` removes both, and the user's text stays",
        is_gone and REMARK in file.read_text(),
    )


def trust(name, home):
    """Trust the folder as its user would have: until then, Gemini CLI starts no server."""
    if name == "gemini":
        (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(home): "TRUST_FOLDER"}))
