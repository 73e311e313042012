"""Runs the real chat applications and MCP clients against the installed command, with no network.

python -m evals.applications {backend,replicas,connect}... --packages FOLDER

The packages are installed in FOLDER once, which takes about 3 GB. The trials then run in a network
namespace that has only loopback. It needs Linux, uv, Node 20 or later, and for `replicas` nginx.
"""

import argparse
import platform
import socket
import subprocess
import sys
from pathlib import Path

from evals.applications import backend, connecting
from evals.table import print_table

NPM = (
    "@tavily/core@0.7.13",
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.4",
    "@google/gemini-cli@0.72.0",
    "opencode-ai@1.19.5",
)
PYPI = ("tavily-python==0.8.5", "open-webui==0.12.4")
OPEN_WEBUIS_OWN_MODELS = (
    "accelerate faster-whisper opencv-python-headless rapidocr sentence-transformers transformers"
)
TRIALS = {"backend": backend.alone, "replicas": backend.replicas, "connect": connecting.trial}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="+", choices=TRIALS)
    parser.add_argument("--packages", type=Path, required=True)
    options = parser.parse_args()
    packages = options.packages.resolve()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        install(packages)
        inside = ("sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-m")
        ran = subprocess.run(["unshare", "-rn", *inside, __package__, *sys.argv[1:]], check=False)
        sys.exit(ran.returncode)
    rows = [row for name in options.trials for row in TRIALS[name](packages)]
    print(f"{platform.system()} on {platform.machine()}")
    print_table(
        ("Client", "Check", "Verdict"),
        [(client, check, "ok" if passed else "FAILED") for client, check, passed in rows],
    )
    sys.exit(not all(passed for *_, passed in rows))


def install(packages):
    if not (packages / "npm/node_modules").exists():
        quiet = "--silent", "--ignore-scripts"
        subprocess.run(["npm", "install", *quiet, "--prefix", packages / "npm", *NPM], check=True)
    if not (packages / "py").exists():
        subprocess.run(["uv", "venv", "-q", "--python", "3.11", packages / "py"], check=True)
        (excluded := packages / "excluded.txt").write_text(
            "\n".join(OPEN_WEBUIS_OWN_MODELS.split())
        )
        target = "--python", packages / "py/bin/python", "--excludes", excluded
        subprocess.run(["uv", "pip", "install", "-q", *target, *PYPI], check=True)


if __name__ == "__main__":
    main()
