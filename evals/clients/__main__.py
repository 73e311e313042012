"""Checks the server with the npm clients over stdio, and the conformance suite over HTTP.

python -m evals.clients

It needs Node 22 or later on PATH.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from evals.table import print_table
from tests.support.command import COMMAND, engines_at, environment, run
from tests.support.http_server import http_server
from tests.support.pages import article, listing
from tests.support.site import Site

PACKAGES = {"sdk": "1.32.3", "client": "2.6.0", "conformance": "0.1.16"}
CLIENTS = (("sdk", "legacy"), ("client", "legacy"), ("client", "auto"))
# The suite's other scenarios expect its own fixture tools, prompts and resources.
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder, Site() as site:
        wanted = [f"@modelcontextprotocol/{name}@{version}" for name, version in PACKAGES.items()]
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, *wanted], check=True)
        script = shutil.copy(Path(__file__).with_name("client.mjs"), folder)
        url = site.add("/page", article())
        site.add("*", listing("duckduckgo", url))
        env = environment(folder, **engines_at(duckduckgo=site))
        for package, era in CLIENTS:
            name = f"@modelcontextprotocol/{package}"
            ran = run(script, name, era, COMMAND, url, env=env, command="node")
            seen = json.loads(ran.stdout) if ran.returncode == 0 else {}
            check = f"{name} {PACKAGES[package]}, {seen.get('revision', era)}"
            rows.append(("stdio", check, "ok" if seen and as_expected(seen, url) else "FAILED"))
            sys.stderr.write(ran.stderr)
        with http_server(env) as port:
            suite = Path(folder, "node_modules/.bin/conformance")
            for scenario in SCENARIOS:
                target = "--url", f"http://127.0.0.1:{port}/mcp", "--scenario", scenario
                ran = run("server", *target, env=env, command=suite, cwd=folder)
                rows.append(
                    ("HTTP", f"conformance: {scenario}", "FAILED" if ran.returncode else "ok")
                )
    print_table(("Transport", "Check", "Verdict"), rows)
    sys.exit(any(row[-1] != "ok" for row in rows))


def as_expected(seen, url):
    return (
        seen["tools"] == ["web_search", "fetch_content", "server_status", "library"]
        and url in seen["search"]["content"][0]["text"]
        and seen["page"]["content"][0]["text"].startswith("# Tides")
        and seen["invalid"]["isError"]
    )


if __name__ == "__main__":
    main()
